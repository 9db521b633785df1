// Package augment shows a video as a worse or differently mounted camera would have filmed it. A
// [Transform] describes the change, a [Filter] applies it to decoded pictures, and [ForTraining]
// chooses the transforms that a bundle learns from. Times never change, so a video's rows still
// hold.
package augment

import (
	"cmp"
	"math"

	"github.com/kinetrace/kinetrace/vision"
)

// Transform is a change of a video. A field that is zero changes nothing.
type Transform struct {
	// FPS drops pictures until no more than this many are left in a second.
	FPS float64
	// RollDegrees turns the picture clockwise around its centre.
	RollDegrees float64
	// Scale multiplies the size of what the picture shows, around its centre.
	Scale float64
	// Stretch multiplies the picture's aspect ratio.
	Stretch float64
	// Gamma is the exponent of the brightness, between black at 0 and white at 1. Gain then
	// multiplies it.
	Gamma, Gain float64
	// NoiseLevels is the standard deviation of the sensor's noise, in grey levels.
	NoiseLevels float64
	// Flicker is the share by which the brightness swings up and down, several times a second.
	Flicker float64
	// Negative swaps light and dark, as other clothes, another wall or infrared light do. It is applied
	// to the trajectories, with [vision.Invert], and not by a [Filter].
	Negative bool
	// Start and End drop the pictures outside a range of seconds, if End is not 0.
	Start, End float64
	// Posture asks for the postures in the changed video too, which cost more than its motion.
	Posture bool
}

// moves reports whether the transform moves anything within the picture's bounds.
func (t Transform) moves() bool { return t.RollDegrees != 0 || cmp.Or(t.Scale, 1) != 1 }

// turn rotates and scales a position, which is measured from the picture's centre.
func turn(x, y, degrees, scale float64) (float64, float64) {
	sin, cos := math.Sincos(degrees * math.Pi / 180)
	return scale * (cos*x - sin*y), scale * (sin*x + cos*y)
}

// Box returns the rectangle around a transformed region. aspect is that of the original picture.
func (t Transform) Box(r vision.Region, aspect float64) vision.Region {
	left, top, right, bottom := math.Inf(1), math.Inf(1), math.Inf(-1), math.Inf(-1)
	for _, corner := range [][2]float64{{r.X, r.Y}, {r.X + r.W, r.Y}, {r.X, r.Y + r.H}, {r.X + r.W, r.Y + r.H}} {
		x, y := turn((corner[0]-0.5)*aspect, corner[1]-0.5, t.RollDegrees, cmp.Or(t.Scale, 1))
		x, y = x/aspect+0.5, y+0.5
		left, top, right, bottom = min(left, x), min(top, y), max(right, x), max(bottom, y)
	}
	return vision.Region{X: left, Y: top, W: right - left, H: bottom - top}
}
