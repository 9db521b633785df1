package scene

import (
	"image"
	"math"

	"gonum.org/v1/gonum/spatial/r3"
)

// place is the static part of a scene: the ground, and a wall or a skyline behind it.
type place struct {
	Setting
	ground, wall fabric
	patches      fabric  // broad stains on the ground, which hide that its texture repeats
	paving       float64 // side of a tile or slab in metres, or 0
	panels       []panel
}

// panel is a rectangle in the plane of the wall: a door, a picture, a cupboard, a house or a hedge.
type panel struct {
	left, right, bottom, top float64
	grid                     float64 // spacing of shelves or windows in metres, or 0
	ragged                   float64 // unevenness of the top edge, in metres
	fabric                   fabric
}

func newPlace(s Scene) place {
	rng := newSampler(s.Seed, forBackdrop, 0)
	surface := func(tone, contrast, grain float64) fabric {
		return fabric{tone: tone, contrast: contrast, grain: grain, tint: dye(tone, 0.25), offset: rng.between(0, textureSide)}
	}
	p := place{Setting: s.Setting, patches: surface(1, rng.between(0.02, 0.07), rng.between(0.09, 0.2))}
	if rng.chance(0.35) {
		p.paving = rng.between(0.3, 1.2)
	}
	if p.Indoor {
		p.ground = surface(rng.between(0.25, 0.65), rng.between(0.03, 0.1), rng.between(0.008, 0.02))
		p.wall = surface(rng.between(0.45, 0.88), rng.between(0.01, 0.035), rng.between(0.02, 0.06))
		for range int(rng.between(0, 22)) {
			left, bottom, height := rng.spread(7), 0.0, rng.between(0.6, 2.1)
			if rng.chance(0.4) {
				bottom, height = rng.between(0.9, 1.5), rng.between(0.3, 1)
			}
			p.panels = append(p.panels, panel{
				left: left, right: left + rng.between(0.4, 1.3), bottom: bottom, top: bottom + height,
				grid: float64(rng.IntN(2)) * rng.between(0.25, 0.5), fabric: surface(rng.between(0.15, 0.9), rng.mostlyLow(0.03, 0.3), rng.between(0.01, 0.03)),
			})
		}
		return p
	}
	p.ground = surface(rng.between(0.35, 0.7), rng.between(0.05, 0.16), rng.between(0.012, 0.035))
	p.wall = surface(rng.between(0.7, 0.92), 0.03, 0.4) // the sky
	for range 8 + rng.IntN(16) {
		left := rng.spread(25)
		if rng.chance(0.5) {
			p.panels = append(p.panels, panel{left: left, right: left + rng.between(4, 12), top: rng.between(3, 12), grid: rng.between(1.2, 2.4), fabric: surface(rng.between(0.3, 0.8), 0.06, 0.05)})
		} else {
			p.panels = append(p.panels, panel{left: left, right: left + rng.between(3, 14), top: rng.between(1, 4), ragged: 0.35, fabric: surface(rng.between(0.15, 0.4), 0.3, 0.04)})
		}
	}
	return p
}

// line returns the share of a pixel that is covered by parallel lines of this spacing and width.
// footprint is the pixel's size on the surface.
func line(position, spacing, width, footprint float64) float64 {
	distance := math.Abs(math.Remainder(position, spacing))
	return unit((width/2-distance)/footprint+0.5) * unit(width/footprint)
}

// tone returns the brightness and the tint of the surface that a ray from the camera hits.
func (p *place) tone(v view, ray r3.Vec) (float64, tint) {
	depth := (p.Depth - v.origin.Z) / ray.Z
	if hit := step(v.origin, depth, ray); ray.Z > 0 && hit.Y > 0 {
		return p.wallTone(hit.X, hit.Y, depth/v.focal)
	}
	depth = -v.origin.Y / ray.Y
	hit, across := step(v.origin, depth, ray), depth/v.focal
	along := across / -ray.Y // the ground is seen at a slant
	// Grass and gravel stand up, and so keep more detail than a flat pattern would.
	relief := math.Sqrt(across * along)
	tone := p.ground.shade(hit.X, hit.Z*0.6, relief) * p.patches.shade(hit.X, hit.Z, along)
	if p.paving > 0 {
		tone *= 1 - 0.35*max(line(hit.X+0.4*hit.Z, p.paving, 0.025, relief), line(hit.Z-0.4*hit.X, p.paving, 0.025, along))
	}
	return tone, p.ground.tint
}

func (p *place) wallTone(x, y, footprint float64) (float64, tint) {
	for i := range p.panels {
		panel := &p.panels[i]
		inside := min(x-panel.left, panel.right-x, y-panel.bottom)
		if inside < 0 {
			continue
		}
		top := panel.top
		if panel.ragged > 0 {
			top = top*math.Sqrt(unit(min(x-panel.left, panel.right-x))) + panel.ragged*float64(texture()[1].at(float32(x*12), float32(y*12)))
		}
		if y > top {
			continue
		}
		tone := panel.fabric.shade(x, y, footprint)
		if g := panel.grid; g > 0 {
			tone *= 0.6 + 0.4*max(line(x-panel.left, g, 0.4*g, footprint), line(y-panel.bottom, 1.3*g, 0.5*g, footprint))
		}
		if p.Indoor && min(inside, top-y) < 0.04 { // a frame
			tone *= 0.7
		}
		return tone, panel.fabric.tint
	}
	tone := p.wall.shade(x, y, footprint)
	if p.Indoor && y < 0.09 { // the skirting board
		tone *= 0.6
	}
	return tone, p.wall.tint
}

// backdrop is the place as the steady camera sees it, with a margin for shake and zoom.
type backdrop struct {
	view   view
	size   image.Point
	tones  []float32
	tints  []tint
	nearby []float32 // 1/depth of the furniture, or 0; nil if there is none
}

func newBackdrop(s Scene, furniture []block) backdrop {
	b := backdrop{view: s.Camera.steady(s.Size)}
	margin := 0
	if s.Camera.Shake > 0 || s.Camera.Zoom > 0 {
		half := float64(max(s.Size.X, s.Size.Y)) / 2
		margin = 2 + int((half+s.Camera.Shake*float64(s.Size.Y))/(1-s.Camera.Zoom)-half)
	}
	b.size = s.Size.Add(image.Pt(2*margin, 2*margin))
	b.view.centreX += float64(margin)
	b.view.centreY += float64(margin)
	b.tones, b.tints = make([]float32, b.size.X*b.size.Y), make([]tint, b.size.X*b.size.Y)

	if len(furniture) > 0 {
		b.nearby = make([]float32, len(b.tones))
	}

	p, lamp, rng := newPlace(s), newLight(s), newSampler(s.Seed, forBackdrop, 1)
	vignette, slope := rng.between(0, 0.3), rng.spread(0.25)
	for i := range b.tones {
		x, y := float64(i%b.size.X)+0.5, float64(i/b.size.X)+0.5
		across, down := (x-b.view.centreX)/float64(s.Size.X), (y-b.view.centreY)/float64(s.Size.Y)
		ray := b.view.ray(x, y)
		tone, colour := p.tone(b.view, ray)
		for k := range furniture {
			if depth, own := furniture[k].hit(b.view, ray, lamp); float32(1/depth) > b.nearby[i] {
				tone, colour, b.nearby[i] = own, furniture[k].fabric.tint, float32(1/depth)
			}
		}
		b.tints[i] = colour
		b.tones[i] = float32(tone * (1 + slope*across - vignette*(across*across+down*down)))
	}
	b.soften(float32(min(0.1+0.15*s.Camera.Softness, 1.0/3)))
	return b
}

// soften blurs the backdrop by mixing a share of each pixel's neighbours into it, horizontally and
// then vertically.
func (b *backdrop) soften(share float32) {
	sharp := make([]float32, len(b.tones))
	for _, gap := range [...]int{1, b.size.X} {
		copy(sharp, b.tones)
		for y := 1; y < b.size.Y-1; y++ {
			for i := y*b.size.X + 1; i < (y+1)*b.size.X-1; i++ {
				b.tones[i] += share * (sharp[i-gap] + sharp[i+gap] - 2*sharp[i])
			}
		}
	}
}

// paint fills the canvas with the backdrop as its view sees it.
func (b *backdrop) paint(c *canvas) {
	clear(c.nearby)
	if b.size == c.size {
		copy(c.nearby, b.nearby)
		copy(c.tints, b.tints)
		copy(c.tones, b.tones)
		return
	}
	scale := b.view.focal / c.view.focal
	left := float32(b.view.centreX + (0.5-c.view.centreX)*scale - 0.5)
	for y := range c.size.Y {
		source := b.view.centreY + (float64(y)+0.5-c.view.centreY)*scale - 0.5
		above, below := b.tones[int(source)*b.size.X:], b.tones[(int(source)+1)*b.size.X:]
		down, row := float32(source-math.Floor(source)), c.tones[y*c.size.X:][:c.size.X]
		for x := range row {
			at := left + float32(x)*float32(scale)
			i := int(at)
			row[x] = mix(mix(above[i], below[i], down), mix(above[i+1], below[i+1], down), at-float32(i))
			if c.tints != nil {
				c.tints[y*c.size.X+x] = b.tints[int(source)*b.size.X+i]
			}
			if b.nearby != nil {
				c.nearby[y*c.size.X+x] = b.nearby[int(source)*b.size.X+i]
			}
		}
	}
}
