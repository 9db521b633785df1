package hmm_test

import (
	"encoding/json"
	"math"
	"math/rand/v2"
	"os"
	"slices"
	"testing"

	"pgregory.net/rapid"

	"github.com/kinetrace/kinetrace/model/hmm"
	"github.com/kinetrace/kinetrace/model/modeltest"
)

func noise(random *rand.Rand, length, dim int) hmm.Sequence {
	s := make(hmm.Sequence, length)
	for t := range s {
		for range dim {
			s[t] = append(s[t], float32(random.NormFloat64()))
		}
	}
	return s
}

func TestAgreesWithHmmlearn(t *testing.T) {
	var reference struct {
		Cases []struct {
			Name          string
			Steps         int
			Sequences     []hmm.Sequence
			Start, Fitted hmm.Model
			Posteriors    []float64
			Path          []int

			Pseudocount, LogLikelihood, PathLogDensity, FittedLogLikelihood float64
		}
	}
	data, err := os.ReadFile("testdata/hmmlearn.json")
	if err != nil {
		t.Fatal(err)
	}
	if err := json.Unmarshal(data, &reference); err != nil || len(reference.Cases) == 0 {
		t.Fatalf("no cases: %v", err)
	}
	for _, c := range reference.Cases {
		t.Run(c.Name, func(t *testing.T) {
			const tolerance = 1e-5 // observations are float32
			m := c.Start
			table := m.LogDensities(nil, c.Sequences[0])
			var p hmm.Posterior
			p.Infer(&m.Chain, table)
			modeltest.Near(t, "posteriors", p.States, c.Posteriors, tolerance)
			path, density := m.Chain.Viterbi(table)
			if !slices.Equal(path, c.Path) {
				t.Errorf("path %v, want %v", path, c.Path)
			}
			fitted := m.Improve(hmm.Options{Steps: c.Steps, Pseudocount: c.Pseudocount}, c.Sequences)
			modeltest.Near(t, "log densities", []float64{p.LogLikelihood, density, fitted},
				[]float64{c.LogLikelihood, c.PathLogDensity, c.FittedLogLikelihood}, tolerance)
			modeltest.Near(t, "initial", m.Chain.Initial, c.Fitted.Chain.Initial, tolerance)
			modeltest.Near(t, "transitions", m.Chain.Transitions, c.Fitted.Chain.Transitions, tolerance)
			modeltest.Near(t, "means", modeltest.Widen(m.Means), modeltest.Widen(c.Fitted.Means), tolerance)
		})
	}
}

func TestNoStepOfEMLowersTheLikelihood(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		random := rand.New(rand.NewPCG(rapid.Uint64().Draw(t, "seed"), 0))
		sequences := []hmm.Sequence{noise(random, 1+random.IntN(20), 3), noise(random, random.IntN(20), 3)}
		o := hmm.Options{States: 1 + random.IntN(4), Variance: rapid.SampledFrom([]float64{0.01, 1}).Draw(t, "variance")}
		m, before := hmm.Fit(o, sequences, 1, random)
		for step := range 10 {
			after := m.Improve(hmm.Options{Steps: 1}, sequences)
			if !(after >= before-1e-5*(1+math.Abs(before))) {
				t.Fatalf("step %d led from %g to %g", step, before, after)
			}
			before = after
		}
		if err := m.Check(o.States, 3); err != nil {
			t.Fatal(err)
		}
	})
}

func TestFitFindsACycle(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	s := noise(random, 600, 3)
	for i, x := range s {
		x[i/4%3] += 8
	}
	m, _ := hmm.Fit(hmm.Options{States: 3, Variance: 1, Steps: 30, Tolerance: 1e-6}, []hmm.Sequence{s}, 5, random)
	axis := func(state int) int { return slices.Index(m.Mean(state), slices.Max(m.Mean(state))) }
	for i := range 3 {
		for j, got := range m.Chain.Row(i) {
			want := []float64{0.75, 0.25, 0}[(axis(j)-axis(i)+3)%3]
			modeltest.Near(t, "transition", []float64{got}, []float64{want}, 0.01)
		}
	}
}

func TestCheckRefusesDamage(t *testing.T) {
	for name, damage := range map[string]func(*hmm.Model){
		"no states":           func(m *hmm.Model) { m.Chain = hmm.Chain{} },
		"other states":        func(m *hmm.Model) { m.Chain = hmm.NewChain(3) },
		"short transitions":   func(m *hmm.Model) { m.Chain.Transitions = m.Chain.Transitions[1:] },
		"NaN transition":      func(m *hmm.Model) { m.Chain.Transitions[3] = math.NaN() },
		"negative start":      func(m *hmm.Model) { m.Chain.Initial = []float64{-1, 2} },
		"short means":         func(m *hmm.Model) { m.Means = m.Means[1:] },
		"infinite mean":       func(m *hmm.Model) { m.Means[0] = float32(math.Inf(1)) },
		"variance of nothing": func(m *hmm.Model) { m.Variance = 0 },
	} {
		m := hmm.Model{Chain: hmm.NewChain(2), Means: make([]float32, 6), Variance: 1}
		if err := m.Check(2, 3); err != nil {
			t.Fatal(err)
		}
		if damage(&m); m.Check(2, 3) == nil {
			t.Errorf("%s: accepted", name)
		}
	}
}
