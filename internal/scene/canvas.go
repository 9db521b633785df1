package scene

import (
	"image"
	"math"

	"gonum.org/v1/gonum/spatial/r3"
)

// light is a single lamp or sun, plus ambient light.
type light struct {
	towards  r3.Vec  // unit vector to the lamp
	ambient  float64 // share of the brightness that reaches every surface
	penumbra float64 // width of a shadow's edge, in metres
}

func newLight(s Scene) light {
	rng := newSampler(s.Seed, forLight, 0)
	l := light{ambient: rng.between(0.5, 0.8), penumbra: rng.mostlyLow(0.03, 0.2)}
	bearing := rng.spread(120) // from behind the camera
	if s.Setting.Indoor {
		bearing, l.penumbra = rng.spread(65), rng.between(0.08, 0.25)
	}
	l.towards = upright.turned(bearing).leaned(-rng.between(20, 62)).up
	return l
}

// canvas is a frame while it is drawn.
type canvas struct {
	size    image.Point
	view    view
	light   light
	tones   []float32
	nearby  []float32 // 1/depth of the nearest limb or furniture, or 0
	shadow  []float32
	tints   []tint // nil for a grey picture
	samples []sample
}

func newCanvas(s Scene) canvas {
	pixels := s.Size.X * s.Size.Y
	return canvas{size: s.Size, light: newLight(s), tones: make([]float32, pixels), nearby: make([]float32, pixels), shadow: make([]float32, pixels)}
}

// castShadows darkens the ground, and a room's wall, where limbs hide the lamp.
func (c *canvas) castShadows(limbs []limb, setting Setting) {
	const thinnest = 0.018 // the minimum radius, in metres, of a limb that casts a shadow
	whole, lamp := image.Rectangle{Max: c.size}, c.light.towards
	ground, wall := whole, whole
	ground.Min.Y = max(0, int(c.view.project(vec(0, 0, setting.Depth)).y))
	wall.Max.Y = min(ground.Min.Y, c.size.Y)
	var touched image.Rectangle
	cast := func(l limb, clip image.Rectangle, normal r3.Vec, offset float64) {
		onto := func(p r3.Vec) r3.Vec { return step(p, (offset-r3.Dot(p, normal))/r3.Dot(lamp, normal), lamp) }
		l.from, l.to = onto(l.from), onto(l.to)
		o := newOutline(c.view, &l, 1+c.light.penumbra*c.view.project(l.from).scale)
		// A band on a slanted surface looks narrower than it is.
		sight := r3.Unit(r3.Sub(l.from, c.view.origin))
		o.stretch *= max(0.3, math.Hypot(o.alongY, o.alongX*r3.Dot(sight, normal)))
		o.radii[0], o.radii[1] = o.radii[0]*1.2, o.radii[1]*1.2
		touched = touched.Union(o.bounds().Intersect(clip))
		c.samples = o.samples(c.samples[:0], clip, c.size.X)
		for _, s := range c.samples {
			if s.cover > c.shadow[s.index] {
				c.shadow[s.index] = s.cover
			}
		}
	}
	for _, l := range limbs {
		if l.fromRadius < thinnest {
			continue
		}
		cast(l, ground, upright.up, 0)
		if setting.Indoor {
			cast(l, wall, upright.ahead, setting.Depth)
		}
	}
	for y := touched.Min.Y; y < touched.Max.Y; y++ {
		for i := y*c.size.X + touched.Min.X; i < y*c.size.X+touched.Max.X; i++ {
			if c.nearby[i] == 0 {
				c.tones[i] *= 1 - float32(setting.Shadow)*c.shadow[i]
			}
			c.shadow[i] = 0
		}
	}
}

// weights is a scaled direction in an outline's coordinates.
type weights [3]float32

func (w weights) dot(along, across, out float32) float32 { return w[0]*along + w[1]*across + w[2]*out }

// draw shades a limb. Limbs must be drawn from far to near, so that their edges blend. Where limbs
// intersect, the depth buffer decides which is visible.
func (c *canvas) draw(l *limb, o *outline) {
	const (
		stripeMetres = 0.09
		seamMetres   = 0.012 // two surfaces this close blend, which smooths the line where they meet
	)
	c.samples = o.samples(c.samples[:0], image.Rectangle{Max: c.size}, c.size.X)
	if len(c.samples) == 0 {
		return
	}
	// The texture is fixed to the limb: it is looked up by a point's place along
	// the limb and in each of two directions across it.
	f, radius := l.fabric, (l.fromRadius+l.toRadius)/2
	axis := r3.Sub(l.to, l.from)
	texels := float32(r3.Norm(axis) / f.grain)
	axis = r3.Unit(axis)
	front := r3.Unit(r3.Cross(l.side, axis))
	weigh := func(direction r3.Vec, factor float64) weights {
		rng := r3.Scale(factor, o.local(c.view, direction))
		return weights{float32(rng.X), float32(rng.Y), float32(rng.Z)}
	}
	toAxis, toFront, toSide := weigh(axis, radius/f.grain), weigh(front, radius/f.grain), weigh(r3.Cross(axis, front), radius*(1+l.wide)/f.grain)
	toLamp := weigh(c.light.towards, 1)
	pattern := &texture()[int(textureLevel(o.edges[0]/o.from.scale/f.grain)+0.5)]

	tone, contrast, ambient := float32(f.tone), float32(f.contrast*math.Sqrt2/2), float32(c.light.ambient)
	offset, stripes, perStripe := float32(f.offset), float32(f.stripes), float32(f.grain/stripeMetres)
	depths, bulge := [2]float32{float32(o.from.depth), float32(o.to.depth)}, [2]float32{float32(l.fromRadius), float32(l.toRadius)}
	for _, s := range c.samples {
		along, across, out := s.along, s.across, float32(0)
		if square := along*along + across*across; square < 1 {
			out = sqrt(1 - square)
		} else {
			along, across = along/sqrt(square), across/sqrt(square)
		}
		depth, cover := mix(depths[0], depths[1], s.share)-out*mix(bulge[0], bulge[1], s.share), s.cover
		if near := c.nearby[s.index]; near > 0 {
			if cover *= unit((1/near-depth)/seamMetres + 0.5); cover == 0 {
				continue
			}
		}
		if cover > 0.5 {
			c.nearby[s.index] = 1 / depth
			if c.tints != nil {
				c.tints[s.index] = f.tint
			}
		}
		u := s.share*texels + toAxis.dot(along, across, out) + offset
		weave := 1 + contrast*(pattern.at(u, toSide.dot(along, across, out))+pattern.at(u+textureSide/2, toFront.dot(along, across, out)+offset))
		if stripes > 0 {
			band := u*perStripe + 100
			band -= float32(int(band))
			weave += stripes * (16*band*(1-band)*band*(1-band) - 0.5) * 2
		}
		lit := ambient*(0.8+0.2*out) + 1.5*(1-ambient)*unit(0.25+0.75*toLamp.dot(along, across, out))
		c.tones[s.index] = mix(c.tones[s.index], tone*weave*lit, cover)
	}
}
