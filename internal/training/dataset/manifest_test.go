package dataset

import (
	"fmt"
	"math"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"
)

const clean = `path,label,start,end,group,box
clips/a.mp4,walking,0.5,3.25,ana,0.1 0.2 0.3 0.4
clips/a.mp4,running,83.5,3723.1,ana,
clips/café 1.mp4,sitting down,1.125,,josé,
007,background,,,,
`

func cleanVideos() []Video {
	open := math.Inf(1)
	return []Video{
		{Name: "007", Group: "007", Rows: []Row{{Label: "background", End: open}}},
		{Name: "clips/a.mp4", Group: "ana", Rows: []Row{
			{Label: "walking", Start: 0.5, End: 3.25, Box: &Box{0.1, 0.2, 0.3, 0.4}},
			{Label: "running", Start: 83.5, End: 3723.1},
		}},
		{Name: "clips/café 1.mp4", Group: "josé", Rows: []Row{{Label: "sitting down", Start: 1.125, End: open}}},
	}
}

func write(t testing.TB, dir, name, content string) string {
	t.Helper()
	path := filepath.Join(dir, filepath.FromSlash(name))
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		t.Fatal(err)
	}
	if err := os.WriteFile(path, []byte(content), 0o644); err != nil {
		t.Fatal(err)
	}
	return path
}

// folderWith returns a new folder with a small file of each name.
func folderWith(t testing.TB, names ...string) string {
	t.Helper()
	dir := t.TempDir()
	for _, name := range names {
		write(t, dir, name, "video")
	}
	return dir
}

func clipFolder(t testing.TB) string {
	t.Helper()
	dir := folderWith(t, "clips/a.mp4", "clips/café 1.mp4", "007")
	write(t, dir, "empty.mp4", "")
	return dir
}

func mustLoad(t *testing.T, path string) *Set {
	t.Helper()
	set, err := Load(path)
	if err != nil {
		t.Fatal(err)
	}
	return set
}

// meaning returns the videos without the fields that depend on where their rows were written.
func meaning(videos []Video) []Video {
	videos = slices.Clone(videos)
	for i := range videos {
		videos[i].Path, videos[i].Rows = "", slices.Clone(videos[i].Rows)
		for j := range videos[i].Rows {
			videos[i].Rows[j].Place = ""
		}
	}
	return videos
}

func wantError(t *testing.T, err error, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if err == nil || !strings.Contains(err.Error(), part) {
			t.Errorf("got the error %v\nwant one with %q", err, part)
		}
	}
}

// spreadsheetForms are other ways to save the clean manifest.
func spreadsheetForms(t testing.TB) map[string]string {
	replace := func(pairs ...string) string { return strings.NewReplacer(pairs...).Replace(clean) }
	utf16, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(replace(",", "\t"))
	if err != nil {
		t.Fatal(err)
	}
	return map[string]string{
		"clean":              clean,
		"byte-order mark":    "\ufeff" + clean,
		"UTF-16 with tabs":   utf16,
		"tabs":               replace(",", "\t"),
		"CRLF":               replace("\n", "\r\n"),
		"CR":                 replace("\n", "\r"),
		"decimal commas":     replace(".mp4", ".mp4", ",", ";", ".", ","),
		"semicolons, points": replace(",", ";"),
		"title":              "sep=,\nClips of 3\" heels,,\n\n" + clean,
		"empty rows":         replace("\n", "\n,,,,,\n  \n"),
		"comment":            clean + "# the end\n",
		"backslashes":        replace("clips/", `.\clips\`),
		"clock times":        replace("83.5", "1:23.5", "3723.1", "1:02:03.1", "0.5", "0:00.5", "3.25", "3.25 s"),
		"spaces":             replace(",", " , ", "sitting down", "sitting\u00a0 down"),
		"decomposed accents": replace("é", "e\u0301"),
		"headings":           replace("path,label,start,end", "PATH, Label ,Start time (s),end_sec"),
		"synonyms":           replace("path,label,start,end,group", "File,Behavior,Onset,Offset,Subject"),
		"German":             replace("path,label,start,end,group", "Dateiname;Aktion;Anfang;Ende;Proband", ".mp4", ".mp4", ",", ";", ".", ","),
		"durations":          replace("end", "duration", "3.25", "2.75", "3723.1", "1:00:39.6"),
		"title of synonyms":  "Video,Action\n" + clean,
		"joined, two names":  replace("path,label,start,end", "file,class,from,to") + clean,
		"Background":         replace("background", "BackGround"),
		"box as a list":      replace("0.1 0.2 0.3 0.4", `"[0.1, 0.2, 0.3, 0.4]"`),
		"joined with itself": clean + clean,
		"other order, extras": `note,box,end,start,group,label,path
,,,,,background,007
"two
lines",,,1.125,josé,sitting down,clips/café 1.mp4
,,3723.1,83.5,,running,clips/../clips/a.mp4
"a, b",0.1 0.2 0.3 0.4,3.25,0.5,ana,walking,clips/a.mp4`,
	}
}

func TestSpreadsheetFormsReadLikeTheCleanManifest(t *testing.T) {
	dir := clipFolder(t)
	for name, text := range spreadsheetForms(t) {
		t.Run(name, func(t *testing.T) {
			set := mustLoad(t, write(t, dir, "m.csv", text))
			for _, video := range set.Videos {
				if _, err := os.Stat(video.Path); err != nil {
					t.Error(err)
				}
			}
			got := meaning(set.Videos)
			got[2].Name = strings.ReplaceAll(got[2].Name, "e\u0301", "é") // macOS finds either spelling
			if !reflect.DeepEqual(got, cleanVideos()) {
				t.Errorf("got %+v", got)
			}
			if !slices.Equal(set.Labels, []string{"background", "running", "sitting down", "walking"}) || !set.Grouped {
				t.Errorf("got the labels %q, grouped %v", set.Labels, set.Grouped)
			}
		})
	}
}

func TestABadRowIsNamedWithItsCause(t *testing.T) {
	dir := clipFolder(t)
	for row, cause := range map[string]string{
		"gone.mp4,walking":                    `"gone.mp4" does not exist`,
		"empty.mp4,walking":                   "is empty (0 bytes)",
		"clips,walking":                       "not a video file",
		",walking":                            "the path is empty",
		"caf\xe9.mp4,walking":                 "CSV UTF-8",
		"007,caf\xe9":                         "CSV UTF-8",
		"007,":                                "the label is empty",
		"007,Idle":                            "reserved",
		"007,unknown":                         "reserved",
		"007,Walk ing":                        `differs from "walking"`,
		"007,walk ing":                        `differs from "walking"`,
		"007,walking.":                        `differs from "walking"`,
		"007,walking,,,Ana":                   `differs from "ana"`,
		"007," + strings.Repeat("x", 201):     "limit of 200 bytes",
		"007,walking,-1":                      `start "-1" is not a time`,
		"007,walking,NaN":                     `start "NaN" is not a time`,
		"007,walking,0,1:75":                  `end "1:75" is not a time`,
		"007,walking,2,2":                     "not after the start",
		`007,walking,"1,234"`:                 "write 1,2340 or 1234",
		"007,walking,1,5,2,5,ana":             "has 7 cells",
		`007,"walking`:                        "quotes",
		"007,walking,,,,10 20 30 40":          "not as pixels",
		"007,walking,,,,0.5 0.5 0.9 0.9":      "outside the picture",
		"007,walking,,,,0 0 0 1":              "no area",
		"007,walking,,,,0 0 1":                "not four numbers",
		"./clips/a.mp4,walking,5,6,bo":        `in group "bo" here and in group "ana"`,
		"clips/a.mp4,running,1,4":             `"running" overlaps "walking"`,
		"clips/a.mp4,background,1,4,,0 0 1 1": `"background" overlaps "walking"`,
	} {
		_, err := Load(write(t, dir, "m.csv", "A title\npath,label,start,end,group,box\nclips/a.mp4,walking,0.5,2,ana\n\n"+row+"\n"))
		wantError(t, err, "m.csv row 5: ", cause)
	}
}

func TestOverlapsThatLeaveNoDoubtAreAllowed(t *testing.T) {
	set := mustLoad(t, write(t, clipFolder(t), "m.csv", `path,label,start,end,box
007,walking,0,2.04
007,running,2,4
007,running,3,5
007,walking,6,8,0 0 0.5 1
007,running,6,8,0.5 0 0.505 1`))
	if rows := set.Videos[0].Rows; len(rows) != 5 || *rows[3].Box != (Box{0.5, 0, 0.5, 1}) || set.Grouped {
		t.Errorf("got %+v", set)
	}
}

func TestAFileThatIsNotAManifestIsRefused(t *testing.T) {
	dir := clipFolder(t)
	var labels strings.Builder
	for i := range MaxLabels + 1 {
		fmt.Fprintf(&labels, "007,label%d,%d,%d\n", i, i, i+1)
	}
	for text, cause := range map[string]string{
		"":                                     "is empty",
		"path,label\n":                         "has no clips",
		"who,what\n007,walking":                `it starts with "who,what"`,
		"PK\x03\x04\x00\x00":                   "not CSV text",
		"path,label,Label\n":                   "row 1: two columns are named label",
		"path,label,start_frame\n007,a,5":      `row 1: the column "start_frame" looks like start`,
		"path,label,start,end (ms)\n007,a,0,5": `row 1: the column "end (ms)" looks like end`,
		"path;label;end\n007;a;1.234":          "write 1.2340 or 1234",

		"path,label,start,end\n" + labels.String():            "limit of 256",
		"path,label\n" + strings.Repeat("007,a\n", MaxRows+1): "limit of 200000 rows",
		"path,label\n" + strings.Repeat(",", maxColumns):      "limit of 16384 columns",
		strings.Repeat("x", MaxManifestBytes+1):               "limit of 32 MiB",
	} {
		_, err := Load(write(t, dir, "m.csv", text))
		wantError(t, err, "m.csv", cause)
	}
	_, err := Load(filepath.Join(dir, "absent"))
	wantError(t, err, "absent", "no such file")
}

func TestBadRowsAreListedTogetherUpToAScreenful(t *testing.T) {
	_, err := Load(write(t, t.TempDir(), "m.csv", "path,label\n"+strings.Repeat("gone.mp4,walking\n", 100)))
	wantError(t, err, "has 100 problems", "row 2:", "row 31:", "and 70 more")
}

func TestLabelsThatDifferInLetterCaseGetTheCommonestSpelling(t *testing.T) {
	dir := folderWith(t, "a.mp4")
	rows := []string{"a.mp4,FALL,0,1", "a.mp4,Fall,2,3", "a.mp4,Fall,4,5", "a.mp4,Öffnen,6,7", "a.mp4,öffnen,8,9"}
	for range 2 {
		set := mustLoad(t, write(t, dir, "labels.csv", "path,label,start,end\n"+strings.Join(rows, "\n")))
		var got []string
		for _, row := range set.Videos[0].Rows {
			got = append(got, row.Label)
		}
		if !slices.Equal(got, []string{"Fall", "Fall", "Fall", "öffnen", "öffnen"}) || !slices.Equal(set.Labels, []string{"Fall", "öffnen"}) ||
			!slices.Contains(set.Notes, `the label "FALL" is read as "Fall"`) {
			t.Errorf("the rows have %q, the set has %q, and the notes are %q", got, set.Labels, set.Notes)
		}
		slices.Reverse(rows)
	}
}

func TestTrainingNeedsTwoClipsOfEachAction(t *testing.T) {
	dir := clipFolder(t)
	check := func(text string) error { return mustLoad(t, write(t, dir, "m.csv", text)).CheckTrainable() }
	wantError(t, check(clean), "3 problems", `row 2: the label "walking" has only`, `"running"`, `"sitting down"`)
	wantError(t, check("path,label\n007,background\nclips/a.mp4,background"), "nothing but background")
	if err := check("path,label,start,end\n007,a,0,1\n007,a,1,2\n007,background,2,3"); err != nil {
		t.Error(err)
	}
}

// FuzzManifest checks that every accepted manifest is valid, and is unchanged by writing and
// reading it again.
func FuzzManifest(f *testing.F) {
	for _, text := range spreadsheetForms(f) {
		f.Add(text)
	}
	for _, cases := range []map[string]string{refusedTimings, harmlessColumns} {
		for text := range cases {
			f.Add(text)
		}
	}
	for _, header := range usualHeaders {
		f.Add(header + "\n007,a,1.5,4")
	}
	dir := clipFolder(f)
	f.Fuzz(func(t *testing.T, text string) {
		set, err := Load(write(t, dir, "m.csv", text))
		if err != nil {
			wantError(t, err, "m.csv")
			return
		}
		for _, video := range set.Videos {
			for _, row := range video.Rows {
				b := row.Box
				sound := row.Start >= 0 && row.End > row.Start && slices.Contains(set.Labels, row.Label) && video.Group != "" &&
					(b == nil || (min(b.X, b.Y) >= 0 && min(b.W, b.H) > 0 && max(b.X+b.W, b.Y+b.H) <= 1))
				if !sound {
					t.Errorf("accepted %+v", row)
				}
			}
		}
		var written strings.Builder
		if err := WriteManifest(&written, set.Videos); err != nil {
			t.Fatal(err)
		}
		if again := mustLoad(t, write(t, dir, "m.csv", written.String())); !reflect.DeepEqual(meaning(again.Videos), meaning(set.Videos)) {
			t.Errorf("read %+v, and after writing it %+v", set.Videos, again.Videos)
		}
	})
}
