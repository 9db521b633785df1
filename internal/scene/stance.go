package scene

import (
	"math"

	"gonum.org/v1/gonum/spatial/r3"
)

// stance is a pose given by the angles of its joints, which suits a body that may rest on any of its
// parts. Its height is not given: the body sinks until it touches the ground or its seat.
type stance struct {
	upperBody
	x, z                   float64 // of the hips
	yaw, pitch, tilt, roll float64 // of the pelvis, in this order: to +X, forwards, sideways, and about the spine
	seat                   float64 // height of the furniture under the trunk, or 0
	legs                   [2]leg
}

// leg holds a leg's angles, which are all 0 in standing.
type leg struct {
	flex, out, splay float64 // of the hip: forwards, outwards, and turning the knee out
	knee             float64
	point            float64 // of the foot, away from the shin
}

// numbers returns all that changes from one stance to another.
func (s *stance) numbers() (all [34]*float64) {
	n := copy(all[:], []*float64{&s.x, &s.z, &s.yaw, &s.pitch, &s.tilt, &s.roll, &s.seat, &s.curl, &s.bend, &s.twist, &s.nod, &s.look})
	for i := range sides {
		l, a := &s.legs[i], &s.arms[i]
		n += copy(all[n:], []*float64{
			&l.flex, &l.out, &l.splay, &l.knee, &l.point,
			&a.upper.out, &a.upper.forward, &a.fore.out, &a.fore.forward, &a.hand.out, &a.hand.forward,
		})
	}
	return all
}

// towards returns the stance that is a share of the way to another.
func (s stance) towards(to stance, share float64) stance {
	targets := to.numbers()
	for i, number := range s.numbers() {
		*number = mix(*number, *targets[i], share)
	}
	return s
}

// contact is a point of the body that can bear its weight.
type contact struct {
	at  r3.Vec
	gap float64 // between the skin there and what is under it
}

type contacts [16]contact

// bones returns the skeleton with its hips at a height of 0, and its contacts.
func (s *stance) bones(shoulders float64) (k skeleton, touch contacts) {
	k.trunk = upright.movedTo(vec(s.x, 0, s.z)).turned(s.yaw).leaned(s.pitch).tilted(s.tilt).turned(s.roll)
	k.pelvis = k.trunk
	k.placeUpperBody(&s.upperBody, shoulders)
	list := touch[:0]
	add := func(at r3.Vec, above float64) { list = append(list, contact{at, at.Y - above}) }
	add(k.chest.at(0, -0.05, 0), s.seat+0.06)
	add(k.head.at(0, 0.05, 0), s.seat+0.04)
	for i, side := range sides {
		l := s.legs[i]
		thigh := k.pelvis.movedTo(k.pelvis.at(side*hipSpread, 0, 0)).leaned(-l.flex).tilted(-side * l.out).turned(side * l.splay)
		shank := thigh.movedTo(thigh.at(0, -legBone, 0)).leaned(l.knee)
		foot := shank.movedTo(shank.at(0, -legBone, 0)).leaned(l.point)
		k.legs[i] = legBones{hip: thigh.origin, knee: shank.origin, hinge: thigh.side, foot: foot}
		add(thigh.origin, s.seat+0.05)
		add(k.arms[i].upper.origin, s.seat+0.015)
		add(shank.origin, 0.03)
		add(foot.origin, 0.022)
		add(foot.at(0, -ankleHeight, -heelBehind), 0)
		add(foot.at(0, -ankleHeight, toeAhead/2), 0)
		add(foot.at(0, -ankleHeight, toeAhead), -0.015) // toes bend
	}
	return k, touch
}

// lowest returns the smallest gap.
func (c *contacts) lowest() float64 {
	gap := math.Inf(1)
	for i := range c {
		gap = min(gap, c[i].gap)
	}
	return gap
}

// skeleton returns the body at rest on what is under it. Hands that would reach through that are
// laid on it.
func (s *stance) skeleton(shoulders float64) skeleton {
	k, touch := s.bones(shoulders)
	k.raise(-touch.lowest())
	// The arms of someone who sits may hang beside the seat.
	surface := s.seat*ease(1.5-2*k.trunk.up.Y) + 0.018
	for i, side := range sides {
		k.arms[i].keepAbove(surface, k.chest.direction(vec(side, -0.7, -0.5)), k.chest.direction(vec(0, 1, 1)))
	}
	return k
}

// keepAbove bends an arm that reaches below a height, with the elbow and the fingers giving way in
// these directions.
func (a *armBones) keepAbove(height float64, elbowWay, fingerWay r3.Vec) {
	const handLength = 0.09
	shoulder, elbow, wrist := a.upper.origin, a.fore.origin, a.hand.origin
	if depth := height - wrist.Y; depth > 0 {
		wrist.Y, elbow.Y = height, elbow.Y+depth/2
		elbow = step(elbow, min(depth, 0.7*forearm), r3.Unit(elbowWay))
	}
	elbow.Y = max(elbow.Y, height)
	fingers := step(wrist, -handLength, a.hand.up)
	fingers = step(fingers, max(0, height-fingers.Y), fingerWay)
	fingers.Y = max(fingers.Y, height)
	*a = armBones{a.upper.hung(shoulder, elbow), a.fore.hung(elbow, wrist), a.hand.hung(wrist, fingers)}
}
