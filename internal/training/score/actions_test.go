package score

import (
	"math"
	"reflect"
	"testing"

	"github.com/kinetrace/kinetrace/internal/training/dataset"
	"github.com/kinetrace/kinetrace/stream/detect"
)

func TestBackToBackRowsOfOneLabelAreOneAction(t *testing.T) {
	left, middle, right := &dataset.Box{W: 0.4, H: 1}, &dataset.Box{X: 0.3, W: 0.25, H: 1}, &dataset.Box{X: 0.6, W: 0.4, H: 1}
	row := func(label string, start, end float64, box *dataset.Box) dataset.Row {
		return dataset.Row{Label: label, Start: start, End: end, Box: box}
	}
	for name, c := range map[string]struct {
		rows []dataset.Row
		want [][]int
	}{
		"touching, or a frame apart": {[]dataset.Row{row("a", 0, 2, nil), row("a", 2, 4, nil), row("a", 4.04, 6, nil)}, [][]int{{0, 1, 2}}},
		"a second apart":             {[]dataset.Row{row("a", 0, 2, nil), row("a", 3, 4, nil)}, [][]int{{0}, {1}}},
		"other labels":               {[]dataset.Row{row("a", 0, 2, nil), row("b", 2, 4, nil), row(dataset.Background, 4, 6, nil)}, [][]int{{0}, {1}}},
		"two people at once":         {[]dataset.Row{row("a", 0, 3, nil), row("a", 1, 4, nil)}, [][]int{{0}, {1}}},
		"each in a box of their own": {[]dataset.Row{row("a", 0, 2, left), row("a", 0, 2, right), row("a", 2, 4, right), row("a", 2, 4, middle)}, [][]int{{0, 3}, {1, 2}}},
	} {
		var got [][]int
		for _, a := range Actions(c.rows) {
			got = append(got, a.Rows)
		}
		if !reflect.DeepEqual(got, c.want) {
			t.Errorf("%s: the actions have the rows %v, want %v", name, got, c.want)
		}
	}
	got, _ := MatchEvents([]*Replay{withEvents([]dataset.Row{row("a", 4, 6, nil), row("a", 6, 8, nil), row("a", 8, 10, nil)}, 4, 6, 8)})
	if got.Matched != 1 || got.F1 != 1 {
		t.Errorf("one event over three rows gives %+v", got)
	}
}

func TestAFurtherEventInARowIsFalseUnlessTheMotionRested(t *testing.T) {
	whole := []dataset.Row{{Label: "a", End: 60}}
	crossings := withEvents(whole, 10, 20, 30, 40)
	got, _ := MatchEvents([]*Replay{crossings})
	if got.Matched != 1 || got.Repeats != 3 || got.False != 0 || got.F1 != 1 {
		t.Errorf("four crossings give %+v", got)
	}
	near(t, "the delay, which leaves out the empty scene", got.MedianDelay, 0.4)

	// Between the second and the third event the motion goes on, and is taken for background.
	for slice := 110; slice < 150; slice++ {
		crossings.Windows[slice].Each[0] = detect.Window{Trajectories: 100, Evidence: []float64{0, 100}}
	}
	if got, _ := MatchEvents([]*Replay{crossings}); got.Matched != 1 || got.Repeats != 2 || got.False != 1 {
		t.Errorf("a split action gives %+v", got)
	}
}

// The values are the 95% limits in any table of the Poisson distribution.
func TestTheRateOfFalseEventsHasItsExactInterval(t *testing.T) {
	for count, want := range map[int][2]float64{0: {0, 3.689}, 1: {0.0253, 5.572}, 10: {4.795, 18.39}, 100: {81.36, 121.63}} {
		got := rateInterval(count, 2)
		if math.Abs(2*got[0]-want[0]) > 0.005 || math.Abs(2*got[1]-want[1]) > 0.005 {
			t.Errorf("%d in 2 hours give %v an hour, want half of %v", count, got, want)
		}
	}
}

func TestASweepTradesMissesForFalseEvents(t *testing.T) {
	r := withEvents([]dataset.Row{{Label: "a", Start: 10, End: 12}, {Label: "a", Start: 20, End: 22}}, 10, 20, 30)
	for slice, p := range map[int]float64{50: 0.8, 100: 0.35, 150: 0.15} {
		for k := range 10 {
			r.Windows[slice+k].Each[0].Evidence = []float64{math.Log(p), math.Log(1 - p)}
		}
	}
	points := Sweep([]*Replay{r}, "a")
	for i, want := range map[int][2]int{0: {2, 0}, 5: {1, 0}, 7: {0, 0}} {
		if p := points[i]; p.Sensitivity != float64(i)/10 || p.Missed != want[0] || p.False != want[1] {
			t.Errorf("step %d is %+v, want %v missed and false", i, p, want)
		}
	}
	if last := points[len(points)-1]; last.Sensitivity != 1 || last.Missed != 0 || last.False == 0 {
		t.Errorf("the last step is %+v", last)
	}
}
