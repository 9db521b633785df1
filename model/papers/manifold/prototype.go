package manifold

import (
	"cmp"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/stat/combin"

	"github.com/kinetrace/kinetrace/kernel"
	"github.com/kinetrace/kinetrace/model/hmm"
)

// Prototype is the HMM of one clip: a point (A, C) of the paper's manifold (§3.1).
type Prototype struct {
	Class       int       `cbor:"class"`
	Transitions []float64 `cbor:"transitions"`
	// Means has a row for each state: a histogram, or its embedding.
	Means []float32 `cbor:"means"`
}

// Identifier finds the HMM of a sequence (§4).
type Identifier struct {
	Options hmm.Options `cbor:"options"`
	// Starts is how often EM runs.
	Starts int `cbor:"starts"`
	// Seed restarts the random numbers for each sequence, so equal sequences get equal
	// HMMs.
	Seed uint64 `cbor:"seed"`
}

func (id Identifier) identify(observations hmm.Sequence) Prototype {
	m, _ := hmm.Fit(id.Options, []hmm.Sequence{observations}, id.Starts, rand.New(rand.NewPCG(id.Seed, 0)))
	return Prototype{Transitions: m.Chain.Transitions, Means: m.Means}.canonical(id.Options.States)
}

// rows returns the mean of each state.
func (p Prototype) rows(states int) [][]float32 {
	return slices.Collect(slices.Chunk(p.Means, len(p.Means)/states))
}

// canonical numbers the states by the length of their means, with the flattest histogram
// first. Each weight of the simplex stretch applies to one state number, and EM numbers
// the states arbitrarily.
func (p Prototype) canonical(states int) Prototype {
	rows, best := p.rows(states), Prototype{}
	byMean := func(i, j int) int {
		return cmp.Or(cmp.Compare(kernel.Dot(rows[i], rows[i]), kernel.Dot(rows[j], rows[j])), slices.Compare(rows[i], rows[j]))
	}
	for _, order := range combin.Permutations(states, states) {
		if !slices.IsSortedFunc(order, byMean) {
			continue
		}
		// Several orders get here if states have the same mean.
		if q := p.renumbered(order); best.Transitions == nil || slices.Compare(q.Transitions, best.Transitions) < 0 {
			best = q
		}
	}
	return best
}

// renumbered returns the same HMM, in which state k is the former order[k].
func (p Prototype) renumbered(order []int) Prototype {
	rows, q := p.rows(len(order)), Prototype{Class: p.Class}
	for _, i := range order {
		q.Means = append(q.Means, rows[i]...)
		for _, j := range order {
			q.Transitions = append(q.Transitions, p.Transitions[i*len(order)+j])
		}
	}
	return q
}
