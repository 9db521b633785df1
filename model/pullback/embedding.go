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
	Rho    float64 `cbor:"rho"`
	Tuning Tuning  `cbor:"tuning,omitzero"`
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

// dim is the length of an observation, and of each half of a vector.
func (e Embedding) dim() int { return model.Shape{Words: e.Words, Residual: e.Lengths}.Residuals() }

// embedder fits a rolling HMM to a stream of slices, and maps the HMM to a vector of two
// halves. The content half says which motion occurred. The order half says how the
// motion at the end differs from that at the start.
type embedder struct {
	Embedding
	rolling          *hmm.Rolling
	still            int // slices since the last trajectory
	scratch          []float32
	factors, weights []float32 // scratch, with one value for each word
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

// trajectories returns the number of trajectories in the slices to which the HMM is
// fitted.
func (e *embedder) trajectories() float64 { return floats.Sum(e.counts[:e.rolling.Len()]) }

// Reset forgets the past.
func (e *embedder) Reset() { e.rolling.Reset() }

// embed maps the last refit to a vector. The content half is the sum of the power-mapped
// state means, each weighted by the time spent in its state, and then power-mapped again
// to length 1.
//
// The order half weights the same means by each state's expected number of entries minus
// exits. That difference equals the state's probability at the last slice minus its
// probability at the first, so the order of the states in between is lost.
func (e *embedder) embed(content, order []float32) {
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
		e.powerMap(e.scratch, func(at int, factors, part []float32) {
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
	clear(content)
	e.powerMap(e.scratch, func(at int, factors, part []float32) { kernel.AddBlocks(content[at:][:len(part)], factors, part) })
}

// powerMap calls use with each vocabulary's part of x, and with a factor for each word.
// The factors raise the length of a word's residual to the power rho, so that frequent
// words do not drown the others (the second paper's power map). They also give each
// vocabulary the same length, and the whole vector length 1.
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

// power returns the factor that scales a vector to the rho-th power of its length, given
// its squared length.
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
