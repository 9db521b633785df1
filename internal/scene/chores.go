package scene

// This file has the scripts of daily life that begin and end on the feet.

// visit arrives, follows a route, stays at its end for some seconds, and comes back.
func (s *script) visit(action Action, seconds float64, route ...move) {
	s.arrive(0)
	s.does(action, func() {
		s.follow(route...)
		s.stay(seconds)
		s.retrace(s.standing(), route...)
	})
	s.leave()
}

func (s *script) kneelingDown() {
	slow := s.between(0.7, 1.3)
	route := []move{{0.6 * slow, s.stooped(0.5, 0.9)}, {0.6 * slow, s.onOneKnee(s.IntN(2))}}
	switch s.IntN(4) {
	case 0:
		route = append(route, move{0.8 * slow, s.kneeling(s.between(0, 20), s.between(0, 65))})
	case 1, 2: // to look for something
		route = append(route, move{slow, s.onAllFours()})
	}
	s.visit(Kneeling, s.between(1, 2.2), route...)
}

func (s *script) squattingDown() {
	s.visit(Squatting, s.between(0.6, 2.2), move{s.between(0.7, 1.6), s.squatting()})
}

func (s *script) bending() {
	bent := s.stooped(s.between(0.45, 1), s.mostlyLow(0, 0.6))
	bent.bend = s.spread(15)
	s.visit(Bending, s.between(0.6, 2.2), move{s.between(0.7, 1.6), bent})
}

func (s *script) pickingUp() {
	low, hand := s.stooped(s.between(0.95, 1.1), s.Float64()), s.IntN(2)
	low.twist = -sides[hand] * s.between(5, 25)
	low.arms[hand] = straightArm(s.between(0, 20), low.pitch+low.curl+s.between(0, 20))
	if s.chance(0.6) { // the other hand on its knee
		low.arms[1-hand] = newArm(bearing{25, 10}, bearing{-10, 70})
	}
	s.visit(PickingUp, s.between(0.15, 0.5), move{s.between(0.6, 1.3), low})
}

func (s *script) handsUp() {
	raised, out, forward := s.standing(), s.between(70, 165), s.between(5, 30)
	raised.setArms(func() arm {
		return newArm(bearing{out + s.spread(8), forward}, bearing{s.between(165, 190), s.between(0, 15)})
	})
	s.begin(s.standing())
	s.stay(0.4)
	s.to(s.between(0.4, 0.9), raised)
	s.holds(HandsUp, s.between(2.5, 4))
}

func (s *script) turning() {
	s.begin(s.standing())
	s.stay(s.between(0.4, 0.8))
	s.does(Turning, func() { s.turn(s.sign() * s.between(100, 360)) })
	s.leave()
}

// exercising repeats one movement, with each side in turn or always the same.
func (s *script) exercising() {
	ready, beat := s.standing(), s.between(0.22, 0.45)
	guard := newArm(bearing{s.between(5, 20), s.between(15, 45)}, bearing{-15, s.between(110, 150)})
	var strike func(body *stance, i int)
	switch s.IntN(8) {
	case 0, 1: // boxing
		ready = s.crouched(s.between(2, 12), s.between(5, 20), s.between(5, 15))
		ready.arms = [2]arm{guard, guard}
		strike = func(body *stance, i int) {
			body.arms[i], body.twist = straightArm(s.spread(10), s.between(75, 100)), -sides[i]*s.between(10, 35)
		}
	case 2, 3: // clapping, with small or wide swings
		wide, height := s.Float64(), s.between(0, 25)
		open := newArm(bearing{mix(15, 70, wide), 20 + height}, bearing{mix(10, 90, wide), mix(80, 25, wide)})
		closed := newArm(bearing{-10, mix(25, 60, wide) + height}, bearing{-95, 58})
		ready.arms, beat = [2]arm{open, open}, mix(0.16, 0.45, wide)
		strike = func(body *stance, _ int) { body.arms = [2]arm{closed, closed} }
	case 4: // kicking, or lifting the knees
		knee := pick(s.sampler, 10.0, 95)
		beat *= 1.6
		strike = func(body *stance, i int) {
			body.legs[i] = leg{flex: s.between(50, 95), out: s.mostlyLow(0, 35), knee: knee, point: 25}
			body.curl, body.arms[1-i] = -s.between(0, 15), guard
		}
	case 5: // reaching
		beat *= 3
		strike = func(body *stance, i int) {
			body.arms[i], body.curl = straightArm(s.between(0, 30), s.between(70, 165)), s.between(-8, 25)
		}
	case 6: // bending sideways
		beat *= 3
		strike = func(body *stance, i int) { body.bend, body.twist = sides[i]*s.between(25, 45), s.spread(30) }
	default: // touching the toes, or bending the knees
		low := s.stooped(s.between(0.8, 1.05), pick(s.sampler, 0.0, 1))
		beat *= 2.8
		strike = func(body *stance, _ int) { *body = low }
	}
	s.begin(s.standing())
	s.does(Exercising, func() {
		s.to(0.5, ready)
		for i, stride, seconds := s.IntN(2), pick(s.sampler, 1, 1, 2), s.between(3, 4); s.seconds() < seconds; i += stride {
			struck := ready
			strike(&struck, i%2)
			s.follow(move{beat * s.between(0.85, 1.15), struck}, move{beat * s.between(0.85, 1.15), ready})
		}
	})
	s.to(0.6, s.standing())
}
