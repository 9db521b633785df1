package scene

import (
	"math"

	"github.com/kinetrace/kinetrace/vision"
)

// tint is how much more red and blue a surface has than its grey, as shares of that.
type tint struct{ red, blue float32 }

// Tints of materials.
var (
	skinTint = tint{0.27, -0.22}
	hairTint = tint{0.2, -0.25}
)

// dye returns a tint of any hue, up to a saturation. It depends only on the digits of a
// surface's tone, so that colour takes nothing from the random streams that decide the grey picture.
func dye(tone, saturation float64) tint {
	_, hue := math.Modf(tone * 1e3)
	_, strength := math.Modf(tone * 1e6)
	return tint{float32(saturation * strength * cos(360*hue)), float32(saturation * strength * sin(360*hue))}
}

// RenderColour is like Render, in colour. The picture is valid until the next call.
func (r *Renderer) RenderColour(frame int) *vision.Picture {
	size := r.scene.Size
	if r.grey == nil {
		r.grey, r.canvas.tints = r.NewFrame(), make([]tint, size.X*size.Y)
		r.colour = vision.Picture{
			Geometry: vision.Geometry{Width: size.X, Height: size.Y, Channels: 3, PixelAspect: 1},
			Pix:      make([]uint8, 3*size.X*size.Y), Stride: 3 * size.X,
		}
	}
	r.Render(r.grey, frame)
	for i, t := range r.canvas.tints {
		grey, pixel := float32(r.grey.Pix[i]), r.colour.Pix[3*i:][:3]
		level := func(share float32) uint8 { return uint8(min(int32(grey*(1+share)+0.5), 255)) }
		// Green keeps the luma of BT.601 at the grey level.
		pixel[0], pixel[1], pixel[2] = level(t.blue), level(-0.299/0.587*t.red-0.114/0.587*t.blue), level(t.red)
	}
	return &r.colour
}
