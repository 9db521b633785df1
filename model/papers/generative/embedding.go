package generative

import (
	"math"

	"gonum.org/v1/gonum/floats"

	"github.com/kinetrace/kinetrace/kernel"
	"github.com/kinetrace/kinetrace/model/hmm"
	"github.com/kinetrace/kinetrace/model/internal/bounds"
)

// Embedding is a way to describe a sequence by what an HMM infers from it. Each is a
// mean over time, so that sequences of different lengths are comparable.
type Embedding string

// The embeddings.
const (
	// Fisher is the Fisher score: the gradient of the log-likelihood with
	// respect to the means, in standard deviations, and to the logits of the
	// transitions and of the first state.
	Fisher Embedding = "fisher"
	// State is the state space: the posterior of each state.
	State Embedding = "state"
	// Marginalized is the space of the marginalized kernel: the posterior of
	// each state times the share of each word.
	Marginalized Embedding = "marginalized"
	// Transition is the transition space: the posterior of each transition.
	Transition Embedding = "transition"
)

func (e Embedding) check() error {
	return bounds.OneOf("embedding", e, Fisher, State, Marginalized, Transition)
}

// length is the number of coordinates that one HMM gives.
func (e Embedding) length(states, words int) int {
	switch e {
	case Fisher:
		return states * (words + states + 1)
	case Marginalized:
		return states * words
	case Transition:
		return states * states
	default:
		return states
	}
}

// embedder is an embedding with its workspace.
type embedder struct {
	embedding Embedding
	posterior hmm.Posterior
	table     []float64
}

// embed writes the coordinates under each model, one model after the other. It returns
// how badly the likeliest model fits: the nats by which an observation's log density
// falls short of the highest possible, divided by the observation's length.
func (e *embedder) embed(dst []float32, models []hmm.Model, observations hmm.Sequence) (misfit float64) {
	length, steps := len(dst)/len(models), float64(len(observations))
	p, misfit := &e.posterior, math.Inf(1)
	for i := range models {
		m, g := &models[i], dst[i*length:(i+1)*length]
		e.table = m.LogDensities(e.table, observations)
		p.Infer(&m.Chain, e.table)
		misfit = min(misfit, (m.LogPeak()-p.LogLikelihood/steps)/float64(m.Dim()))
		switch e.embedding {
		case Fisher:
			fisherScore(g, m, p, observations)
		case State:
			perStep(g, p.Occupancy, steps)
		case Marginalized:
			jointWithWords(g, p, observations)
		case Transition:
			perStep(g, p.Transitions, max(steps-1, 1))
		}
	}
	return max(misfit, 0)
}

func perStep(dst []float32, counts []float64, steps float64) {
	for i, count := range counts {
		dst[i] = float32(count / steps)
	}
}

// jointWithWords writes the mean of γ_t(k) x_t for each state k.
func jointWithWords(dst []float32, p *hmm.Posterior, observations hmm.Sequence) {
	n, words := len(p.Occupancy), len(observations[0])
	clear(dst)
	for t, x := range observations {
		for k := range n {
			hmm.AddWeighted(dst[k*words:(k+1)*words], p.States[t*n+k]/float64(len(observations)), x)
		}
	}
}

// fisherScore writes the mean of γ_t(k) (x_t - mean_k)/σ for each state k, then
// the gradients of the rows of the transitions and of the initial distribution.
func fisherScore(dst []float32, m *hmm.Model, p *hmm.Posterior, observations hmm.Sequence) {
	n, words, steps := m.Chain.States(), m.Dim(), float64(len(observations))
	means, chain := dst[:n*words], dst[n*words:]
	jointWithWords(means, p, observations)
	for k := range n {
		hmm.AddWeighted(means[k*words:(k+1)*words], -p.Occupancy[k]/steps, m.Mean(k))
		logitGradient(chain[k*n:], p.Transitions[k*n:(k+1)*n], m.Chain.Row(k), steps)
	}
	kernel.Scale(means, float32(1/math.Sqrt(m.Variance)), means)
	logitGradient(chain[n*n:], p.Starts, m.Chain.Initial, steps)
}

// logitGradient writes the expected counts less those that the distribution predicts.
func logitGradient(dst []float32, counts, distribution []float64, steps float64) {
	total := floats.Sum(counts)
	for j, count := range counts {
		dst[j] = float32((count - total*distribution[j]) / steps)
	}
}
