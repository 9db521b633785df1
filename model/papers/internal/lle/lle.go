// Package lle is locally linear embedding (Roweis and Saul, "Nonlinear dimensionality
// reduction by locally linear embedding"), extended to new points. The points that it
// was fitted to are its landmarks, and the few coordinates to which it maps a point are
// the point's image. A new point is written as an affine combination of its nearest
// landmarks, and its image is the same combination of their images.
package lle

import (
	"cmp"
	"context"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/mat"

	"github.com/kinetrace/kinetrace/kernel"
	"github.com/kinetrace/kinetrace/model"
	"github.com/kinetrace/kinetrace/model/internal/bounds"
)

const (
	// MaxDim bounds the length of an image.
	MaxDim = 32
	// maxCoordinate keeps the sums of squares of a reconstruction within float32.
	maxCoordinate = 1e6
	// jobPoints is the number of points that share one workspace.
	jobPoints = 32
)

// Embedding maps points to a few coordinates. It is plain data.
type Embedding struct {
	// Dim is the length of an image.
	Dim int `cbor:"dim"`
	// Neighbours counts the landmarks that reconstruct a point.
	Neighbours int `cbor:"neighbours"`
	// Landmarks has a row for each point that the embedding was fitted to.
	Landmarks []float32 `cbor:"landmarks"`
	// Images has a row for each landmark. Its columns have mean 0 and variance
	// 1, and are uncorrelated.
	Images []float32 `cbor:"images"`
}

// Fit embeds two or more points. Dim and neighbours shrink to one less than
// their number if need be. Memory grows with the square of that number, and
// time with its cube.
func Fit(ctx context.Context, points [][]float32, dim, neighbours int, random *rand.Rand) (Embedding, error) {
	n := len(points)
	e := Embedding{Dim: min(dim, n-1), Neighbours: min(neighbours, n-1), Landmarks: slices.Concat(points...)}
	e.Images = make([]float32, n*e.Dim)
	residual := make([]float32, n*n) // the transpose of I - W
	err := e.each(ctx, n, func(m *Mapper, i int) {
		m.reconstruct(points[i], i)
		residual[i*n+i] = 1
		for k, weight := range m.weights {
			residual[m.nearest[k].landmark*n+i] = -weight
		}
	})
	if err != nil {
		return e, err
	}
	images, err := smoothest(costMatrix(residual, n), e.Dim, random)
	if err != nil {
		return e, err
	}
	for i := range e.Images {
		e.Images[i] = float32(images.At(i/e.Dim, i%e.Dim))
	}
	return e, nil
}

// costMatrix returns M = (I - W)ᵀ(I - W).
func costMatrix(residual []float32, n int) *mat.SymDense {
	dots, cost := make([]float32, n*n), make([]float64, n*n)
	kernel.Dots(dots, residual, residual, n)
	for i, dot := range dots {
		cost[i] = float64(dot)
	}
	return mat.NewSymDense(n, cost)
}

// Check reports an embedding that is unusable for points of this length.
func (e *Embedding) Check(length int) error {
	if err := bounds.Range("the dimension of the embedding", e.Dim, 1, MaxDim); err != nil {
		return err
	}
	n := len(e.Images) / e.Dim
	return cmp.Or(
		bounds.Range("neighbours", e.Neighbours, 1, n),
		bounds.Each("landmarks", e.Landmarks, n*length, -maxCoordinate, maxCoordinate),
		bounds.Each("images", e.Images, n*e.Dim, -maxCoordinate, maxCoordinate),
	)
}

// MapAll returns the image of each point, using all cores.
func (e *Embedding) MapAll(ctx context.Context, points [][]float32) ([][]float32, error) {
	images := slices.Collect(slices.Chunk(make([]float32, len(points)*e.Dim), e.Dim))
	return images, e.each(ctx, len(points), func(m *Mapper, i int) { m.Map(images[i], points[i]) })
}

// each calls job for 0 to n-1 on all cores, with a mapper that it may use.
func (e *Embedding) each(ctx context.Context, n int, job func(m *Mapper, i int)) error {
	return model.Parallel(ctx, (n+jobPoints-1)/jobPoints, func(part int) error {
		m := e.NewMapper()
		for i := part * jobPoints; i < min((part+1)*jobPoints, n); i++ {
			job(m, i)
		}
		return nil
	})
}
