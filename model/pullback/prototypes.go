package pullback

import (
	"math/rand/v2"
	"slices"

	"github.com/kinetrace/kinetrace/kernel"
	"github.com/kinetrace/kinetrace/model/kmeans"
)

// prototypes clusters the content parts of one class's examples, and returns the
// centres as unit vectors.
func (r *regression) prototypes(rows []int, random *rand.Rand) [][]float32 {
	if len(rows) == 0 {
		return nil
	}
	// Scoring reads every prototype, so the more classes there are, the fewer each gets. A
	// prototype also needs several windows, or it would be mostly their noise.
	const inAll, leastEach, leastWindows = 64, 2, 8
	dim, k := r.embedding.dim(), min(max(inAll/r.classes, leastEach), 1+len(rows)/leastWindows)
	points := make([]float32, 0, len(rows)*dim)
	for _, i := range rows {
		points = append(points, r.content[i*dim:][:dim]...)
	}
	centres, _ := kmeans.Fit(points, dim, k, random)
	kept := slices.Collect(slices.Chunk(centres, dim))
	for _, centre := range kept {
		kernel.Scale(centre, unit(centre), centre)
	}
	return kept
}
