package check

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"image"
	"runtime"
	"slices"
	"time"

	"github.com/kinetrace/kinetrace/feature"
	"github.com/kinetrace/kinetrace/internal/recognizer/monitor"
	"github.com/kinetrace/kinetrace/internal/scene"
	"github.com/kinetrace/kinetrace/stream"
	"github.com/kinetrace/kinetrace/stream/camera"
	"github.com/kinetrace/kinetrace/stream/detect"
	"github.com/kinetrace/kinetrace/stream/message"
	"github.com/kinetrace/kinetrace/stream/observe"
	"github.com/kinetrace/kinetrace/stream/wait"
	"github.com/kinetrace/kinetrace/vision"
	"github.com/kinetrace/kinetrace/vision/pose"
)

const (
	// The cameras are measured for sampleTime, after settleTime for the burst
	// that a connection begins with.
	settleTime, sampleTime = time.Second, 3 * time.Second
	// usableShare of the cores leaves room for bursts, NATS and the system.
	usableShare = 0.8
)

// cameras runs them all together, as a run would, and judges the load.
func (r *report) cameras(ctx context.Context, cameras []camera.Camera) error {
	before, after, err := sample(ctx, cameras)
	if err != nil {
		return err
	}
	load, online, dropped := 0.0, 0, int64(0)
	busy := busyPictures()
	for i, s := range after {
		if !s.Analysed() {
			r.add("camera "+s.Name, "", errors.New(monitor.Condition(s)))
			continue
		}
		c := cameras[slices.IndexFunc(cameras, func(c camera.Camera) bool { return c.Name == s.Name })]
		rate := func(d time.Duration) float64 { return d.Seconds() / sampleTime.Seconds() }
		cores := rate(s.Capture-before[i].Capture) + max(rate(s.Analysis-before[i].Analysis), busyCost(c, busy))
		fps := float64(s.Frames-before[i].Frames) / sampleTime.Seconds()
		r.add("camera "+s.Name, fmt.Sprintf("%dx%d at %.0f frames a second, %.1f%% of a core when busy", s.Width, s.Height, fps, 100*cores), nil)
		load, online, dropped = load+cores, online+1, dropped+s.Dropped-before[i].Dropped
	}
	if online > 0 {
		found, err := capacity(load, online, dropped, runtime.GOMAXPROCS(0))
		r.add("machine", found, err)
	}
	return nil
}

func capacity(load float64, cameras int, dropped int64, cores int) (string, error) {
	need := fmt.Sprintf("the %d cameras that answered need about %.2f of its %d cores", cameras, load, cores)
	if load > usableShare*float64(cores) || dropped > 0 {
		return "", fmt.Errorf("it cannot keep up: %s, and dropped %d frames; use the cameras' smaller streams, or fewer zones", need, dropped)
	}
	return "it can keep up: " + need, nil
}

// sample returns the cameras at both ends of sampleTime, once each has connected or failed to.
func sample(ctx context.Context, cameras []camera.Camera) (before, after []camera.Snapshot, err error) {
	changed := wait.NewBell()
	set := camera.NewSet(func(*message.Message) { changed.Ring() }, nil)
	defer set.Close()
	if err := set.Apply(cameras); err != nil {
		return nil, nil, err
	}
	some := func(state message.State) bool {
		return slices.ContainsFunc(set.Snapshots(), func(s camera.Snapshot) bool { return s.State == state })
	}
	for some(message.Connecting) && ctx.Err() == nil {
		select {
		case <-changed:
		case <-ctx.Done():
		}
	}
	if before = set.Snapshots(); !some(message.Online) {
		return before, before, ctx.Err()
	}
	wait.Sleep(ctx, settleTime)
	before = set.Snapshots()
	wait.Sleep(ctx, sampleTime)
	after = set.Snapshots()
	// A slow camera takes a moment longer to show that it is.
	for deadline := time.Now().Add(sampleTime); slices.ContainsFunc(set.Snapshots(), unassessed) && time.Now().Before(deadline) && ctx.Err() == nil; {
		wait.Sleep(ctx, 100*time.Millisecond)
	}
	for i, s := range set.Snapshots() {
		after[i].State, after[i].Detail, after[i].Blind = s.State, s.Detail, s.Blind
	}
	return before, after, ctx.Err()
}

func unassessed(s camera.Snapshot) bool { return s.State == message.Online && !s.Assessed }

// busyPictures renders someone before a camera that shakes and zooms, so that all
// of the picture moves. A room that is empty during a check costs far less.
func busyPictures() []vision.Picture {
	s := scene.Clip(scene.Waving, 1, image.Pt(320, 180))
	s.Camera.Shake, s.Camera.Zoom = 0.02, 0.2
	renderer := scene.NewRenderer(s)
	pictures := make([]vision.Picture, min(s.Frames(), 3*feature.FrameRate))
	for i := range pictures {
		frame := renderer.NewFrame()
		renderer.Render(frame, i)
		pictures[i] = vision.Picture{Geometry: vision.Geometry{Width: s.Size.X, Height: s.Size.Y, Channels: 1, PixelAspect: 1}, Pix: frame.Pix, Stride: frame.Stride}
	}
	return pictures
}

// busyCost is the share of a core that a camera's analysis of those pictures
// takes. It times two passes and keeps the quicker, which other programs have disturbed less.
func busyCost(c camera.Camera, pictures []vision.Picture) (cores float64) {
	finder, _ := pose.For(c.Bundle.Features) // a missing network is reported with the bundle
	for range 2 {
		analyzer, began := stream.NewAnalyzer(c.Bundle, c.Zones, finder), time.Now()
		for i := range pictures {
			if offset := float64(i) / feature.FrameRate; analyzer.Wants(offset) {
				analyzer.Push(&pictures[i], offset, func(*observe.Observation, *detect.Windows) {})
			}
		}
		pass := time.Since(began).Seconds() * feature.FrameRate / float64(len(pictures))
		cores = min(cmp.Or(cores, pass), pass)
	}
	return cores
}
