// Package eventlog keeps the recent events for people to look through and, where a
// camera records, a snapshot and a clip of each. An event is a JSON file in one
// folder, with its pictures beside it. A camera's overlapping events share one
// video, of which each one's clip is a part. The disk is written in the background.
package eventlog

import (
	"cmp"
	"context"
	"errors"
	"log/slog"
	"math"
	"slices"
	"sync"
	"syscall"
	"time"

	"github.com/kinetrace/kinetrace/internal/config"
	"github.com/kinetrace/kinetrace/internal/recognizer/clips"
	"github.com/kinetrace/kinetrace/internal/recognizer/feed"
	"github.com/kinetrace/kinetrace/internal/recognizer/refusal"
	"github.com/kinetrace/kinetrace/stream/message"
	"github.com/kinetrace/kinetrace/stream/wait"
)

// ErrNotFound is the error for an event that is not, or no longer, kept.
var ErrNotFound = refusal.NotFound.Errorf("there is no such event; it may have expired")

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
	// Video names the file that has its clip, from ClipStart to ClipEnd seconds. A ClipEnd of 0 is the file's end.
	Video     string    `json:"video,omitempty"`
	ClipStart float64   `json:"clip_start,omitempty"`
	ClipEnd   float64   `json:"clip_end,omitempty"`
	Clip      ClipState `json:"clip,omitempty"`
	// Corrected is the label that a user said it was.
	Corrected string `json:"corrected,omitempty"`

	recording               *video // while it needs more images
	videoBytes, posterBytes int64
	dirty                   bool // whether it has changed since its file was written
}

// ended reports whether the event's length is final. After a crash, it went on for longer than its record says.
func (e *Event) ended() bool { return e.Reason != "" && e.Reason != message.Recovered }

// Filter picks events. An empty field picks all.
type Filter struct{ Camera, Label string }

// Log is the event log. It is safe for concurrent use.
type Log struct {
	dir       string
	retention config.Retention
	scratch   clips.Scratch
	logger    *slog.Logger
	// wake is rung when an event needs saving, and encodable when a spool is complete.
	wake, encodable wait.Bell
	stop            context.CancelFunc
	running         sync.WaitGroup
	flushing        sync.Mutex

	mu         sync.Mutex
	events     []*Event // oldest first
	unfinished []*video
	revision   int64
	fault      error // of the latest try to save the events
}

// Observe takes a message of a camera with this feed, which may be nil. It does not wait.
func (l *Log) Observe(m *message.Message, f *feed.Feed) {
	if !m.Type.IsEvent() {
		return
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	l.revision++
	e := l.find(m.ID)
	if e == nil {
		e = &Event{ID: m.ID, Camera: m.Camera, Zone: m.Zone, Label: m.Label, Bundle: m.Bundle, Since: m.SinceTime, Box: m.Box}
		if m.Type == message.Start && f != nil && f.Recording() {
			l.record(e, f, m.Time)
		}
		l.events = append(l.events, e)
		l.changed(e)
	}
	e.Confidence, e.Seconds = m.Confidence, m.Offset-m.Since
	if box := union(e.Box, m.Box); e.recording != nil && box != e.Box {
		e.Box, e.dirty = box, true
	}
	if m.Type == message.End || e.Seconds >= longestClip.Seconds() {
		e.stopRecording()
	}
	if m.Type == message.End {
		e.Reason = m.Reason
		l.changed(e)
	}
}

// union returns the box around two boxes, rounded outwards to thousandths and clipped to the picture.
func union(a, b message.Box) message.Box {
	span := func(i int) (start, length float64) {
		from, to := math.Floor(1000*max(0, min(a[i], b[i]))), math.Ceil(1000*min(1, max(a[i]+a[i+2], b[i]+b[i+2])))
		return from / 1000, (to - from) / 1000
	}
	x, w := span(0)
	y, h := span(1)
	return message.Box{x, y, w, h}
}

func (l *Log) find(id string) *Event {
	for _, e := range slices.Backward(l.events) {
		if e.ID == id {
			return e
		}
	}
	return nil
}

// changed marks an event for saving.
func (l *Log) changed(e *Event) {
	e.dirty = true
	l.revision++
	l.wake.Ring()
}

// Problems says, in sentences, what cannot be saved.
func (l *Log) Problems() (all []string) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.fault != nil {
		all = append(all, "the web page cannot save events: "+reason(l.fault))
	}
	if i := slices.IndexFunc(l.unfinished, func(v *video) bool { return v.fault != nil }); i >= 0 {
		all = append(all, "the web page cannot save clips: "+reason(l.unfinished[i].fault))
	} else if slices.ContainsFunc(l.unfinished, func(v *video) bool { return l.backlogged(v.camera) }) {
		all = append(all, "the web page cannot save clips: the disk or the encoder is too far behind")
	}
	return all
}

// reason describes an error without its file's name, so that a lasting fault is always worded the same.
func reason(err error) string {
	if errno, ok := errors.AsType[syscall.Errno](err); ok {
		return errno.Error() + ", in the state folder"
	}
	return err.Error()
}

// Revision counts the changes.
func (l *Log) Revision() int64 {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.revision
}

// List returns the newest events that a filter picks, newest first, and the labels of all events.
func (l *Log) List(f Filter, limit int) (events []Event, labels []string) {
	l.mu.Lock()
	defer l.mu.Unlock()
	events, labels = []Event{}, []string{}
	for _, e := range slices.Backward(l.events) {
		if len(events) < limit && cmp.Or(f.Camera, e.Camera) == e.Camera && cmp.Or(f.Label, e.Label) == e.Label {
			events = append(events, *e)
		}
		if at, found := slices.BinarySearch(labels, e.Label); !found {
			labels = slices.Insert(labels, at, e.Label)
		}
	}
	return events, labels
}

// Find returns an event.
func (l *Log) Find(id string) (Event, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if e := l.find(id); e != nil {
		return *e, nil
	}
	return Event{}, ErrNotFound
}

// Media returns the paths of the video and the snapshot of an event whose clip is ready.
func (l *Log) Media(e Event) clips.Media {
	return clips.Media{Video: l.path(e.Video, videoExtension), Poster: l.path(e.ID, posterExtension)}
}

// Correct notes what an event really was.
func (l *Log) Correct(id, label string) {
	l.update(id, func(e *Event) { e.Corrected = label })
}

// update changes an event, if it is still kept.
func (l *Log) update(id string, change func(*Event)) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if e := l.find(id); e != nil {
		change(e)
		l.changed(e)
	}
}
