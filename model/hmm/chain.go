package hmm

import (
	"errors"
	"fmt"
	"math"

	"gonum.org/v1/gonum/floats"
)

const (
	// MaxStates bounds the states of a chain, and with them the cost of a stored model.
	MaxStates = 16
	// MinProbability is the least probability of a start or a transition. It
	// keeps every state within reach, so the forward pass never loses all paths.
	MinProbability = 1e-30
	// sumTolerance is the rounding error allowed in the sum of a distribution.
	sumTolerance = 1e-6
)

// Chain is the Markov chain of a model's hidden states.
type Chain struct {
	// Initial is the distribution of the first state.
	Initial []float64 `cbor:"initial"`
	// Transitions holds in row i the distribution of the state that follows i.
	Transitions []float64 `cbor:"transitions"`
}

// NewChain returns the chain in which all states are always equally likely.
func NewChain(states int) Chain {
	c := Chain{Initial: make([]float64, states), Transitions: make([]float64, states*states)}
	uniform(c.Initial, states)
	uniform(c.Transitions, states)
	return c
}

// States counts the states.
func (c *Chain) States() int { return len(c.Initial) }

// Row returns the distribution of the state that follows the given one.
func (c *Chain) Row(state int) []float64 {
	n := c.States()
	return c.Transitions[state*n : (state+1)*n]
}

// Check reports a chain of an impossible size, or one whose rows are not probability
// distributions.
func (c *Chain) Check() error {
	n := c.States()
	if n < 1 || n > MaxStates || len(c.Transitions) != n*n {
		return fmt.Errorf("a chain has %d states and %d transitions, want 1 to %d states and their square", n, len(c.Transitions), MaxStates)
	}
	if !isDistribution(c.Initial) {
		return errors.New("the initial probabilities are not a distribution")
	}
	for i := range n {
		if !isDistribution(c.Row(i)) {
			return fmt.Errorf("the transitions from state %d are not a distribution", i)
		}
	}
	return nil
}

// Viterbi returns the likeliest path of states, and the log of its joint density with
// the observations. Among equally likely paths it prefers lower state numbers.
func (c *Chain) Viterbi(logDensities []float64) (path []int, logDensity float64) {
	n := c.States()
	path = make([]int, len(logDensities)/n)
	if len(path) == 0 {
		return path, 0
	}
	best, next, from := make([]float64, n), make([]float64, n), make([]int, len(logDensities))
	for t := range path {
		for j := range n {
			score := math.Inf(-1)
			if t == 0 {
				score = math.Log(max(c.Initial[j], MinProbability))
			}
			for i := 0; t > 0 && i < n; i++ {
				if s := best[i] + math.Log(max(c.Transitions[i*n+j], MinProbability)); s > score {
					score, from[t*n+j] = s, i
				}
			}
			if next[j] = score + logDensities[t*n+j]; math.IsNaN(next[j]) {
				next[j] = math.Inf(-1)
			}
		}
		best, next = next, best
	}
	state := floats.MaxIdx(best)
	logDensity = best[state]
	for t := len(path) - 1; t >= 0; t-- {
		path[t], state = state, from[t*n+state]
	}
	return path, logDensity
}

func isDistribution(p []float64) bool {
	return floats.Min(p) >= 0 && math.Abs(floats.Sum(p)-1) <= sumTolerance
}

// uniform fills p with distributions that are uniform over the states.
func uniform(p []float64, states int) {
	for i := range p {
		p[i] = 1 / float64(states)
	}
}

// resize returns n values with undefined contents, in the storage of s if it suffices.
func resize(s []float64, n int) []float64 {
	if cap(s) < n {
		return make([]float64, n)
	}
	return s[:n]
}
