package dataset

import (
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

func link(t *testing.T, dir, name, target string) {
	t.Helper()
	if err := os.Symlink(target, filepath.Join(dir, name)); err != nil {
		t.Fatal(err)
	}
}

func TestAFolderGivesEveryClipAndSkipsOtherFiles(t *testing.T) {
	dir := folderWith(t,
		"walking/A.MP4", "walking/day 1/50%=é.avi", "walking/0001", "walking/camera.dav", "Background/tree.mov",
		"README.md", "walking/notes.txt",
		".DS_Store", "walking/._A.MP4", "walking/Thumbs.db", "__MACOSX/walking/b.mp4", ".git/config")
	link(t, dir, "running", folderWith(t, "b.mp4"))
	link(t, dir, "walking/same.mp4", "A.MP4")
	link(t, dir, "walking/loop", "..")

	set := mustLoad(t, dir)
	var got []string
	for _, video := range set.Videos {
		got = append(got, video.Rows[0].Label+" "+video.Name)
		if row := video.Rows[0]; len(video.Rows) != 1 || video.Group != video.Name || row.Start != 0 || !math.IsInf(row.End, 1) {
			t.Errorf("got %+v, want one whole clip in a group of its own", video)
		}
	}
	want := []string{
		"background Background/tree.mov", "running running/b.mp4",
		"walking walking/0001", "walking walking/A.MP4", "walking walking/camera.dav", "walking walking/day 1/50%=é.avi",
	}
	if !slices.Equal(got, want) || set.Grouped {
		t.Errorf("got %q, grouped %v", got, set.Grouped)
	}
	if notes := strings.Join(set.Notes, "\n"); !strings.Contains(notes, "README.md, walking/notes.txt") || !strings.Contains(notes, "same.mp4") {
		t.Errorf("the notes do not tell what was left out: %s", notes)
	}
}

func TestAFoldersProblemsAreListedTogether(t *testing.T) {
	dir := folderWith(t, "loose.mp4", "idle/a.mp4", "frames/1.png", "sit down/a.mp4", "sitdown/a.mp4", "walking/a.mp4", "running/a.mp4")
	write(t, dir, "walking/empty.mp4", "")
	link(t, dir, "walking/broken.mp4", "gone.mp4")
	link(t, dir, "running/both.mp4", "../walking/a.mp4")
	_, err := Load(dir)
	wantError(t, err, "7 problems", "loose.mp4: the video has no label", "reserved", "frames: the label's folder holds no video",
		`"sitdown" differs from "sit down"`, "empty (0 bytes)", "broken.mp4: the file or the target", `"walking" overlaps "running"`)

	_, err = Load(t.TempDir())
	wantError(t, err, "has no clips")
}

func TestAManifestInAFolderIsNeverIgnored(t *testing.T) {
	const manifest = "path,label,start,end\nwalking/a.mp4,strolling,1,2\n"
	dir := folderWith(t, "walking/a.mp4", "walking/new.mp4", "prices.csv")
	if set := mustLoad(t, dir); len(set.Videos) != 2 {
		t.Errorf("beside a table that is no manifest, got %+v", set)
	}

	write(t, dir, "train.csv", manifest)
	_, err := Load(dir)
	wantError(t, err, "holds manifests (train.csv)")

	path := write(t, dir, "Labels.csv", manifest)
	set := mustLoad(t, dir)
	if set.Source != path || !slices.Equal(set.Labels, []string{"strolling"}) || !strings.Contains(strings.Join(set.Notes, ""), "left out: walking/new.mp4") {
		t.Errorf("got %+v", set)
	}

	write(t, dir, "manifest.csv", manifest)
	_, err = Load(dir)
	wantError(t, err, "Labels.csv, manifest.csv, train.csv")
}
