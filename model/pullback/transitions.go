package pullback

import (
	"slices"

	"github.com/kinetrace/kinetrace/kernel"
	"github.com/kinetrace/kinetrace/model/hmm"
)

// transitionSummary fits the HMM to the slices' projections onto the embedding's axes. A
// whole slice is mostly noise, and nearly orthogonal to every other. An HMM of whole slices
// spends its states on single ones, whereas these states are the phases of the action.
type transitionSummary struct {
	powerMap
	rolling *hmm.Rolling
	// latest has the values of the slices in the HMM, in no order. next is the row to replace.
	latest []float32
	next   int

	ones, scratch, projection, means []float32
}

func newTransitionSummary(e Embedding, rolling *hmm.Rolling) *transitionSummary {
	return &transitionSummary{
		powerMap: newPowerMap(e), rolling: rolling, latest: make([]float32, e.Horizon*e.dim()),
		ones: slices.Repeat([]float32{1}, e.Horizon), scratch: make([]float32, e.dim()),
		projection: make([]float32, e.axes()), means: make([]float32, e.States*e.axes()),
	}
}

func (s *transitionSummary) add(values []float32, trust float32) {
	if n := s.rolling.Len(); n < s.Horizon {
		s.next = n
	}
	copy(s.latest[s.next*len(values):], values)
	s.next = (s.next + 1) % s.Horizon

	s.apply(s.scratch, values)
	kernel.Dots(s.projection, s.scratch, s.Axes, len(values))
	kernel.Scale(s.projection, trust*unit(s.projection), s.projection)
	s.rolling.Push(s.projection)
}

func (s *transitionSummary) embed(content, order []float32) {
	// The mean of the states, weighted by the time spent in each, is the mean of the slices.
	// Mapping it twice evens out the words further.
	clear(content)
	kernel.Combine(content, s.ones[:s.rolling.Len()], s.latest, len(content))
	s.apply(s.scratch, content)
	s.apply(content, s.scratch)
	s.sweptAreas(order)
}

// sweptAreas writes, for each pair of axes, twice the signed area that the path from state
// to state sweeps around the origin in their plane. A step from the mean a to the mean b
// adds a[i]b[j] - a[j]b[i], and a step back takes that away. So the cycles ABCA and ACBA
// have opposite signs, and a single state gives 0.
func (s *transitionSummary) sweptAreas(areas []float32) {
	clear(areas)
	axes, counts := len(s.projection), s.rolling.Posterior().Transitions
	for to := range s.States {
		b := s.means[to*axes:][:axes]
		s.rolling.Mean(b, to)
		kernel.Scale(b, unit(b), b)
		// The area is linear in a, so add up the other states first.
		a := s.projection
		clear(a)
		for from := range to {
			hmm.AddWeighted(a, counts[from*s.States+to]-counts[to*s.States+from], s.means[from*axes:][:axes])
		}
		for i := 1; i < axes; i++ {
			row := areas[triangle(i-1):][:i]
			for j := range row {
				row[j] += a[i]*b[j] - a[j]*b[i]
			}
		}
	}
}
