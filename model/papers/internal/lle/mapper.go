package lle

import (
	"cmp"
	"math"
	"slices"

	"github.com/kinetrace/kinetrace/kernel"
)

const (
	// ridge is the share of a local Gram matrix's trace that is added to its diagonal.
	// Without it the matrix is singular when there are more neighbours than dimensions. It
	// also bounds the condition number by 1001, which float32 can handle.
	ridge = 1e-3
	// solveTolerance is the relative residual at which conjugate gradients stop.
	solveTolerance = 1e-4
	// solveSteps suffices for that tolerance at the worst condition number.
	solveSteps = 200
	// minTrace is the summed squared distance below which neighbours coincide with the point.
	minTrace = 1e-20
)

// Mapper applies an embedding without allocating. It is not safe for concurrent use.
type Mapper struct {
	embedding *Embedding
	nearest   []neighbour // all landmarks, the nearest first
	offsets   []float32   // from the point to each neighbour, in rows
	combined  []float32   // a combination of those rows

	weights, residual, direction, product []float32 // one value for each neighbour
}

type neighbour struct {
	landmark        int
	squaredDistance float32
}

// NewMapper returns a mapper for the embedding.
func (e *Embedding) NewMapper() *Mapper {
	n, k := len(e.Images)/e.Dim, e.Neighbours
	length := len(e.Landmarks) / n
	return &Mapper{
		embedding: e,
		nearest:   make([]neighbour, n),
		offsets:   make([]float32, k*length),
		combined:  make([]float32, length),
		weights:   make([]float32, k),
		residual:  make([]float32, k),
		direction: make([]float32, k),
		product:   make([]float32, k),
	}
}

// Map writes the image of a point to dst.
func (m *Mapper) Map(dst, point []float32) {
	m.reconstruct(point, -1)
	clear(dst)
	for k, weight := range m.weights {
		kernel.Axpy(dst, weight, m.embedding.Images[m.nearest[k].landmark*len(dst):])
	}
}

// reconstruct finds a point's nearest landmarks, leaving one given landmark out. It then
// finds the weights, with a sum of 1, that bring their combination closest to the point.
func (m *Mapper) reconstruct(point []float32, except int) {
	length, landmarks := len(point), m.embedding.Landmarks
	for i := range m.nearest {
		m.nearest[i] = neighbour{i, kernel.SquaredDistance(point, landmarks[i*length:])}
	}
	if except >= 0 {
		m.nearest[except].squaredDistance = math.MaxFloat32
	}
	slices.SortFunc(m.nearest, func(a, b neighbour) int {
		return cmp.Or(cmp.Compare(a.squaredDistance, b.squaredDistance), a.landmark-b.landmark)
	})
	trace := 0.0
	for _, n := range m.nearest[:len(m.weights)] {
		trace += float64(n.squaredDistance)
	}
	for k, n := range m.nearest[:len(m.weights)] {
		offset := m.offsets[k*length : (k+1)*length]
		copy(offset, landmarks[n.landmark*length:])
		kernel.Axpy(offset, -1, point)
	}
	kernel.Scale(m.offsets, float32(1/math.Sqrt(max(trace, minTrace))), m.offsets)
	m.solve()
	var sum float32
	for _, weight := range m.weights {
		sum += weight
	}
	kernel.Scale(m.weights, 1/sum, m.weights)
}

// solve finds the weights w with (Z Zᵀ + ridge I) w = 1 for the offsets Z, by
// conjugate gradients. That is several times as fast as forming and factorising Z Zᵀ.
func (m *Mapper) solve() {
	clear(m.weights)
	for k := range m.residual {
		m.residual[k], m.direction[k] = 1, 1
	}
	left := float32(len(m.weights))
	enough := left * solveTolerance * solveTolerance
	for step := 0; step < solveSteps && left > enough; step++ {
		clear(m.combined)
		kernel.Combine(m.combined, m.direction, m.offsets, len(m.combined))
		kernel.Dots(m.product, m.combined, m.offsets, len(m.combined))
		kernel.Axpy(m.product, ridge, m.direction)
		stride := left / kernel.Dot(m.direction, m.product)
		kernel.Axpy(m.weights, stride, m.direction)
		kernel.Axpy(m.residual, -stride, m.product)
		before := left
		left = kernel.Dot(m.residual, m.residual)
		kernel.Scale(m.direction, left/before, m.direction)
		kernel.Axpy(m.direction, 1, m.residual)
	}
}
