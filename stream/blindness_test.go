package stream_test

import (
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/kinetrace/kinetrace/feature"
	"github.com/kinetrace/kinetrace/model/bundle"
	"github.com/kinetrace/kinetrace/stream"
	"github.com/kinetrace/kinetrace/stream/detect"
	"github.com/kinetrace/kinetrace/stream/message"
	"github.com/kinetrace/kinetrace/stream/observe"
	"github.com/kinetrace/kinetrace/vision"
)

func TestASourceThatCannotBeAnalysedSaysWhyUntilItCan(t *testing.T) {
	b, sound := untrained(t, true), newBelt(160, 120)
	lit := func(base, gain float64) func(float64) *vision.Picture {
		return func(time float64) *vision.Picture {
			p := *sound.at(time)
			p.Pix = slices.Clone(p.Pix)
			for i, level := range p.Pix {
				p.Pix[i] = uint8(base + gain*float64(level))
			}
			copy(p.Pix, slices.Repeat([]uint8{255}, 2*p.Width)) // a clock
			return &p
		}
	}
	small, other := newBelt(16, 12), newBelt(120, 90)
	for name, c := range map[string]struct {
		fps     float64
		picture func(time float64) *vision.Picture // nil for one that is dropped
		want    message.Blindness
		says    string
	}{
		"5 fps":       {5, sound.at, "", ""},
		"dusk":        {25, lit(0, 0.2), "", ""},
		"a wall":      {25, lit(128, 0), "", ""},
		"1 fps":       {1, sound.at, message.TooSlow, "fewer than 5"},
		"3 fps":       {3, sound.at, message.TooSlow, "fewer than 5"},
		"16x12":       {25, small.at, message.TooSmall, "16x12"},
		"night":       {25, lit(0, 0.05), "", ""},
		"a dark wall": {25, lit(8, 0), "", ""},
		"no light":    {25, lit(0, 0.005), message.TooDark, "black"},
		"dazzled":     {25, lit(253, 0.005), message.TooDark, "white"},
		"dropped":     {25, func(float64) *vision.Picture { return nil }, message.Overloaded, "drops"},
		"two sizes": {25, func(time float64) *vision.Picture {
			return []*belt{sound, other}[int(time*12.5+0.1)%2].at(time)
		}, message.NoWindows, "changes of size"},
	} {
		a, time := stream.NewAnalyzer(b, []observe.Zone{{}}, nil), 0.0
		play := func(fps float64, picture func(float64) *vision.Picture) stream.Blindness {
			for end := time + 10; time < end; time += 1 / fps {
				if p := picture(time); a.Wants(time) && p != nil {
					a.Push(p, time, func(*observe.Observation, *detect.Windows) {})
				}
			}
			got, known := a.Blindness()
			if !known {
				t.Errorf("%s: there is no verdict after 10 s", name)
			}
			return got
		}
		if got := play(c.fps, c.picture); got.Cause != c.want || !strings.Contains(got.Detail, c.says) {
			t.Errorf("%s gives %+v, want %q", name, got, c.want)
		}
		if got := play(25, sound.at); got.Cause != "" {
			t.Errorf("after %s, a sound picture gives %+v", name, got)
		}
	}
}

func TestNoiseIsNoLightAndFixedThresholdsNeedMore(t *testing.T) {
	adaptive, fixed := untrained(t, true), untrained(t, true)
	fixed.Features.Tuning = feature.Format1Tuning(fixed.Features.Pixels)
	for name, c := range map[string]struct {
		bundle       *bundle.Bundle
		level, noise float64
	}{"noise": {adaptive, 0, 3}, "fixed thresholds": {fixed, 10, 0}} {
		a, p, random := stream.NewAnalyzer(c.bundle, []observe.Zone{{}}, nil), *newBelt(160, 120).at(0), rand.New(rand.NewPCG(1, 1))
		p.VideoRange = true
		for time := 0.0; time < 4; time += 0.08 {
			for i := range p.Pix {
				p.Pix[i] = uint8(16.5 + c.level + c.noise*max(-4, random.NormFloat64()))
			}
			if a.Wants(time) {
				a.Push(&p, time, func(*observe.Observation, *detect.Windows) {})
			}
		}
		if got, _ := a.Blindness(); got.Cause != message.TooDark {
			t.Errorf("%s gives %+v", name, got)
		}
	}
}

func TestAZoneThatIsTooSmallIsNamed(t *testing.T) {
	a, b := stream.NewAnalyzer(untrained(t, true), []observe.Zone{{}, {Name: "gate", Outline: observe.Polygon{{0, 0}, {0.1, 0}, {0.1, 0.1}}}}, nil), newBelt(160, 120)
	for time := 0.0; time < 4; time += 0.04 {
		if a.Wants(time) {
			a.Push(b.at(time), time, func(*observe.Observation, *detect.Windows) {})
		}
	}
	if got, _ := a.Blindness(); got.Cause != message.TooSmall || !strings.Contains(got.Detail, `zone "gate" has only 16x12`) {
		t.Errorf("got %+v", got)
	}
}
