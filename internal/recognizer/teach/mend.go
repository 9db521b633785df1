package teach

import (
	"bytes"
	"errors"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"

	"github.com/kinetrace/kinetrace/internal/recognizer/clips"
	"github.com/kinetrace/kinetrace/internal/recognizer/statefile"
	"github.com/kinetrace/kinetrace/internal/training/dataset"
)

// ownName is the name of a clip that [Folder.Add] made. Others may be in any format.
const ownName = clipsFolder + `/[0-9a-f]{16}\.mp4`

var (
	ownClip = regexp.MustCompile(`^` + ownName + `$`)
	// ownRow matches the row that the page writes for such a clip.
	ownRow = regexp.MustCompile(ownName + `,[^\n]+,0,,,[0-9. ]*\n`)
	// cutRow matches a manifest that ends within that row's label, which would pass for another label.
	cutRow = regexp.MustCompile(`\n(` + ownName + `),[^,\n]*$`)
)

// mend sets aside damaged clips. If the manifest has rows that cannot be used, it
// sets that aside too, and writes one with the rest. It deletes nothing.
func (f *Folder) mend() error {
	clips := f.checkClips()
	file := filepath.Join(f.dir, manifest)
	text, err := statefile.Read(file)
	var videos []dataset.Video
	switch {
	case statefile.Missing(err):
		err = nil
	case err == nil:
		videos, err = f.salvage(file, text)
	}
	if errors.Is(err, statefile.ErrDamaged) {
		setAside := func(file string) error {
			_, err := statefile.SetAside(file)
			return err
		}
		if err := f.save(videos, statefile.Replace, setAside); err != nil {
			return err
		}
		f.log.Error("the examples' manifest is set aside, and its usable rows are kept", "videos_kept", len(videos), "error", err)
	} else if err != nil {
		return err
	}
	unlisted := slices.DeleteFunc(clips, func(name string) bool {
		return slices.ContainsFunc(videos, func(v dataset.Video) bool { return v.Name == name })
	})
	if len(unlisted) > 0 {
		f.log.Warn("some examples' clips have no label; give them rows in the manifest, or delete them", "manifest", file, "clips", dataset.Few(unlisted))
	}
	return nil
}

// checkClips sets aside the folder's own clips and posters that are damaged, and returns the names of the other clips.
func (f *Folder) checkClips() (names []string) {
	entries, _ := os.ReadDir(filepath.Join(f.dir, clipsFolder)) // the manifest's rows report what is missing
	for _, entry := range entries {
		name := path.Join(clipsFolder, entry.Name())
		if !ownClip.MatchString(name) {
			continue
		}
		video := filepath.Join(f.dir, name)
		if err := clips.CheckPoster(clips.Poster(video)); errors.Is(err, statefile.ErrDamaged) {
			statefile.Discard(f.log, clips.Poster(video), "an example's snapshot", err)
		}
		if err := clips.Check(video); errors.Is(err, statefile.ErrDamaged) {
			statefile.Discard(f.log, video, "an example", err)
		} else {
			names = append(names, name)
		}
	}
	return names
}

// salvage returns the videos of a manifest's usable rows, and [statefile.ErrDamaged] if it has others.
func (f *Folder) salvage(file string, text []byte) (videos []dataset.Video, err error) {
	videos, damage := usableRows(file)
	if damage != nil && !errors.As(damage, new(*dataset.RowsError)) {
		// The header may be all that is lost, so the page's own rows are tried under a new one.
		var headed bytes.Buffer
		trial := filepath.Join(f.dir, "."+manifest)
		defer os.Remove(trial)
		if err := dataset.WriteManifest(&headed, nil); err != nil {
			return nil, err
		}
		headed.Write(bytes.Join(ownRow.FindAll(text, -1), nil))
		if err := statefile.Write(trial, &headed); err != nil {
			return nil, err
		}
		videos, _ = usableRows(trial)
	}
	if cut := cutRow.FindSubmatch(text); cut != nil {
		videos = slices.DeleteFunc(videos, func(v dataset.Video) bool { return v.Name == string(cut[1]) })
		damage = errors.Join(damage, errors.New("it ends in the middle of a row"))
	}
	if damage != nil {
		return videos, statefile.Damaged(file, damage.Error())
	}
	return videos, nil
}

// usableRows is [dataset.Load] that also returns the good rows among bad ones.
func usableRows(file string) (videos []dataset.Video, err error) {
	set, err := dataset.Load(file)
	if err == nil {
		return set.Videos, nil
	}
	if bad, ok := errors.AsType[*dataset.RowsError](err); ok {
		for _, v := range bad.Videos {
			// A row whose times or box could not be read has no length.
			if v.Rows = slices.DeleteFunc(v.Rows, func(r dataset.Row) bool { return r.End <= r.Start }); len(v.Rows) > 0 {
				videos = append(videos, v)
			}
		}
	}
	return videos, err
}
