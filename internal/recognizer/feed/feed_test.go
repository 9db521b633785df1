package feed

import (
	"testing"
	"time"

	"github.com/kinetrace/kinetrace/stream/camera/preview"
)

var epoch = time.Unix(1000, 0)

// play shows one image a second, whose picture is its number.
func play(f *Feed, from, to int) {
	for i := from; i < to; i++ {
		f.Show(&preview.Image{JPEG: []byte{byte(i)}, Offset: float64(i), Captured: epoch.Add(time.Duration(i) * time.Second)})
	}
}

func TestImagesAreWantedOnlyWhileSomeoneWatches(t *testing.T) {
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
	if p := w.Next(); p.JPEG[0] != 99 || w.Next() != nil || len(f.images) != 1 {
		t.Errorf("the viewer got image %d, and %d are kept", p.JPEG[0], len(f.images))
	}
}

func TestAQueueReachesBackAndEndsAtItsLength(t *testing.T) {
	var f Feed
	f.Record(true)
	play(&f, 0, 20)
	queue := f.Queue(epoch.Add(17 * time.Second))
	play(&f, 20, 30)
	defer queue.Stop()
	if images, err := queue.Collect(t.Context(), 5*time.Second); err != nil || len(images) != 5 || images[0].Offset != 17 {
		t.Errorf("the queue has %d images from %v s", len(images), images[0].Offset)
	}
}
