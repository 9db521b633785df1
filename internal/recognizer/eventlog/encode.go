package eventlog

import (
	"bytes"
	"context"
	"errors"
	"math"
	"os"
	"slices"
	"time"

	"github.com/kinetrace/kinetrace/internal/recognizer/clips"
	"github.com/kinetrace/kinetrace/internal/recognizer/statefile"
	"github.com/kinetrace/kinetrace/stream/camera/preview"
	"github.com/kinetrace/kinetrace/stream/wait"
)

// An encoding that fails is tried again at this interval, for this long. Then its
// spool is deleted, since that may be what fills the disk.
const retryInterval, patience = 5 * time.Second, 10 * time.Minute

// part is an event's share of a video.
type part struct {
	id       string
	from, to time.Time
	// first and last number its images among the video's.
	first, last int
	// poster is the last image up to posterTime, by when the action is under way. It is nil if the part has no image.
	poster     []byte
	posterTime time.Time
}

// take notes the video's next image, and reports whether it is within the part.
func (p *part) take(number int, image *preview.Image) bool {
	if image.Captured.Before(p.from) || image.Captured.After(p.to) {
		return false
	}
	if p.poster == nil {
		p.first = number
	}
	if p.last = number; p.poster == nil || !image.Captured.After(p.posterTime) {
		p.poster = image.JPEG
	}
	return true
}

// encodeAll encodes the spools one at a time, oldest first.
func (l *Log) encodeAll(ctx context.Context) {
	for ctx.Err() == nil {
		v, parts := l.nextVideo()
		if v == nil {
			select {
			case <-l.encodable:
			case <-ctx.Done():
			}
			continue
		}
		err := l.encode(ctx, v, parts)
		switch {
		case err == nil:
		case ctx.Err() != nil:
			return // the next start does it
		case errors.Is(err, clips.ErrNoImages) || l.putOff(v, err) > patience:
			l.logger.Warn("the clips of some events are lost", "camera", v.camera, "events", len(parts), "error", err)
		default:
			wait.Sleep(ctx, retryInterval)
			continue
		}
		l.finish(v)
	}
}

// nextVideo returns nil if no spool is complete.
func (l *Log) nextVideo() (v *video, parts []part) {
	l.mu.Lock()
	defer l.mu.Unlock()
	i := slices.IndexFunc(l.unfinished, func(v *video) bool { return v.spooled })
	if i < 0 {
		return nil, nil
	}
	v = l.unfinished[i]
	for _, e := range l.events {
		if from, to := e.span(); e.Video == v.name {
			parts = append(parts, part{id: e.ID, from: from, to: to, posterTime: from.Add(clips.LeastSeconds * time.Second)})
		}
	}
	return v, parts
}

// putOff moves a video that failed behind the others, and returns how long it has been failing.
func (l *Log) putOff(v *video, err error) time.Duration {
	l.noteFault(v, err)
	l.mu.Lock()
	defer l.mu.Unlock()
	l.forget(v)
	if l.unfinished = append(l.unfinished, v); v.failing.IsZero() {
		v.failing = time.Now()
	}
	return time.Since(v.failing)
}

func (l *Log) forget(v *video) {
	l.unfinished = slices.DeleteFunc(l.unfinished, func(other *video) bool { return other == v })
}

// encode makes a video's MP4 file of the images that its events need, and each event's snapshot.
func (l *Log) encode(ctx context.Context, v *video, parts []part) error {
	spool, path := l.path(v.name, spoolExtension), l.path(v.name, videoExtension)
	var unread error
	made, times, err := l.scratch.FromImages(ctx, func(yield func(*preview.Image) bool) {
		number := 0
		for image, err := range clips.Unspool(spool) {
			unread = err
			wanted := false
			for i := range parts {
				wanted = err == nil && parts[i].take(number, image) || wanted
			}
			if wanted {
				if number++; !yield(image) {
					return
				}
			}
		}
	})
	defer made.Remove()
	damaged := errors.Is(unread, statefile.ErrDamaged)
	if unread != nil && !damaged && !statefile.Missing(unread) {
		return unread
	}
	if err == nil {
		err = l.save(made.Path, path, parts)
	}
	if damaged && (err == nil || errors.Is(err, clips.ErrNoImages)) {
		statefile.Discard(l.logger, spool, "the pictures after the damage", unread)
	}
	if err != nil {
		return err
	}
	times, size := append(times, made.Seconds), sizeOf(path)
	for _, p := range parts {
		if p.poster == nil {
			l.logger.Warn("an event gets no clip, since no picture of it could be kept", "camera", v.camera)
			continue
		}
		l.update(p.id, func(e *Event) {
			e.Clip, e.videoBytes, e.posterBytes = Ready, size, int64(len(p.poster))
			e.ClipStart, e.ClipEnd = math.Floor(1000*times[p.first])/1000, math.Floor(1000*times[p.last+1])/1000
		})
	}
	return nil
}

// save writes the parts' snapshots, and moves the encoded video to its final path.
func (l *Log) save(made, path string, parts []part) error {
	for _, p := range parts {
		if p.poster == nil {
			continue
		}
		if err := statefile.Write(l.path(p.id, posterExtension), bytes.NewReader(p.poster)); err != nil {
			return err
		}
	}
	defer statefile.SyncFolder(l.dir)
	return os.Rename(made, path)
}

// finish marks as failed those of a video's events that got no clip, and removes its spool.
func (l *Log) finish(v *video) {
	l.mu.Lock()
	for _, e := range l.events {
		if e.Video == v.name && e.Clip == Pending {
			e.Clip = Failed
			l.changed(e)
		}
	}
	l.forget(v)
	l.mu.Unlock()
	l.flush() // until the records are saved, a restart needs the spool
	l.remove(v.name, spoolExtension)
}
