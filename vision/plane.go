package vision

import "github.com/kinetrace/kinetrace/kernel"

// margin is the number of spare rows above and below a plane, and of spare
// columns between its rows. With it, a kernel runs over a plane in one call.
const margin = 4

// grid is the layout of planes of one size.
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

func (g grid) newPlane() []float32 { return make([]float32, g.size()) }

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

// blur filters src across and down into dst, which may be src. Both may be
// several planes in a row. It reads two pixels of src's margin.
func (g grid) blur(dst, src, scratch []float32, taps *[5]float32) {
	first, last := g.at(0, 0), len(src)-margin*g.stride
	kernel.Filter(scratch[first-2*g.stride:last+2*g.stride], src[first-2*g.stride-2:], 1, taps)
	kernel.Filter(dst[first:last], scratch[first-2*g.stride:], g.stride, taps)
}

// gradient writes the central differences of an extended plane.
func (g grid) gradient(dx, dy, src []float32) {
	kernel.Filter(g.body(dx), src[g.at(-2, 0):], 1, &difference)
	kernel.Filter(g.body(dy), src[g.at(0, -2):], g.stride, &difference)
}

// holds reports whether a place is on a pixel.
func (g grid) holds(x, y float32) bool {
	return x > -0.5 && y > -0.5 && x < float32(g.width)-0.5 && y < float32(g.height)-0.5
}

// sample interpolates an extended plane at a place that it holds.
func (g grid) sample(p []float32, x, y float32) float32 {
	column, row := int(x+1)-1, int(y+1)-1
	fx, fy := x-float32(column), y-float32(row)
	p = p[g.at(column, row):]
	top := p[0] + fx*(p[1]-p[0])
	return top + fy*(p[g.stride]+fx*(p[g.stride+1]-p[g.stride])-top)
}

var (
	tent       = [5]float32{0, 0.25, 0.5, 0.25, 0}
	difference = [5]float32{0, -0.5, 0, 0.5, 0}
)
