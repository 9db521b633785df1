package pullback

import (
	"math"
	"slices"

	"github.com/kinetrace/kinetrace/kernel"
)

// powerMap raises the length of each word's residual to the power rho, so that frequent
// words do not drown the others (the second paper's power map). It also gives each
// vocabulary the same length, and the whole vector length 1.
type powerMap struct {
	Embedding
	factors []float32 // scratch, with one value for each word
}

func newPowerMap(e Embedding) powerMap { return powerMap{e, make([]float32, slices.Max(e.Words))} }

// apply writes the map of x to dst, which must not be x.
func (m powerMap) apply(dst, x []float32) {
	clear(dst)
	m.eachVocabulary(x, func(at int, factors, part []float32) { kernel.AddBlocks(dst[at:][:len(part)], factors, part) })
}

// eachVocabulary calls use with each vocabulary's part of x, and with the factor by which
// the map scales each of its words.
func (m powerMap) eachVocabulary(x []float32, use func(at int, factors, part []float32)) {
	at := 0
	for v, words := range m.Words {
		part, factors := x[at:][:words*m.Lengths[v]], m.factors[:words]
		kernel.BlockSquares(factors, part)
		floor, length := m.Tuning.WordFloorShare*kernel.Dot(part, part)/float32(words), float32(0)
		for w, squared := range factors {
			factors[w] = 0
			if squared > 0 {
				factors[w] = power(squared+floor, m.Rho)
				length += squared * factors[w] * factors[w]
			}
		}
		kernel.Scale(factors, power(length*float32(len(m.Words)), 0), factors)
		use(at, factors, part)
		at += len(part)
	}
}

// power returns the factor that scales a vector to the rho-th power of its length, given
// its squared length.
func power(squared float32, rho float64) float32 {
	length := root(squared + 1e-20)
	switch rho {
	case 0:
		return 1 / length
	case 0.25:
		return root(root(length)) / length
	case 0.5:
		return 1 / root(length)
	}
	return float32(math.Pow(float64(length), rho-1))
}

func root(x float32) float32 { return float32(math.Sqrt(float64(x))) }

// unit returns the factor that makes x a unit vector, unless it is 0.
func unit(x []float32) float32 { return power(kernel.Dot(x, x), 0) }
