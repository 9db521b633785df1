// Package feed holds the latest that is known of a camera: its status, its picture
// and its boxes. Viewers take that at their own pace, so nothing queues for a slow
// one, and the camera takes no images while nobody wants any.
package feed

import (
	"cmp"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/kinetrace/kinetrace/stream/camera/preview"
	"github.com/kinetrace/kinetrace/stream/message"
)

const (
	// boxLife is how long an actor's box is still shown after its last window.
	boxLife = 600 * time.Millisecond
	// memory is how far back a recording camera keeps images. An event is
	// decided a second or two after it began.
	memory = 6 * time.Second
)

// Status is a camera's condition.
type Status struct {
	State  message.State `json:"state"`
	Detail string        `json:"detail,omitempty"`
	FPS    float64       `json:"fps"`
	Lag    float64       `json:"lag"`
	// Blind and Undelivered are as in [message.Message].
	Blind       message.Blindness `json:"blind,omitempty"`
	Undelivered string            `json:"undelivered,omitempty"`
}

// Picture is an image with what was recognised in it.
type Picture struct {
	JPEG   []byte         `json:"jpeg"`
	Boxes  []Box          `json:"boxes"`
	Trails []preview.Line `json:"trails,omitempty"`
	Bones  []preview.Line `json:"bones,omitempty"`
}

// Box is an actor's latest window.
type Box struct {
	Label      string      `json:"label"`
	Confidence float64     `json:"confidence"`
	Box        message.Box `json:"box"`
	time       time.Time
}

type subject struct {
	zone  string
	actor int
}

// Feed is the [preview.Viewer] of one camera. It is safe for concurrent use, and its zero value is ready.
type Feed struct {
	mu        sync.Mutex
	status    Status
	recording bool
	watches   map[*Watch]bool
	queues    []*Queue
	images    []*preview.Image // only the latest or, while recording, those of the last few seconds
	boxes     map[subject]Box
}

// Record makes the feed keep the last few seconds, for queues to begin with.
func (f *Feed) Record(on bool) {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.recording = on
}

// Recording reports what Record was last told.
func (f *Feed) Recording() bool {
	f.mu.Lock()
	defer f.mu.Unlock()
	return f.recording
}

// Status returns the camera's latest status.
func (f *Feed) Status() Status {
	f.mu.Lock()
	defer f.mu.Unlock()
	s := f.status
	s.State = cmp.Or(s.State, message.Connecting)
	return s
}

// Request returns the images that the camera must make to satisfy every watch and queue.
func (f *Feed) Request() (r preview.Request) {
	f.mu.Lock()
	defer f.mu.Unlock()
	for w := range f.watches {
		r.Rate, r.Trails = max(r.Rate, w.request.Rate), r.Trails || w.request.Trails
	}
	if f.recording || len(f.queues) > 0 {
		r.Rate = preview.FullRate
	}
	if r.Rate == 0 {
		f.images = nil
	}
	return r
}

// Show takes the camera's next image.
func (f *Feed) Show(image *preview.Image) {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.images = append(slices.DeleteFunc(f.images, func(s *preview.Image) bool { return !f.recording || image.Captured.Sub(s.Captured) > memory }), image)
	for _, t := range f.queues {
		t.take(image)
	}
}

// Observe takes one of the camera's messages.
func (f *Feed) Observe(m *message.Message) {
	f.mu.Lock()
	defer f.mu.Unlock()
	switch {
	case m.Type == message.Status:
		f.status = Status{m.State, m.Detail, m.FPS, m.Lag, m.Blind, m.Undelivered}
	case m.Type == message.Window && m.Label != message.Idle && len(f.watches) > 0:
		maps.DeleteFunc(f.boxes, func(_ subject, b Box) bool { return m.Time.Sub(b.time) > boxLife })
		f.boxes[subject{m.Zone, m.Actor}] = Box{m.Label, m.Confidence, m.Box, m.Time}
	}
}

// Watch is one viewer's interest in a feed.
type Watch struct {
	feed    *Feed
	request preview.Request
	seen    *preview.Image
}

// Watch asks for images until the watch is closed.
func (f *Feed) Watch(r preview.Request) *Watch {
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.watches == nil {
		f.watches, f.boxes = map[*Watch]bool{}, map[subject]Box{}
	}
	w := &Watch{feed: f, request: r}
	f.watches[w] = true
	return w
}

// Next returns the latest picture, or nil if this watch has had it.
func (w *Watch) Next() *Picture {
	f := w.feed
	f.mu.Lock()
	defer f.mu.Unlock()
	if len(f.images) == 0 || f.images[len(f.images)-1] == w.seen {
		return nil
	}
	w.seen = f.images[len(f.images)-1]
	p := &Picture{JPEG: w.seen.JPEG, Boxes: []Box{}, Bones: w.seen.Bones}
	if w.request.Trails {
		p.Trails = w.seen.Trails
	}
	for _, b := range f.boxes {
		if w.seen.Captured.Sub(b.time) <= boxLife {
			p.Boxes = append(p.Boxes, b)
		}
	}
	return p
}

// Close ends the watch.
func (w *Watch) Close() {
	w.feed.mu.Lock()
	defer w.feed.mu.Unlock()
	delete(w.feed.watches, w)
}
