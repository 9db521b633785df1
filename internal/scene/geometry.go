package scene

import (
	"math"

	"gonum.org/v1/gonum/interp"
	"gonum.org/v1/gonum/spatial/r3"
)

const degree = math.Pi / 180

func sin(degrees float64) float64 { return math.Sin(degrees * degree) }
func cos(degrees float64) float64 { return math.Cos(degrees * degree) }

// cycle is a cosine of period 1.
func cycle(phase float64) float64 { return math.Cos(2 * math.Pi * phase) }

func mix[T float32 | float64](from, to, share T) T { return from + (to-from)*share }

// unit clamps x to 0..1. Branches are faster here than min and max, which must handle NaN.
func unit[T float32 | float64](x T) T {
	if x < 0 {
		return 0
	}
	if x > 1 {
		return 1
	}
	return x
}

// ease rises smoothly from 0 to 1 as x does.
func ease(x float64) float64 {
	x = unit(x)
	return x * x * (3 - 2*x)
}

// curve passes smoothly through knots of (x, y) without overshooting them, and
// is level beyond its ends. The knots' x must increase.
func curve(knots ...[2]float64) func(x float64) float64 {
	var xs, ys []float64
	for _, knot := range knots {
		xs, ys = append(xs, knot[0]), append(ys, knot[1])
	}
	var spline interp.FritschButland
	_ = spline.Fit(xs, ys) // documented to return nil always
	return spline.Predict
}

// knot is a point of a curve.
type knot = [2]float64

func vec(x, y, z float64) r3.Vec { return r3.Vec{X: x, Y: y, Z: z} }

// step returns the point at a distance from a point, in a direction.
func step(from r3.Vec, distance float64, direction r3.Vec) r3.Vec {
	return r3.Add(from, r3.Scale(distance, direction))
}

func between(from, to r3.Vec, share float64) r3.Vec { return step(from, share, r3.Sub(to, from)) }

// axes is a local coordinate system.
type axes struct{ origin, side, up, ahead r3.Vec }

var upright = axes{side: vec(1, 0, 0), up: vec(0, 1, 0), ahead: vec(0, 0, 1)}

// direction converts a local direction to the outer system.
func (a axes) direction(v r3.Vec) r3.Vec {
	return step(step(r3.Scale(v.X, a.side), v.Y, a.up), v.Z, a.ahead)
}

// at converts a local point to the outer system.
func (a axes) at(x, y, z float64) r3.Vec { return r3.Add(a.origin, a.direction(vec(x, y, z))) }

// local converts an outer direction to the local system.
func (a axes) local(v r3.Vec) r3.Vec {
	return vec(r3.Dot(v, a.side), r3.Dot(v, a.up), r3.Dot(v, a.ahead))
}

func (a axes) movedTo(origin r3.Vec) axes {
	a.origin = origin
	return a
}

// turned rotates the ahead axis towards the side axis.
func (a axes) turned(degrees float64) axes {
	a.ahead, a.side = rotate(a.ahead, a.side, degrees)
	return a
}

// leaned rotates the up axis towards the ahead axis.
func (a axes) leaned(degrees float64) axes {
	a.up, a.ahead = rotate(a.up, a.ahead, degrees)
	return a
}

// tilted rotates the up axis towards the side axis.
func (a axes) tilted(degrees float64) axes {
	a.up, a.side = rotate(a.up, a.side, degrees)
	return a
}

func rotate(first, second r3.Vec, degrees float64) (r3.Vec, r3.Vec) {
	s, c := math.Sincos(degrees * degree)
	return step(r3.Scale(c, first), s, second), step(r3.Scale(c, second), -s, first)
}

// hung moves the axes to a point, and turns them by the smallest angle that puts another point down
// their Y axis.
func (a axes) hung(from, to r3.Vec) axes {
	up := r3.Unit(r3.Sub(from, to))
	halfway := r3.Unit(r3.Add(a.up, up))
	carry := func(v r3.Vec) r3.Vec { return step(v, -2*r3.Dot(v, halfway), halfway) }
	return axes{from, carry(a.side), up, carry(a.ahead)}
}
