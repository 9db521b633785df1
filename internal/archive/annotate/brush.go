package annotate

import (
	"image"
	"image/color"
	"math"

	"gonum.org/v1/gonum/spatial/r2"

	"github.com/kinetrace/kinetrace/vision"
)

// brush paints on an upright colour picture, and clips to its bounds.
type brush struct{ *vision.Picture }

func (b brush) bounds() image.Rectangle { return image.Rect(0, 0, b.Width, b.Height) }

// at converts fractions of the picture to pixels.
func (b brush) at(x, y float64) r2.Vec {
	return r2.Vec{X: x * float64(b.Width), Y: y * float64(b.Height)}
}

// pixels returns the part of a region that is in the picture.
func (b brush) pixels(r vision.Region) image.Rectangle {
	from, to := b.at(r.X, r.Y), b.at(r.X+r.W, r.Y+r.H)
	return image.Rect(int(from.X), int(from.Y), int(to.X+1), int(to.Y+1)).Intersect(b.bounds())
}

// paint blends a colour into an area, with an opacity for each pixel.
func (b brush) paint(area image.Rectangle, c color.RGBA, opacity func(x, y int) float64) {
	area = area.Intersect(b.bounds())
	for y := area.Min.Y; y < area.Max.Y; y++ {
		for x := area.Min.X; x < area.Max.X; x++ {
			if share := opacity(x, y); share > 0 {
				pixel := b.Pix[y*b.Stride+3*x:]
				for i, level := range [...]uint8{c.B, c.G, c.R} {
					pixel[i] = uint8(float64(pixel[i])*(1-share) + float64(level)*share + 0.5)
				}
			}
		}
	}
}

func (b brush) fill(area image.Rectangle, c color.RGBA, opacity float64) {
	b.paint(area, c, func(int, int) float64 { return opacity })
}

// frame draws a border of some width inside a box.
func (b brush) frame(box image.Rectangle, width int, c color.RGBA, opacity float64) {
	in := box.Inset(width)
	b.fill(image.Rect(box.Min.X, box.Min.Y, box.Max.X, in.Min.Y), c, opacity)
	b.fill(image.Rect(box.Min.X, in.Max.Y, box.Max.X, box.Max.Y), c, opacity)
	b.fill(image.Rect(box.Min.X, in.Min.Y, in.Min.X, in.Max.Y), c, opacity)
	b.fill(image.Rect(in.Max.X, in.Min.Y, box.Max.X, in.Max.Y), c, opacity)
}

// line draws a smooth line whose opacity changes from one end to the other.
func (b brush) line(from, to r2.Vec, width float64, c color.RGBA, first, last float64) {
	way := r2.Sub(to, from)
	square := max(r2.Norm2(way), 1e-9)
	area := image.Rect(int(from.X), int(from.Y), int(to.X), int(to.Y)).Inset(-int(width) - 1)
	b.paint(area, c, func(x, y int) float64 {
		place := r2.Sub(r2.Vec{X: float64(x) + 0.5, Y: float64(y) + 0.5}, from)
		along := max(0, min(r2.Dot(place, way)/square, 1))
		distance := math.Sqrt(r2.Norm2(r2.Sub(place, r2.Scale(along, way))))
		return max(0, min(width/2+0.5-distance, 1)) * (first + along*(last-first))
	})
}

// tag draws text on a coloured background above a box, or as close to there as fits in the picture.
func (b brush) tag(box image.Rectangle, text *image.Alpha, ink, plate color.RGBA, opacity float64) {
	if box.Empty() {
		return
	}
	size := text.Rect.Size()
	corner := image.Pt(max(0, min(box.Min.X, b.Width-size.X)), max(0, box.Min.Y-size.Y))
	b.fill(text.Rect.Add(corner), plate, opacity)
	b.paint(text.Rect.Add(corner), ink, func(x, y int) float64 { return float64(text.AlphaAt(x-corner.X, y-corner.Y).A) / math.MaxUint8 })
}
