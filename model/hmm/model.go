package hmm

import (
	"cmp"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/kinetrace/kinetrace/kernel"
	"github.com/kinetrace/kinetrace/model/internal/bounds"
)

// maxCoordinate keeps squared distances from a mean within float32.
const maxCoordinate = 1e12

// Sequence is observations of one length, oldest first.
type Sequence [][]float32

// Model is a Gaussian HMM.
type Model struct {
	Chain Chain `cbor:"chain"`
	// Means has a row for each state.
	Means []float32 `cbor:"means"`
	// Variance is the variance of each coordinate in each state.
	Variance float64 `cbor:"variance"`
}

// Dim is the length of an observation.
func (m *Model) Dim() int { return len(m.Means) / m.Chain.States() }

// Mean returns the mean of a state.
func (m *Model) Mean(state int) []float32 {
	dim := m.Dim()
	return m.Means[state*dim : (state+1)*dim]
}

// Check reports a model that does not have this size, or whose numbers are unusable.
func (m *Model) Check(states, dim int) error {
	return cmp.Or(
		m.Chain.Check(),
		bounds.Range("the number of states", m.Chain.States(), states, states),
		bounds.Each("means", m.Means, states*dim, -maxCoordinate, maxCoordinate),
		bounds.Range("variance", m.Variance, MinVariance, MaxVariance),
	)
}

// LogPeak is the log density of an observation that equals its state's mean.
func (m *Model) LogPeak() float64 { return newGaussian(m.Dim(), m.Variance).peak }

// LogDensities returns the table that [Posterior.Infer] and [Chain.Viterbi]
// take, in the storage of dst if that suffices.
func (m *Model) LogDensities(dst []float64, observations Sequence) []float64 {
	n, g := m.Chain.States(), newGaussian(m.Dim(), m.Variance)
	dst = resize(dst, len(observations)*n)
	for k := range n {
		mean := m.Mean(k)
		for t, x := range observations {
			dst[t*n+k] = g.at(float64(kernel.SquaredDistance(x, mean)))
		}
	}
	return dst
}

// Improve runs EM from the model as it is, and returns the log-likelihood that
// it reaches. The model's own states and variance replace those of the options.
func (m *Model) Improve(o Options, sequences []Sequence) float64 {
	o.States = m.Chain.States()
	observations, lengths := join(sequences)
	c := emRun{chain: m.Chain}
	c.run(&o, vectors{m, observations}, lengths)
	return c.posterior.LogLikelihood
}

// Fit runs EM from at least one random start, and returns the likeliest model with its
// log-likelihood. At least one of the sequences must hold an observation.
func Fit(o Options, sequences []Sequence, starts int, random *rand.Rand) (best Model, logLikelihood float64) {
	observations, _ := join(sequences)
	for start := range max(starts, 1) {
		m := Model{Chain: NewChain(o.States), Means: spread(observations, o.States, random), Variance: o.Variance}
		if l := m.Improve(o, sequences); start == 0 || l > logLikelihood {
			best, logLikelihood = m, l
		}
	}
	return best, logLikelihood
}

// spread draws n observations as k-means++ does (Arthur and Vassilvitskii 2007). The
// chance of each is proportional to its squared distance from those already drawn.
func spread(observations Sequence, n int, random *rand.Rand) []float32 {
	drawn := observations[random.IntN(len(observations))]
	means := append(make([]float32, 0, n*len(drawn)), drawn...)
	odds := slices.Repeat([]float64{math.Inf(1)}, len(observations))
	for range n - 1 {
		total := 0.0
		for t, x := range observations {
			odds[t] = min(odds[t], float64(kernel.SquaredDistance(x, drawn)))
			total += odds[t]
		}
		left := random.Float64() * total
		for t, x := range observations {
			if left -= odds[t]; left < 0 {
				drawn = x
				break
			}
		}
		means = append(means, drawn...)
	}
	return means
}

func join(sequences []Sequence) (observations Sequence, lengths []int) {
	lengths = make([]int, len(sequences))
	for i, s := range sequences {
		lengths[i] = len(s)
	}
	return slices.Concat(sequences...), lengths
}

// vectors implements emissions for a model whose means are stored as vectors.
type vectors struct {
	model        *Model
	observations Sequence
}

func (v vectors) logDensities(dst []float64) { v.model.LogDensities(dst, v.observations) }

func (v vectors) moveMean(state int, p *Posterior) {
	mean, n := v.model.Mean(state), len(p.Occupancy)
	clear(mean)
	for t, x := range v.observations {
		AddWeighted(mean, p.States[t*n+state]/p.Occupancy[state], x)
	}
}

// negligibleWeight is a share of an average that float32 cannot resolve.
const negligibleWeight = 1e-12

// AddWeighted adds an observation's share to an average. It skips a weight too
// small to matter, as most posteriors are, which also avoids slow subnormal numbers.
func AddWeighted(average []float32, weight float64, x []float32) {
	if math.Abs(weight) > negligibleWeight {
		kernel.Axpy(average, float32(weight), x)
	}
}
