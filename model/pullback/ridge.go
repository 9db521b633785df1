package pullback

import (
	"context"
	"errors"
	"math/rand/v2"

	"gonum.org/v1/gonum/blas"
	"gonum.org/v1/gonum/blas/blas64"
	"gonum.org/v1/gonum/lapack/lapack64"
	"gonum.org/v1/gonum/mat"

	"github.com/kinetrace/kinetrace/kernel"
	"github.com/kinetrace/kinetrace/model"
)

// regression is ridge regression from the examples' vectors to the unit points
// of their classes. It is solved in the dual, since there are fewer examples
// than dimensions.
type regression struct {
	*examples
	classes                int
	contentDots, orderDots []float32 // lower triangles, row after row
}

// options are the settings that can be varied without embedding the windows again.
type options struct {
	order, ridge float64
	mirror       bool
}

// intercept is the square of a constant feature, which gives each class an offset.
const intercept = 1

// newRegressions returns a regression for each embedding, on the windows of
// [pickWindows].
func newRegressions(ctx context.Context, set *model.Set, budget int, mirror bool, embeddings ...Embedding) ([]*regression, error) {
	all, err := embedAll(ctx, set, budget, mirror, embeddings)
	regressions := make([]*regression, len(all))
	for i := 0; err == nil && i < len(all); i++ {
		regressions[i], err = newRegression(ctx, all[i], set.Classes)
	}
	return regressions, err
}

// newRegression takes the dot products of the examples.
func newRegression(ctx context.Context, x *examples, classes int) (*regression, error) {
	contentDots, err := lowerDots(ctx, x.content, x.embedding.dim())
	if err != nil {
		return nil, err
	}
	orderDots, err := lowerDots(ctx, x.order, x.embedding.orderDim())
	return &regression{x, classes, contentDots, orderDots}, err
}

// lowerDots returns the lower triangle of the vectors' dot products, row after row.
func lowerDots(ctx context.Context, vectors []float32, dim int) ([]float32, error) {
	const bandRows = 96
	n := len(vectors) / dim
	dots, bands := make([]float32, triangle(n)), (n+bandRows-1)/bandRows
	// The longest bands come first, so that all cores finish at about the same time.
	return dots, model.Parallel(ctx, bands, func(job int) error {
		first := (bands - 1 - job) * bandRows
		last := min(first+bandRows, n)
		band := make([]float32, (last-first)*last)
		kernel.Dots(band, vectors[first*dim:last*dim], vectors[:last*dim], dim)
		for i := first; i < last; i++ {
			copy(dots[triangle(i):], band[(i-first)*last:][:i+1])
		}
		return nil
	})
}

// triangle counts the values at and below the diagonal in the first rows of a matrix.
func triangle(rows int) int { return rows * (rows + 1) / 2 }

func (r *regression) dot(i, j int, o options) float64 {
	at := triangle(max(i, j)) + min(i, j)
	return float64(r.contentDots[at]) + o.order*o.order*float64(r.orderDots[at]) + intercept
}

// solution holds the dual weights: a row for each example in rows, and a column for each
// class.
type solution struct {
	rows    []int
	weights *mat.Dense
}

// solve learns from the examples outside a fold. Each class has the same total weight,
// and all the weights add up to the number of clips.
func (r *regression) solve(o options, heldOut int) (solution, error) {
	rows := r.outside(heldOut, o.mirror)
	if rows == nil {
		return solution{}, errors.New("all clips are in one fold")
	}
	shares, clips := r.shares(rows)
	ridges, targets := make([]float64, len(rows)), mat.NewDense(len(rows), r.classes, nil)
	for a, i := range rows {
		ridges[a] = o.ridge / (shares[a] * clips / float64(r.classes))
		targets.Set(a, r.windows[i].class, 1)
	}
	return solution{rows, targets}, solveDual(targets, ridges, func(a, b int) float64 { return r.dot(rows[a], rows[b], o) })
}

// solveDual replaces the targets, which have a row for each example, by the dual weights.
// Each example has its own ridge. Dot is called with a >= b.
func solveDual(targets *mat.Dense, ridges []float64, dot func(a, b int) float64) error {
	n := len(ridges)
	system := make([]float64, n*n)
	for a, ridge := range ridges {
		lower := system[a*n:][:a+1]
		for b := range lower {
			lower[b] = dot(a, b)
		}
		lower[a] += ridge
	}
	if !kernel.Cholesky(system, n) {
		return errors.New("the regression is singular: raise ridges")
	}
	lapack64.Potrs(blas64.Triangular{Uplo: blas.Lower, N: n, Stride: n, Data: system}, targets.RawMatrix())
	return nil
}

// evidence writes the result of the linear map for an example.
func (r *regression) evidence(dst []float64, s solution, o options, i int) {
	clear(dst)
	for a, j := range s.rows {
		dot := r.dot(i, j, o)
		for k, weight := range s.weights.RawRowView(a) {
			dst[k] += dot * weight
		}
	}
}

// classifier learns the map and the prototypes from the examples outside a fold.
func (r *regression) classifier(o options, heldOut int, seed uint64) (*Classifier, error) {
	s, err := r.solve(o, heldOut)
	if err != nil {
		return nil, err
	}
	c := &Classifier{Embedding: r.embedding, Map: make([]float32, r.classes*r.embedding.vectorDim()), Offsets: make([]float32, r.classes)}
	for a, i := range s.rows {
		content, order := r.vector(i)
		for k, weight := range s.weights.RawRowView(a) {
			row := c.row(k)
			kernel.Axpy(row[:len(content)], float32(weight), content)
			kernel.Axpy(row[len(content):], float32(weight*o.order*o.order), order)
			c.Offsets[k] += float32(weight * intercept)
		}
	}
	c.addPrototypes(r.examples, s.rows, rand.New(rand.NewPCG(seed, uint64(heldOut))))
	return c, nil
}
