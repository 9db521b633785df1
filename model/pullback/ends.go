package pullback

import (
	"math"

	"github.com/kinetrace/kinetrace/kernel"
	"github.com/kinetrace/kinetrace/model/hmm"
)

// endsSummary is the summary of bundles that have no axes, such as those of format 1. Its
// results must never change. It fits the HMM to the slices' values as they are.
//
// The content part is the sum of the power-mapped state means, each weighted by the time
// spent in its state, and then power-mapped again. The order part weights the same means
// by each state's expected number of entries minus exits. That equals the state's
// probability at the last slice minus that at the first, so it describes only the two ends.
type endsSummary struct {
	powerMap
	rolling          *hmm.Rolling
	scratch, weights []float32
}

func newEndsSummary(e Embedding, rolling *hmm.Rolling) *endsSummary {
	m := newPowerMap(e)
	return &endsSummary{m, rolling, make([]float32, e.dim()), make([]float32, len(m.factors))}
}

func (e *endsSummary) add(values []float32, _ float32) { e.rolling.Push(values) }

func (e *endsSummary) embed(content, order []float32) {
	clear(content)
	clear(order)
	p := e.rolling.Posterior()
	for s, occupancy := range p.Occupancy {
		if occupancy < 0.01 {
			continue
		}
		inflow := 0.0
		for other := range e.States {
			inflow += p.Transitions[other*e.States+s] - p.Transitions[s*e.States+other]
		}
		e.rolling.Mean(e.scratch, s)
		e.eachVocabulary(e.scratch, func(at int, factors, part []float32) {
			for _, sum := range []struct {
				half   []float32
				weight float64
			}{{content, occupancy}, {order, inflow / math.Sqrt2}} {
				if math.Abs(sum.weight) >= 0.01 {
					weights := e.weights[:len(factors)]
					kernel.Scale(weights, float32(sum.weight), factors)
					kernel.AddBlocks(sum.half[at:][:len(part)], weights, part)
				}
			}
		})
	}
	copy(e.scratch, content)
	e.apply(content, e.scratch)
}
