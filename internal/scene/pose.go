package scene

import (
	"math"

	"gonum.org/v1/gonum/spatial/r3"
)

// The skeleton's proportions, in body heights.
const (
	ankleHeight = 0.04
	legBone     = 0.245 // the thigh and the shank are equally long
	legLength   = 2 * legBone
	hipHeight   = ankleHeight + 0.997*legLength // standing, with the knees not quite locked
	hipSpread   = 0.046                         // from the middle to a hip joint
	heelBehind  = 0.03
	toeAhead    = 0.11
	trunkLength = 0.29 // from the hip joints to the shoulders
	waistHeight = 0.09 // above the hip joints
	upperArm    = 0.175
	forearm     = 0.145
)

// sides gives the sign of X for each of a pair of limbs.
var sides = [2]float64{-1, 1}

// A motion gives the pose at a time since its performance began.
type motion func(t float64) pose

// pose is a skeleton at one moment. It gives the positions of the feet and the hips, from which the
// knees are computed, so that a planted foot stays where it is.
type pose struct {
	upperBody
	hips       r3.Vec
	lean, tilt float64 // of the trunk: forwards, and towards +X
	turn       float64 // of the pelvis, about the spine
	feet       [2]foot
}

// upperBody holds the angles above the waist.
type upperBody struct {
	curl, bend, twist float64 // of the chest: forwards, towards +X, and about the spine
	nod, look         float64 // of the head: down, and towards +X
	arms              [2]arm
}

type foot struct {
	ankle r3.Vec
	pitch float64 // positive with the heel above the toes
}

// arm holds the bearings of its parts, each relative to the chest.
type arm struct{ upper, fore, hand bearing }

// bearing is a direction relative to hanging straight down: first swung forwards, then raised
// outwards.
type bearing struct{ out, forward float64 }

// newArm returns an arm with a straight wrist.
func newArm(upper, fore bearing) arm { return arm{upper, fore, fore} }

var hangingArm = newArm(bearing{7, -3}, bearing{4, 12})

func (b bearing) towards(to bearing, share float64) bearing {
	return bearing{mix(b.out, to.out, share), mix(b.forward, to.forward, share)}
}

func (a arm) towards(to arm, share float64) arm {
	return arm{a.upper.towards(to.upper, share), a.fore.towards(to.fore, share), a.hand.towards(to.hand, share)}
}

// restPose stands upright.
func restPose() pose {
	p := pose{hips: vec(0, hipHeight, 0), upperBody: upperBody{arms: [2]arm{hangingArm, hangingArm}}}
	for i, side := range sides {
		p.feet[i] = plantedFoot(side*(hipSpread+0.012), 0, 0)
	}
	return p
}

// plantedFoot is a foot whose ankle is above (x, z) when it lies flat. It rolls
// about its heel or its toes, which keep their place on the ground.
func plantedFoot(x, z, pitch float64) foot {
	pivot := toeAhead
	if pitch < 0 {
		pivot = -heelBehind
	}
	return foot{upright.movedTo(vec(x, 0, z+pivot)).leaned(pitch).at(0, ankleHeight, -pivot), pitch}
}

// sole returns the bottom of the heel and of the toes.
func (f foot) sole() (heel, toes r3.Vec) {
	a := f.axes()
	return a.at(0, -ankleHeight, -heelBehind), a.at(0, -ankleHeight, toeAhead)
}

func (f foot) axes() axes { return upright.movedTo(f.ankle).leaned(f.pitch) }

// legReach is the distance from hip to ankle with the knee bent by an angle.
func legReach(knee float64) float64 { return legLength * cos(knee/2) }

// legAngles returns, seen from the side, how far the thigh is swung forwards
// and the knee is bent.
func legAngles(hip, ankle r3.Vec) (thigh, knee float64) {
	leg := r3.Sub(ankle, hip)
	knee = 2 * math.Acos(unit(math.Hypot(leg.Y, leg.Z)/legLength)) / degree
	return math.Atan2(leg.Z, -leg.Y)/degree + knee/2, knee
}

// kneeBetween returns the knee of a leg that hinges about an axis.
func kneeBetween(hip, ankle, hinge r3.Vec) r3.Vec {
	leg := r3.Sub(ankle, hip)
	bulge := math.Sqrt(max(0, legBone*legBone-r3.Norm2(leg)/4))
	return step(between(hip, ankle, 0.5), bulge, r3.Unit(r3.Cross(leg, hinge)))
}
