package scene

// A fall is three stances. The balance is lost in the first, the second hits the floor, and in the
// third the body is down.
type fall struct {
	lost, hit stance
	head      way
	chest     float64 // how far it faces up at the end
}

// falling goes down in 0.5 to 1.5 seconds, from standing, walking, a seat or a bed.
func (s *script) falling() {
	side := s.sign()
	var f fall
	switch from := s.Float64(); {
	case from < 0.35:
		s.begin(s.standing())
		s.stay(s.between(0.8, 1.4))
		f = pick(s.sampler, s.trip, s.topple, s.slip, s.slip, s.keel, s.keel, s.slump)(side)
	case from < 0.68:
		s.begin(s.standing())
		s.walk()
		f = pick(s.sampler, s.trip, s.trip, s.trip, s.topple, s.slip, s.keel, s.slump)(side)
		f.lost.z, f.hit.z = s.between(0.05, 0.15), s.between(0, 0.12) // momentum
	case from < 0.92:
		f = s.offASeat(side)
	default:
		f = s.outOfBed(side)
	}
	s.goDown(f, side)
}

// goDown plays a fall and what follows it.
func (s *script) goDown(f fall, side float64) {
	seconds, spin := mix(0.5, 1.5, (s.Float64()+s.between(0.2, 1))/2), s.spread(40)
	down := s.lying(f.head, f.chest, side)
	f.lost.yaw, f.hit.yaw, down.yaw = spin/4, 0.7*spin, spin
	// Some catch themselves, and stay propped up.
	caught := s.furniture.kind == floor && s.chance(0.12)
	landed := f.hit.towards(down, s.between(0.8, 0.95))
	landed.upperBody = f.hit.towards(down, 0.4).upperBody // the arms come to rest after the trunk
	if caught {
		down = f.hit.towards(down, s.between(0.15, 0.35))
		landed = down
	} else if f.chest != onFront { // the legs fly up
		for i := range sides {
			landed.legs[i].flex += s.mostlyLow(0, 55)
		}
	}
	landed.x, landed.z, down.x, down.z = 0, 0, 0, 0
	s.does(Falling, func() {
		s.follow(move{0.45 * seconds, f.lost}, move{0.3 * seconds, f.hit}, move{0.25 * seconds, landed})
	})
	if caught {
		s.stay(s.between(1.5, 2.2))
		return
	}
	s.does(Lying, func() {
		s.to(s.between(0.3, 0.7), down)
		if s.chance(0.35) { // rolls on
			rolled := s.lying(f.head, min(f.chest+90, onBack), side)
			rolled.yaw = spin
			s.to(s.between(0.6, 1.1), rolled)
		}
		s.stay(s.between(1.3, 2))
	})
}

// flail throws the arms out, about a direction ahead.
func (s *script) flail(body *stance, forward float64) {
	body.setArms(func() arm {
		upper := bearing{s.between(10, 55), forward + s.spread(30)}
		return newArm(upper, bearing{upper.out - s.between(0, 30), upper.forward + s.between(10, 50)})
	})
}

// trip goes forwards onto the knees and the hands.
func (s *script) trip(side float64) fall {
	lost := s.crouched(s.between(25, 55), s.between(5, 40), s.between(25, 45))
	s.flail(&lost, 65)
	trailing := &lost.legs[s.IntN(2)]
	trailing.flex, trailing.point = trailing.flex-s.between(10, 45), 10
	hit := s.onAllFours()
	hit.roll = -side * s.between(0, 25)
	return fall{lost, hit, forwards, pick(s.sampler, onFront, onFront, onSide)}
}

// topple goes forwards or backwards with almost straight legs.
func (s *script) topple(float64) fall {
	sign, knees := s.sign(), s.between(3, 20)
	leaning := func(angle float64) stance {
		body := s.crouched(sign*angle+knees/2, knees-sign*angle, knees+sign*angle)
		body.legs[0].point, body.legs[1].point = 0, 0
		s.flail(&body, 55)
		return body
	}
	f := fall{leaning(s.between(15, 25)), leaning(s.between(52, 65)), forwards, onFront}
	if sign < 0 {
		f.head, f.chest = backwards, onBack
	}
	return f
}

// slip goes backwards onto the seat of the trousers.
func (s *script) slip(float64) fall {
	lost, hit := s.crouched(s.between(-18, 25), s.between(35, 65), s.between(-10, 15)), s.onTheFloor()
	s.flail(&lost, s.between(-10, 70))
	lost.legs[s.IntN(2)].flex += s.mostlyLow(0, 35)
	hit.pitch -= 15
	return fall{lost, hit, backwards, pick(s.sampler, onBack, onBack, onBack, onSide)}
}

// keel goes sideways onto a hip.
func (s *script) keel(side float64) fall {
	knees := s.between(8, 45)
	lost := s.crouched(s.between(0, 25), knees, 0.7*knees)
	lost.tilt, lost.bend = side*s.between(12, 28), side*s.spread(15)
	s.flail(&lost, 25)
	return fall{lost, s.onOneHip(side, s.between(45, 65)), sideways, pick(s.sampler, onSide, onSide, onBack, onFront)}
}

// slump folds at the knees, with limp arms.
func (s *script) slump(side float64) fall {
	f := fall{s.crouched(s.between(5, 25), s.between(30, 55), s.between(35, 50)), s.kneeling(s.between(20, 50), s.between(25, 60)), forwards, pick(s.sampler, onFront, onSide)}
	f.lost.nod, f.hit.nod = 35, 30
	if s.chance(0.6) {
		f.hit.tilt, f.head, f.chest = side*s.between(20, 40), sideways, pick(s.sampler, onSide, onBack)
	}
	return f
}

// offASeat begins with someone who sits, and then tips off or fails to rise.
func (s *script) offASeat(side float64) fall {
	kind := pick(s.sampler, chair, chair, chair, bed, sofa)
	route := s.seat(kind)
	s.begin(end(route))
	s.placeFurniture()
	s.holds(Sitting, s.between(0.9, 1.5))
	f := s.trip(side)
	f.lost = s.crouched(s.between(40, 62), s.between(55, 80), s.between(20, 40))
	if s.chance(0.45) {
		f = s.keel(side)
		f.lost, f.hit.x = route[1].to, side*0.15
		f.lost.tilt, f.lost.bend = side*s.between(15, 30), side*15
		if kind == bed || kind == sofa { // clear of its edge
			f.hit.z = 0.25
		}
	}
	return f
}

// outOfBed begins with someone who lies, and then rolls over the edge.
func (s *script) outOfBed(side float64) fall {
	s.furniture = newFurniture(pick(s.sampler, bed, bed, sofa), s.sampler)
	flat := s.lying(sideways, pick(s.sampler, onBack, onSide), side)
	lost, hit := s.lying(sideways, onSide, side), s.lying(sideways, onFront, side)
	flat.seat, lost.seat, hit.seat = s.furniture.height, s.furniture.height, 0.3*s.furniture.height
	lost.pitch, lost.z, hit.z = 30, 0.14, 0.2
	hit.upperBody = lost.towards(hit, 0.3).upperBody
	s.begin(flat)
	s.placeFurniture()
	s.holds(Lying, s.between(1.3, 1.8))
	return fall{lost, hit, sideways, onFront}
}
