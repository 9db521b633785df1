package web

import (
	"context"
	"net/http"
	"slices"
	"time"

	"github.com/kinetrace/kinetrace/internal/recognizer/clips"
	"github.com/kinetrace/kinetrace/internal/recognizer/teach"
	"github.com/kinetrace/kinetrace/stream/message"
)

const (
	// The limits of a recording, in seconds.
	longestCountdown, longestRecording = 30, 30
	// lateness is how long after a recording's end its last picture may come.
	lateness = 10 * time.Second
)

type labelled struct {
	Label string `json:"label"`
}

func (p *Page) getExamples(w http.ResponseWriter, _ *http.Request) error {
	all, err := p.examples.List()
	if err != nil {
		return err
	}
	body := struct {
		Examples []teach.Example `json:"examples"`
		Folder   string          `json:"folder"`
		// Lacking says why they cannot be trained on yet.
		Lacking string `json:"lacking,omitempty"`
	}{Examples: all, Folder: p.examples.Dir()}
	if err := trainable(all); err != nil {
		body.Lacking = err.Error()
	}
	return reply(w, http.StatusOK, body)
}

// postRecording answers once the example is saved. A client that hangs up cancels it.
func (p *Page) postRecording(w http.ResponseWriter, r *http.Request) error {
	body, err := read[struct {
		labelled
		Camera    string  `json:"camera"`
		Countdown float64 `json:"countdown"`
		Seconds   float64 `json:"seconds"`
	}](w, r)
	if err != nil {
		return err
	}
	if body.Countdown < 0 || body.Countdown > longestCountdown || body.Seconds < clips.LeastSeconds || body.Seconds > longestRecording {
		return refuse(http.StatusBadRequest, "the countdown must be 0 to %d seconds, and the length %d to %d", longestCountdown, clips.LeastSeconds, longestRecording)
	}
	if _, err := p.examples.Label(body.Label); err != nil {
		return err
	}
	c, found := (*p.sources.Load())[body.Camera]
	if !found {
		return refuse(http.StatusNotFound, "there is no such camera")
	} else if state := c.feed.Status().State; state != message.Online {
		return refuse(http.StatusConflict, "the camera is %s; record once it is online", state)
	}
	countdown, length := time.Duration(body.Countdown*float64(time.Second)), time.Duration(body.Seconds*float64(time.Second))
	queue := c.feed.Queue(time.Now().Add(countdown))
	ctx, cancel := context.WithTimeoutCause(r.Context(), countdown+length+lateness,
		refuse(http.StatusConflict, "the camera stopped sending pictures; record again once it is online"))
	defer cancel()
	images, err := queue.Collect(ctx, length)
	if queue.Stop(); err != nil {
		return err
	}
	made, _, err := p.scratch.FromImages(r.Context(), slices.Values(images))
	if err != nil {
		return err
	}
	defer made.Remove()
	if err := made.CheckLength(); err != nil {
		return err
	}
	added, err := p.add(teach.Addition{Path: made.Path, Label: body.Label, Key: made.Path})
	if err != nil {
		return err
	}
	return reply(w, http.StatusCreated, added[0])
}

// add saves at least one example, and returns them as they were saved.
func (p *Page) add(additions ...teach.Addition) ([]teach.Example, error) {
	ids, err := p.examples.Add(additions...)
	if err != nil {
		return nil, err
	}
	all, err := p.examples.List()
	if all = slices.DeleteFunc(all, func(e teach.Example) bool { return !slices.Contains(ids, e.ID) }); err == nil && len(all) == 0 {
		err = teach.ErrNotFound // someone has just deleted them
	}
	return all, err
}

func (p *Page) patchExample(w http.ResponseWriter, r *http.Request) error {
	body, err := read[labelled](w, r)
	if err != nil {
		return err
	}
	return done(w, p.examples.Relabel(r.PathValue("id"), body.Label))
}

func (p *Page) deleteExample(w http.ResponseWriter, r *http.Request) error {
	return done(w, p.examples.Delete(r.PathValue("id")))
}

func (p *Page) getExampleMedia(w http.ResponseWriter, r *http.Request) error {
	e, err := p.examples.Find(r.PathValue("id"))
	if err != nil {
		return err
	}
	return serveMedia(w, r, e.Path, clips.Poster(e.Path))
}
