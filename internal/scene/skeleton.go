package scene

import "gonum.org/v1/gonum/spatial/r3"

// skeleton is a pose with the place and the direction of every bone worked out.
type skeleton struct {
	trunk, pelvis, chest, head axes
	arms                       [2]armBones
	legs                       [2]legBones
}

// armBones has the axes of an arm's parts. Each part extends down its Y axis.
type armBones struct{ upper, fore, hand axes }

type legBones struct {
	hip, knee r3.Vec
	hinge     r3.Vec // the axis of the knee
	foot      axes   // at the ankle
}

// skeleton returns the bones of a body whose shoulder joints are this far from its spine.
func (p pose) skeleton(shoulders float64) (s skeleton) {
	s.trunk = upright.movedTo(p.hips).leaned(p.lean).tilted(p.tilt)
	s.pelvis = s.trunk.turned(p.turn)
	s.placeUpperBody(&p.upperBody, shoulders)
	for i, side := range sides {
		leg := legBones{hip: s.pelvis.at(side*hipSpread, 0, 0), hinge: between(upright.side, s.pelvis.side, 0.8), foot: p.feet[i].axes()}
		leg.knee = kneeBetween(leg.hip, leg.foot.origin, leg.hinge)
		s.legs[i] = leg
	}
	return s
}

// placeUpperBody puts the chest, the head and the arms on the trunk.
func (s *skeleton) placeUpperBody(u *upperBody, shoulders float64) {
	spine := s.trunk.movedTo(s.trunk.at(0, waistHeight, 0)).leaned(u.curl).tilted(u.bend)
	s.chest = spine.turned(u.twist).movedTo(spine.at(0, trunkLength-waistHeight, 0))
	s.head = spine.movedTo(s.chest.at(0, 0.07, 0.008)).turned(u.look + u.twist/3).leaned(u.nod)
	for i, side := range sides {
		s.arms[i] = u.arms[i].bones(s.chest.movedTo(s.chest.at(side*shoulders, -0.01, 0)), side)
	}
}

// raise moves the whole skeleton up.
func (s *skeleton) raise(by float64) {
	places := append(make([]*r3.Vec, 0, 16), &s.trunk.origin, &s.pelvis.origin, &s.chest.origin, &s.head.origin)
	for i := range sides {
		a, l := &s.arms[i], &s.legs[i]
		places = append(places, &a.upper.origin, &a.fore.origin, &a.hand.origin, &l.hip, &l.knee, &l.foot.origin)
	}
	for _, place := range places {
		place.Y += by
	}
}

func (a arm) bones(shoulder axes, side float64) armBones {
	hang := func(from r3.Vec, to bearing) axes {
		return shoulder.movedTo(from).tilted(-side * to.out).leaned(-to.forward)
	}
	upper := hang(shoulder.origin, a.upper)
	fore := hang(upper.at(0, -upperArm, 0), a.fore)
	// A hanging hand faces the thigh, and a raised one forwards.
	return armBones{upper, fore, hang(fore.at(0, -forearm, 0), a.hand).turned(side * 80 * (1 - ease(a.hand.out/130)))}
}
