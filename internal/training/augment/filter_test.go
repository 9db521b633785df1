package augment_test

import (
	"crypto/sha256"
	"math"
	"slices"
	"testing"

	"gonum.org/v1/gonum/stat"
	"pgregory.net/rapid"

	"github.com/kinetrace/kinetrace/feature"
	"github.com/kinetrace/kinetrace/internal/training/augment"
	"github.com/kinetrace/kinetrace/vision"
)

// picture returns a wide picture of one grey level, with a white mark.
func picture(level uint8, mark vision.Region) *vision.Picture {
	const width, height = 640, 360
	p := &vision.Picture{Pix: make([]uint8, width*height), Stride: width,
		Geometry: vision.Geometry{Width: width, Height: height, Channels: 1, VideoRange: true, PixelAspect: 1}}
	for i := range p.Pix {
		if p.Pix[i] = level; mark.Contains((float64(i%width)+0.5)/width, (float64(i/width)+0.5)/height) {
			p.Pix[i] = 235
		}
	}
	return p
}

func TestABoxFollowsWhatItSurrounds(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		between := func(name string, low, high float64) float64 { return rapid.Float64Range(low, high).Draw(t, name) }
		transform := augment.Transform{RollDegrees: between("roll", -40, 40), Scale: between("scale", 0.6, 1.2), Stretch: between("stretch", 0.8, 1.2)}
		mark := vision.Region{X: between("x", 0.35, 0.55), Y: between("y", 0.35, 0.5), W: 0.1, H: 0.15}
		in := picture(16, mark)
		out := augment.NewFilter(transform, feature.Default()).Apply(in, 0)
		left, top, right, bottom := 1.0, 1.0, 0.0, 0.0
		for i, level := range out.Pix {
			if x, y := (float64(i%out.Width)+0.5)/float64(out.Width), (float64(i/out.Width)+0.5)/float64(out.Height); level > 100 {
				left, top, right, bottom = min(left, x), min(top, y), max(right, x), max(bottom, y)
			}
		}
		box := transform.Box(mark, in.Aspect())
		if max(math.Abs(box.X-left), math.Abs(box.Y-top), math.Abs(box.X+box.W-right), math.Abs(box.Y+box.H-bottom)) > 0.015 {
			t.Fatalf("the box is %+v, and the mark spans %.3f to %.3f and %.3f to %.3f", box, left, right, top, bottom)
		}
		if want := in.Aspect() * transform.Stretch; math.Abs(out.Aspect()-want) > 1e-9 {
			t.Fatalf("the aspect is %g, want %g", out.Aspect(), want)
		}
	})
}

func TestLight(t *testing.T) {
	in := picture(16+110, vision.Region{})
	measure := func(transform augment.Transform, time float64) (mean, deviation float64) {
		var levels []float64
		for _, level := range augment.NewFilter(transform, feature.Default()).Apply(in, time).Pix {
			levels = append(levels, float64(level)-16)
		}
		return stat.MeanStdDev(levels, nil)
	}
	if mean, deviation := measure(augment.Transform{Gamma: 2, Gain: 0.5, NoiseLevels: 3}, 0); math.Abs(mean-27.6) > 0.2 || math.Abs(deviation-3) > 0.2 {
		t.Errorf("the level is %.1f ± %.1f, want 27.6 ± 3", mean, deviation)
	}
	var means []float64
	for i := range 25 {
		mean, _ := measure(augment.Transform{Flicker: 0.1}, float64(i)/25)
		means = append(means, mean)
	}
	if slices.Min(means) != 99 || slices.Max(means) != 121 {
		t.Errorf("the level flickers from %g to %g, want 99 to 121", slices.Min(means), slices.Max(means))
	}
}

func TestFrameRate(t *testing.T) {
	for fps, want := range map[float64]int{0: 100, 5: 20, 7: 28, 50: 100} {
		filter, kept := augment.NewFilter(augment.Transform{FPS: fps}, feature.Default()), 0
		for i := range 100 {
			if filter.Wants(float64(i) / 25) {
				kept++
			}
		}
		if kept != want {
			t.Errorf("%g fps keeps %d of 100 pictures, want %d", fps, kept, want)
		}
	}
}

func TestSmallSetsGetMoreVariantsAndNoneLiesOnItsSide(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		content := sha256.Sum256([]byte(rapid.String().Draw(t, "video")))
		many, few := augment.ForTraining(10)(content), augment.ForTraining(100_000)(content)
		if len(few) == 0 || len(many) <= len(few) || !slices.Equal(few, many[:len(few)]) {
			t.Fatalf("a small set gets %+v, and a large one %+v", many, few)
		}
		if slices.ContainsFunc(many, func(v augment.Transform) bool { return math.Abs(v.RollDegrees) > 35 }) {
			t.Fatalf("%+v", many)
		}
	})
}
