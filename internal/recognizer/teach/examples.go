package teach

import (
	"bytes"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"math"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/kinetrace/kinetrace/internal/recognizer/clips"
	"github.com/kinetrace/kinetrace/internal/recognizer/refusal"
	"github.com/kinetrace/kinetrace/internal/recognizer/statefile"
	"github.com/kinetrace/kinetrace/internal/training/dataset"
	"github.com/kinetrace/kinetrace/stream/message"
)

const (
	// MaxExamples is the most examples that can be added to a folder.
	MaxExamples = 2000
	manifest    = "labels.csv"
	clipsFolder = "clips"
)

// ErrNotFound is the error for an id that no example has.
var ErrNotFound = refusal.NotFound.Errorf("there is no such example")

// Example is one row of the manifest.
type Example struct {
	ID    string       `json:"id"`
	Label string       `json:"label"`
	Box   *message.Box `json:"box,omitempty"`
	Added time.Time    `json:"added"`
	// Path opens its video.
	Path string `json:"-"`
}

// Addition is a clip that is to become an example. The folder makes its own copy.
type Addition struct {
	Path, Label string
	Box         *message.Box
	// Key names the copy, and replaces an example that was added with the same one.
	Key string
}

// Folder keeps examples as a DATA folder with a manifest. The manifest is the only
// record, so it may be edited by hand. A clip is on disk before its row is, so a
// crash loses no saved example. A Folder is safe for concurrent use.
type Folder struct {
	dir      string
	log      *slog.Logger
	mu       sync.Mutex
	mended   bool
	revision atomic.Int64
}

// Open makes the folder if it is missing, and mends what is damaged in it.
func Open(dir string, log *slog.Logger) *Folder {
	f := &Folder{dir: dir, log: log}
	statefile.OpenFolder(log, dir)
	statefile.OpenFolder(log, filepath.Join(dir, clipsFolder))
	if _, err := f.load(); err != nil {
		log.Error("the examples cannot be used for now", "error", err)
	}
	return f
}

// Dir is what to give the trainer as DATA.
func (f *Folder) Dir() string { return f.dir }

// Revision counts the changes.
func (f *Folder) Revision() int64 { return f.revision.Load() }

// List returns the examples, oldest first.
func (f *Folder) List() ([]Example, error) {
	f.mu.Lock()
	defer f.mu.Unlock()
	set, err := f.load()
	if err != nil {
		return nil, err
	}
	all := []Example{}
	for _, video := range set.Videos {
		info, err := os.Stat(video.Path)
		if err != nil {
			return nil, err
		}
		for _, row := range video.Rows {
			e := Example{ID: idOf(video.Name, row), Label: row.Label, Added: info.ModTime(), Path: video.Path}
			if b := row.Box; b != nil {
				e.Box = &message.Box{b.X, b.Y, b.W, b.H}
			}
			all = append(all, e)
		}
	}
	slices.SortStableFunc(all, func(a, b Example) int { return a.Added.Compare(b.Added) })
	return all, nil
}

// Find returns one example.
func (f *Folder) Find(id string) (Example, error) {
	all, err := f.List()
	if i := slices.IndexFunc(all, func(e Example) bool { return e.ID == id }); i >= 0 {
		return all[i], nil
	} else if err == nil {
		err = ErrNotFound
	}
	return Example{}, err
}

// Label returns what a typed label would be saved as, or why it would not be.
func (f *Folder) Label(typed string) (string, error) {
	f.mu.Lock()
	defer f.mu.Unlock()
	set, err := f.load()
	if err != nil {
		return "", err
	}
	return admit(set, typed)
}

// Add saves all of some examples, or none, and returns them as they were saved. There must be at least one.
func (f *Folder) Add(additions ...Addition) ([]Example, error) {
	ids, err := f.add(additions...)
	if err != nil {
		return nil, err
	}
	all, err := f.List()
	if all = slices.DeleteFunc(all, func(e Example) bool { return !slices.Contains(ids, e.ID) }); err == nil && len(all) == 0 {
		err = ErrNotFound // someone has just deleted them
	}
	return all, err
}

func (f *Folder) add(additions ...Addition) (ids []string, err error) {
	var fresh []clips.File
	err = f.edit(func(set *dataset.Set) error {
		for _, a := range additions {
			label, err := admit(set, a.Label)
			if err != nil {
				return err
			}
			row, name := dataset.Row{Label: label, End: math.Inf(1)}, path.Join(clipsFolder, digest(a.Key)+".mp4")
			if b := a.Box; b != nil {
				row.Box = &dataset.Box{X: b[0], Y: b[1], W: b[2], H: b[3]}
			}
			ids = append(ids, idOf(name, row))
			if i := slices.IndexFunc(set.Videos, func(v dataset.Video) bool { return v.Name == name }); i >= 0 {
				set.Videos[i].Rows = []dataset.Row{row}
				continue
			}
			if len(set.Videos) >= MaxExamples {
				return refusal.Invalid.Errorf("there are %d examples, which is the limit; delete some", MaxExamples)
			}
			to := filepath.Join(f.dir, name)
			set.Videos, fresh = append(set.Videos, dataset.Video{Name: name, Group: name, Rows: []dataset.Row{row}}), append(fresh, clips.File{Path: to})
			if err := errors.Join(copyFile(a.Path, to), copyFile(clips.Poster(a.Path), clips.Poster(to))); err != nil {
				return fmt.Errorf("cannot save the example: %w", err)
			}
		}
		return nil
	})
	if err != nil {
		for _, c := range fresh {
			c.Remove()
		}
		return nil, err
	}
	return ids, nil
}

// Relabel gives an example another label.
func (f *Folder) Relabel(id, typed string) error {
	return f.editRow(id, func(set *dataset.Set, video *dataset.Video, row int) (err error) {
		video.Rows[row].Label, err = admit(set, typed)
		return err
	})
}

// Delete removes an example and, if it was the folder's own, its clip.
func (f *Folder) Delete(id string) error {
	var unused string
	err := f.editRow(id, func(_ *dataset.Set, video *dataset.Video, row int) error {
		if video.Rows = slices.Delete(video.Rows, row, row+1); len(video.Rows) == 0 && path.Dir(video.Name) == clipsFolder {
			unused = video.Path
		}
		return nil
	})
	if err == nil && unused != "" {
		clips.File{Path: unused}.Remove()
	}
	return err
}

// admit checks a typed label, and adds it to the set's labels.
func admit(set *dataset.Set, typed string) (string, error) {
	label, err := dataset.Label(typed, set.Labels)
	switch {
	case err != nil:
	case slices.Contains(set.Labels, label):
		return label, nil
	case strings.ContainsAny(label[:1], "=+-@"):
		err = fmt.Errorf("a spreadsheet would take a label that begins with %s for a formula; begin with a letter", label[:1])
	case len(set.Labels) >= dataset.MaxLabels:
		err = fmt.Errorf("there are %d labels, which is the limit", dataset.MaxLabels)
	default:
		set.Labels = append(set.Labels, label)
		return label, message.CheckName(label)
	}
	return "", refusal.Invalid.Errorf("%w", err)
}

func idOf(name string, row dataset.Row) string {
	return digest(fmt.Sprint(name, " ", row.Start, row.End, row.Box))
}

func digest(text string) string {
	sum := sha256.Sum256([]byte(text))
	return fmt.Sprintf("%x", sum[:8])
}

func (f *Folder) load() (*dataset.Set, error) {
	// Damage is repaired only at the start. A mistake that a user makes later in editing the manifest is
	// reported, so that the user can correct it.
	if !f.mended {
		if err := f.mend(); err != nil {
			return nil, err
		}
		f.mended = true
	}
	file := filepath.Join(f.dir, manifest)
	if _, err := os.Stat(file); statefile.Missing(err) {
		return &dataset.Set{}, nil
	}
	return dataset.Load(file)
}

func (f *Folder) editRow(id string, change func(set *dataset.Set, video *dataset.Video, row int) error) error {
	return f.edit(func(set *dataset.Set) error {
		for i, video := range set.Videos {
			if row := slices.IndexFunc(video.Rows, func(r dataset.Row) bool { return idOf(video.Name, r) == id }); row >= 0 {
				return change(set, &set.Videos[i], row)
			}
		}
		return ErrNotFound
	})
}

func (f *Folder) edit(change func(*dataset.Set) error) error {
	f.mu.Lock()
	defer f.mu.Unlock()
	set, err := f.load()
	if err == nil {
		err = change(set)
	}
	if err != nil {
		return err
	}
	defer f.revision.Add(1)
	return f.save(set.Videos, statefile.Write, os.Remove)
}

// save writes the manifest, or removes it if it has no row, since the trainer takes no empty one.
func (f *Folder) save(videos []dataset.Video, write func(string, io.Reader) error, remove func(string) error) error {
	file := filepath.Join(f.dir, manifest)
	if !slices.ContainsFunc(videos, func(v dataset.Video) bool { return len(v.Rows) > 0 }) {
		return remove(file)
	}
	var text bytes.Buffer
	if err := dataset.WriteManifest(&text, videos); err != nil {
		return err
	}
	return write(file, &text)
}

func copyFile(from, to string) error {
	source, err := os.Open(from)
	if err != nil {
		return err
	}
	defer source.Close()
	return statefile.Write(to, source)
}
