package camera

import (
	"cmp"
	"fmt"
	"log/slog"
	"sync/atomic"
	"time"

	"github.com/kinetrace/kinetrace/stream"
	"github.com/kinetrace/kinetrace/stream/camera/worker"
	"github.com/kinetrace/kinetrace/stream/detect"
	"github.com/kinetrace/kinetrace/stream/message"
)

// Snapshot is a live camera at one moment. Its counts run from the camera's start.
type Snapshot struct {
	Name   string
	State  message.State
	Detail string
	// Blind is set while it is online and cannot be analysed. Judged says that
	// enough pictures of this connection have come to tell.
	Blind  message.Blindness
	Judged bool
	// Width and Height are those of the last picture.
	Width, Height int
	FPS           float64
	Lag           time.Duration
	// Drift is nil until something has moved.
	Drift *message.Drift

	worker.Work
	// Publishing is the time spent on deciding events and publishing.
	Publishing time.Duration
	// Reconnects counts the connections that gave pictures, after the first.
	Reconnects int64
	// Slices counts those that have been analysed, of all zones.
	Slices int64
	// Labels are its bundle's.
	Labels []string
}

// Analysed reports whether an action before the camera would be seen.
func (s Snapshot) Analysed() bool { return s.State == message.Online && s.Blind == "" }

// live is one running camera. Its goroutine owns all but the channels and shared.
type live struct {
	changes chan Camera
	stops   chan message.Reason
	done    chan struct{}
	shared  atomic.Pointer[Snapshot]

	camera     Camera
	publish    Publish
	log        *slog.Logger
	worker     *worker.Worker
	generation int
	reporter   *detect.Reporter
	now        Snapshot

	blindness stream.Blindness // the latest verdict
	connected bool             // whether the last report was of pictures
	base      float64          // the offset of the connection's first picture
	offset    float64          // of the last picture
	seen      time.Time        // when that came; zero before the first

	// The frame rate is measured from this count and time.
	countedFrames int64
	counted       time.Time
}

func startLive(c Camera, publish Publish, log *slog.Logger) *live {
	l := &live{
		changes: make(chan Camera), stops: make(chan message.Reason), done: make(chan struct{}),
		camera: c, publish: publish, log: log.With("camera", c.Name), now: Snapshot{Name: c.Name, State: message.Connecting},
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
	for l.status(); ; l.share() {
		select {
		case r := <-l.worker.Reports():
			l.take(&r)
		case <-heartbeat.C:
			l.measureRate()
			l.status()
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
	c := &l.camera
	l.generation++
	l.now.Labels = c.Bundle.Labels
	l.reporter, l.now.Drift = detect.NewReporter(c.Name, c.Bundle, c.Zones, c.Rules, l.publish), nil
	return worker.Analysis{Generation: l.generation, Bundle: c.Bundle, Zones: c.Zones}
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
	if l.now.Judged = r.Judged; r.Judged && r.Blindness.Cause != l.blindness.Cause {
		l.blindness = r.Blindness
	}
	if limit := cmp.Or(l.camera.FrozenAfter, DefaultFrozenAfter); r.Unchanged >= limit {
		l.enter(message.Frozen, fmt.Sprintf("the camera has sent the very same picture for over %v", limit))
	} else {
		l.enter(message.Online, l.blindness.Detail)
	}
	// A connection begins with a burst of what came while it was opened.
	if l.counted.IsZero() || r.Offset < 1 {
		l.countedFrames, l.counted = l.now.Frames, began
	}
	if viewer := l.camera.Preview; viewer != nil {
		if l.worker.Preview(viewer.Request()); r.Shot != nil {
			viewer.Show(r.Shot)
		}
	}
	if r.Generation != l.generation {
		return
	}
	l.now.Slices += int64(len(r.Windows))
	for i := range r.Windows {
		r.Windows[i].Offset += l.base
		l.reporter.Push(&r.Windows[i], r.Captured)
	}
	l.now.Drift = drift(r.Drift, l.reporter)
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

// enter publishes and logs a state, if it is news.
func (l *live) enter(state message.State, detail string) {
	if state == l.now.State && detail == l.now.Detail {
		return
	}
	if l.now.State, l.now.Detail, l.now.Blind = state, detail, ""; state == message.Online {
		l.now.Blind = l.blindness.Cause
	}
	l.share()
	l.status()
	switch {
	case detail == "":
		l.log.Info("camera is " + string(state))
	case state == message.Online:
		l.log.Warn("camera is online, but cannot be analysed", "detail", detail)
	default:
		l.log.Warn("camera is "+string(state), "detail", detail)
	}
}

func (l *live) status() {
	s := &l.now
	l.publish(&message.Message{
		Type: message.Status, Camera: s.Name, Offset: l.currentOffset(), Time: time.Now(),
		State: s.State, Detail: s.Detail, Blind: s.Blind, FPS: s.FPS, Lag: s.Lag.Seconds(), Dropped: s.Dropped, Drift: s.Drift,
	})
}
