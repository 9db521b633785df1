package generative

import (
	"math"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"
	"pgregory.net/rapid"

	"github.com/kinetrace/kinetrace/model/hmm"
	"github.com/kinetrace/kinetrace/model/modeltest"
)

func twoStates(variance float64) hmm.Model {
	chain := hmm.Chain{Initial: []float64{0.3, 0.7}, Transitions: []float64{0.8, 0.2, 0.4, 0.6}}
	return hmm.Model{Chain: chain, Means: []float32{1, 0, 0.25, 0.75}, Variance: variance}
}

var observations = hmm.Sequence{{1, 0}, {0.8, 0.2}, {0.9, 0.1}, {0.2, 0.8}}

func embedded(e Embedding, m hmm.Model) []float32 {
	g := make([]float32, e.length(2, 2))
	(&embedder{embedding: e}).embed(g, []hmm.Model{m}, observations)
	return g
}

func TestTheEmbeddingsOfACertainPath(t *testing.T) {
	for e, want := range map[Embedding][]float64{ // the path is 0, 0, 0, 1
		State:        {0.75, 0.25},
		Transition:   {2.0 / 3, 1.0 / 3, 0, 0},
		Marginalized: {2.7 / 4, 0.3 / 4, 0.2 / 4, 0.8 / 4},
	} {
		modeltest.Near(t, string(e), modeltest.Widen(embedded(e, twoStates(1e-4))), want, 1e-6)
	}
}

func TestTheFisherScoreIsTheGradientOfTheLogLikelihood(t *testing.T) {
	const variance, step = 0.25, 1e-2
	// at moves one parameter, in the order of the embedding.
	at := func(parameter int, by float64) float64 {
		m := twoStates(variance)
		if parameter < len(m.Means) {
			m.Means[parameter] += float32(by * math.Sqrt(variance))
		} else {
			row := [][]float64{m.Chain.Row(0), m.Chain.Row(1), m.Chain.Initial}[(parameter-len(m.Means))/2]
			row[parameter%2] *= math.Exp(by)
			floats.Scale(1/floats.Sum(row), row)
		}
		return m.Improve(hmm.Options{}, []hmm.Sequence{observations}) / float64(len(observations))
	}
	want := make([]float64, Fisher.length(2, 2))
	for i := range want {
		want[i] = (at(i, step) - at(i, -step)) / (2 * step)
	}
	modeltest.Near(t, "score", modeltest.Widen(embedded(Fisher, twoStates(variance))), want, 1e-4)
}

func TestTheMapsOnAnExample(t *testing.T) {
	for kind, f := range map[Normalization]float64{None: 4, Power: 2, Logarithm: math.Log(5), Logistic: math.Tanh(2)} {
		g := []float32{-0.4, 0, 0, 0, 0, 0, 0, 0.4} // 4 units
		n := newNormalizer(kind, 0.5, g, 2)
		n.apply(g, g)
		modeltest.Near(t, string(kind), modeltest.Widen(g), []float64{-f, 0, 0, 0, 0, 0, 0, f}, 1e-6)
	}
}

func TestTheMapsAreOddAndKeepTheOrder(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		kind := rapid.SampledFrom([]Normalization{None, Power, Logarithm, Logistic}).Draw(t, "kind")
		n := Normalizer{Normalization: kind, Rho: rapid.Float64Range(0.1, 1).Draw(t, "rho"), Unit: 1}
		a := rapid.Float32Range(-3, 3).Draw(t, "a")
		g := []float32{a, -a, a + rapid.Float32Range(0.01, 1).Draw(t, "more")}
		if n.apply(g, g); g[0] != -g[1] || g[0] >= g[2] {
			t.Fatalf("images %v", g)
		}
	})
}

func TestStandardisationGivesMeanZeroAndVarianceOne(t *testing.T) {
	rows := []float32{1, 7, 2, 7, 6, 7, -4, 7}
	n := newNormalizer(Linear, 1, rows, 2)
	var varying []float64
	for row := range slices.Chunk(rows, 2) {
		n.apply(row, row)
		varying = append(varying, float64(row[0]))
		modeltest.Near(t, "a constant coordinate", modeltest.Widen(row[1:]), []float64{0}, 1e-6)
	}
	mean, variance := stat.PopMeanVariance(varying, nil)
	modeltest.Near(t, "mean and variance", []float64{mean, variance}, []float64{0, 1}, 1e-6)
}
