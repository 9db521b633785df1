package eventlog

import (
	"slices"
	"time"

	"github.com/kinetrace/kinetrace/internal/recognizer/clips"
	"github.com/kinetrace/kinetrace/internal/recognizer/feed"
)

const (
	// A clip begins this long before its event, and its length is between these. The
	// shortest is a little over a window, so that it can become an example.
	preRoll, shortestClip, longestClip = 500 * time.Millisecond, 1500 * time.Millisecond, 10 * time.Second
	// sharing is for how long after a video's start further events may join it. A longer time means
	// fewer pictures encoded twice, and a longer wait for the first event's clip.
	sharing = 20 * time.Second
	// A camera starts no new video while it has this many spools being written, or this many bytes waiting to
	// be encoded. The first limit bounds the memory that is used when the disk stalls.
	mostSpooling, mostSpooledBytes = 8, 500e6
)

// video is the footage of a camera's overlapping events, on its way to one MP4 file.
// Images are spooled to disk while any of the events needs them, and then encoded.
type video struct {
	// name is the id of its first event.
	name, camera string

	// The event log's lock guards the rest.
	began time.Time
	queue *feed.Queue // nil once no event needs more images
	open  int         // the events that do
	// spooled says that its spool is complete, and bytes is the spool's size.
	spooled bool
	bytes   int64
	// fault is the error of the latest try to spool or encode, and failing is when an encoding first failed.
	fault   error
	failing time.Time
}

// span returns the times between which an event's clip lies.
func (e *Event) span() (from, to time.Time) {
	from, length := e.Since.Add(-preRoll), longestClip
	if e.ended() {
		length = min(length, max(shortestClip, preRoll+time.Duration(e.Seconds*float64(time.Second))))
	}
	return from, from.Add(length)
}

// record has the images of a new event spooled, with those of others if it can.
func (l *Log) record(e *Event, f *feed.Feed, now time.Time) {
	i := slices.IndexFunc(l.unfinished, func(v *video) bool { return v.camera == e.Camera && v.queue != nil && now.Sub(v.began) < sharing })
	if i < 0 {
		if l.backlogged(e.Camera) {
			e.Clip = Failed
			l.logger.Warn("an event gets no clip, since the disk or the encoder is too far behind", "camera", e.Camera)
			return
		}
		// The queue has all that the feed remembers, since an event that is decided later may have begun earlier.
		queue := f.Queue(time.Time{})
		v := &video{name: e.ID, camera: e.Camera, began: now, queue: queue}
		i, l.unfinished = len(l.unfinished), append(l.unfinished, v)
		l.running.Go(func() { l.spool(v, queue) })
	}
	e.recording = l.unfinished[i]
	e.recording.open++
	e.Video, e.Clip = e.recording.name, Pending
}

func (l *Log) backlogged(camera string) bool {
	spooling, bytes := 0, int64(0)
	for _, v := range l.unfinished {
		if v.camera != camera {
			continue
		}
		if bytes += v.bytes; !v.spooled {
			spooling++
		}
	}
	return spooling >= mostSpooling || bytes >= mostSpooledBytes
}

// stopRecording says that an event needs no more images.
func (e *Event) stopRecording() {
	if v := e.recording; v != nil {
		if v.open--; v.open == 0 {
			v.queue.Stop()
			v.queue = nil
		}
	}
	e.recording = nil
}

// spool writes a queue to disk until it is stopped.
func (l *Log) spool(v *video, queue *feed.Queue) {
	s := clips.Spool{Path: l.path(v.name, spoolExtension)}
	for image := range queue.Images() {
		l.noteFault(v, s.Append(image))
	}
	if err := s.Close(); err != nil {
		l.noteFault(v, err)
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	v.spooled, v.bytes = true, s.Bytes
	l.encodable.Ring()
}

// noteFault keeps the outcome of a try to write a video, and logs only the first of consecutive failures.
func (l *Log) noteFault(v *video, err error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if err != nil && v.fault == nil {
		l.logger.Warn("cannot save an event's clip for now", "camera", v.camera, "error", err)
	}
	v.fault = err
}
