package scene

import (
	"slices"
)

// performer is a Performance with its model built, which can return its limbs at any time.
type performer struct {
	Performance
	shape  shape                    // nil for a change of lighting
	scale  float64                  // metres per unit of the shape
	bones  func(t float64) skeleton // nil if it is not a person
	script *script                  // nil if its action has none
}

func newPerformer(p Performance) performer {
	switch p.Action {
	case Lighting:
		return performer{Performance: p}
	case Foliage:
		if p.Near {
			return performer{Performance: p, shape: newSapling(p), scale: 1}
		}
		return performer{Performance: p, shape: newTree(p), scale: 1}
	case Vehicle:
		return performer{Performance: p, shape: newVehicle(p), scale: 1}
	case Handling:
		return performer{Performance: p, shape: newHandling(p), scale: 1}
	}
	b := newBody(p.Figure)
	person := performer{Performance: p, scale: b.height, script: newScript(p)}
	if s := person.script; s != nil {
		person.bones = func(t float64) skeleton {
			now := s.at(t * s.seconds() / (p.End - p.Start))
			return now.skeleton(b.shoulders)
		}
	} else {
		move := newMotion(p, b.height)
		person.bones = func(t float64) skeleton { return move(t).skeleton(b.shoulders) }
	}
	person.shape = func(dst []limb, t float64) []limb { return b.limbs(dst, person.bones(t)) }
	return person
}

// Span returns when the performance's own action starts and ends, without the walking, sitting or
// lying that may come before or after it.
func (p Performance) Span() (start, end float64) {
	own := phaseOf(p.Action, performer{Performance: p, script: newScript(p)}.phases())
	return own.start, own.end
}

// phases returns what the performer does, in order and in the scene's time.
func (p performer) phases() []phase {
	if p.script == nil {
		return []phase{{p.Action, p.Start, p.End}}
	}
	all := slices.Clone(p.script.phases)
	for i := range all {
		all[i].start, all[i].end = mix(p.Start, p.End, all[i].start/p.script.seconds()), mix(p.Start, p.End, all[i].end/p.script.seconds())
	}
	return all
}

// newMotion returns the motion of a person of a height in metres, for an action without a script.
func newMotion(p Performance, height float64) motion {
	rng, seconds := newSampler(p.Style, forStyle, 0), p.End-p.Start
	switch p.Action {
	case Walking:
		return newWalk(p.Speed/height, rng).pose
	case Running:
		return newRun(p.Speed/height, rng).pose
	case Waving:
		return newWaving(seconds, p.Near, rng)
	case Gesturing:
		return newGesturing(seconds, p.Near, rng)
	case Jumping:
		return newJumping(seconds, height, rng)
	default:
		return newFidget(seconds, rng)
	}
}

// limbs appends the performer at a time of the scene, in world coordinates.
func (p performer) limbs(dst []limb, t float64) []limb {
	if p.shape == nil {
		return dst
	}
	first := len(dst)
	dst = p.shape(dst, p.elapsed(t))
	ground, k := p.ground(), p.scale
	for i := first; i < len(dst); i++ {
		l := &dst[i]
		l.from, l.to = ground.at(k*l.from.X, k*l.from.Y, k*l.from.Z), ground.at(k*l.to.X, k*l.to.Y, k*l.to.Z)
		l.fromRadius, l.toRadius, l.side = k*l.fromRadius, k*l.toRadius, ground.direction(l.side)
	}
	return dst
}

// elapsed returns for how long the performance has run at a time of the scene.
func (p Performance) elapsed(t float64) float64 { return min(max(t, p.Start), p.End) - p.Start }

// ground returns the performance's local coordinate system at its start.
func (p Performance) ground() axes { return upright.movedTo(vec(p.X, 0, p.Z)).turned(p.Heading) }

// visibleAt reports whether p should be drawn at time t. If one person has several performances in
// one place, only one is drawn: the last that has begun or, if none has, the first.
func (p Performance) visibleAt(t float64, all []Performance) bool {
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
