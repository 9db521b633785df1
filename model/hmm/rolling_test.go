package hmm_test

import (
	"math/rand/v2"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"
	"pgregory.net/rapid"

	"github.com/kinetrace/kinetrace/model/hmm"
	"github.com/kinetrace/kinetrace/model/modeltest"
)

var rollingOptions = hmm.Options{States: 3, Variance: 1, Steps: 3, Tolerance: 1e-2, Pseudocount: 0.1}

// writtenOut returns the rolling model with its means as vectors.
func writtenOut(r *hmm.Rolling, o hmm.Options, dim int) hmm.Model {
	m := hmm.Model{Chain: *r.Chain(), Means: make([]float32, o.States*dim), Variance: o.Variance}
	for k := range o.States {
		r.Mean(m.Mean(k), k)
	}
	return m
}

func TestRollingAgreesWithInferenceOnVectors(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		const dim = 4
		random := rand.New(rand.NewPCG(rapid.Uint64().Draw(t, "seed"), 0))
		o, horizon := rollingOptions, rapid.IntRange(1, 12).Draw(t, "horizon")
		o.States, o.Pseudocount = rapid.IntRange(1, 4).Draw(t, "states"), float64(random.IntN(2))
		pool := noise(random, rapid.IntRange(1, 20).Draw(t, "distinct observations"), dim)
		r := hmm.NewRolling(o, horizon, dim)
		var recent hmm.Sequence
		for range 40 {
			if random.IntN(20) == 0 {
				r.Reset()
				recent = nil
			}
			for range random.IntN(4) {
				recent = append(recent, pool[random.IntN(len(pool))])
				r.Push(recent[len(recent)-1])
			}
			recent = recent[max(len(recent)-horizon, 0):]
			r.Refit()
			if r.Len() != len(recent) {
				t.Fatalf("%d observations, want %d", r.Len(), len(recent))
			}
			for i, x := range recent {
				modeltest.Near(t, "observation", modeltest.Widen(r.Observation(i)), modeltest.Widen(x), 0)
				modeltest.Near(t, "weights", []float64{floats.Sum(r.Weights(i % o.States))}, []float64{1}, 1e-9)
			}
			m := writtenOut(r, o, dim)
			var want hmm.Posterior
			want.Infer(&m.Chain, m.LogDensities(nil, recent))
			got := r.Posterior()
			modeltest.Near(t, "log-likelihood", []float64{got.LogLikelihood}, []float64{want.LogLikelihood}, 1e-4)
			modeltest.Near(t, "states", got.States, want.States, 1e-4)
			modeltest.Near(t, "transitions", got.Transitions, want.Transitions, 1e-4)
		}
	})
}

func TestTheLastModelIsKeptWhereAnEvenSplitIsWorse(t *testing.T) {
	o := hmm.Options{States: 2, Variance: 0.05, Steps: 3}
	followed, fresh := hmm.NewRolling(o, 8, 1), hmm.NewRolling(o, 8, 1)
	for i := range 20 { // both halves of a full horizon have the same mean
		x := []float32{float32(i % 2)}
		followed.Push(x)
		followed.Refit()
		fresh.Push(x)
	}
	fresh.Refit()
	modeltest.Near(t, "transitions", followed.Chain().Transitions, []float64{0, 1, 1, 0}, 1e-3)
	if got, cold := followed.Posterior().LogLikelihood, fresh.Posterior().LogLikelihood; got < cold+10 {
		t.Errorf("log-likelihood %g, and %g without the last model", got, cold)
	}
}

func TestRollingFollowsAChangeOfScene(t *testing.T) {
	o := rollingOptions
	r := hmm.NewRolling(o, 6, 1)
	for _, x := range []float32{0, 0, 0, 0, 0, 0, 10, 10, 20, 20, 30, 30} {
		r.Push([]float32{x})
		r.Refit()
	}
	means := modeltest.Widen(writtenOut(r, o, 1).Means)
	slices.Sort(means)
	modeltest.Near(t, "means", means, []float64{10, 20, 30}, 1e-5)
}

func TestRollingAllocatesNothing(t *testing.T) {
	s := noise(rand.New(rand.NewPCG(1, 2)), 30, 8)
	r := hmm.NewRolling(rollingOptions, 12, 8)
	if n := testing.AllocsPerRun(3, func() {
		r.Reset()
		for _, x := range s {
			r.Push(x)
			r.Refit()
		}
	}); n > 0 {
		t.Errorf("%g allocations", n)
	}
}

func BenchmarkRolling(b *testing.B) {
	for name, dim := range map[string]int{"refit": 8, "refit and push 20000 values": 20000} {
		b.Run(name, func(b *testing.B) {
			s := noise(rand.New(rand.NewPCG(1, 2)), 64, dim)
			r := hmm.NewRolling(rollingOptions, 12, dim)
			for i := 0; b.Loop(); i++ {
				r.Push(s[i%len(s)])
				r.Refit()
			}
		})
	}
}
