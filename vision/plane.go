package vision

import (
	"slices"

	"github.com/kinetrace/kinetrace/kernel"
)

// margin is the number of spare rows above and below a plane, and of spare columns
// between its rows. It lets a kernel run over a whole plane in one call, without special
// cases at the edges.
const margin = 4

// grid is the memory layout of the planes of one size. A plane is a []float32 with one
// value for each pixel.
type grid struct {
	width, height, stride int
}

func newGrid(width, height int) grid {
	const vector = 8
	return grid{width, height, roundUp(width+margin, vector)}
}

// at returns the index of a pixel in a plane.
func (g grid) at(x, y int) int { return (y+margin)*g.stride + x }

// size is the length of a plane.
func (g grid) size() int { return (g.height + 2*margin) * g.stride }

// plane returns an empty plane, in the storage of an old one if that suffices.
func (g grid) plane(old []float32) []float32 { return zeroed(old, g.size()) }

// zeroed returns n zeros, in the storage of old if that suffices.
func zeroed[T uint8 | int16 | int32 | float32](old []T, n int) []T {
	s := slices.Grow(old[:0], n)[:n]
	clear(s)
	return s
}

// body returns the rows of a plane that hold pixels.
func (g grid) body(p []float32) []float32 { return p[g.at(0, 0):g.at(0, g.height)] }

func (g grid) row(p []float32, y int) []float32 { return p[g.at(0, y):][:g.width] }

// extend repeats the edge pixels two pixels into the margin.
func (g grid) extend(p []float32) {
	for y := range g.height {
		row := p[g.at(-2, y):][:g.width+4]
		row[0], row[1] = row[2], row[2]
		row[g.width+2], row[g.width+3] = row[g.width+1], row[g.width+1]
	}
	for k := 1; k <= 2; k++ {
		copy(p[g.at(-2, -k):][:g.stride], p[g.at(-2, 0):])
		copy(p[g.at(-2, g.height-1+k):][:g.stride], p[g.at(-2, g.height-1):])
	}
}

// smooth extends src, and writes a slightly blurred copy of it to dst.
func (g grid) smooth(dst, src []float32) {
	g.extend(src)
	kernel.Blur3(g.body(dst), src[g.at(-1, -1):], g.stride)
}

// average writes to dst the mean of the 5x5 window around each pixel of src. It reads
// the margin of src.
func (g grid) average(dst, src []float32) { kernel.Blur5(g.body(dst), src[g.at(-2, -2):], g.stride) }

// gradient writes the central differences, over two pixels, of an extended plane.
func (g grid) gradient(dx, dy, src []float32) {
	kernel.Subtract(g.body(dx), src[g.at(1, 0):], src[g.at(-1, 0):])
	kernel.Subtract(g.body(dy), src[g.at(0, 1):], src[g.at(0, -1):])
}

// holds reports whether a position lies inside the plane.
func (g grid) holds(x, y float32) bool {
	return x > -0.5 && y > -0.5 && x < float32(g.width)-0.5 && y < float32(g.height)-0.5
}

// sample interpolates an extended plane at a position inside it.
func (g grid) sample(p []float32, x, y float32) float32 {
	column, row := int(x+1)-1, int(y+1)-1
	fx, fy, i := x-float32(column), y-float32(row), g.at(column, row)
	top := p[i] + fx*(p[i+1]-p[i])
	return top + fy*(p[i+g.stride]+fx*(p[i+g.stride+1]-p[i+g.stride])-top)
}
