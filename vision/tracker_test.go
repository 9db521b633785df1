package vision_test

import (
	"fmt"
	"math"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"
	"pgregory.net/rapid"

	"github.com/kinetrace/kinetrace/feature"
	"github.com/kinetrace/kinetrace/vision"
)

var walker = patch{x: 30, y: 35, w: 44, h: 50, vx: 35, vy: 5}

func TestTrajectoriesHaveTheVelocityOfATranslation(t *testing.T) {
	// From 0.6 to 10 pixels a step.
	for _, v := range [][2]float64{{7.5, 0}, {0, -9}, {-20, 15}, {50, 30}, {-125, 0}, {0, 90}} {
		t.Run(fmt.Sprint(v), func(t *testing.T) {
			expectVelocity(t, texture(1).moving(v[0], v[1]).noisy(1).track(false), v[0], v[1], 0.08)
		})
	}
}

func TestSpeedsDoNotDependOnTheSourcesRate(t *testing.T) {
	for _, rate := range []float64{5, 10, 15, 25, 30, 50} {
		t.Run(fmt.Sprint(rate), func(t *testing.T) {
			expectVelocity(t, follow(vision.NewTracker(settings(false)), texture(1).moving(24, -10).film(rate, 1.6)...), 24, -10, 0.05)
		})
	}
}

func TestOnlyThePatchMovesOnStillGround(t *testing.T) {
	for _, cameraMotion := range []bool{false, true} {
		expectOnly(t, texture(1).with(walker).noisy(2).track(cameraMotion), walker, walker.vx, walker.vy)
	}
}

func TestCompensationLeavesOnlyThePatch(t *testing.T) {
	t.Run("pan", func(t *testing.T) {
		expectOnly(t, texture(1).moving(-20, 10).with(walker).track(true), walker, walker.vx+20, walker.vy-10)
	})
	t.Run("zoom", func(t *testing.T) {
		central := patch{x: 40, y: 35, w: 44, h: 50, vx: 30}
		expectOnly(t, texture(1).zooming(0.2).with(central).track(true), central, central.vx, 0)
	})
	t.Run("no patch", func(t *testing.T) {
		w := texture(1).moving(30, -12).zooming(-0.15)
		if with, without := len(w.track(true)), len(w.track(false)); without < plenty || with > without/10 {
			t.Errorf("%d trajectories with compensation, and %d without", with, without)
		}
	})
}

func TestASubjectThatFillsMostOfThePictureIsNotTheCamera(t *testing.T) {
	for name, c := range map[string]struct {
		ground  world
		subject patch
	}{
		"before textured ground": {texture(1), patch{x: 20, y: 10, w: 96, h: 120, vx: 20}},
		"before a bare wall":     {func(_, _, _ float64) float64 { return 128 }, patch{x: 30, y: 30, w: 80, h: 100, vx: 20}},
	} {
		t.Run(name, func(t *testing.T) { expectOnly(t, c.ground.with(c.subject).noisy(1).track(true), c.subject, 20, 0) })
	}
}

func TestACropTakesTheCamerasMotionFromTheWholePicture(t *testing.T) {
	// The crop is enlarged twice, and the subject fills it throughout.
	region, subject := vision.Region{X: 0.25, Y: 0.25, W: 0.25, H: 0.25}, patch{x: 20, y: 22, w: 64, h: 46, vx: 12}
	whole := texture(1).moving(-10, 0).with(subject)
	crop := world(func(x, y, time float64) float64 { return whole(region.X*width+x/2, region.Y*height+y/2, time) })
	wide, narrow := vision.NewTracker(settings(true)), vision.NewTracker(settings(true))
	narrow.Within(wide, region)
	var all []ended
	for _, f := range whole.film(25, 1.2) {
		wide.Push(f)
		for _, e := range follow(narrow, crop.frame(width/2, height/2, f.Time)) {
			region.Place(&e.Trajectory)
			e.Speed /= 2
			all = append(all, e)
		}
	}
	expectOnly(t, all, subject, subject.vx+10, 0)
}

func TestWhatStaysInPlaceGivesNoTrajectories(t *testing.T) {
	ground := texture(1)
	for name, w := range map[string]world{
		"stillness":      ground,
		"sensor noise":   ground.noisy(4),
		"a noisy wall":   world(func(_, _, _ float64) float64 { return 100 }).noisy(4),
		"a small tremor": func(x, y, time float64) float64 { return ground(x+0.3*math.Sin(20*time), y, 0) },
		"one jolt":       func(x, y, time float64) float64 { return ground(x+4*math.Floor(time/0.7), y, 0) },
	} {
		if n := len(w.track(false)); n > plenty/10 {
			t.Errorf("%s gives %d trajectories", name, n)
		}
	}
}

func TestMirrorEqualsTrackingTheFlippedVideo(t *testing.T) {
	// Seeds lie on other points in the flipped video, so the means are compared.
	mean := func(all []ended) []float64 {
		sum := make([]float64, 2+settings(false).DescriptorLength())
		for _, e := range all {
			sum[0], sum[1] = sum[0]+100*float64(e.X), sum[1]+100*float64(e.DX)
			for i, b := range e.Descriptor {
				sum[2+i] += float64(b)
			}
		}
		floats.Scale(1/float64(len(all)), sum)
		return sum
	}
	// The slanted stripes and the shear make every descriptor differ from its mirror
	// image.
	ground := texture(1)
	w := world(func(x, y, time float64) float64 {
		x, y = x-time*(10+0.3*y+0.15*x), y-time*(0.25*x+0.1*y)
		return 0.7*ground(x, y, 0) + 35*math.Sin((x+y)/3)
	})
	flipped := mean(world(func(x, y, time float64) float64 { return w(width-x, y, time) }).track(false))
	all := w.track(false)
	original := mean(all)
	for i := range all {
		vision.Mirror(&all[i].Trajectory)
	}
	mirrored, shape := mean(all), 2+2*settings(false).Steps
	histogram := (len(mirrored) - shape) / 4
	for part, name := range []string{"place and shape", "HOG", "HOF", "MBHx", "MBHy"} {
		from, to := max(0, shape+(part-1)*histogram), shape+part*histogram
		if miss, apart := floats.Distance(mirrored[from:to], flipped[from:to], 2), floats.Distance(original[from:to], flipped[from:to], 2); miss > apart/6 {
			t.Errorf("%s is %.1f from the flipped video's, and was %.1f before mirroring", name, miss, apart)
		}
	}
	for i := range all {
		vision.Mirror(&all[i].Trajectory)
	}
	if !floats.EqualApprox(mean(all), original, 1e-4) {
		t.Error("mirroring twice changes the trajectories")
	}
}

func TestNoTrajectorySpansABreak(t *testing.T) {
	s, w := settings(false), texture(1).moving(20, 0)
	for name, c := range map[string]struct {
		start float64
		width int
	}{"a gap": {1.2 + 2*s.Tuning.Tracker.MaxGapSeconds, width}, "a step back": {0.4, width}, "another size": {1.2, 96}} {
		tracker := vision.NewTracker(s)
		follow(tracker, w.film(25, 1.2)...)
		for step := range s.Steps + 1 {
			n := len(tracker.Push(w.frame(c.width, height, c.start+float64(step)*s.StepSeconds())))
			if (n > 0) != (step == s.Steps) {
				t.Errorf("%d trajectories end %d steps after %s", n, step, name)
			}
		}
	}
}

func TestTrajectoriesStayInTheFrameWhateverTheSettings(t *testing.T) {
	ground := texture(1)
	rapid.Check(t, func(t *rapid.T) {
		s := feature.Settings{
			Pixels: rapid.IntRange(64*48, 80*60).Draw(t, "pixels"), StepFrames: rapid.IntRange(1, 5).Draw(t, "step frames"),
			Steps: rapid.IntRange(3, 7).Draw(t, "steps"), Seeds: rapid.IntRange(8, 100).Draw(t, "seeds"), CameraMotion: rapid.Bool().Draw(t, "camera"),
			Tuning: feature.DefaultTuning(),
		}
		columns, rows := vision.FrameSize(s.Pixels, math.Exp(rapid.Float64Range(-5, 5).Draw(t, "log aspect")))
		w := ground.moving(rapid.Float64Range(-300, 300).Draw(t, "velocity"), 9).noisy(rapid.Float64Range(0, 200).Draw(t, "noise"))
		tracker, time := vision.NewTracker(s), 0.0
		for _, period := range rapid.SliceOfN(rapid.Float64Range(0.04, 0.6), 8, 8).Draw(t, "periods") {
			time += period
			for _, tr := range tracker.Push(w.frame(columns, rows, time)) {
				if !vision.Whole.Contains(float64(tr.X), float64(tr.Y)) || !(tr.Speed > 0 && tr.Speed < 1e5) || len(tr.Descriptor) != s.DescriptorLength() {
					t.Fatalf("%+v", tr)
				}
			}
		}
	})
}

func TestSamplerTakesOnePictureAStep(t *testing.T) {
	for _, rate := range []float64{5, 12.5, 15, 24000.0 / 1001, 25, 30, 60, 240} {
		sampler, taken := vision.NewSampler(settings(false)), 0.0
		for i := range int(60 * rate) {
			// Containers round timestamps to milliseconds.
			if sampler.Take(math.Round(1000*float64(i)/rate) / 1000) {
				taken++
			}
		}
		if want := 60 * min(rate, 1/settings(false).StepSeconds()); math.Abs(taken-want) > 1 {
			t.Errorf("%g pictures of a minute at %g fps, want %g", taken, rate, want)
		}
	}
}

// looper returns a function that gives a tracker the next frame of a world, back and forth.
func looper(w world) func() int {
	frames, tracker, step := w.film(25, 1.6), vision.NewTracker(settings(true)), 0
	back := slices.Clone(frames)
	slices.Reverse(back)
	frames = append(frames, back...)
	return func() int {
		f := frames[step%len(frames)]
		f.Time = float64(step) * settings(true).StepSeconds()
		step++
		return len(tracker.Push(f))
	}
}

func TestAWarmTrackerAllocatesNothing(t *testing.T) {
	push, trajectories := looper(texture(1).moving(-20, 10).with(walker)), 0
	for range 60 {
		push()
	}
	allocations := testing.AllocsPerRun(60, func() { trajectories += push() })
	if allocations > 0 || trajectories < plenty {
		t.Errorf("%g allocations a frame, for %d trajectories", allocations, trajectories)
	}
}

func BenchmarkTracker(b *testing.B) {
	for name, w := range map[string]world{
		"still": texture(1).noisy(1), "one actor": texture(1).with(walker), "moving camera": texture(1).moving(-20, 10).with(walker),
	} {
		b.Run(name, func(b *testing.B) {
			push := looper(w)
			for b.Loop() {
				push()
			}
		})
	}
}
