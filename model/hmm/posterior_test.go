package hmm_test

import (
	"math"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"
	"pgregory.net/rapid"

	"github.com/kinetrace/kinetrace/model/hmm"
	"github.com/kinetrace/kinetrace/model/modeltest"
)

// drawChain draws a chain in which some probabilities are 0.
func drawChain(t *rapid.T, n int) hmm.Chain {
	distribution := func() []float64 {
		p := make([]float64, n)
		p[rapid.IntRange(0, n-1).Draw(t, "likely")] = 1
		for i := range p {
			p[i] += float64(rapid.IntRange(0, 4).Draw(t, "odds"))
		}
		floats.Scale(1/floats.Sum(p), p)
		return p
	}
	c := hmm.Chain{Initial: distribution()}
	for range n {
		c.Transitions = append(c.Transitions, distribution()...)
	}
	return c
}

func pathLogDensity(c *hmm.Chain, table []float64, path []int) float64 {
	sum, next := 0.0, c.Initial
	for t, state := range path {
		sum += math.Log(max(next[state], hmm.MinProbability)) + table[t*c.States()+state]
		next = c.Row(state)
	}
	return sum
}

func allPaths(n, length int) [][]int {
	if length == 0 {
		return [][]int{nil}
	}
	var paths [][]int
	for _, path := range allPaths(n, length-1) {
		for state := range n {
			paths = append(paths, append(slices.Clone(path), state))
		}
	}
	return paths
}

func TestInferenceAgreesWithEnumeratingAllPaths(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		n, length := rapid.IntRange(1, 4).Draw(t, "states"), rapid.IntRange(1, 5).Draw(t, "length")
		chain := drawChain(t, n)
		table := rapid.SliceOfN(rapid.Float64Range(-1, 1), n*length, n*length).Draw(t, "table")
		floats.Scale(rapid.SampledFrom([]float64{1, 100, 1e4}).Draw(t, "nats"), table)

		paths := allPaths(n, length)
		joint := make([]float64, len(paths))
		for i, path := range paths {
			joint[i] = pathLogDensity(&chain, table, path)
		}
		total := floats.LogSumExp(joint)
		states, occupancy, transitions := make([]float64, n*length), make([]float64, n), make([]float64, n*n)
		for i, path := range paths {
			share := math.Exp(joint[i] - total)
			for step, state := range path {
				states[step*n+state] += share
				occupancy[state] += share
				if step > 0 {
					transitions[path[step-1]*n+state] += share
				}
			}
		}

		var p hmm.Posterior
		p.Infer(&chain, table)
		modeltest.Near(t, "log-likelihood", []float64{p.LogLikelihood}, []float64{total}, 1e-9)
		modeltest.Near(t, "states", p.States, states, 1e-9)
		modeltest.Near(t, "starts", p.Starts, states[:n], 1e-9)
		modeltest.Near(t, "occupancy", p.Occupancy, occupancy, 1e-9)
		modeltest.Near(t, "transitions", p.Transitions, transitions, 1e-9)
		path, density := chain.Viterbi(table)
		best := floats.Max(joint)
		modeltest.Near(t, "best path", []float64{density, pathLogDensity(&chain, table, path)}, []float64{best, best}, 1e-9)
	})
}

func TestPosteriorsStayDistributionsWhateverTheDensities(t *testing.T) {
	extreme := rapid.SampledFrom([]float64{0, -3, -1e300, 1e300, math.Inf(-1), math.Inf(1), math.NaN()})
	rapid.Check(t, func(t *rapid.T) {
		n, length := rapid.IntRange(1, 4).Draw(t, "states"), rapid.IntRange(0, 40).Draw(t, "length")
		chain := drawChain(t, n)
		table := rapid.SliceOfN(extreme, n*length, n*length).Draw(t, "table")
		var p hmm.Posterior
		p.Infer(&chain, table)
		for row := range slices.Chunk(p.States, n) {
			modeltest.Near(t, "sum of a posterior", []float64{floats.Sum(row)}, []float64{1}, 1e-9)
		}
		modeltest.Near(t, "transitions", []float64{floats.Sum(p.Transitions)}, []float64{float64(max(length-1, 0))}, 1e-9)
		if path, density := chain.Viterbi(table); len(path) != length || math.IsNaN(density) || math.IsNaN(p.LogLikelihood) {
			t.Fatalf("path %v of log density %g, log-likelihood %g", path, density, p.LogLikelihood)
		}
	})
}

func TestAnImpossibleObservationHasLikelihoodZero(t *testing.T) {
	chain, never := hmm.NewChain(2), math.Inf(-1)
	var p hmm.Posterior
	p.Infer(&chain, []float64{0, never, never, never})
	modeltest.Near(t, "states", p.States, []float64{1, 0, 0.5, 0.5}, 1e-12)
	if p.LogLikelihood != never {
		t.Errorf("log-likelihood %g, want -Inf", p.LogLikelihood)
	}
}
