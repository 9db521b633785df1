package main

import (
	"context"
	"runtime"
	"time"

	"golang.org/x/sys/unix"

	"github.com/kinetrace/kinetrace/stream"
	"github.com/kinetrace/kinetrace/stream/camera/frame"
	"github.com/kinetrace/kinetrace/stream/detect"
	"github.com/kinetrace/kinetrace/stream/message"
	"github.com/kinetrace/kinetrace/stream/observe"
	"github.com/kinetrace/kinetrace/vision"
	"github.com/kinetrace/kinetrace/vision/capture"
	"github.com/kinetrace/kinetrace/vision/pose"
)

// stages is the CPU time of each stage over a video.
type stages struct {
	frames int
	// scale and track are measured on the whole picture. observe includes both, plus the cost of
	// tracking actors.
	decode, scale, track, observe, scorer, report time.Duration
}

// stopwatch attributes the calling thread's CPU time to stages.
type stopwatch struct{ last time.Duration }

// lap adds the time since the last lap to a total.
func (w *stopwatch) lap(total *time.Duration) {
	var now unix.Timespec
	_ = unix.ClockGettime(unix.CLOCK_THREAD_CPUTIME_ID, &now) // every system has this clock
	*total, w.last = *total+time.Duration(now.Nano())-w.last, time.Duration(now.Nano())
}

// stages plays a video in two separate passes, so that the passes do not compete for the CPU's
// caches.
func (b *bench) stages(path string) (s stages, err error) {
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	var watch stopwatch
	var unused time.Duration
	play := func(wants func(float64) bool, take func(*vision.Picture, float64)) error {
		video, err := capture.OpenFile(path)
		if err != nil {
			return err
		}
		defer video.Close()
		s.frames, s.decode = 0, 0
		watch.lap(&unused)
		return frame.Play(context.Background(), video, frame.Stage{
			Wants: func(time float64) bool { s.frames++; return wants(time) },
			Push: func(p *vision.Picture, time float64) {
				watch.lap(&s.decode)
				take(p, time)
			},
		})
	}

	settings := b.bundle.Features
	sampler, scaler, tracker := vision.NewSampler(settings), vision.NewScaler(settings, vision.Whole), vision.NewTracker(settings)
	err = play(sampler.Take, func(p *vision.Picture, time float64) {
		scaled := scaler.Scale(p, time)
		watch.lap(&s.scale)
		tracker.Push(scaled)
		watch.lap(&s.track)
	})
	if err != nil {
		return s, err
	}

	finder, err := pose.For(settings)
	if err != nil {
		return s, err
	}
	zones := []observe.Zone{{}}
	observer, scorer := stream.NewObserver(b.bundle, zones, finder), detect.NewWindowScorer(b.bundle)
	reporter := detect.NewReporter("bench", b.bundle, zones, nil, func(m *message.Message) { _, _ = m.MarshalJSON() })
	err = play(observer.Wants, func(p *vision.Picture, offset float64) {
		observer.Push(p, offset, func(o *observe.Observation) {
			watch.lap(&s.observe)
			windows := scorer.Push(o)
			watch.lap(&s.scorer)
			reporter.Push(windows, time.Now())
			watch.lap(&s.report)
		})
		watch.lap(&s.observe)
	})
	return s, err
}
