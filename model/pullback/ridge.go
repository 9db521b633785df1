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
	const bandRows = 96
	n := len(x.windows)
	r, bands := &regression{x, classes, make([]float32, triangle(n)), make([]float32, triangle(n))}, (n+bandRows-1)/bandRows
	// The longest bands come first, so that all cores finish at about the same time.
	return r, model.Parallel(ctx, 2*bands, func(job int) error {
		vectors, dim, dots := x.content, x.embedding.dim(), r.contentDots
		if job%2 == 1 {
			vectors, dim, dots = x.order, x.embedding.orderDim(), r.orderDots
		}
		first := (bands - 1 - job/2) * bandRows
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
	var rows []int
	perClip, clips := map[int]float64{}, make([]float64, r.classes)
	for i, w := range r.windows {
		if w.fold != heldOut && (o.mirror || !w.mirrored) {
			rows = append(rows, i)
			if perClip[w.clip] == 0 {
				clips[w.class]++
			}
			perClip[w.clip] += w.motion
		}
	}
	if rows == nil {
		return solution{}, errors.New("all clips are in one fold")
	}
	n := len(rows)
	system, targets := make([]float64, n*n), mat.NewDense(n, r.classes, nil)
	for a, i := range rows {
		lower := system[a*n:]
		for b, j := range rows[:a+1] {
			lower[b] = r.dot(i, j, o)
		}
		w := r.windows[i]
		weight := float64(len(perClip)) / float64(r.classes) / clips[w.class] * w.motion / perClip[w.clip]
		lower[a] += o.ridge / weight
		targets.Set(a, w.class, 1)
	}
	if !kernel.Cholesky(system, n) {
		return solution{}, errors.New("the regression is singular: raise ridges")
	}
	lapack64.Potrs(blas64.Triangular{Uplo: blas.Lower, N: n, Stride: n, Data: system}, targets.RawMatrix())
	return solution{rows, targets}, nil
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
func (r *regression) classifier(o options, heldOut int, seed uint64) (model.Classifier, error) {
	s, err := r.solve(o, heldOut)
	if err != nil {
		return nil, err
	}
	c := &Classifier{Embedding: r.embedding, Map: make([]float32, r.classes*r.embedding.vectorDim()), Offsets: make([]float32, r.classes)}
	members := make([][]int, r.classes)
	for a, i := range s.rows {
		members[r.windows[i].class] = append(members[r.windows[i].class], i)
		content, order := r.vector(i)
		for k, weight := range s.weights.RawRowView(a) {
			row := c.row(k)
			kernel.Axpy(row[:len(content)], float32(weight), content)
			kernel.Axpy(row[len(content):], float32(weight*o.order*o.order), order)
			c.Offsets[k] += float32(weight * intercept)
		}
	}
	random := rand.New(rand.NewPCG(seed, uint64(heldOut)))
	for class, rows := range members {
		for _, prototype := range r.prototypes(rows, random) {
			c.Prototypes, c.Classes = append(c.Prototypes, prototype...), append(c.Classes, class)
		}
	}
	return c, nil
}
