package pullback

import (
	"math/rand/v2"
	"slices"

	"github.com/kinetrace/kinetrace/kernel"
	"github.com/kinetrace/kinetrace/model/kmeans"
)

// prototypesEach is the most prototypes that a class gets from one set. Scoring reads every
// prototype, so the more classes there are, the fewer each gets.
func prototypesEach(classes int) int {
	const inAll, leastEach = 64, 2
	return max(inAll/classes, leastEach)
}

// mostPrototypes bounds the prototypes of a classifier that is extended again and again.
func mostPrototypes(classes int) int {
	const least, each = 160, 4
	return max(least, each*classes)
}

// addPrototypes clusters the content parts of these examples, class by class, and adds the
// centres as unit vectors.
func (c *Classifier) addPrototypes(x *examples, rows []int, random *rand.Rand) {
	// A prototype needs several windows, or it would be mostly their noise.
	const leastWindows = 8
	dim, members := x.embedding.dim(), make([][]int, len(c.Offsets))
	for _, i := range rows {
		members[x.windows[i].class] = append(members[x.windows[i].class], i)
	}
	for class, rows := range members {
		if len(rows) == 0 {
			continue
		}
		points := make([]float32, 0, len(rows)*dim)
		for _, i := range rows {
			points = append(points, x.content[i*dim:][:dim]...)
		}
		centres, _ := kmeans.Fit(points, dim, min(prototypesEach(len(members)), 1+len(rows)/leastWindows), random)
		for _, centre := range coherent(centres, points, dim) {
			kernel.Scale(centre, unit(centre), centre)
			c.Prototypes, c.Classes = append(c.Prototypes, centre...), append(c.Classes, class)
		}
	}
}

// mergePrototypes merges the two nearest prototypes of any one class, until no more than so
// many are left.
func (c *Classifier) mergePrototypes(most int) {
	dim := c.Embedding.dim()
	prototype := func(p int) []float32 { return c.Prototypes[p*dim:][:dim] }
	for len(c.Classes) > most {
		kept, dropped, nearest := 0, 0, float32(0)
		for p, class := range c.Classes {
			for q := range p {
				if c.Classes[q] != class {
					continue
				}
				if distance := kernel.SquaredDistance(prototype(p), prototype(q)); dropped == 0 || distance < nearest {
					kept, dropped, nearest = q, p, distance
				}
			}
		}
		merged := prototype(kept)
		kernel.Axpy(merged, 1, prototype(dropped))
		kernel.Scale(merged, unit(merged), merged)
		c.Prototypes, c.Classes = slices.Delete(c.Prototypes, dropped*dim, (dropped+1)*dim), slices.Delete(c.Classes, dropped, dropped+1)
	}
}

// coherent returns the centres without those of leftovers. K-means gathers the windows that resemble
// nothing in one cluster. They cancel but for what all motion has in common, so its centre is far
// shorter than a typical window's. Lengthened to a unit vector, it would resemble any motion.
func coherent(centres, points []float32, dim int) [][]float32 {
	const leastLengthShare = 0.7
	index, squares := kmeans.NewIndex(centres, dim), make([]float32, len(centres)/dim)
	kernel.BlockSquares(squares, centres)
	scratch := make([]float32, len(squares))
	var typical []float32
	for point := range slices.Chunk(points, dim) {
		typical = append(typical, squares[index.Nearest(point, scratch)])
	}
	slices.Sort(typical)
	return slices.DeleteFunc(slices.Collect(slices.Chunk(centres, dim)), func(centre []float32) bool {
		return kernel.Dot(centre, centre) < leastLengthShare*leastLengthShare*typical[len(typical)/2]
	})
}
