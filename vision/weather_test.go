package vision_test

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/kinetrace/kinetrace/feature"
	"github.com/kinetrace/kinetrace/vision"
)

// lit changes a world's grey levels.
func (w world) lit(light func(level, x, y, time float64) float64) world {
	return func(x, y, time float64) float64 { return light(w(x, y, time), x, y, time) }
}

func (w world) dimmed(gain, offset float64) world {
	return w.lit(func(level, _, _, _ float64) float64 { return gain*level + offset })
}

// showered covers a share of a world with bright drops of a size, which fall at a velocity.
func (w world) showered(share, dropWidth, dropHeight, vx, vy float64) world {
	return w.lit(func(level, x, y, time float64) float64 {
		x, y = x-vx*time+1000, y-vy*time+1000
		column := uint64(x / dropWidth)
		if rand.New(rand.NewPCG(column, uint64(y/dropHeight+0.37*float64(column)))).Float64() < share {
			return level + 0.6*(255-level)
		}
		return level
	})
}

// captioned draws a line of ten white glyphs, 8 by 10 pixels each, from a corner. The last three change all the time.
func (w world) captioned(left, top float64) world {
	return w.lit(func(level, x, y, time float64) float64 {
		if x, y = x-left, y-top; x < 0 || x >= 80 || y < 0 || y >= 10 {
			return level
		}
		glyph, stroke := uint64(x/8), uint64(x/2)%4
		if glyph >= 7 {
			glyph += 10 * uint64(time*25)
		}
		if stroke == 0 || stroke < 3 && rand.New(rand.NewPCG(glyph, 4*uint64(y/3)+stroke)).IntN(2) == 0 {
			return 235
		}
		return 20
	})
}

// weathers each spoil a world in one way.
var weathers = map[string]func(world) world{
	"night": func(w world) world { return w.dimmed(0.08, 0).noisy(0.5) },
	"fog":   func(w world) world { return w.dimmed(0.12, 150).noisy(0.5) },
	"grain": func(w world) world { return w.noisy(12) },
	"flicker": func(w world) world {
		return w.lit(func(level, _, _, time float64) float64 { return level + 25*math.Sin(27*time) })
	},
	"rolling bands": func(w world) world {
		return w.lit(func(level, _, y, time float64) float64 { return level * (1 + 0.15*math.Sin(y/7+11*time)) })
	},
	"a lamp on one side": func(w world) world {
		return w.lit(func(level, x, _, time float64) float64 { return level * (1 - 0.5*math.Floor(time/1.1)*min(x/80, 1)) })
	},
	"infrared": func(w world) world {
		return w.lit(func(level, _, _, time float64) float64 { return level + math.Floor(time/1.1)*(230-1.8*level) })
	},
	"shake": func(w world) world {
		return func(x, y, time float64) float64 { return w(x+3*math.Sin(13*time), y+2*math.Sin(17*time), time) }
	},
	"rain":    func(w world) world { return w.showered(0.08, 2, 9, 20, 150) },
	"snow":    func(w world) world { return w.showered(0.04, 3, 3, -15, 45) },
	"a clock": func(w world) world { return w.captioned(70, 104) },
}

// settled returns the trajectories that end in the second half of two seconds.
func settled(tracker *vision.Tracker, w world) []ended {
	return slices.DeleteFunc(follow(tracker, w.film(25, 2)...), func(e ended) bool { return e.time < 1 })
}

func TestWeatherIsNoMotionAndHidesNone(t *testing.T) {
	for name, spoil := range weathers {
		t.Run(name, func(t *testing.T) {
			lawn := texture(1).dimmed(0.3, 90)
			if n := len(settled(vision.NewTracker(settings(true)), spoil(lawn))); n > plenty/4 {
				t.Errorf("an empty scene gives %d trajectories", n)
			}
			expectOnly(t, settled(vision.NewTracker(settings(true)), spoil(lawn.with(walker))), walker, walker.vx, walker.vy)
		})
	}
}

func TestACropSeesThroughTheWeatherOfItsWholePicture(t *testing.T) {
	region := vision.Region{X: 0.5, Y: 0.5, W: 0.5, H: 0.5}
	runner := patch{x: 70, y: 66, w: 24, h: 30, vx: 25}
	for name, spoil := range weathers {
		t.Run(name, func(t *testing.T) {
			whole := spoil(texture(1).dimmed(0.3, 90).with(runner))
			crop := world(func(x, y, time float64) float64 { return whole(region.X*width+x/2, region.Y*height+y/2, time) })
			wide, narrow := vision.NewTracker(settings(true)), vision.NewTracker(settings(true))
			narrow.Within(wide, region)
			var all []ended
			for i, f := range whole.film(25, 2) {
				wide.Push(f)
				zoomed := crop.frame(width, height, f.Time)
				for _, e := range follow(narrow, zoomed) {
					region.Place(&e.Trajectory)
					if e.Speed /= 2; e.time >= 1 {
						all = append(all, e)
					}
				}
				if i == 0 {
					narrow.Refocus(zoomed, vision.Whole)
				}
			}
			expectOnly(t, all, runner, runner.vx, 0)
		})
	}
}

func TestMotionOnTheSpotIsNoClock(t *testing.T) {
	fist := texture(99)
	boxing := texture(1).lit(func(level, x, y, time float64) float64 {
		if x -= 8 * math.Sin(12*time); x > 70 && x < 90 && y > 12 && y < 24 {
			return fist(x, y, 0) - 80
		}
		return level
	})
	blind := settings(true)
	blind.Tuning.Clock = feature.ClockTuning{}
	if got, want := len(settled(vision.NewTracker(settings(true)), boxing)), len(settled(vision.NewTracker(blind), boxing)); got != want || want < plenty {
		t.Errorf("%d trajectories, and %d if no clock is looked for", got, want)
	}
}

func TestPointsStayOnAFastPatchAtFiveFramesASecond(t *testing.T) {
	runner := patch{x: 5, y: 30, w: 24, h: 60, vx: 80}
	all := follow(vision.NewTracker(settings(true)), texture(1).dimmed(0.1, 190).with(runner).film(5, 1.6)...)
	expectVelocity(t, all, runner.vx, 0, 0.15)
}

func TestInvertEqualsTrackingTheNegative(t *testing.T) {
	w := texture(1).moving(20, 5)
	all, negative := w.track(false), w.dimmed(-1, 255).track(false)
	if len(all) < plenty || len(all) != len(negative) {
		t.Fatalf("%d trajectories, and %d in the negative", len(all), len(negative))
	}
	var before, after float64
	for i := range all {
		distance := func() (sum float64) {
			for k, b := range all[i].Descriptor {
				sum += math.Abs(float64(b) - float64(negative[i].Descriptor[k]))
			}
			return sum
		}
		before += distance()
		vision.Invert(&all[i].Trajectory)
		after += distance()
	}
	if after > before/10 {
		t.Errorf("the descriptors are %.0f from the negative's, and were %.0f before inverting", after, before)
	}
}
