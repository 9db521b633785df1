package vision_test

import (
	"fmt"
	"math"
	"testing"

	"pgregory.net/rapid"

	"github.com/kinetrace/kinetrace/feature"
	"github.com/kinetrace/kinetrace/vision"
)

// paint returns a picture whose last row has no padding, and whose other rows have white.
func paint(g vision.Geometry, padding int, level func(x, y, channel int) uint8) *vision.Picture {
	row := g.Width * g.Channels
	p := &vision.Picture{Geometry: g, Stride: row + padding, Pix: make([]uint8, (row+padding)*g.Height-padding)}
	for i := range p.Pix {
		if p.Pix[i] = 255; i%p.Stride < row {
			p.Pix[i] = level(i%p.Stride/g.Channels, i/p.Stride, i%p.Stride%g.Channels)
		}
	}
	return p
}

// areaAverage is the plain mean of the grey levels in a part of the upright
// picture, which is widened to at least a pixel.
func areaAverage(p *vision.Picture, r vision.Region) float64 {
	columns, rows := p.Upright()
	span := func(start, length float64, pixels int) (low, high float64) {
		length = max(1, length*float64(pixels)) / 2
		return start*float64(pixels) - length, start*float64(pixels) + length
	}
	left, right := span(r.X+r.W/2, r.W, columns)
	top, bottom := span(r.Y+r.H/2, r.H, rows)
	var sum, area float64
	for y := max(0, int(top)); y < rows && float64(y) < bottom; y++ {
		for x := max(0, int(left)); x < columns && float64(x) < right; x++ {
			stored := [4][2]int{{x, y}, {y, columns - 1 - x}, {columns - 1 - x, rows - 1 - y}, {rows - 1 - y, x}}[p.Turns]
			pixel := p.Pix[stored[1]*p.Stride+stored[0]*p.Channels:]
			level := float64(pixel[0])
			if p.Channels == 3 {
				level = 0.114*level + 0.587*float64(pixel[1]) + 0.299*float64(pixel[2])
			}
			share := vision.Region{X: float64(x), Y: float64(y), W: 1, H: 1}.Overlap(vision.Region{X: left, Y: top, W: right - left, H: bottom - top})
			sum, area = sum+share*level, area+share
		}
	}
	if p.VideoRange {
		return sum / area
	}
	return sum / area * 219 / 255
}

func drawRegion(t *rapid.T) vision.Region {
	if rapid.Bool().Draw(t, "whole") {
		return vision.Whole
	}
	w, h := rapid.Float64Range(0.001, 1).Draw(t, "w"), rapid.Float64Range(0.001, 1).Draw(t, "h")
	return vision.Region{X: rapid.Float64Range(0, 1).Draw(t, "x") * (1 - w), Y: rapid.Float64Range(0, 1).Draw(t, "y") * (1 - h), W: w, H: h}
}

func drawGeometry(t *rapid.T) vision.Geometry {
	size := rapid.SampledFrom([][2]int{{8, 8}, {200, 200}, {500, 400}, {8000, 4}, {4, 8000}}).Draw(t, "largest")
	side := func(most int) int {
		return rapid.OneOf(rapid.IntRange(1, most), rapid.IntRange(most/2, most)).Draw(t, "side")
	}
	return vision.Geometry{
		Width: side(size[0]), Height: side(size[1]), Channels: rapid.SampledFrom([]int{1, 3}).Draw(t, "channels"),
		VideoRange: rapid.Bool().Draw(t, "video range"), Turns: rapid.IntRange(0, 3).Draw(t, "turns"),
		PixelAspect: rapid.SampledFrom([]float64{1, 10.0 / 11, 2, 1e-4, 1e4}).Draw(t, "pixel aspect"),
	}
}

func TestScalerGivesTheAreaAverage(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		region := drawRegion(t)
		scaler := vision.NewScaler(feature.Settings{Pixels: 64 * 48}, region)
		for range 2 { // the geometry may change between pictures
			g := drawGeometry(t)
			// Rows may be skipped, so only the columns have fine detail.
			p := paint(g, rapid.IntRange(0, 40).Draw(t, "padding"), func(x, y, channel int) uint8 {
				return uint8(x*x*37%61 + 50*x/g.Width + 70*y/g.Height + 35*channel)
			})
			f := scaler.Scale(p, 3)
			if f.Time != 3 || len(f.Pix) != f.Width*f.Height {
				t.Fatalf("a frame of %dx%d has %d pixels and time %g", f.Width, f.Height, len(f.Pix), f.Time)
			}
			w, h := region.W/float64(f.Width), region.H/float64(f.Height)
			for i, got := range f.Pix {
				want := areaAverage(p, vision.Region{X: region.X + float64(i%f.Width)*w, Y: region.Y + float64(i/f.Width)*h, W: w, H: h})
				if math.Abs(float64(got)-want) > 1.5 {
					t.Fatalf("pixel (%d, %d) of %dx%d is %d, want %.1f", i%f.Width, i/f.Width, f.Width, f.Height, got, want)
				}
			}
		}
	})
}

func TestFramesHaveSquarePixelsAndAboutTheModelsSize(t *testing.T) {
	for aspect, g := range map[float64]vision.Geometry{
		4.0 / 3:  {Width: 704, Height: 576, PixelAspect: 12.0 / 11},
		16.0 / 9: {Width: 1440, Height: 1080, PixelAspect: 4.0 / 3},
		9.0 / 16: {Width: 1440, Height: 1080, PixelAspect: 4.0 / 3, Turns: 1},
		1:        {Width: 1, Height: 1, PixelAspect: 1},
	} {
		g.Channels = 1
		f := vision.NewScaler(settings(false), vision.Whole).Scale(paint(g, 0, func(_, _, _ int) uint8 { return 0 }), 0)
		if math.Abs(float64(f.Width)/float64(f.Height)/aspect-1) > 0.04 || math.Abs(float64(len(f.Pix))/(width*height)-1) > 0.05 {
			t.Errorf("%+v gives %dx%d", g, f.Width, f.Height)
		}
	}
}

func TestAWarmScalerAllocatesNothing(t *testing.T) {
	p := paint(vision.Geometry{Width: 320, Height: 240, Channels: 3, Turns: 1, PixelAspect: 1}, 0, func(x, _, _ int) uint8 { return uint8(x) })
	scaler := vision.NewScaler(settings(false), vision.Whole)
	if n := testing.AllocsPerRun(5, func() { scaler.Scale(p, 0) }); n > 0 {
		t.Errorf("%g allocations a picture", n)
	}
}

func BenchmarkScaler(b *testing.B) {
	for _, g := range []vision.Geometry{{Width: 640, Height: 360, Channels: 1}, {Width: 1920, Height: 1080, Channels: 1}, {Width: 1920, Height: 1080, Channels: 3}} {
		g.PixelAspect = 1
		b.Run(fmt.Sprintf("%dx%dx%d", g.Width, g.Height, g.Channels), func(b *testing.B) {
			p, scaler := paint(g, 0, func(x, _, _ int) uint8 { return uint8(x) }), vision.NewScaler(settings(false), vision.Whole)
			for b.Loop() {
				scaler.Scale(p, 0)
			}
		})
	}
}
