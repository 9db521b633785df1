package camera

import (
	"cmp"
	"fmt"
	"log/slog"
	"sync/atomic"
	"time"

	"github.com/kinetrace/kinetrace/stream"
	"github.com/kinetrace/kinetrace/stream/camera/worker"
	"github.com/kinetrace/kinetrace/stream/message"
)

// live is one running camera. Only its own goroutine touches its fields, apart from the channels and shared.
type live struct {
	changes chan Camera
	stops   chan message.Reason
	done    chan struct{}
	shared  atomic.Pointer[Snapshot]

	announcer
	log        *slog.Logger
	worker     *worker.Worker
	generation int

	connected bool      // whether the last report was of pictures
	base      float64   // the offset of the connection's first picture
	offset    float64   // of the last picture
	seen      time.Time // when that came; zero before the first

	// The frame rate is measured from this count and time.
	countedFrames int64
	counted       time.Time
}

func startLive(c Camera, publish Publish, log *slog.Logger) *live {
	l := &live{
		changes: make(chan Camera), stops: make(chan message.Reason), done: make(chan struct{}),
		announcer: announcer{camera: c, publish: publish, now: Snapshot{State: message.Connecting}}, log: log.With("camera", c.Name),
	}
	l.worker = worker.Start(c.Name, c.input(), l.beginAnalysis())
	l.share()
	go l.run()
	return l
}

func (l *live) stop(reason message.Reason) {
	l.stops <- reason
	<-l.done
}

func (l *live) run() {
	defer close(l.done)
	heartbeat := time.NewTicker(Heartbeat)
	defer heartbeat.Stop()
	for l.status(l.currentOffset()); ; l.share() {
		select {
		case r := <-l.worker.Reports():
			l.take(&r)
		case <-heartbeat.C:
			l.measureRate()
			l.status(l.currentOffset())
		case c := <-l.changes:
			l.change(c)
		case reason := <-l.stops:
			l.disconnect(reason)
			l.enter(message.Ended, "")
			l.worker.Stop()
			return
		}
	}
}

func (l *live) share() { l.shared.Store(new(l.now)) }

// beginAnalysis makes a new reporter, and returns what the worker must feed it.
func (l *live) beginAnalysis() worker.Analysis {
	l.generation++
	l.begin()
	return worker.Analysis{Generation: l.generation, Bundle: l.camera.Bundle, Zones: l.camera.Zones}
}

func (l *live) change(c Camera) {
	old := l.camera
	l.camera = c
	switch {
	case c.input() != old.input():
		l.disconnect(message.Reconfigured)
		l.enter(message.Connecting, "")
		l.worker.Stop()
		l.blindness = stream.Blindness{}
		l.worker = worker.Start(c.Name, c.input(), l.beginAnalysis())
		return
	case !c.decidesLike(&old):
		l.reporter.End(message.Reconfigured, l.currentOffset(), time.Now())
		l.worker.Analyse(l.beginAnalysis())
	default:
		l.camera.Bundle = old.Bundle // the same one, which the reporter holds
	}
	l.worker.Retry() // the account may have been mended on the camera
}

func (l *live) take(r *worker.Report) {
	if r.Kind == worker.Pictures {
		l.takePictures(r)
		return
	}
	l.disconnect(message.SourceLost)
	switch r.Kind {
	case worker.Waiting:
		l.enter(message.Connecting, r.Detail)
	case worker.Stalled:
		l.enter(message.Frozen, r.Detail)
	default:
		l.enter(message.Offline, r.Detail)
	}
}

func (l *live) takePictures(r *worker.Report) {
	began := time.Now()
	if !l.connected {
		if !l.seen.IsZero() {
			l.now.Reconnects++
		}
		l.base, l.connected, l.counted = l.currentOffset(), true, time.Time{}
	}
	l.offset, l.seen = l.base+r.Offset, began
	l.now.Width, l.now.Height, l.now.Lag = r.Width, r.Height, r.Lag
	l.now.Add(r.Work)
	l.noteBlindness(&r.Result)
	if limit := cmp.Or(l.camera.FrozenAfter, DefaultFrozenAfter); r.Unchanged >= limit {
		l.enter(message.Frozen, fmt.Sprintf("the camera has sent the very same picture for over %v", limit))
	} else {
		l.enter(message.Online, l.blindness.Detail)
	}
	// A connection begins with a burst of the frames that arrived while it was being opened, so its first
	// second does not count.
	if l.counted.IsZero() || r.Offset < 1 {
		l.countedFrames, l.counted = l.now.Frames, began
	}
	l.worker.Preview(l.camera.previewRequest())
	if l.show(&r.Result); r.Generation == l.generation {
		l.report(&r.Result, l.base, r.Captured)
	}
	l.now.Publishing += time.Since(began)
}

func (l *live) measureRate() {
	if span := l.seen.Sub(l.counted); l.connected && span >= time.Second {
		l.now.FPS = float64(l.now.Frames-l.countedFrames) / span.Seconds()
		l.countedFrames, l.counted = l.now.Frames, l.seen
	}
}

// disconnect ends the open events.
func (l *live) disconnect(reason message.Reason) {
	l.connected, l.now.FPS, l.now.Lag = false, 0, 0
	l.reporter.End(reason, l.currentOffset(), time.Now())
}

// currentOffset is that of the last picture, and goes on by the clock between connections.
func (l *live) currentOffset() float64 {
	if l.connected || l.seen.IsZero() {
		return l.offset
	}
	return l.offset + time.Since(l.seen).Seconds()
}

// enter publishes and logs a state, if that or its detail has changed.
func (l *live) enter(state message.State, detail string) {
	if !l.setState(state, detail) {
		return
	}
	l.share()
	l.status(l.currentOffset())
	switch {
	case detail == "":
		l.log.Info("camera is " + string(state))
	case state == message.Online:
		l.log.Warn("camera is online, but cannot be analysed", "detail", detail)
	default:
		l.log.Warn("camera is "+string(state), "detail", detail)
	}
}
