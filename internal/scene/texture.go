package scene

import (
	"math"
	"sync"
)

const (
	textureSide   = 128 // texels; a power of two
	textureLevels = 6
)

// tile is a pattern with a mean near 0 that repeats in both directions.
type tile [textureSide * textureSide]float32

// texture returns the fractal noise that textures every surface, as mipmap levels. Level 0 has a
// standard deviation near 1. Each further level drops the finest remaining octave, for surfaces on
// which that would be smaller than a pixel.
var texture = sync.OnceValue(func() *[textureLevels + 1]tile {
	rng := newSampler(0, forTexture, 0)
	levels := new([textureLevels + 1]tile)
	for level := textureLevels - 1; level >= 0; level-- {
		cell := 1 << level
		cells := textureSide / cell
		lattice := make([]float64, cells*cells)
		for i := range lattice {
			lattice[i] = 0.5 * rng.NormFloat64()
		}
		corner := func(x, y int) float64 { return lattice[y%cells*cells+x%cells] }
		for i := range levels[level] {
			x, y := i%textureSide, i/textureSide
			across, down := ease(float64(x%cell)/float64(cell)), ease(float64(y%cell)/float64(cell))
			x, y = x/cell, y/cell
			octave := mix(mix(corner(x, y), corner(x+1, y), across), mix(corner(x, y+1), corner(x+1, y+1), across), down)
			levels[level][i] = levels[level+1][i] + float32(octave)
		}
	}
	return levels
})

// textureLevel returns the fractional mipmap level for a pixel that spans this many texels.
func textureLevel(texels float64) float64 {
	return min(max(math.Log2(texels)+0.5, 0), textureLevels-0.001)
}

// at interpolates between the four nearest texels.
func (t *tile) at(u, v float32) float32 {
	const mask, positive = textureSide - 1, 64 * textureSide // so that truncating rounds down
	u, v = u+positive, v+positive
	x, y := int(u), int(v)
	across, down := u-float32(x), v-float32(y)
	left, right := x&mask, (x+1)&mask
	top, bottom := y&mask*textureSide, (y+1)&mask*textureSide
	return mix(mix(t[top+left], t[top+right], across), mix(t[bottom+left], t[bottom+right], across), down)
}

// shade returns the fabric's tone at (u, v) on a flat surface, where a pixel has the size
// footprint. All three are in metres.
func (f fabric) shade(u, v, footprint float64) float64 {
	level := textureLevel(footprint / f.grain)
	finer := int(level)
	x, y := float32(math.Mod(u/f.grain+f.offset, textureSide)), float32(math.Mod(v/f.grain, textureSide))
	levels := texture()
	return f.tone * (1 + f.contrast*mix(float64(levels[finer].at(x, y)), float64(levels[finer+1].at(x, y)), level-float64(finer)))
}
