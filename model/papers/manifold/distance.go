package manifold

import (
	"math"

	"gonum.org/v1/gonum/stat/combin"

	"github.com/kinetrace/kinetrace/kernel"
	"github.com/kinetrace/kinetrace/model/internal/bounds"
)

// Distance is a base distance between HMMs whose states are matched (§4). Each
// is the sum of a term for the transitions and a term for the means.
type Distance string

// The base distances.
const (
	// Frobenius is ‖A - A'‖ + ‖C - C'‖.
	Frobenius Distance = "frobenius"
	// KullbackLeibler is the divergence of one step, a transition and an
	// emission, averaged over both directions and over the states.
	KullbackLeibler Distance = "kullback_leibler"
	// Bhattacharyya is the mean Bhattacharyya distance of the emissions. It ignores A.
	Bhattacharyya Distance = "bhattacharyya"
)

// tieTolerance is the relative difference within which two matchings are equally good.
const tieTolerance = 1e-9

func (d Distance) check() error {
	return bounds.OneOf("distance", d, Frobenius, KullbackLeibler, Bhattacharyya)
}

// images holds the results of applying a whole grid of automorphisms to one HMM. Each
// pair of one of its transition matrices and one of its matrices of means is one result.
type images struct {
	transitions []transitions
	means       [][]float32
}

// transitions holds a matrix A in two forms. The second is log A for the
// Kullback-Leibler divergence, and A itself for the other distances.
type transitions struct{ plain, dual []float64 }

func (d Distance) prepare(a []float64) transitions {
	if d != KullbackLeibler {
		return transitions{a, a}
	}
	logs := make([]float64, len(a))
	for i, p := range a {
		logs[i] = math.Log(max(p, minProbability))
	}
	return transitions{a, logs}
}

// single returns a prototype as a grid of one point.
func (d Distance) single(p Prototype) images {
	return images{[]transitions{d.prepare(p.Transitions)}, [][]float32{p.Means}}
}

// gridMeter measures a distance for all points of a grid at once. The matching of states
// depends on the means alone, so a grid point costs one addition. It is not safe for
// concurrent use.
type gridMeter struct {
	distance  Distance
	variance  float64 // of an emission
	states    int
	matchings [][]int     // the permutations of the states
	pairs     []float64   // squared distance of each two means
	costs     []float64   // their sum under each matching
	terms     [][]float64 // for each matching, the terms of the transitions, once needed
	distances []float64
}

func newGridMeter(d Distance, states int, variance float64) *gridMeter {
	matchings := combin.Permutations(states, states)
	return &gridMeter{
		distance:  d,
		variance:  variance,
		states:    states,
		matchings: matchings,
		pairs:     make([]float64, states*states),
		costs:     make([]float64, len(matchings)),
		terms:     make([][]float64, len(matchings)),
	}
}

// measure returns the distances, with a row for each matrix of means and a column for
// each transition matrix. They are valid until the next call. States are matched by the
// permutation that brings the means closest (§4). A tie goes to the one that brings the
// transitions closest.
func (r *gridMeter) measure(a, b images) []float64 {
	width := len(a.transitions)
	if len(r.distances) != width*len(a.means) {
		r.distances = make([]float64, width*len(a.means))
	}
	for m := range r.terms {
		r.terms[m] = r.terms[m][:0]
	}
	for c := range a.means {
		least := r.match(a.means[c], b.means[c])
		row, emissions, first := r.distances[c*width:(c+1)*width], r.meansTerm(least), true
		for m, cost := range r.costs {
			if cost > least*(1+tieTolerance) {
				continue
			}
			for w := len(r.terms[m]); w < width; w++ {
				r.terms[m] = append(r.terms[m], r.transitionsTerm(a.transitions[w], b.transitions[w], r.matchings[m]))
			}
			for w, term := range r.terms[m][:len(row)] {
				if first || emissions+term < row[w] {
					row[w] = emissions + term
				}
			}
			first = false
		}
	}
	return r.distances
}

// match sets the cost ‖C - C'‖² of each matching, and returns the least.
func (r *gridMeter) match(a, b []float32) float64 {
	n, dim, least := r.states, len(a)/r.states, math.Inf(1)
	for i := range n {
		for j := range n {
			r.pairs[i*n+j] = float64(kernel.SquaredDistance(a[i*dim:(i+1)*dim], b[j*dim:]))
		}
	}
	for m, matching := range r.matchings {
		cost := 0.0
		for i, j := range matching {
			cost += r.pairs[i*n+j]
		}
		r.costs[m], least = cost, min(least, cost)
	}
	return least
}

// meansTerm is the term for the means, from ‖C - C'‖². Gaussians of variance v
// whose means are d apart have the divergence d²/2v and the Bhattacharyya distance d²/8v.
func (r *gridMeter) meansTerm(squared float64) float64 {
	switch r.distance {
	case KullbackLeibler:
		return squared / (2 * r.variance * float64(r.states))
	case Bhattacharyya:
		return squared / (8 * r.variance * float64(r.states))
	default:
		return math.Sqrt(squared)
	}
}

func (r *gridMeter) transitionsTerm(a, b transitions, matching []int) float64 {
	if r.distance == Bhattacharyya {
		return 0
	}
	n, sum := r.states, 0.0
	for i, mi := range matching {
		for j, mj := range matching {
			sum += (a.plain[i*n+j] - b.plain[mi*n+mj]) * (a.dual[i*n+j] - b.dual[mi*n+mj])
		}
	}
	if r.distance == KullbackLeibler {
		return sum / float64(2*n)
	}
	return math.Sqrt(sum)
}
