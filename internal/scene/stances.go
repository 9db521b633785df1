package scene

import "math"

// This file has the stances that scripts pass through. Each call gives another random variant.

// crouched stands on both feet. The pelvis leans forwards by pitch, the thighs reach forwards by
// thigh, and the shins lean forwards by shin, all from the vertical. The arms hang.
func (rng sampler) crouched(pitch, thigh, shin float64) stance {
	s := stance{pitch: pitch}
	s.curl = max(0, pitch) * rng.between(0.15, 0.5)
	s.nod, s.look, s.twist = rng.between(-5, 15)-0.3*pitch, rng.spread(15), rng.spread(6)
	apart := rng.between(1, 5) + thigh*rng.between(0, 0.2)
	for i := range sides {
		s.legs[i] = leg{flex: pitch + thigh, out: apart, knee: thigh + shin, point: -min(shin, 35)}
		hang := 0.85*(pitch+s.curl) + rng.spread(6)
		s.arms[i] = newArm(bearing{rng.between(5, 12), hang - 3}, bearing{rng.spread(6), hang + rng.mostlyLow(8, 40)})
	}
	return s
}

func (rng sampler) standing() stance {
	return rng.crouched(rng.mostlyLow(-1, 8), rng.between(0, 4), rng.between(1, 4))
}

// stooped bends from the hips. At a depth of 1 the hands are near the floor. The knees bend by a
// share of a squat.
func (rng sampler) stooped(depth, knees float64) stance {
	return rng.crouched(depth*mix(92, 58, knees), depth*mix(14, 85, knees), depth*mix(-4, 32, knees))
}

func (rng sampler) squatting() stance {
	s := rng.crouched(rng.between(10, 38), rng.between(85, 105), rng.between(35, 52))
	if rng.chance(0.6) { // the forearms on the knees
		s.setArms(func() arm {
			return newArm(bearing{rng.between(8, 20), s.pitch + rng.between(20, 45)}, bearing{-rng.between(10, 50), s.pitch + rng.between(60, 95)})
		})
	}
	return s
}

// kneeling is on both knees: upright at a thigh of 0, and on the heels at 65.
func (rng sampler) kneeling(pitch, thigh float64) stance {
	s := rng.crouched(pitch, thigh, 92)
	s.legs[0].point = rng.between(55, 75)
	s.legs[1].point = s.legs[0].point
	return s
}

// onOneKnee has the other foot ahead.
func (rng sampler) onOneKnee(ahead int) stance {
	s := rng.kneeling(rng.between(8, 40), rng.between(0, 25))
	s.legs[ahead] = leg{flex: s.pitch + 92, out: rng.between(3, 15), knee: 105, point: -13}
	return s
}

func (rng sampler) onAllFours() stance {
	s := rng.kneeling(rng.between(68, 82), rng.between(-5, 30))
	s.curl = rng.between(0, 15)
	s.setArms(func() arm { return straightArm(rng.between(5, 18), s.pitch+rng.between(10, 30)) })
	return s
}

// seated sits on furniture of a height, with the feet on the floor.
func (rng sampler) seated(height float64) stance {
	shin := rng.between(-25, 22)
	thigh := math.Acos((height+0.045-ankleHeight)/legBone-cos(shin)) / degree
	s := rng.crouched(rng.between(-18, 14), thigh, shin)
	s.seat, s.curl = height, rng.between(3, 22)
	lean := s.pitch + s.curl
	s.setArms(func() arm {
		switch kind := rng.Float64(); {
		case kind < 0.12: // at the chin, or with a telephone
			return newArm(bearing{10, lean + 25}, bearing{-25, rng.between(110, 160)})
		case kind < 0.3: // on the seat
			return straightArm(rng.between(12, 25), lean-rng.between(0, 15))
		}
		return newArm(bearing{rng.between(6, 16), lean + rng.between(0, 20)}, bearing{-rng.between(5, 45), lean + rng.between(45, 75)})
	})
	return s
}

// onTheFloor sits with the legs ahead or crossed.
func (rng sampler) onTheFloor() stance {
	s := rng.seated(0.2)
	s.seat = 0
	if rng.chance(0.3) {
		crossed := leg{flex: s.pitch + 105, out: 42, splay: 68, knee: 135, point: 30}
		s.legs = [2]leg{crossed, crossed}
		return s
	}
	if rng.chance(0.5) { // propped on the hands
		s.pitch = -rng.between(22, 40)
		s.setArms(func() arm { return straightArm(rng.between(10, 25), -rng.between(35, 55)) })
	}
	for i := range sides {
		raised := rng.between(0, 50)
		s.legs[i] = leg{flex: s.pitch + 88 + raised, out: rng.between(3, 18), knee: 2 * raised, point: 25}
	}
	return s
}

// A way is the direction in which the head goes when someone lies down or falls.
type way int

const (
	forwards way = iota
	backwards
	sideways
)

// How far the chest of someone who lies is turned upwards.
const onFront, onSide, onBack = -90.0, 0.0, 90.0

// lying lies with the head one way and the chest turned up by an angle. side is the sign of X of the
// body's side that is, or was last, underneath.
func (rng sampler) lying(head way, chest, side float64) (s stance) {
	for i, own := range sides {
		l, a := &s.legs[i], &s.arms[i]
		switch chest {
		case onBack:
			raised := rng.between(-2, 5)
			if rng.chance(0.45) {
				raised = rng.between(20, 60)
			}
			*l = leg{flex: raised, out: rng.between(1, 14), splay: rng.between(0, 20), knee: max(0, 2*raised), point: rng.between(15, 40)}
			*a = pick(rng, straightArm(rng.between(8, 30), -8), straightArm(rng.between(20, 90), -8), newArm(bearing{18, 0}, bearing{-rng.between(50, 110), 30}),
				newArm(bearing{rng.between(70, 140), 0}, bearing{rng.between(150, 220), 0}), newArm(bearing{12, 10}, bearing{-20, rng.between(70, 140)}))
			s.nod, s.look = rng.between(0, 25), rng.spread(40)
		case onSide:
			*l = leg{flex: rng.between(10, 75), out: 4*own*side - 2, knee: rng.between(15, 105), point: rng.between(10, 35)}
			*a = newArm(bearing{0, rng.between(50, 120)}, bearing{0, rng.between(90, 170)})
			if own != side {
				*a = newArm(bearing{-10, rng.between(5, 60)}, bearing{-rng.between(20, 60), rng.between(30, 110)})
			}
			s.curl, s.nod, s.look = rng.between(0, 25), rng.between(0, 20), side*rng.between(-20, 20)
		default:
			*l = leg{flex: rng.between(0, 6), out: rng.between(1, 18), splay: rng.between(0, 40), knee: rng.mostlyLow(5, 55), point: 60}
			*a = newArm(bearing{rng.between(35, 140), 12}, bearing{rng.between(140, 190), 8})
			if rng.chance(0.25) {
				*a = straightArm(rng.between(10, 35), 8)
			}
			s.curl, s.nod, s.look = -rng.mostlyLow(0, 18), -rng.between(0, 25), side*rng.between(20, 75)
		}
	}
	switch chest += rng.spread(12); head {
	case forwards:
		s.pitch, s.roll = 90, -side*(90+chest)
	case backwards:
		s.pitch, s.roll = -90, side*(90-chest)
	case sideways:
		s.pitch, s.tilt = -chest, side*90
	}
	return s
}

// onOneHip sits on the floor with the knees to one side, and leans by an angle on the hand of the other.
func (rng sampler) onOneHip(side, tilt float64) stance {
	s := rng.crouched(rng.between(0, 20), rng.between(55, 80), rng.between(20, 50))
	s.tilt, s.bend = side*tilt, -side*rng.between(5, 25)
	for i, own := range sides {
		s.legs[i].out, s.legs[i].splay, s.legs[i].point = 5, own*side*(85-tilt), 30
		if own == side {
			s.arms[i] = straightArm(tilt+rng.between(-10, 15), rng.between(10, 35))
		}
	}
	return s
}

func (s *stance) setArms(next func() arm) { s.arms = [2]arm{next(), next()} }

func straightArm(out, forward float64) arm {
	return newArm(bearing{out, forward}, bearing{out, forward + 10})
}
