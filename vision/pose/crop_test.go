//go:build linux

package pose

import (
	"math"
	"testing"

	"pgregory.net/rapid"

	"github.com/kinetrace/kinetrace/vision"
)

// ramps returns a picture whose upright form has red rising to the right, green rising
// downwards and a constant blue. A grey one has the green alone.
func ramps(g vision.Geometry) *vision.Picture {
	p := &vision.Picture{Geometry: g, Stride: g.Width*g.Channels + 5}
	p.Pix = make([]uint8, p.Stride*(g.Height-1)+g.Width*g.Channels)
	for i := range g.Width * g.Height {
		column, row := i%g.Width, i/g.Width
		x, y := (float64(column)+0.5)/float64(g.Width), (float64(row)+0.5)/float64(g.Height)
		for range g.Turns {
			x, y = 1-y, x
		}
		for c, level := range [...][]float64{1: {y}, 3: {0.25, y, x}}[g.Channels] {
			if level *= 255; g.VideoRange {
				level = 16 + level*219/255
			}
			p.Pix[row*p.Stride+column*g.Channels+c] = uint8(level + 0.5)
		}
	}
	return p
}

func TestACropIsAnUprightSquareWithBlackBeyondThePicture(t *testing.T) {
	input := make([]float32, side*side*3)
	rapid.Check(t, func(t *rapid.T) {
		length, start := rapid.IntRange(60, 700), rapid.Float64Range(-0.5, 1)
		p := ramps(vision.Geometry{
			Width: length.Draw(t, "width"), Height: length.Draw(t, "height"), Channels: rapid.SampledFrom([]int{1, 3}).Draw(t, "channels"),
			VideoRange: rapid.Bool().Draw(t, "video range"), Turns: rapid.IntRange(0, 3).Draw(t, "turns"), PixelAspect: rapid.Float64Range(0.5, 2).Draw(t, "aspect"),
		})
		extent := rapid.Float64Range(0.01, 1.5)
		region := vision.Region{X: start.Draw(t, "x"), Y: start.Draw(t, "y"), W: extent.Draw(t, "w"), H: extent.Draw(t, "h")}
		square := squareAround(region, p.Aspect())
		if math.Abs(square.W*p.Aspect()/square.H-1) > 1e-9 || square.Overlap(region) < 0.999*region.W*region.H {
			t.Fatalf("%+v is no square around %+v", square, region)
		}
		crop(input, p, square)
		// A pixel that lies on the picture's edge is a mix.
		onEdge := func(at, length float64) bool { return min(math.Abs(at), math.Abs(at-1)) < length/side }
		for i := range side * side {
			x, y := square.X+square.W*(float64(i%side)+0.5)/side, square.Y+square.H*(float64(i/side)+0.5)/side
			want := [...][3]float64{1: {y, y, y}, 3: {x, y, 0.25}}[p.Channels]
			if !vision.Whole.Contains(x, y) {
				want = [3]float64{}
			}
			for c, level := range want {
				if got := float64(input[3*i+c]+1) / 2; math.Abs(got-level) > 0.012 && !onEdge(x, square.W) && !onEdge(y, square.H) {
					t.Fatalf("at %.3f, %.3f channel %d is %.3f and not %.3f", x, y, c, got, level)
				}
			}
		}
	})
}
