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

// skeleton returns the body's bones in a pose.
func (b *body) skeleton(p pose) (s skeleton) {
	s.trunk = upright.movedTo(p.hips).turned(p.fallTowards).leaned(p.fall).turned(-p.fallTowards).leaned(p.lean).tilted(p.tilt)
	s.pelvis = s.trunk.turned(p.turn)
	s.chest = s.trunk.turned(p.twist).movedTo(s.trunk.at(0, trunkLength, 0))
	s.head = s.trunk.movedTo(s.chest.at(0, 0.07, 0.008)).turned(p.look + p.twist/3).leaned(p.nod)
	for i, side := range sides {
		s.arms[i] = p.arms[i].bones(s.chest.movedTo(s.chest.at(side*b.shoulders, -0.01, 0)), side)
		leg := legBones{hip: s.pelvis.at(side*hipSpread, 0, 0), hinge: between(upright.side, s.pelvis.side, 0.8), foot: p.feet[i].axes()}
		leg.knee = kneeBetween(leg.hip, leg.foot.origin, leg.hinge)
		s.legs[i] = leg
	}
	return s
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
