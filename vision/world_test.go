package vision_test

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/kinetrace/kinetrace/feature"
	"github.com/kinetrace/kinetrace/vision"
)

const width, height = 160, 120

func settings(cameraMotion bool) feature.Settings {
	return feature.Settings{Pixels: width * height, StepFrames: 2, Steps: 6, Seeds: 64, CameraMotion: cameraMotion, Tuning: feature.DefaultTuning()}
}

// world gives the grey level at a place, in pixels, and a time.
type world func(x, y, time float64) float64

// texture returns still ground with detail at several scales.
func texture(seed uint64) world {
	const side = 64
	var knots [side][side]float64
	random := rand.New(rand.NewPCG(seed, 0))
	for i := range side * side {
		knots[i/side][i%side] = random.Float64() - 0.5
	}
	return func(x, y, _ float64) float64 {
		level := 128.0
		for _, cell := range [...]float64{4.3, 9.7, 23} {
			column, row := math.Floor(x/cell), math.Floor(y/cell)
			fx, fy := x/cell-column, y/cell-row
			line := func(r int) float64 {
				return (1-fx)*knots[r&(side-1)][int(column)&(side-1)] + fx*knots[r&(side-1)][int(column+1)&(side-1)]
			}
			level += 80 * ((1-fy)*line(int(row)) + fy*line(int(row)+1))
		}
		return level
	}
}

// moving moves a world at a velocity in pixels a second.
func (w world) moving(vx, vy float64) world {
	return func(x, y, time float64) float64 { return w(x-vx*time, y-vy*time, time) }
}

// zooming enlarges a world around the frame's centre, by a share a second.
func (w world) zooming(rate float64) world {
	return func(x, y, time float64) float64 {
		scale := math.Exp(-rate * time)
		return w(width/2+(x-width/2)*scale, height/2+(y-height/2)*scale, time)
	}
}

func (w world) noisy(deviation float64) world {
	random := rand.New(rand.NewPCG(7, 0))
	return func(x, y, time float64) float64 { return w(x, y, time) + deviation*random.NormFloat64() }
}

// patch is a textured rectangle that moves: its place at time 0, size and velocity.
type patch struct{ x, y, w, h, vx, vy float64 }

func (p patch) holds(x, y, time, margin float64) bool {
	x, y = x-p.x-p.vx*time, y-p.y-p.vy*time
	return x >= -margin && x < p.w+margin && y >= -margin && y < p.h+margin
}

func (w world) with(p patch) world {
	surface := texture(99).moving(p.vx, p.vy)
	return func(x, y, time float64) float64 {
		if p.holds(x, y, time, 0) {
			return surface(x, y, time)
		}
		return w(x, y, time)
	}
}

func (w world) frame(columns, rows int, time float64) *vision.Frame {
	f := &vision.Frame{Width: columns, Height: rows, Pix: make([]uint8, columns*rows), Time: time}
	for i := range f.Pix {
		f.Pix[i] = uint8(max(0, min(w(float64(i%columns)+0.5, float64(i/columns)+0.5, time)+0.5, 255)))
	}
	return f
}

// film returns the frames that a sampler picks from some seconds at a rate.
func (w world) film(rate, seconds float64) []*vision.Frame {
	var frames []*vision.Frame
	sampler := vision.NewSampler(settings(false))
	for i := range int(rate * seconds) {
		if time := float64(i) / rate; sampler.Take(time) {
			frames = append(frames, w.frame(width, height, time))
		}
	}
	return frames
}

// ended is a trajectory and the time of its end.
type ended struct {
	feature.Trajectory
	time float64
}

func (e ended) in(p patch, margin float64) bool {
	return p.holds(float64(e.X)*width, float64(e.Y)*height, e.time, margin)
}

func follow(tracker *vision.Tracker, frames ...*vision.Frame) []ended {
	var all []ended
	for _, f := range frames {
		for _, t := range tracker.Push(f) {
			t.Descriptor = slices.Clone(t.Descriptor)
			all = append(all, ended{t, f.Time})
		}
	}
	return all
}

// track follows 1.2 s of a world at 25 frames a second.
func (w world) track(cameraMotion bool) []ended {
	return follow(vision.NewTracker(settings(cameraMotion)), w.film(25, 1.2)...)
}

func median(all []ended, of func(ended) float64) float64 {
	values := make([]float64, len(all))
	for i, e := range all {
		values[i] = of(e)
	}
	slices.Sort(values)
	return values[len(values)/2]
}

// plenty is a number of trajectories that any clear motion gives in a second.
const plenty = 60

// expectVelocity checks the median velocity and speed, in pixels a second, to
// within a share of the true speed.
func expectVelocity(t *testing.T, all []ended, vx, vy, tolerance float64) {
	t.Helper()
	if len(all) < plenty {
		t.Fatalf("only %d trajectories", len(all))
	}
	s := settings(false)
	seconds, speed := float64(s.Steps)*s.StepSeconds(), math.Hypot(vx, vy)
	gotX := median(all, func(e ended) float64 { return float64(e.DX) * width / seconds })
	gotY := median(all, func(e ended) float64 { return float64(e.DY) * height / seconds })
	gotSpeed := median(all, func(e ended) float64 { return float64(e.Speed) })
	if math.Hypot(gotX-vx, gotY-vy) > tolerance*speed || math.Abs(gotSpeed-speed) > tolerance*speed {
		t.Errorf("velocity (%.1f, %.1f) and speed %.1f, want (%g, %g)", gotX, gotY, gotSpeed, vx, vy)
	}
}

// expectOnly checks that nearly all trajectories are on a patch, and move with it.
func expectOnly(t *testing.T, all []ended, p patch, vx, vy float64) {
	t.Helper()
	// The flow's window spreads motion by about this many pixels.
	const spread = 10
	on := slices.DeleteFunc(slices.Clone(all), func(e ended) bool { return !e.in(p, spread) })
	if len(on) < len(all)*85/100 {
		t.Errorf("only %d of %d trajectories are on the patch", len(on), len(all))
	}
	expectVelocity(t, slices.DeleteFunc(on, func(e ended) bool { return !e.in(p, 0) }), vx, vy, 0.15)
}
