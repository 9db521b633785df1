package report

import (
	"cmp"
	"slices"

	"github.com/kinetrace/kinetrace/internal/training/evaluate"
)

const mostCurves = 12

// curve is a label's misses and false events at each sensitivity, as bars on one scale.
type curve struct {
	evaluate.Curve
	// Actions is how many there are to find, and Tallest is the count of the tallest bar.
	Actions, Tallest int
}

// Share is the height of a bar.
func (c curve) Share(count int) float64 { return float64(count) / float64(c.Tallest) }

// curves returns those of the labels with the most mistakes first.
func curves(e *evaluate.Evaluation) truncated[curve] {
	mistakes := map[string]int{}
	for _, l := range e.Labels {
		mistakes[l.Name] = l.Events.Missed + l.Events.False
	}
	var all []curve
	for _, c := range e.Curves {
		shown := curve{c, c.Points[0].Matched + c.Points[0].Missed, 1}
		for _, p := range c.Points {
			shown.Tallest = max(shown.Tallest, p.Missed, p.False)
		}
		all = append(all, shown)
	}
	slices.SortStableFunc(all, func(a, b curve) int { return cmp.Compare(mistakes[b.Label], mistakes[a.Label]) })
	return firstOf(all, mostCurves)
}
