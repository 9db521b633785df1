package scene

import (
	"image"
	"math"

	"gonum.org/v1/gonum/spatial/r3"
)

// nearest is the depth in metres below which nothing is drawn.
const nearest = 0.2

// view is a pinhole camera at one moment.
type view struct {
	axes
	focal            float64 // in pixels
	centreX, centreY float64
}

// spot is a point in the picture.
type spot struct {
	x, y  float64
	depth float64 // in metres
	scale float64 // pixels a metre
}

// steady returns the view without shake or zoom.
func (c Camera) steady(size image.Point) view {
	a := upright.leaned(c.Elevation)
	return view{
		axes:    a.movedTo(step(vec(0, c.Aim, 0), -c.Distance, a.ahead)),
		focal:   float64(size.Y) / 2 / math.Tan(c.View/2*degree),
		centreX: float64(size.X) / 2, centreY: float64(size.Y) / 2,
	}
}

// views returns a function that gives the scene's view at any time.
func (s Scene) views() func(t float64) view {
	rng := newSampler(s.Seed, forShake, 0)
	across, down, zoom := rng.drift(0.9), rng.drift(1.1), rng.drift(0.12)
	steady, shake := s.Camera.steady(s.Size), s.Camera.Shake*float64(s.Size.Y)
	return func(t float64) view {
		v := steady
		v.centreX += shake * across.at(t)
		v.centreY += shake * down.at(t)
		v.focal *= 1 + s.Camera.Zoom*zoom.at(t)
		return v
	}
}

func (v view) project(p r3.Vec) spot {
	p = v.local(r3.Sub(p, v.origin))
	scale := v.focal / max(p.Z, nearest)
	return spot{v.centreX + scale*p.X, v.centreY - scale*p.Y, p.Z, scale}
}

// ray returns the direction through a point of the picture, scaled to a depth of 1.
func (v view) ray(x, y float64) r3.Vec {
	return v.direction(vec((x-v.centreX)/v.focal, (v.centreY-y)/v.focal, 1))
}
