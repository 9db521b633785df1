package feed

import (
	"slices"
	"time"

	"github.com/kinetrace/kinetrace/stream/preview"
)

// Tape collects all of a camera's shots from some time on.
type Tape struct {
	feed   *Feed
	from   time.Time
	length time.Duration
	shots  []*preview.Shot
	full   chan struct{}
}

// Tape begins a tape of some length, which must be stopped. It may begin in the
// past if the feed is recording.
func (f *Feed) Tape(from time.Time, length time.Duration) *Tape {
	f.mu.Lock()
	defer f.mu.Unlock()
	t := &Tape{feed: f, from: from, length: length, full: make(chan struct{})}
	if !slices.ContainsFunc(f.shots, func(s *preview.Shot) bool { return !t.take(s) }) {
		f.tapes = append(f.tapes, t)
	}
	return t
}

// take reports whether the tape wants more shots.
func (t *Tape) take(shot *preview.Shot) bool {
	if shot.Captured.Before(t.from) {
		return true
	}
	// The length is that of the video, which a busy machine may get late or in a burst.
	if len(t.shots) > 0 {
		if passed := shot.Offset - t.shots[0].Offset; passed >= t.length.Seconds() || passed < 0 {
			close(t.full)
			return false
		}
	}
	t.shots = append(t.shots, shot)
	return true
}

// Full is closed once the tape has its length, or the camera has reconnected.
func (t *Tape) Full() <-chan struct{} { return t.full }

// Stop returns the shots so far.
func (t *Tape) Stop() []*preview.Shot {
	t.feed.mu.Lock()
	defer t.feed.mu.Unlock()
	t.feed.tapes = slices.DeleteFunc(t.feed.tapes, func(other *Tape) bool { return other == t })
	return t.shots
}
