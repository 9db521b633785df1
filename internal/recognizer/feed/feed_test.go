package feed

import (
	"testing"
	"time"

	"github.com/kinetrace/kinetrace/stream/camera/preview"
)

var epoch = time.Unix(1000, 0)

// play shows one shot a second, whose picture is its number.
func play(f *Feed, from, to int) {
	for i := from; i < to; i++ {
		f.Show(&preview.Shot{JPEG: []byte{byte(i)}, Offset: float64(i), Captured: epoch.Add(time.Duration(i) * time.Second)})
	}
}

func TestShotsAreWantedOnlyWhileSomeoneWatches(t *testing.T) {
	var f Feed
	slow, fast := f.Watch(preview.Request{Rate: 2, Trails: true}), f.Watch(preview.Request{Rate: 10})
	if got := f.Request(); got != (preview.Request{Rate: 10, Trails: true}) {
		t.Errorf("two viewers ask for %+v", got)
	}
	slow.Close()
	if fast.Close(); f.Request() != (preview.Request{}) {
		t.Errorf("nobody asks for %+v", f.Request())
	}
}

func TestNothingQueuesForASlowViewer(t *testing.T) {
	var f Feed
	w := f.Watch(preview.Request{Rate: 10})
	play(&f, 0, 100)
	if p := w.Next(); p.JPEG[0] != 99 || w.Next() != nil || len(f.shots) != 1 {
		t.Errorf("the viewer got shot %d, and %d are kept", p.JPEG[0], len(f.shots))
	}
}

func TestATapeReachesBackAndEndsAtItsLength(t *testing.T) {
	var f Feed
	f.Record(true)
	play(&f, 0, 20)
	tape := f.Tape(epoch.Add(17 * time.Second))
	play(&f, 20, 30)
	defer tape.Stop()
	if shots, err := tape.Collect(t.Context(), 5*time.Second); err != nil || len(shots) != 5 || shots[0].Offset != 17 {
		t.Errorf("the tape has %d shots from %v s", len(shots), shots[0].Offset)
	}
}
