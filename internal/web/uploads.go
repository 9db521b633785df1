package web

import (
	"cmp"
	"crypto/rand"
	"errors"
	"io"
	"net/http"
	"os"
	"slices"
	"sync"
	"time"

	"github.com/kinetrace/kinetrace/internal/recognizer/clips"
	"github.com/kinetrace/kinetrace/internal/recognizer/teach"
	"github.com/kinetrace/kinetrace/internal/training/dataset"
)

const (
	// uploadSeconds is how much of an upload is used.
	uploadSeconds = 600
	// uploadTime is how long an upload may take to arrive.
	uploadTime = 30 * time.Minute
	// mostUploads wait to be marked. One more pushes the oldest out.
	mostUploads = 4
	mostRanges  = 200
)

// upload is a video that a browser can play, and that waits to be marked.
type upload struct {
	ID      string  `json:"id"`
	Seconds float64 `json:"seconds"`
	// Cut says that the video was longer.
	Cut  bool `json:"cut"`
	clip clips.Clip
}

type uploads struct {
	receiving sync.Mutex // one at a time bounds the disk and the processes
	mu        sync.Mutex
	waiting   []upload
}

func (u *uploads) put(next upload) {
	u.mu.Lock()
	defer u.mu.Unlock()
	if u.waiting = append(u.waiting, next); len(u.waiting) > mostUploads {
		u.waiting[0].clip.Remove()
		u.waiting = u.waiting[1:]
	}
}

func (u *uploads) find(id string) (upload, error) {
	u.mu.Lock()
	defer u.mu.Unlock()
	if i := slices.IndexFunc(u.waiting, func(w upload) bool { return w.ID == id }); i >= 0 {
		return u.waiting[i], nil
	}
	return upload{}, refuse(http.StatusNotFound, "the upload is gone; upload the video again")
}

func (u *uploads) drop(unwanted func(upload) bool) {
	u.mu.Lock()
	defer u.mu.Unlock()
	u.waiting = slices.DeleteFunc(u.waiting, func(w upload) bool {
		if unwanted(w) {
			w.clip.Remove()
		}
		return unwanted(w)
	})
}

func (u *uploads) remove(id string) { u.drop(func(w upload) bool { return w.ID == id }) }
func (u *uploads) clear()           { u.drop(func(upload) bool { return true }) }

func (p *Page) postUpload(w http.ResponseWriter, r *http.Request) error {
	if !p.uploads.receiving.TryLock() {
		return refuse(http.StatusConflict, "another upload is under way; try again when it is done")
	}
	defer p.uploads.receiving.Unlock()
	path, err := p.scratch.Name(".upload")
	if err != nil {
		return err
	}
	defer os.Remove(path)
	if err := p.receive(w, r, path); errors.As(err, new(*http.MaxBytesError)) {
		return refuse(http.StatusRequestEntityTooLarge, "the video is over the limit of %g MB; trim it, or raise web.upload_megabytes", p.options.UploadMegabytes)
	} else if err != nil {
		return err
	}
	made, err := p.scratch.Cut(r.Context(), path, []clips.Range{{End: uploadSeconds}})
	if err != nil {
		return err
	}
	u := upload{rand.Text(), made[0].Seconds, made[0].Seconds > uploadSeconds-0.1, made[0]}
	if u.Seconds < clips.LeastSeconds {
		u.clip.Remove()
		return refuse(http.StatusBadRequest, "the video is a still picture, or lasts under %d second", clips.LeastSeconds)
	}
	p.uploads.put(u)
	return reply(w, http.StatusCreated, u)
}

func (p *Page) receive(w http.ResponseWriter, r *http.Request, path string) error {
	limit := int64(p.options.UploadMegabytes * 1e6)
	if r.ContentLength > limit {
		return &http.MaxBytesError{Limit: limit}
	}
	_ = http.NewResponseController(w).SetReadDeadline(time.Now().Add(uploadTime)) // a real connection takes it
	f, err := os.Create(path)
	if err != nil {
		return err
	}
	_, err = io.Copy(f, http.MaxBytesReader(w, r.Body, limit))
	return errors.Join(err, f.Close())
}

func (p *Page) getUploadMedia(w http.ResponseWriter, r *http.Request) error {
	u, err := p.uploads.find(r.PathValue("id"))
	if err != nil {
		return err
	}
	return serveMedia(w, r, u.clip.Path, clips.Poster(u.clip.Path))
}

func (p *Page) deleteUpload(w http.ResponseWriter, r *http.Request) error {
	p.uploads.remove(r.PathValue("id"))
	return done(w, nil)
}

// mark is a range of an upload, and what happens in it.
type mark struct {
	clips.Range
	labelled
}

// postRanges makes each range a clip of its own, so that what lies between them teaches nothing.
func (p *Page) postRanges(w http.ResponseWriter, r *http.Request) error {
	body, err := read[struct {
		Ranges        []mark `json:"ranges"`
		NothingMissed bool   `json:"nothing_missed"`
	}](w, r)
	if err != nil {
		return err
	}
	u, err := p.uploads.find(r.PathValue("id"))
	if err != nil {
		return err
	}
	marks, err := arrange(body.Ranges, u.Seconds, body.NothingMissed)
	if err != nil {
		return err
	}
	var ranges []clips.Range
	for _, m := range marks {
		if _, err := p.examples.Label(m.Label); err != nil {
			return err
		}
		ranges = append(ranges, m.Range)
	}
	made, err := p.scratch.Cut(r.Context(), u.clip.Path, ranges)
	if err != nil {
		return err
	}
	var additions []teach.Addition
	for i, c := range made {
		defer c.Remove()
		additions = append(additions, teach.Addition{Path: c.Path, Label: marks[i].Label, Key: c.Path})
	}
	added, err := p.add(additions...)
	if err != nil {
		return err
	}
	p.uploads.remove(u.ID)
	return reply(w, http.StatusCreated, added)
}

// arrange checks and sorts marks and, if nothing was missed, marks what lies between them as background.
func arrange(marks []mark, seconds float64, nothingMissed bool) (all []mark, err error) {
	const slackSeconds = 0.1 // a player's clock is not exact
	if len(marks) > mostRanges {
		return nil, refuse(http.StatusBadRequest, "a video may have at most %d ranges", mostRanges)
	}
	slices.SortFunc(marks, func(a, b mark) int { return cmp.Compare(a.Start, b.Start) })
	reached := 0.0
	fill := func(until float64) {
		if nothingMissed && until-reached >= clips.LeastSeconds {
			all = append(all, mark{clips.Range{Start: reached, End: until}, labelled{dataset.Background}})
		}
	}
	for _, m := range marks {
		switch {
		case m.Start < 0 || m.End > seconds+slackSeconds:
			return nil, refuse(http.StatusBadRequest, "the range from %.1f s to %.1f s is not within the video's %.1f s", m.Start, m.End, seconds)
		case m.End-m.Start < clips.LeastSeconds-slackSeconds:
			return nil, refuse(http.StatusBadRequest, "the range from %.1f s must last at least %d second", m.Start, clips.LeastSeconds)
		case m.Start < reached:
			return nil, refuse(http.StatusBadRequest, "the range from %.1f s overlaps the one before it", m.Start)
		}
		fill(m.Start)
		all, reached = append(all, m), m.End
	}
	if fill(seconds); len(all) == 0 {
		return nil, refuse(http.StatusBadRequest, "mark at least one range")
	}
	return all, nil
}
