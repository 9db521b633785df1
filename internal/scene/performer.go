package scene

// performer is a performance, ready to give its limbs at any time.
type performer struct {
	Performance
	shape shape   // nil for a change of lighting
	scale float64 // metres a unit of the shape
}

func newPerformer(p Performance) performer {
	switch p.Action {
	case Lighting:
		return performer{Performance: p}
	case Foliage:
		if p.Near {
			return performer{p, newSapling(p), 1}
		}
		return performer{p, newTree(p), 1}
	case Vehicle:
		return performer{p, newVehicle(p), 1}
	case Handling:
		return performer{p, newHandling(p), 1}
	}
	b := newBody(p.Figure)
	move := newMotion(p, b.height)
	return performer{p, func(dst []limb, t float64) []limb {
		if p.Action == SittingDown || p.Action == StandingUp {
			dst = chair(dst, b.shoes)
		}
		return b.limbs(dst, move(t))
	}, b.height}
}

// newMotion returns the motion of a person of a height in metres.
func newMotion(p Performance, height float64) motion {
	d, seconds := newDice(p.Style, forStyle, 0), p.End-p.Start
	switch p.Action {
	case Walking:
		return newWalk(p.Speed/height, d).pose
	case Running:
		return newRun(p.Speed/height, d).pose
	case Waving:
		return newWaving(seconds, p.Near, d)
	case Gesturing:
		return newGesturing(seconds, p.Near, d)
	case Jumping:
		return newJumping(seconds, height, d)
	case SittingDown, StandingUp:
		return newSitting(seconds, p.Action == StandingUp, d)
	case Falling:
		return newFalling(seconds, d)
	default:
		return newFidget(seconds, d)
	}
}

// limbs appends the performer at a time of the scene, in world coordinates.
func (p performer) limbs(dst []limb, t float64) []limb {
	if p.shape == nil {
		return dst
	}
	first := len(dst)
	dst = p.shape(dst, min(max(t, p.Start), p.End)-p.Start)
	ground, k := p.ground(), p.scale
	for i := first; i < len(dst); i++ {
		l := &dst[i]
		l.from, l.to = ground.at(k*l.from.X, k*l.from.Y, k*l.from.Z), ground.at(k*l.to.X, k*l.to.Y, k*l.to.Z)
		l.fromRadius, l.toRadius, l.side = k*l.fromRadius, k*l.toRadius, ground.direction(l.side)
	}
	return dst
}

// ground returns the performance's own coordinates at its start.
func (p Performance) ground() axes { return upright.movedTo(vec(p.X, 0, p.Z)).turned(p.Heading) }

// onStage reports whether p is to be drawn at a time. Of the performances of
// one person on one spot, that is the last to have begun, or else the first to come.
func (p Performance) onStage(t float64, all []Performance) bool {
	if p.Action.travels() {
		return p.Start <= t && t <= p.End
	}
	for _, other := range all {
		if other.Figure != p.Figure || other.X != p.X || other.Z != p.Z || other.Action.travels() || other.Action == Lighting {
			continue
		}
		if (p.Start < other.Start && other.Start <= t) || (other.Start < p.Start && t < p.Start) {
			return false
		}
	}
	return true
}
