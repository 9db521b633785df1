package pullback

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/kinetrace/kinetrace/kernel"
	"github.com/kinetrace/kinetrace/model"
	"github.com/kinetrace/kinetrace/model/hmm"
)

// Embedding says how the latest slices become a vector.
type Embedding struct {
	// Words is the size of each vocabulary. Lengths is the number of values observed for
	// each of its words: the length of the residual, or 1 for a count.
	Words   []int `cbor:"words"`
	Lengths []int `cbor:"lengths"`
	States  int   `cbor:"states"`
	// Horizon is the number of slices to which the HMM is fitted.
	Horizon int `cbor:"horizon"`
	// Rho is the exponent of the power map, which keeps frequent words from dominating.
	Rho float64 `cbor:"rho"`
	// Axes has a row for each of the few directions onto which a slice is projected for the
	// HMM. Bundles of format 1 have none: see [endsSummary].
	Axes   []float32 `cbor:"axes,omitempty"`
	Tuning Tuning    `cbor:"tuning,omitzero"`
}

// observed returns an embedding with only Words and Lengths set, for slices of this
// shape.
func observed(shape model.Shape) Embedding {
	e := Embedding{Words: shape.Words, Lengths: shape.Residual}
	if shape.Residuals() == 0 {
		e.Lengths = slices.Repeat([]int{1}, len(shape.Words))
	}
	return e
}

// dim is the length of a slice's values, and of the content part of a vector.
func (e Embedding) dim() int { return model.Shape{Words: e.Words, Residual: e.Lengths}.Residuals() }

// axes counts the rows of Axes.
func (e Embedding) axes() int { return len(e.Axes) / max(1, e.dim()) }

// orderDim is the length of the order part of a vector.
func (e Embedding) orderDim() int {
	if len(e.Axes) == 0 {
		return e.dim()
	}
	return triangle(e.axes() - 1)
}

// vectorDim is the length of a whole vector.
func (e Embedding) vectorDim() int { return e.dim() + e.orderDim() }

// newRolling returns an HMM for observations of this length.
func (e Embedding) newRolling(dim int) *hmm.Rolling {
	t := e.Tuning
	return hmm.NewRolling(hmm.Options{
		States: e.States, Variance: t.StateVariance, Steps: t.MaxFitSteps, Tolerance: t.FitTolerance,
		Pseudocount: t.TransitionPseudocount, Stickiness: t.Stickiness,
	}, e.Horizon, dim)
}

// summary keeps an HMM fitted to the latest slices, and maps it to a vector of two parts.
// The content part says which motion occurred, and has length 1. The order part says how
// one motion followed another. Neither depends on how the states are numbered.
type summary interface {
	// add takes the values of the newest slice, whose length is trust.
	add(values []float32, trust float32)
	// embed describes the last refit.
	embed(content, order []float32)
}

// embedder turns a stream of slices into vectors. It skips slices without motion, and
// forgets the past after a pause.
type embedder struct {
	Embedding
	summary
	rolling *hmm.Rolling // the summary's
	still   int          // slices since the last trajectory
	values  []float32    // of the newest slice
	counts  []float64    // of the trajectories in the latest moving slices, newest first
}

func newEmbedder(e Embedding) *embedder {
	em := &embedder{Embedding: e, values: make([]float32, e.dim()), counts: make([]float64, e.Horizon)}
	if len(e.Axes) == 0 {
		em.rolling = e.newRolling(e.dim())
		em.summary = newEndsSummary(e, em.rolling)
	} else {
		em.rolling = e.newRolling(e.axes())
		em.summary = newTransitionSummary(e, em.rolling)
	}
	return em
}

// Push adds the newest slice.
func (e *embedder) Push(s *model.Slice) {
	if s.Trajectories == 0 {
		e.still++
		return
	}
	if e.still >= max(e.Tuning.MinPauseSlices, e.Horizon/e.Tuning.PausesPerHorizon) {
		e.Reset()
	}
	e.still = 0
	sums := s.Residuals
	if len(sums) == 0 {
		sums = s.Counts
	}
	trust := float32(math.Sqrt(float64(s.Trajectories) / float64(s.Trajectories+e.Tuning.WeakSliceTrajectories)))
	kernel.Scale(e.values, trust*unit(sums), sums)
	e.add(e.values, trust)
	copy(e.counts[1:], e.counts)
	e.counts[0] = float64(s.Trajectories)
}

// trajectories returns the number of trajectories in the slices to which the HMM is
// fitted.
func (e *embedder) trajectories() float64 { return floats.Sum(e.counts[:e.rolling.Len()]) }

// Reset forgets the past.
func (e *embedder) Reset() { e.rolling.Reset() }
