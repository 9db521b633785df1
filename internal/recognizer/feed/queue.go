package feed

import (
	"context"
	"slices"
	"time"

	"github.com/kinetrace/kinetrace/stream/camera/preview"
)

// queueImages is how many images wait for a queue's reader: the feed's memory, and 10 s more.
const queueImages = int((memory + 10*time.Second) / time.Second * preview.FullRate)

// Queue holds all of a camera's images from some time on, until they are read. Images that arrive while it
// is full are lost.
type Queue struct {
	feed   *Feed
	from   time.Time
	images chan *preview.Image
}

// Queue begins a queue, which must be stopped. It may begin in the past if the feed is recording.
func (f *Feed) Queue(from time.Time) *Queue {
	f.mu.Lock()
	defer f.mu.Unlock()
	t := &Queue{f, from, make(chan *preview.Image, queueImages)}
	for _, image := range f.images {
		t.take(image)
	}
	f.queues = append(f.queues, t)
	return t
}

func (t *Queue) take(image *preview.Image) {
	if image.Captured.Before(t.from) {
		return
	}
	select {
	case t.images <- image:
	default:
	}
}

// Images gives the images in order, and is closed by Stop.
func (t *Queue) Images() <-chan *preview.Image { return t.images }

// Collect returns the next images once they span a length of time, or the camera has reconnected.
func (t *Queue) Collect(ctx context.Context, length time.Duration) (images []*preview.Image, err error) {
	for {
		select {
		case image := <-t.images:
			// The length is measured in the video's own time, since a busy machine may get images late or in a burst.
			if image == nil || len(images) > 0 && (image.Offset-images[0].Offset >= length.Seconds() || image.Offset < images[0].Offset) {
				return images, nil
			}
			images = append(images, image)
		case <-ctx.Done():
			return nil, context.Cause(ctx)
		}
	}
}

// Stop ends the queue. The images that are queued can still be read.
func (t *Queue) Stop() {
	t.feed.mu.Lock()
	defer t.feed.mu.Unlock()
	if i := slices.Index(t.feed.queues, t); i >= 0 {
		t.feed.queues = slices.Delete(t.feed.queues, i, i+1)
		close(t.images)
	}
}
