package manifold

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/kinetrace/kinetrace/model/internal/bounds"
)

// Stretch is a family of automorphisms of a simplex. Its parameter is a weight
// for each vertex. The weights add up to 1, and equal ones give the identity.
type Stretch string

// The stretches.
const (
	// Linear is the simplex stretch of §3.2: F(p)_i ∝ λ_i p_i.
	Linear Stretch = "linear"
	// Nonlinear is the form λ p^λ of §5: F(p)_i ∝ λ_i p_i^(n λ_i) for n vertices.
	Nonlinear Stretch = "nonlinear"
)

// minProbability stands in for smaller probabilities under a logarithm.
const minProbability = 1e-9

func (s Stretch) check() error { return bounds.OneOf("stretch", s, Linear, Nonlinear) }

// exponent is the power of a coordinate with this weight, on n vertices.
func (s Stretch) exponent(weight float64, n int) float64 {
	if s == Nonlinear {
		return weight * float64(n)
	}
	return 1
}

// apply writes F(p) to dst, which must not be p. If a weight is 0, F is not invertible.
// A point whose coordinates all have weight 0 is left unchanged.
func (s Stretch) apply(dst, p, weights []float64) {
	for i, weight := range weights {
		dst[i] = weight * math.Pow(p[i], s.exponent(weight, len(p)))
	}
	total := floats.Sum(dst)
	if total == 0 {
		copy(dst, p)
		return
	}
	for i := range dst {
		dst[i] /= total
	}
}

// logGramian is log det g* at p, for the pullback g* of the Fisher metric g
// under positive weights, in the coordinates p_1 to p_(n-1). With q = F(p) and
// the exponents e, det g* = (det J)² det g(q) (§5), where det g(q) = 1/∏q and
// det J = ∏(e q/p) Σ(p/e).
func (s Stretch) logGramian(p, weights []float64) float64 {
	var inside, q [maxStates]float64
	n := len(p)
	for i := range n {
		inside[i] = max(p[i], minProbability)
	}
	s.apply(q[:n], inside[:n], weights)
	product, sum := 1.0, 0.0
	for i, weight := range weights {
		e := s.exponent(weight, n)
		product *= q[i] * e * e / (inside[i] * inside[i])
		sum += inside[i] / e
	}
	return math.Log(product * sum * sum)
}

// neutralWeights returns the parameter of the identity.
func neutralWeights(n int) []float64 { return slices.Repeat([]float64{1 / float64(n)}, n) }

// lattice returns the points of the simplex with n vertices whose coordinates
// are multiples of 1/steps (§3.2, figure 2).
func lattice(n, steps int) [][]float64 {
	var points [][]float64
	var extend func(point []float64, left int)
	extend = func(point []float64, left int) {
		if len(point) == n-1 {
			points = append(points, append(slices.Clone(point), float64(left)/float64(steps)))
			return
		}
		for k := range left + 1 {
			extend(append(point, float64(k)/float64(steps)), left-k)
		}
	}
	extend(nil, steps)
	return points
}
