// Package svm trains linear support vector machines, one class against the
// rest, by coordinate descent on the dual (Hsieh and others, "A dual coordinate
// descent method for large-scale linear SVM"). It works on the Gram matrix, so
// it suits up to a few thousand points of any length.
package svm

import (
	"context"
	"math"
	"math/rand/v2"

	"github.com/kinetrace/kinetrace/kernel"
	"github.com/kinetrace/kinetrace/model"
)

const (
	// tolerance is the largest violation of a margin condition at which descent stops.
	tolerance = 0.01
	// maxEpochs bounds the descent. With overlapping classes and a high cost, the dual
	// keeps improving slightly long after the boundary has stopped moving.
	maxEpochs = 300
	// minSpread stands in for the mean squared length of points that all coincide.
	minSpread = 1e-6
	// jobRows is the number of rows of the Gram matrix in one job.
	jobRows = 48
)

// Machine tells one class from the rest.
type Machine struct {
	Weights []float32 `cbor:"weights"`
	Bias    float64   `cbor:"bias"`
}

// Margin is positive for the machine's class, and 1 or -1 at its support vectors.
func (m *Machine) Margin(x []float32) float64 { return float64(kernel.Dot(m.Weights, x)) + m.Bias }

// Problem is points that machines can be trained on. They are centred and
// scaled to a mean squared length of 1, so a cost means the same for any data.
// The bias is the weight of one more feature, which is always 1.
type Problem struct {
	centred, mean []float32
	scale         float32   // of an inner product
	gram          []float32 // scaled, with the constant feature
}

// NewProblem takes ownership of one or more points, given as rows of dim values.
func NewProblem(ctx context.Context, points []float32, dim int) (*Problem, error) {
	n := len(points) / dim
	p := &Problem{centred: points, mean: make([]float32, dim), gram: make([]float32, n*n)}
	for i := range n {
		kernel.Axpy(p.mean, 1/float32(n), points[i*dim:])
	}
	for i := range n {
		kernel.Axpy(points[i*dim:(i+1)*dim], -1, p.mean)
	}
	err := model.Parallel(ctx, (n+jobRows-1)/jobRows, func(job int) error {
		from, to := job*jobRows, min((job+1)*jobRows, n)
		kernel.Dots(p.gram[from*n:], points[from*dim:to*dim], points, dim)
		return nil
	})
	var spread float32
	for i := range n {
		spread += p.gram[i*n+i] / float32(n)
	}
	p.scale = 1 / max(spread, minSpread)
	for i, dot := range p.gram {
		p.gram[i] = dot*p.scale + 1
	}
	return p, err
}

// Train returns a machine for each cost C of the hinge loss. Each machine separates the
// points marked as members from the others. It starts from the solution for the previous
// cost, so ascending costs are fastest. Train is safe for concurrent use.
func (p *Problem) Train(members []bool, costs []float64) []Machine {
	n := len(members)
	signed := make([]float32, n) // the dual variables times their labels
	machines := make([]Machine, len(costs))
	for c, cost := range costs {
		p.descend(signed, members, float32(cost))
		m := Machine{Weights: make([]float32, len(p.mean))}
		for i, a := range signed {
			if a != 0 {
				kernel.Axpy(m.Weights, a*p.scale, p.centred[i*len(p.mean):])
				m.Bias += float64(a)
			}
		}
		m.Bias -= float64(kernel.Dot(m.Weights, p.mean))
		machines[c] = m
	}
	return machines
}

// descend minimises the dual in one variable at a time, in a fixed random order.
func (p *Problem) descend(signed []float32, members []bool, cost float32) {
	n, random := len(signed), rand.New(rand.NewPCG(0, 0))
	margins, order := make([]float32, n), random.Perm(n)
	kernel.Combine(margins, signed, p.gram, n)
	for range maxEpochs {
		worst := 0.0
		random.Shuffle(n, func(i, j int) { order[i], order[j] = order[j], order[i] })
		for _, i := range order {
			label, low, high := float32(-1), -cost, float32(0)
			if members[i] {
				label, low, high = 1, 0, cost
			}
			row := p.gram[i*n : (i+1)*n]
			if next := min(max(signed[i]+(label-margins[i])/row[i], low), high); next != signed[i] {
				worst = max(worst, math.Abs(float64(label-margins[i])))
				kernel.Axpy(margins, next-signed[i], row)
				signed[i] = next
			}
		}
		if worst < tolerance {
			return
		}
	}
}
