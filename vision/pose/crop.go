//go:build linux

package pose

import (
	"math"

	"github.com/kinetrace/kinetrace/vision"
)

const (
	// side is the width and height of the network's input, in pixels.
	side = 192
	// mostSamples limits the samples along each axis of an input pixel, and so the cost of a large crop.
	mostSamples = 2
)

// squareAround widens or heightens a region until it is square in a picture of that aspect.
func squareAround(r vision.Region, aspect float64) vision.Region {
	h := max(r.H, r.W*aspect)
	w := h / aspect
	return vision.Region{X: r.X + (r.W-w)/2, Y: r.Y + (r.H-h)/2, W: w, H: h}
}

// tap is a place between two pixels, along one axis of the stored picture.
type tap struct {
	// The pixels' offsets are in bytes. Outside the picture, both weights are 0.
	first, second             int
	firstWeight, secondWeight float32
}

// layTaps spreads taps evenly from start to start+length, which are fractions of an axis
// whose pixels are step bytes apart.
func layTaps(taps []tap, start, length float64, pixels, step int) {
	for i := range taps {
		at := start + length*(float64(i)+0.5)/float64(len(taps))
		if taps[i] = (tap{}); at >= 0 && at <= 1 {
			whole, part := math.Modf(max(0, at*float64(pixels)-0.5))
			taps[i] = tap{int(whole) * step, min(int(whole)+1, pixels-1) * step, float32(1 - part), float32(part)}
		}
	}
}

// crop fills the network's input with a square of the upright picture: rows of red, green
// and blue, from -1 to 1. What lies outside the picture is black.
func crop(dst []float32, p *vision.Picture, square vision.Region) {
	// A bilinear sample covers two pixels, so a square that shrinks by more needs more samples.
	_, height := p.Upright()
	samples := max(1, min(int(math.Ceil(square.H*float64(height)/side/2)), mostSamples))
	var storage [2][side * mostSamples]tap
	columns, rows := storage[0][:side*samples], storage[1][:side*samples]

	// The square's top left corner, and its opposite one, in the stored picture.
	from := vision.Region{X: square.X, Y: square.Y}.Stored(p.Turns)
	to := vision.Region{X: square.X + square.W, Y: square.Y + square.H}.Stored(p.Turns)
	alongX, alongY := columns, rows
	if p.Turns%2 == 1 {
		alongX, alongY = rows, columns
	}
	layTaps(alongX, from.X, to.X-from.X, p.Width, p.Channels)
	layTaps(alongY, from.Y, to.Y-from.Y, p.Height, p.Stride)

	black, white := float32(0), float32(255)
	if p.VideoRange {
		black, white = 16, 235
	}
	gain := 2 / (white - black) / float32(samples*samples)
	red, green := p.Channels-1, p.Channels/2 // blue is first, and a grey pixel is all three
	for i := range dst {
		dst[i] = -1
	}
	for y, row := range rows {
		out := dst[y/samples*side*3:][:side*3]
		for x, column := range columns {
			var r, g, b float32
			add := func(offset int, weight float32) {
				r += weight * (float32(p.Pix[offset+red]) - black)
				g += weight * (float32(p.Pix[offset+green]) - black)
				b += weight * (float32(p.Pix[offset]) - black)
			}
			add(row.first+column.first, row.firstWeight*column.firstWeight)
			add(row.first+column.second, row.firstWeight*column.secondWeight)
			add(row.second+column.first, row.secondWeight*column.firstWeight)
			add(row.second+column.second, row.secondWeight*column.secondWeight)
			pixel := out[x/samples*3:][:3]
			pixel[0] += gain * r
			pixel[1] += gain * g
			pixel[2] += gain * b
		}
	}
}
