package capture

import (
	"math"
	"testing"

	"gonum.org/v1/gonum/floats"
	"pgregory.net/rapid"
)

func TestClockTrustsTimestampsOnlyWhereTheyAdvance(t *testing.T) {
	none := math.NaN()
	for name, c := range map[string]struct {
		headerRate, codecRate float64
		stamps, want          []float64
	}{
		"a late start":           {10, 0, []float64{7200, 7200.1, 7200.2}, []float64{0, 0.1, 0.2}},
		"a pause":                {10, 0, []float64{0, 0.1, 60, 60.1}, []float64{0, 0.1, 60, 60.1}},
		"a step back":            {10, 0, []float64{5, 5.1, 0, 0.1, 0.3}, []float64{0, 0.1, 0.2, 0.3, 0.5}},
		"a leap of a day":        {10, 0, []float64{0, 0.1, 86400, 86400.2}, []float64{0, 0.1, 0.2, 0.4}},
		"one that is missing":    {10, 50, []float64{0, 0.1, none, 0.3}, []float64{0, 0.1, 0.2, 0.3}},
		"a missing first":        {10, 0, []float64{none, 3, 3.1, 3.3}, []float64{0, 0.1, 0.2, 0.4}},
		"all 0":                  {10, 0, []float64{0, 0, 0}, []float64{0, 0.1, 0.2}},
		"none, and a codec rate": {25, 50, []float64{none, none, none}, []float64{0, 0.02, 0.04}},
		"a nonsense header":      {1000, 0, []float64{0, 0.1, 0.2}, []float64{0, 0.1, 0.2}},
		"nonsense throughout":    {1000, 0, []float64{0, 0.001, 0.002}, []float64{0, 0.04, 0.08}},
		"a burst":                {10, 0, []float64{0, 0.1, 0.1001, 0.3}, []float64{0, 0.1, 0.1001, 0.3}},
	} {
		clock := newClock(c.headerRate)
		var got []float64
		for _, stamp := range c.stamps {
			got = append(got, clock.next(stamp, c.codecRate))
		}
		if !floats.EqualApprox(got, c.want, 1e-6) {
			t.Errorf("%s: times %v, want %v", name, got, c.want)
		}
	}
}

func TestTimeStartsAtZeroAndAlwaysAdvances(t *testing.T) {
	number := rapid.OneOf(rapid.Float64(), rapid.Float64Range(0, 2), rapid.SampledFrom([]float64{math.NaN(), math.Inf(1)}))
	rapid.Check(t, func(t *rapid.T) {
		c := newClock(number.Draw(t, "header rate"))
		last := c.next(number.Draw(t, "first stamp"), 0)
		if last != 0 {
			t.Fatalf("it starts at %g", last)
		}
		for _, stamp := range rapid.SliceOf(number).Draw(t, "stamps") {
			time := c.next(stamp, number.Draw(t, "codec rate"))
			if !(time > last && time <= last+longestPauseSeconds) {
				t.Fatalf("%g follows %g", time, last)
			}
			last = time
		}
	})
}
