package scene

// This file has the scripts in which someone sits or lies down on purpose, rests, or gets up.

// seat returns a way to sit down on a kind of furniture. The trunk leans forwards to keep the weight
// above the feet until the seat takes it.
func (s *script) seat(kind furnitureKind) []move {
	s.furniture = newFurniture(kind, s.sampler)
	if kind == floor {
		seconds, low := s.between(1.8, 3), s.squatting()
		low.arms[s.IntN(2)] = straightArm(20, low.pitch-15)
		return []move{{0.3 * seconds, s.stooped(0.6, 0.7)}, {0.25 * seconds, low}, {0.45 * seconds, s.onTheFloor()}}
	}
	seconds, lean, seated := s.between(1.1, 2.3), s.between(18, 48), s.seated(s.furniture.height)
	thigh := seated.legs[0].flex - seated.pitch
	halfway, landed := s.crouched(0.8*lean, 0.5*thigh, s.between(12, 24)), seated
	if s.chance(0.5) { // with the hands on the knees, or reaching for the seat
		forward := pick(s.sampler, lean, -10)
		halfway.setArms(func() arm { return newArm(bearing{s.between(12, 28), forward - 15}, bearing{0, forward + 20}) })
	}
	landed.pitch, landed.upperBody = lean, halfway.upperBody
	for i := range sides {
		landed.legs[i].flex = lean + thigh
	}
	return []move{{0.38 * seconds, halfway}, {0.27 * seconds, landed}, {0.35 * seconds, seated}}
}

func (s *script) anySeat() []move {
	return s.seat(pick(s.sampler, chair, chair, chair, chair, stool, stool, sofa, sofa, bed, floor))
}

func end(route []move) stance { return route[len(route)-1].to }

// sitDown arrives and sits down.
func (s *script) sitDown(route []move) {
	s.arrive(s.sign() * s.between(95, 180))
	s.does(SittingDown, func() { s.follow(route...) })
	s.placeFurniture()
}

// standUp rises from the end of a route, and leaves.
func (s *script) standUp(route []move) {
	s.placeFurniture()
	s.does(StandingUp, func() { s.retrace(s.standing(), route...) })
	s.leave()
}

func (s *script) sittingDown() {
	s.sitDown(s.anySeat())
	s.holds(Sitting, s.between(1, 1.6))
}

func (s *script) standingUp() {
	route := s.anySeat()
	s.begin(end(route))
	s.holds(Sitting, s.between(0.9, 1.5))
	s.standUp(route)
}

// sitting may lean forwards, back or aside for a while, or reach for the floor.
func (s *script) sitting() {
	seated := end(s.seat(pick(s.sampler, chair, chair, stool, sofa, bed, floor, floor)))
	s.begin(seated)
	s.placeFurniture()
	s.does(Sitting, func() {
		s.stay(s.between(0.8, 1.5))
		if s.chance(0.6) {
			leaning, by := seated, s.between(-12, 55)
			leaning.pitch, leaning.curl, leaning.bend = seated.pitch+by, seated.curl+by/2, s.spread(30)
			for i := range sides {
				leaning.legs[i].flex += by
			}
			leaning.arms[s.IntN(2)] = straightArm(s.between(5, 50), s.between(50, 100))
			s.to(s.between(0.7, 1.4), leaning)
			s.stay(s.between(0.3, 1))
			s.to(s.between(0.7, 1.4), seated)
		}
		s.stay(s.between(1, 2))
	})
}

// berth returns a way to lie down, as the moves that sit down, if any, and the moves that follow.
func (s *script) berth() (sit, lie []move) {
	side, slow := s.sign(), s.between(0.85, 1.5)
	switch s.IntN(6) {
	case 0: // by the knees and the hands, onto the front
		return nil, []move{
			{0.7 * slow, s.stooped(0.6, 0.8)}, {0.6 * slow, s.onOneKnee(s.IntN(2))}, {0.9 * slow, s.onAllFours()}, {0.3 * slow, s.onAllFours()},
			{1.3 * slow, s.lying(forwards, pick(s.sampler, onFront, onFront, onSide), side)},
		}
	case 1: // by the knees and a hip
		return nil, []move{
			{0.9 * slow, s.squatting()}, {0.7 * slow, s.kneeling(s.between(10, 35), s.between(35, 60))}, {0.9 * slow, s.onOneHip(side, 35)},
			{0.6 * slow, s.onOneHip(side, 55)}, {slow, s.lying(sideways, pick(s.sampler, onSide, onBack), side)},
		}
	case 2: // from sitting on the floor
		sit = s.seat(floor)
		flat := s.lying(backwards, pick(s.sampler, onBack, onBack, onSide), side)
		elbows := end(sit).towards(flat, 0.6)
		elbows.curl, elbows.nod = 25, 20
		elbows.setArms(func() arm { return newArm(bearing{20, -45}, bearing{5, 35}) })
		return sit, []move{{slow, elbows}, {0.9 * slow, flat}}
	}
	sit = s.seat(pick(s.sampler, bed, bed, sofa))
	flat := s.lying(sideways, pick(s.sampler, onSide, onBack, onBack), side)
	flat.seat = s.furniture.height
	// The legs swing up as the trunk goes down on an elbow.
	propped := end(sit).towards(flat, 0.55)
	propped.bend, propped.z = -side*s.between(5, 20), -lyingInset
	propped.arms[int(side+1)/2] = newArm(bearing{50, 0}, bearing{30, 70})
	for i := range sides {
		propped.legs[i].flex, propped.legs[i].knee = s.between(60, 85), s.between(60, 90)
	}
	return sit, []move{{slow, propped}, {0.9 * slow, flat}}
}

func (s *script) lyingDown() {
	sit, lie := s.berth()
	if sit == nil {
		s.arrive(0)
	} else {
		s.sitDown(sit)
		s.holds(Sitting, s.between(0.3, 1))
	}
	s.does(LyingDown, func() { s.follow(lie...) })
	s.holds(Lying, s.between(1.5, 2.5))
}

func (s *script) gettingUp() {
	sit, lie := s.berth()
	s.begin(end(lie))
	s.holds(Lying, s.between(1.3, 2))
	if sit == nil {
		s.does(GettingUp, func() { s.retrace(s.standing(), lie...) })
		s.leave()
		return
	}
	s.does(GettingUp, func() { s.retrace(end(sit), lie...) })
	s.holds(Sitting, s.between(0.4, 1))
	s.standUp(sit)
}

// lyingStill may shift the limbs, or roll over.
func (s *script) lyingStill() {
	s.furniture = newFurniture(pick(s.sampler, floor, floor, floor, bed, bed, sofa), s.sampler)
	side := s.sign()
	lying := func(chest float64) stance {
		flat := s.lying(sideways, chest, side)
		flat.seat = s.furniture.height
		return flat
	}
	chest := pick(s.sampler, onBack, onSide, onFront)
	s.begin(lying(chest))
	s.placeFurniture()
	s.does(Lying, func() {
		s.stay(s.between(0.6, 1.5))
		if s.chance(0.7) {
			s.to(s.between(1, 2), lying(pick(s.sampler, chest, chest, onSide)))
		}
		s.stay(s.between(2, 3))
	})
}
