// Package journal keeps the recent events for people to look through and, where a
// camera records, a snapshot and a clip of each. An event is a JSON file in one
// folder, with its pictures beside it. The disk is written in the background.
package journal

import (
	"cmp"
	"context"
	"errors"
	"log/slog"
	"math"
	"slices"
	"sync"
	"time"

	"github.com/kinetrace/kinetrace/internal/clip"
	"github.com/kinetrace/kinetrace/internal/feed"
	"github.com/kinetrace/kinetrace/stream/message"
	"github.com/kinetrace/kinetrace/stream/wait"
)

const (
	// MaxEvents is the most events that are kept.
	MaxEvents = 5000
	// A clip begins this long before its event, and has at most this length.
	preRoll, clipLength = 500 * time.Millisecond, 10 * time.Second
	// mostWaiting bounds the clips whose shots wait in memory to be encoded.
	mostWaiting = 16
)

// ErrNotFound is the error for an event that is not, or no longer, kept.
var ErrNotFound = errors.New("there is no such event; it may have expired")

// ClipState says whether an event has a clip. It is empty if its camera does not record.
type ClipState string

// The states of a clip.
const (
	Pending ClipState = "pending"
	Ready   ClipState = "ready"
	Failed  ClipState = "failed"
)

// Event is what is kept of an event.
type Event struct {
	ID         string    `json:"id"`
	Camera     string    `json:"camera"`
	Zone       string    `json:"zone,omitempty"`
	Label      string    `json:"label"`
	Confidence float64   `json:"confidence"`
	Bundle     string    `json:"bundle"`
	Since      time.Time `json:"since"`
	Seconds    float64   `json:"seconds"`
	// Box holds all of the event's boxes within its clip.
	Box message.Box `json:"box"`
	// Reason is empty while the event goes on.
	Reason message.Reason `json:"reason,omitempty"`
	Clip   ClipState      `json:"clip,omitempty"`
	// Corrected is the label that a user said it was.
	Corrected string `json:"corrected,omitempty"`

	tape  *feed.Tape
	bytes int64 // of its pictures
	dirty bool  // whether its file is behind
}

// Filter picks events. An empty field picks all.
type Filter struct{ Camera, Label string }

// Journal is safe for concurrent use.
type Journal struct {
	dir       string
	retention Retention
	scratch   clip.Scratch
	log       *slog.Logger
	wake      wait.Bell
	waiting   chan recorded
	stop      context.CancelFunc
	running   sync.WaitGroup

	mu       sync.Mutex
	events   []*Event // oldest first
	revision int64
	// These are the errors of the latest tries to save.
	eventFault, clipFault error
}

// Observe takes a message of a camera with this feed, which may be nil. It does not wait.
func (j *Journal) Observe(m *message.Message, f *feed.Feed) {
	if !m.Type.IsEvent() {
		return
	}
	j.mu.Lock()
	defer j.mu.Unlock()
	j.revision++
	e := j.find(m.ID)
	if e == nil {
		e = &Event{ID: m.ID, Camera: m.Camera, Zone: m.Zone, Label: m.Label, Bundle: m.Bundle, Since: m.SinceTime, Box: m.Box}
		if m.Type == message.Start && f != nil && f.Recording() {
			e.tape, e.Clip = f.Tape(m.SinceTime.Add(-preRoll), clipLength), Pending
		}
		j.events = append(j.events, e)
	}
	e.Confidence, e.Seconds = m.Confidence, m.Offset-m.Since
	if e.tape != nil {
		e.Box = union(e.Box, m.Box)
		if m.Type == message.End || e.Seconds >= clipLength.Seconds() {
			j.encodeLater(e)
		}
	}
	if m.Type == message.End {
		e.Reason = m.Reason
		j.changed(e)
	}
}

// union rounds outwards to thousandths, and stays within the picture.
func union(a, b message.Box) message.Box {
	span := func(i int) (start, length float64) {
		from, to := math.Floor(1000*max(0, min(a[i], b[i]))), math.Ceil(1000*min(1, max(a[i]+a[i+2], b[i]+b[i+2])))
		return from / 1000, (to - from) / 1000
	}
	x, w := span(0)
	y, h := span(1)
	return message.Box{x, y, w, h}
}

func (j *Journal) find(id string) *Event {
	for _, e := range slices.Backward(j.events) {
		if e.ID == id {
			return e
		}
	}
	return nil
}

// changed has the event saved.
func (j *Journal) changed(e *Event) {
	e.dirty = true
	j.revision++
	j.wake.Ring()
}

// Problems says, in sentences, what cannot be saved.
func (j *Journal) Problems() (all []string) {
	j.mu.Lock()
	defer j.mu.Unlock()
	if j.eventFault != nil {
		all = append(all, "events cannot be saved for the web page: "+j.eventFault.Error())
	}
	if j.clipFault != nil {
		all = append(all, "events' clips cannot be saved: "+j.clipFault.Error())
	}
	return all
}

// note keeps the outcome of a try to save.
func (j *Journal) note(fault *error, err error) {
	j.mu.Lock()
	defer j.mu.Unlock()
	*fault = err
}

// Revision counts the changes.
func (j *Journal) Revision() int64 {
	j.mu.Lock()
	defer j.mu.Unlock()
	return j.revision
}

// List returns the newest events that a filter picks, newest first, and the labels of all events.
func (j *Journal) List(f Filter, limit int) (events []Event, labels []string) {
	j.mu.Lock()
	defer j.mu.Unlock()
	events, labels = []Event{}, []string{}
	for _, e := range slices.Backward(j.events) {
		if len(events) < limit && cmp.Or(f.Camera, e.Camera) == e.Camera && cmp.Or(f.Label, e.Label) == e.Label {
			events = append(events, *e)
		}
		if at, found := slices.BinarySearch(labels, e.Label); !found {
			labels = slices.Insert(labels, at, e.Label)
		}
	}
	return events, labels
}

// Find returns an event, and the path that its clip has if it is ready.
func (j *Journal) Find(id string) (Event, string, error) {
	j.mu.Lock()
	defer j.mu.Unlock()
	if e := j.find(id); e != nil {
		return *e, j.path(e.ID, clipExtension), nil
	}
	return Event{}, "", ErrNotFound
}

// Correct notes what an event really was.
func (j *Journal) Correct(id, label string) {
	j.update(id, func(e *Event) { e.Corrected = label })
}

// update changes an event, and reports whether it is still kept.
func (j *Journal) update(id string, change func(*Event)) bool {
	j.mu.Lock()
	defer j.mu.Unlock()
	e := j.find(id)
	if e != nil {
		change(e)
		j.changed(e)
	}
	return e != nil
}
