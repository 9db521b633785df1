package feed

import (
	"context"
	"slices"
	"time"

	"github.com/kinetrace/kinetrace/stream/camera/preview"
)

// tapeShots is how many shots wait for a tape's reader: the feed's memory, and 10 s more.
const tapeShots = int((memory + 10*time.Second) / time.Second * preview.FullRate)

// Tape is a queue of all of a camera's shots from some time on. Those that find it full are lost.
type Tape struct {
	feed  *Feed
	from  time.Time
	shots chan *preview.Shot
}

// Tape begins a tape, which must be stopped. It may begin in the past if the feed is recording.
func (f *Feed) Tape(from time.Time) *Tape {
	f.mu.Lock()
	defer f.mu.Unlock()
	t := &Tape{f, from, make(chan *preview.Shot, tapeShots)}
	for _, shot := range f.shots {
		t.take(shot)
	}
	f.tapes = append(f.tapes, t)
	return t
}

func (t *Tape) take(shot *preview.Shot) {
	if shot.Captured.Before(t.from) {
		return
	}
	select {
	case t.shots <- shot:
	default:
	}
}

// Shots gives the shots in order, and is closed by Stop.
func (t *Tape) Shots() <-chan *preview.Shot { return t.shots }

// Collect returns the next shots once they have a length, or the camera has reconnected.
func (t *Tape) Collect(ctx context.Context, length time.Duration) (shots []*preview.Shot, err error) {
	for {
		select {
		case shot := <-t.shots:
			// The length is that of the video, which a busy machine may get late or in a burst.
			if shot == nil || len(shots) > 0 && (shot.Offset-shots[0].Offset >= length.Seconds() || shot.Offset < shots[0].Offset) {
				return shots, nil
			}
			shots = append(shots, shot)
		case <-ctx.Done():
			return nil, context.Cause(ctx)
		}
	}
}

// Stop ends the tape. The shots that are queued can still be read.
func (t *Tape) Stop() {
	t.feed.mu.Lock()
	defer t.feed.mu.Unlock()
	if i := slices.Index(t.feed.tapes, t); i >= 0 {
		t.feed.tapes = slices.Delete(t.feed.tapes, i, i+1)
		close(t.shots)
	}
}
