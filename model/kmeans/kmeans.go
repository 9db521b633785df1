// Package kmeans clusters vectors by k-means++ (Arthur and Vassilvitskii) and
// mini-batch k-means (Sculley). Its time and memory depend on the number of
// centres, and hardly on that of the points.
package kmeans

import (
	"math"
	"math/rand/v2"

	"github.com/kinetrace/kinetrace/kernel"
)

const (
	// seedPointsACentre bounds the sample in which k-means++ looks for centres.
	seedPointsACentre = 50
	// batchPointsACentre is the size of a mini-batch, and batches their number.
	batchPointsACentre, batches = 16, 40
)

// Fit returns k centres for the rows of points, and the mean squared distance from a
// point to its centre. There must be at least one point.
func Fit(points []float32, dim, k int, random *rand.Rand) (centres []float32, meanError float64) {
	n := len(points) / dim
	point := func(i int) []float32 { return points[i*dim:][:dim] }
	centres = seed(point, n, k, random)
	seen, batch := make([]float32, k), make([][2]int, min(batchPointsACentre*k, n))
	scores := make([]float32, k)
	// On a small set, stop once each point has been used about this many times.
	const passes = 8
	for range min(batches, passes*n/len(batch)) {
		index := NewIndex(centres, dim)
		for b := range batch {
			i := random.IntN(n)
			batch[b] = [2]int{i, index.Nearest(point(i), scores)}
		}
		for _, pair := range batch {
			centre := centres[pair[1]*dim:][:dim]
			seen[pair[1]]++
			kernel.Scale(centre, 1-1/seen[pair[1]], centre)
			kernel.Axpy(centre, 1/seen[pair[1]], point(pair[0]))
		}
		// Early batches were assigned to poorer centres, and should count for less.
		kernel.Scale(seen, 0.9, seen)
	}
	return centres, Error(points, centres, dim)
}

// Error estimates the mean squared distance from a point to its nearest centre.
func Error(points, centres []float32, dim int) (sum float64) {
	n, k := len(points)/dim, len(centres)/dim
	index, scores, apart := NewIndex(centres, dim), make([]float32, k), 1+n/(seedPointsACentre*k)
	for i := 0; i < n; i += apart {
		point := points[i*dim:][:dim]
		sum += float64(kernel.SquaredDistance(point, centres[index.Nearest(point, scores)*dim:]))
	}
	return sum / math.Ceil(float64(n)/float64(apart))
}

// seed picks the first centres. The chance of each point is proportional to its squared
// distance from the nearest centre picked so far.
func seed(point func(int) []float32, n, k int, random *rand.Rand) []float32 {
	sample := random.Perm(n)[:min(n, seedPointsACentre*k)]
	distances := make([]float64, len(sample))
	for i := range distances {
		distances[i] = math.Inf(1)
	}
	var centres []float32
	next := 0
	for range k {
		centre := point(sample[next])
		centres = append(centres, centre...)
		total := 0.0
		for i, p := range sample {
			distances[i] = min(distances[i], float64(kernel.SquaredDistance(centre, point(p))))
			total += distances[i]
		}
		draw := random.Float64() * total
		for next = 0; next < len(sample)-1 && draw >= distances[next]; next++ {
			draw -= distances[next]
		}
	}
	return centres
}

// Index finds the nearest of some centres. Using it does not change it.
type Index struct {
	// Many short centres are quicker to compare by columns, and a few long ones by rows.
	rows, columns []float32
	bias          []float32 // minus half the squared length of each
}

// NewIndex indexes the rows of centres, which must not change while it is in use.
func NewIndex(centres []float32, dim int) Index {
	k := len(centres) / dim
	x := Index{rows: centres, bias: make([]float32, k)}
	const longestByColumns = 128
	if dim <= longestByColumns {
		x.columns = make([]float32, len(centres))
	}
	for c := range k {
		centre := centres[c*dim:][:dim]
		x.bias[c] = -kernel.Dot(centre, centre) / 2
		for d := 0; x.columns != nil && d < dim; d++ {
			x.columns[d*k+c] = centre[d]
		}
	}
	return x
}

// Nearest returns the index of the centre nearest to a point. Scratch must have room for
// one value per centre.
func (x Index) Nearest(point, scratch []float32) int {
	scratch = scratch[:len(x.bias)]
	if x.columns == nil {
		kernel.Dots(scratch, point, x.rows, len(point))
		kernel.Axpy(scratch, 1, x.bias)
	} else {
		copy(scratch, x.bias)
		kernel.Combine(scratch, point, x.columns, len(x.bias))
	}
	return kernel.ArgMax(scratch)
}
