package manifold

import (
	"cmp"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/kinetrace/kinetrace/model/internal/bounds"
)

// neutralDensity is the parameter at which the density stretch is the identity.
const neutralDensity = 0.5

// Automorphism is an invertible map from the space of HMMs to itself. It is the product
// map F(A, C) = (F_A(A), F_C(C)) of §3.2.
type Automorphism struct {
	Stretch Stretch `cbor:"stretch"`
	// Weights is the parameter of F_A.
	Weights []float64 `cbor:"weights"`
	// Columns is the number of states, from the first, whose transitions F_A stretches.
	Columns int `cbor:"columns"`
	// Density is the parameter of F_C, from 0 to 1.
	Density float64 `cbor:"density"`
}

// identity returns the neutral member of the family that the settings describe.
func (s Settings) identity() Automorphism {
	return Automorphism{
		Stretch: s.Stretch,
		Weights: neutralWeights(s.States),
		Columns: cmp.Or(s.StretchedColumns, s.States),
		Density: neutralDensity,
	}
}

func (f Automorphism) check(states int) error {
	return cmp.Or(
		f.Stretch.check(),
		bounds.Each("weights", f.Weights, states, 0, 1),
		bounds.Range("the sum of the weights", floats.Sum(f.Weights), 0.999, 1.001),
		bounds.Range("columns", f.Columns, 1, states),
		bounds.Range("density", f.Density, 0, 1),
	)
}

// transitions returns F_A(A).
func (f Automorphism) transitions(a []float64) []float64 {
	n, image := len(f.Weights), slices.Clone(a)
	for i := range f.Columns {
		f.Stretch.apply(image[i*n:(i+1)*n], a[i*n:(i+1)*n], f.Weights)
	}
	return image
}

// means returns F_C(C) for embedded means.
func (f Automorphism) means(c []float32, atlas Atlas) []float32 {
	image := slices.Clone(c)
	for y := range slices.Chunk(image, len(c)/len(f.Weights)) {
		atlas.stretch(y, f.Stretch, f.Density)
	}
	return image
}

// apply returns the image of a prototype whose means are embedded.
func (f Automorphism) apply(p Prototype, atlas Atlas) Prototype {
	return Prototype{Class: p.Class, Transitions: f.transitions(p.Transitions), Means: f.means(p.Means, atlas)}
}

// logGramian is log det g* at A. The metric is a product over the simplices of A.
func (f Automorphism) logGramian(a []float64) float64 {
	n, sum := len(f.Weights), 0.0
	for i := range n {
		weights := f.Weights
		if i >= f.Columns {
			weights = neutralWeights(n)
		}
		sum += f.Stretch.logGramian(a[i*n:(i+1)*n], weights)
	}
	return sum
}
