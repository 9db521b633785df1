package scene

import (
	"math"

	"gonum.org/v1/gonum/spatial/r3"
)

// A shape appends its limbs at a time since its performance began, in metres
// and in its own coordinates.
type shape func(dst []limb, t float64) []limb

// newTree returns a tree or bush. Gusts bend its boughs together, and each tuft flutters by itself.
func newTree(p Performance) shape {
	rng, wind := newSampler(p.Figure, forBody, 0), newSampler(p.Style, forStyle, 0)
	crown, trunk := rng.between(0.5, 1.1), rng.mostlyLow(0.1, 1.3)
	bark := fabric{tone: rng.between(0.12, 0.35), contrast: 0.25, grain: 0.01}
	type tuft struct {
		place   r3.Vec
		radius  float64
		leaves  fabric
		flutter drift
	}
	tufts, tone := make([]tuft, 40+rng.IntN(30)), rng.between(0.2, 0.55)
	for i := range tufts {
		outwards := r3.Unit(vec(rng.NormFloat64(), rng.NormFloat64(), rng.NormFloat64()))
		tufts[i] = tuft{
			place: step(vec(0, trunk+crown, 0), crown*rng.between(0.5, 1), outwards), radius: crown * rng.between(0.07, 0.17),
			leaves:  fabric{tone: tone * rng.between(0.7, 1.3), contrast: 0.4, grain: 0.008, offset: rng.between(0, textureSide)},
			flutter: rng.drift(rng.between(0.8, 2)),
		}
	}
	gust, strength := wind.drift(wind.between(0.3, 0.9)), wind.between(0.06, 0.25)
	return func(dst []limb, t float64) []limb {
		blowing := strength * envelope(t, p.End-p.Start, 0.5)
		bend := func(place r3.Vec) r3.Vec {
			return step(place, blowing*gust.at(t-0.2*place.X)*math.Pow(place.Y/(trunk+crown), 1.5), vec(1, 0, 0.4))
		}
		fork := bend(vec(0, trunk+0.3*crown, 0))
		dst = append(dst, limb{to: fork, fromRadius: 0.08 * crown, toRadius: 0.05 * crown, side: upright.side, fabric: bark})
		for i, tuft := range tufts {
			tip := step(bend(tuft.place), 0.4*blowing, vec(tuft.flutter.at(t), tuft.flutter.at(t+7), 0))
			dst = append(dst, limb{from: between(tip, fork, 0.18), to: tip, fromRadius: tuft.radius, toRadius: 0.6 * tuft.radius, side: upright.ahead, fabric: tuft.leaves})
			if i%4 == 0 {
				dst = append(dst, limb{from: fork, to: tip, fromRadius: 0.025 * crown, toRadius: 0.008, side: upright.ahead, fabric: bark})
			}
		}
		return dst
	}
}

// newSapling returns a young tree or a tall plant, with light between its twigs.
// It rocks to and fro as a whole, much as a waving arm does, and its boughs lag and bob.
func newSapling(p Performance) shape {
	rng, wind := newSampler(p.Figure, forBody, 0), newSampler(p.Style, forStyle, 0)
	height, spread, droop := rng.between(1.6, 2.6), rng.between(0.35, 0.9), rng.between(-0.4, 0.8)
	tone, leafMetres := rng.between(0.1, 0.6), rng.between(0.012, 0.035)
	bark := fabric{tone: rng.between(0.1, 0.35), contrast: 0.25, grain: 0.01}
	type twig struct {
		along  float64 // its bough
		way    r3.Vec
		leaves fabric
	}
	type bough struct {
		root, tip r3.Vec
		bob       drift
		twigs     [8]twig
	}
	boughs := make([]bough, 14+rng.IntN(22))
	for i := range boughs {
		b, up := &boughs[i], rng.between(0.15, 0.98)
		b.root, b.bob = vec(0, up*height, 0), rng.drift(rng.between(0.6, 1.8))
		b.tip = step(b.root, spread*(1.2-up), upright.turned(rng.between(0, 360)).direction(vec(1, droop+rng.spread(0.3), 0)))
		for k := range b.twigs {
			b.twigs[k] = twig{
				rng.between(0.2, 1), vec(rng.spread(0.12), rng.spread(0.09), rng.spread(0.12)),
				fabric{tone: tone * rng.between(0.5, 1.5), contrast: 0.4, grain: 0.008, offset: rng.between(0, textureSide)},
			}
		}
	}
	hertz, gust, strength := wind.between(0.4, 1.5), wind.drift(0.5), wind.between(0.05, 0.35)
	return func(dst []limb, t float64) []limb {
		blowing := strength * envelope(t, p.End-p.Start, 0.5)
		bend := func(place r3.Vec) r3.Vec {
			rock := 0.7*cycle(hertz*t-0.25*math.Hypot(place.X, place.Z)) + 0.6*gust.at(t)
			return step(place, blowing*rock*place.Y/height, vec(1, -0.8*place.X/height, 0.3))
		}
		dst = append(dst, limb{to: bend(vec(0, height, 0)), fromRadius: 0.025, toRadius: 0.006, side: upright.side, fabric: bark})
		for i := range boughs {
			b := &boughs[i]
			root, tip := bend(b.root), step(bend(b.tip), 0.25*blowing*b.bob.at(t), upright.up)
			dst = append(dst, limb{from: root, to: tip, fromRadius: 0.01, toRadius: 0.004, side: upright.ahead, fabric: bark})
			for _, twig := range b.twigs {
				from := between(root, tip, twig.along)
				dst = append(dst, limb{from: from, to: r3.Add(from, twig.way), fromRadius: leafMetres, toRadius: leafMetres / 2, side: upright.ahead, fabric: twig.leaves})
			}
		}
		return dst
	}
}

// newVehicle returns a car or van that drives straight ahead.
func newVehicle(p Performance) shape {
	rng := newSampler(p.Figure, forBody, 0)
	half, cabin, tail := rng.between(1.8, 2.4), rng.between(0.26, 0.32), rng.between(0.35, 0.7)
	if rng.chance(0.3) { // a van
		cabin, tail = rng.between(0.45, 0.6), 0.98
	}
	paint := fabric{tone: rng.between(0.12, 0.9), contrast: 0.07, grain: 0.04, offset: rng.between(0, textureSide)}
	glass := fabric{tone: rng.between(0.08, 0.3), contrast: 0.3, grain: 0.03}
	tyre, hub := fabric{tone: 0.08, contrast: 0.2, grain: 0.01}, fabric{tone: 0.6, contrast: 0.4, grain: 0.015}
	const wheel = 0.32 // radius
	return func(dst []limb, t float64) []limb {
		car := upright.movedTo(vec(0, 0, p.Speed*t))
		panel := func(x, y, back, front, radius float64, f fabric) {
			dst = append(dst, limb{from: car.at(x, y, back+radius), to: car.at(x, y, front-radius), fromRadius: radius, toRadius: radius, side: car.side, boxy: true, fabric: f})
		}
		for _, x := range [...]float64{-0.5, 0, 0.5} {
			panel(x, 0.6, -half, half, 0.36, paint)
			panel(x, 0.88+cabin, -tail*half, 0.5*half, cabin, paint)
		}
		spin := car.leaned(p.Speed * t / wheel / degree).up
		for _, side := range sides {
			panel(side*(0.35+cabin), 0.92+cabin, -0.85*tail*half, -0.02, 0.6*cabin, glass)
			panel(side*(0.35+cabin), 0.92+cabin, 0.06, 0.45*half, 0.6*cabin, glass)
			for _, end := range sides {
				axle := func(x float64) r3.Vec { return car.at(side*x, wheel, end*0.62*half) }
				dst = append(dst,
					limb{from: axle(0.68), to: axle(0.7), fromRadius: wheel, toRadius: wheel, side: spin, fabric: tyre},
					limb{from: axle(0.88), to: axle(0.9), fromRadius: 0.18, toRadius: 0.18, side: spin, fabric: hub})
			}
		}
		return dst
	}
}

// newLighting returns the brightness gain at time t and horizontal position x, from 0 to 1. It
// models a lamp that is switched or dimmed, or the soft edge of a cloud's shadow.
func newLighting(p Performance) func(t, x float64) float64 {
	rng := newSampler(p.Style, forStyle, 0)
	seconds, change := p.End-p.Start, rng.between(-0.5, 0.35)
	ramp, delay := rng.mostlyLow(0.02, 0.3)*seconds, 0.0
	if rng.chance(0.5) {
		ramp, delay = 0.25*seconds, rng.between(0.2, 0.45)*seconds
	}
	side := rng.sign()
	return func(t, x float64) float64 {
		return 1 + change*envelope(t-delay*(0.5+side*(x-0.5)), seconds-delay, ramp)
	}
}
