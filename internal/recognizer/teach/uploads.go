package teach

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"io"
	"os"
	"slices"
	"sync"

	"github.com/kinetrace/kinetrace/internal/recognizer/clips"
	"github.com/kinetrace/kinetrace/internal/recognizer/refusal"
	"github.com/kinetrace/kinetrace/internal/training/dataset"
)

const (
	// uploadSeconds is how much of an upload is used.
	uploadSeconds = 600
	// mostUploads may wait to be marked. One more pushes the oldest out.
	mostUploads = 4
	mostRanges  = 200
	// slackSeconds allows for a player's clock, which is not exact.
	slackSeconds = 0.1
)

// Upload is a video that has been converted for browsers, and waits to be marked.
type Upload struct {
	ID      string  `json:"id"`
	Seconds float64 `json:"seconds"`
	// Cut says that the video was longer.
	Cut  bool `json:"cut"`
	clip clips.File
}

// Media returns the paths of its video and its snapshot.
func (u Upload) Media() clips.Media { return clips.MediaOf(u.clip.Path) }

// Uploads holds those that wait to be marked. It is safe for concurrent use.
type Uploads struct {
	scratch   clips.Scratch
	receiving sync.Mutex // one at a time, to bound the disk and the processes that they take

	mu      sync.Mutex
	waiting []Upload
}

// NewUploads returns an empty set that keeps its files in a scratch folder.
func NewUploads(scratch clips.Scratch) *Uploads { return &Uploads{scratch: scratch} }

// Add reads a video to its end, and converts it. Its errors include the reader's.
func (u *Uploads) Add(ctx context.Context, video io.Reader) (Upload, error) {
	if !u.receiving.TryLock() {
		return Upload{}, refusal.Conflict.Errorf("another upload is under way; try again when it is done")
	}
	defer u.receiving.Unlock()
	clip, err := u.convert(ctx, video)
	if err != nil {
		return Upload{}, err
	}
	if clip.Seconds < clips.LeastSeconds {
		clip.Remove()
		return Upload{}, refusal.Invalid.Errorf("the video is a still picture, or lasts under %d second", clips.LeastSeconds)
	}
	next := Upload{rand.Text(), clip.Seconds, clip.Seconds > uploadSeconds-slackSeconds, clip}
	u.mu.Lock()
	defer u.mu.Unlock()
	if u.waiting = append(u.waiting, next); len(u.waiting) > mostUploads {
		u.waiting[0].clip.Remove()
		u.waiting = u.waiting[1:]
	}
	return next, nil
}

func (u *Uploads) convert(ctx context.Context, video io.Reader) (clips.File, error) {
	path, err := u.scratch.Name(".upload")
	if err != nil {
		return clips.File{}, err
	}
	f, err := os.Create(path)
	if err != nil {
		return clips.File{}, err
	}
	defer os.Remove(path)
	_, err = io.Copy(f, video)
	if err := errors.Join(err, f.Close()); err != nil {
		return clips.File{}, err
	}
	made, err := u.scratch.Cut(ctx, path, []clips.Range{{End: uploadSeconds}})
	if err != nil {
		return clips.File{}, err
	}
	return made[0], nil
}

// Find returns an upload that is still waiting.
func (u *Uploads) Find(id string) (Upload, error) {
	u.mu.Lock()
	defer u.mu.Unlock()
	if i := slices.IndexFunc(u.waiting, func(w Upload) bool { return w.ID == id }); i >= 0 {
		return u.waiting[i], nil
	}
	return Upload{}, refusal.NotFound.Errorf("the upload is gone; upload the video again")
}

// Remove deletes an upload, if it is still waiting.
func (u *Uploads) Remove(id string) { u.drop(func(w Upload) bool { return w.ID == id }) }

// Clear deletes all uploads.
func (u *Uploads) Clear() { u.drop(func(Upload) bool { return true }) }

func (u *Uploads) drop(unwanted func(Upload) bool) {
	u.mu.Lock()
	defer u.mu.Unlock()
	u.waiting = slices.DeleteFunc(u.waiting, func(w Upload) bool {
		if unwanted(w) {
			w.clip.Remove()
		}
		return unwanted(w)
	})
}

// Mark is a range of an upload, and the action in it.
type Mark struct {
	clips.Range
	Label string `json:"label"`
}

// Marks is what a user says of an upload.
type Marks struct {
	Ranges []Mark `json:"ranges"`
	// NothingMissed makes all that lies between the ranges background. Otherwise that is discarded.
	NothingMissed bool `json:"nothing_missed"`
}

// Mark adds each range of an upload to the examples as a clip of its own, and removes the upload.
func (u *Uploads) Mark(ctx context.Context, id string, marks Marks, examples *Folder) ([]Example, error) {
	upload, err := u.Find(id)
	if err != nil {
		return nil, err
	}
	all, err := marks.arrange(upload.Seconds)
	if err != nil {
		return nil, err
	}
	var ranges []clips.Range
	for _, m := range all {
		if _, err := examples.Label(m.Label); err != nil {
			return nil, err
		}
		ranges = append(ranges, m.Range)
	}
	made, err := u.scratch.Cut(ctx, upload.clip.Path, ranges)
	if err != nil {
		return nil, err
	}
	var additions []Addition
	for i, c := range made {
		defer c.Remove()
		additions = append(additions, Addition{Path: c.Path, Label: all[i].Label, Key: c.Path})
	}
	added, err := examples.Add(additions...)
	if err == nil {
		u.Remove(id)
	}
	return added, err
}

// arrange checks and sorts the ranges of a video of some length, and adds those of background.
func (ms Marks) arrange(seconds float64) (all []Mark, err error) {
	if len(ms.Ranges) > mostRanges {
		return nil, refusal.Invalid.Errorf("a video may have at most %d ranges", mostRanges)
	}
	reached := 0.0
	fill := func(until float64) {
		if ms.NothingMissed && until-reached >= clips.LeastSeconds {
			all = append(all, Mark{clips.Range{Start: reached, End: until}, dataset.Background})
		}
	}
	for _, m := range slices.SortedFunc(slices.Values(ms.Ranges), func(a, b Mark) int { return cmp.Compare(a.Start, b.Start) }) {
		switch {
		case m.Start < 0 || m.End > seconds+slackSeconds:
			return nil, refusal.Invalid.Errorf("the range from %.1f s to %.1f s is not within the video's %.1f s", m.Start, m.End, seconds)
		case m.End-m.Start < clips.LeastSeconds-slackSeconds:
			return nil, refusal.Invalid.Errorf("the range from %.1f s must last at least %d second", m.Start, clips.LeastSeconds)
		case m.Start < reached:
			return nil, refusal.Invalid.Errorf("the range from %.1f s overlaps the one before it", m.Start)
		}
		fill(m.Start)
		all, reached = append(all, m), m.End
	}
	if fill(seconds); len(all) == 0 {
		return nil, refusal.Invalid.Errorf("mark at least one range")
	}
	return all, nil
}
