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
	// Words is the size of each vocabulary, and Lengths that of what is observed
	// of each of its words: the residual, or 1 for the count.
	Words   []int `cbor:"words"`
	Lengths []int `cbor:"lengths"`
	States  int   `cbor:"states"`
	// Horizon is the number of slices to which the HMM is fitted.
	Horizon int `cbor:"horizon"`
	// Rho is the exponent of the power map.
	Rho    float64 `cbor:"rho"`
	Tuning Tuning  `cbor:"tuning,omitzero"`
}

// observed returns the part of an embedding that slices of this shape decide.
func observed(shape model.Shape) Embedding {
	e := Embedding{Words: shape.Words, Lengths: shape.Residual}
	if shape.Residuals() == 0 {
		e.Lengths = slices.Repeat([]int{1}, len(shape.Words))
	}
	return e
}

// dim is the length of an observation, and of each half of a vector.
func (e Embedding) dim() int { return model.Shape{Words: e.Words, Residual: e.Lengths}.Residuals() }

// embedder follows slices with a rolling HMM, and maps it to a vector of two
// halves: what the states show, and in which order they came.
type embedder struct {
	Embedding
	rolling          *hmm.Rolling
	still            int // slices since the last trajectory
	scratch          []float32
	factors, weights []float32 // a value a word
	counts           []float64 // of the trajectories in the latest moving slices, newest first
}

func newEmbedder(e Embedding) *embedder {
	t := e.Tuning
	options := hmm.Options{States: e.States, Variance: t.StateVariance, Steps: t.MaxFitSteps, Tolerance: t.FitTolerance, Pseudocount: t.TransitionPseudocount}
	words := slices.Max(e.Words)
	return &embedder{
		Embedding: e, rolling: hmm.NewRolling(options, e.Horizon, e.dim()), scratch: make([]float32, e.dim()),
		factors: make([]float32, words), weights: make([]float32, words), counts: make([]float64, e.Horizon),
	}
}

// Push adds the newest slice.
func (e *embedder) Push(s *model.Slice) {
	if s.Trajectories == 0 {
		e.still++
		return
	}
	if e.still >= max(e.Tuning.MinPauseSlices, e.Horizon/e.Tuning.PausesPerHorizon) {
		e.rolling.Reset()
	}
	e.still = 0
	sums := s.Residuals
	if len(sums) == 0 {
		sums = s.Counts
	}
	trust := math.Sqrt(float64(s.Trajectories) / float64(s.Trajectories+e.Tuning.WeakSliceTrajectories))
	kernel.Scale(e.scratch, float32(trust)*unit(sums), sums)
	e.rolling.Push(e.scratch)
	copy(e.counts[1:], e.counts)
	e.counts[0] = float64(s.Trajectories)
}

// trajectories counts those to which the HMM is fitted.
func (e *embedder) trajectories() float64 { return floats.Sum(e.counts[:e.rolling.Len()]) }

// Reset forgets the past.
func (e *embedder) Reset() { e.rolling.Reset() }

// embed maps the last refit to a vector. The first half is the sum of the power-mapped
// state means, each weighted by its occupancy, power-mapped again to length 1.
// The second weights them by each state's net inflow under the transitions.
func (e *embedder) embed(shown, order []float32) {
	clear(shown)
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
		e.powerMap(e.scratch, func(at int, factors, part []float32) {
			for _, sum := range []struct {
				half   []float32
				weight float64
			}{{shown, occupancy}, {order, inflow / math.Sqrt2}} {
				if math.Abs(sum.weight) >= 0.01 {
					weights := e.weights[:len(factors)]
					kernel.Scale(weights, float32(sum.weight), factors)
					kernel.AddBlocks(sum.half[at:][:len(part)], weights, part)
				}
			}
		})
	}
	copy(e.scratch, shown)
	clear(shown)
	e.powerMap(e.scratch, func(at int, factors, part []float32) { kernel.AddBlocks(shown[at:][:len(part)], factors, part) })
}

// powerMap hands on each vocabulary's part of x, with a factor for each word.
// The factors raise the length of a word's residual to the power rho, so that
// frequent words do not drown the others (the second paper's power map). They
// give each vocabulary the same length, and all together length 1.
func (e *embedder) powerMap(x []float32, use func(at int, factors, part []float32)) {
	at := 0
	for v, words := range e.Words {
		part, factors := x[at:][:words*e.Lengths[v]], e.factors[:words]
		kernel.BlockSquares(factors, part)
		floor, length := e.Tuning.WordFloorShare*kernel.Dot(part, part)/float32(words), float32(0)
		for w, squared := range factors {
			factors[w] = 0
			if squared > 0 {
				factors[w] = power(squared+floor, e.Rho)
				length += squared * factors[w] * factors[w]
			}
		}
		kernel.Scale(factors, power(length*float32(len(e.Words)), 0), factors)
		use(at, factors, part)
		at += len(part)
	}
}

// power returns the factor that takes a length, given squared, to its power rho.
func power(squared float32, rho float64) float32 {
	length := root(squared + 1e-20)
	switch rho {
	case 0:
		return 1 / length
	case 0.25:
		return root(root(length)) / length
	case 0.5:
		return 1 / root(length)
	}
	return float32(math.Pow(float64(length), rho-1))
}

func root(x float32) float32 { return float32(math.Sqrt(float64(x))) }

// unit returns the factor that makes x a unit vector, unless it is 0.
func unit(x []float32) float32 { return power(kernel.Dot(x, x), 0) }
