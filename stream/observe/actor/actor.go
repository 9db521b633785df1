// Package actor groups moving points into actors, and follows each actor over time.
// It needs no person detector. It goes by how near points are to each other, and by
// whether they travel (move sideways as a whole) or move on the spot.
//
// When a person travels, the whole body moves the same way. Its points form one
// connected blob, which is kept apart from others that it passes. When a person moves
// on the spot, only some parts move, such as two waving hands, so nearby blobs are
// taken to be one actor. For the same reason, people who stop and interact become
// one actor.
//
// Lengths are in pixels of the analysed frame, and times are in seconds. The
// thresholds are those of [feature.ActorTuning].
package actor

import "github.com/kinetrace/kinetrace/feature"

// Point is a moving place in the frame, and its velocity.
type Point struct {
	X, Y   float32
	VX, VY float32
}

// Actor is something that moves as a unit, usually a person.
type Actor struct {
	// ID is unique within its [Tracker].
	ID  int
	Box Box
	// Size is about the box's height. It grows quickly and shrinks slowly.
	Size float32
	// Age is the time for which the actor has moved, and Still the time since it last did.
	Age, Still float32

	tuning        *tuning
	vx, vy, speed float32 // the means over its points, smoothed over time
	weight        float32 // the number of its points, smoothed
	blobSize      float32 // like Size, for its largest blob
	aspect        float32 // its width over its height, smoothed
	oneWay        float32 // the time for which it has gone right, or minus the time for left
	onSpot        float32 // the recent time in which it has not travelled
	seen          cloud   // its points in this step
	largest       cloud   // the largest blob among them
}

// tuning holds the thresholds that a tracker's actors share.
type tuning struct {
	feature.ActorTuning
	handsReachPixels float32 // HandsReachFrameShare at this frame size
}

// newActor describes some points as an actor that has been seen in one step only.
func (t *tuning) newActor(c *cloud) Actor {
	box := c.box(t)
	size := max(box.Width()*t.WidthSizeShare, box.Height())
	return Actor{
		Box: box, Size: size, tuning: t, vx: c.vx / c.n, vy: c.vy / c.n, speed: c.speed / c.n,
		weight: c.n, blobSize: size, seen: *c, largest: *c,
	}
}

// settled reports whether the actor has moved on the spot for a while.
func (a *Actor) settled() bool { return a.onSpot >= a.tuning.SettleSeconds }

// steady reports whether the actor has gone one way for longer than a limb swings.
func (a *Actor) steady() bool { return abs(a.oneWay) > a.tuning.SwingSeconds }

// sideways reports whether the actor's points mostly move one way sideways.
func (a *Actor) sideways() bool { return abs(a.vx) > a.tuning.TravelSpeedShare*a.speed }

func (a *Actor) travels() bool { return !a.settled() && a.sideways() }

// limbOf reports whether the actor has too few points to be a body beside another.
func (a *Actor) limbOf(body *Actor) bool { return a.weight < a.tuning.LimbPointShare*body.weight }

// opposes reports whether two actors travel in opposite directions.
func (a *Actor) opposes(b *Actor) bool { return a.travels() && b.travels() && a.vx*b.vx < 0 }

// Shadow reports whether the actor travels and is wider than high, as the far end of
// a shadow on the ground is.
func (a *Actor) Shadow() bool { return a.travels() && a.aspect > a.tuning.ShadowAspectRatio }

// update brings the actor up to date with the points that it got in this step.
func (a *Actor) update(seconds float32) {
	t := a.tuning
	if a.seen.n < float32(t.MinMovingPoints) {
		// If a steadily moving actor loses its points, assume a dropout and not a stop.
		if a.Still += seconds; a.Age > t.NoiseSteps*seconds && !a.steady() {
			a.onSpot = max(a.onSpot, t.LongSettledSeconds)
		}
		return
	}
	// The velocity comes from the largest blob alone. Otherwise two people who walk
	// apart would average out to one who stands still.
	now, core := t.newActor(&a.seen), t.newActor(&a.largest)
	a.Age, a.Still = a.Age+seconds, 0
	smooth := func(v *float32, to, over float32) { *v += (to - *v) * min(1, seconds/min(over, a.Age)) }
	smoothSize := func(v *float32, to float32) {
		if to > *v {
			smooth(v, to, t.GrowSeconds)
		} else {
			smooth(v, to, t.MemorySeconds)
		}
	}
	switch way := core.vx / abs(core.vx); {
	case !core.travels():
		a.oneWay -= a.oneWay * min(1, seconds/t.MemorySeconds)
	case way*a.oneWay < 0:
		a.oneWay = way * seconds
	default:
		a.oneWay = way * min(abs(a.oneWay)+seconds, t.MaxOneWaySeconds)
	}
	smooth(&a.vx, core.vx, t.StrideSeconds)
	smooth(&a.vy, core.vy, t.StrideSeconds)
	smooth(&a.speed, core.speed, t.StrideSeconds)
	smooth(&a.aspect, now.Box.Width()/now.Box.Height(), t.MemorySeconds)
	smooth(&a.weight, now.weight, t.StrideSeconds)
	smoothSize(&a.Size, now.Size)
	smoothSize(&a.blobSize, core.Size)
	if a.sideways() {
		if !a.settled() || a.steady() {
			a.onSpot = max(0, a.onSpot-t.UnsettleFactor*seconds)
		}
	} else {
		a.onSpot = min(a.onSpot+seconds, t.MaxSettledSeconds)
	}
	// The box grows at once but shrinks slowly, because parts of a body rest in turn.
	shrink := min(1, seconds/t.StrideSeconds)
	if !a.settled() {
		shrink = min(1, t.UnsettledShrinkFactor*shrink)
	}
	b := a.Box.union(now.Box)
	a.Box = Box{
		b.Left + shrink*(now.Box.Left-b.Left), b.Top + shrink*(now.Box.Top-b.Top),
		b.Right + shrink*(now.Box.Right-b.Right), b.Bottom + shrink*(now.Box.Bottom-b.Bottom),
	}
}

// turned reports whether a blob is this actor swinging back, as a limb does.
func (a *Actor) turned(blob *Actor) bool {
	across, down := a.Box.gap(blob.Box)
	return max(across, down) < 0 && !a.steady() && blob.weight > a.tuning.LimbPointShare*a.weight
}

// core is the box in which the actor's body moved in this step. For an actor on the
// spot it holds only the largest blob, because a box around all its parts could
// enclose other people.
func (a *Actor) core() Box {
	switch {
	case a.seen.n == 0:
		return a.Box
	case a.travels():
		return a.seen.box(a.tuning)
	}
	return a.largest.box(a.tuning)
}

// reaches reports whether something this far outside the box may be part of the actor.
func (a *Actor) reaches(across, down float32) bool {
	t := a.tuning
	reach := t.MarginPixels + t.MarginSizes*a.blobSize
	if a.travels() && a.Age > t.FullHeightSeconds {
		return across < reach && down <= t.FullHeightMarginPixels
	}
	return max(across, down) < reach
}

// cost says how badly a point fits the actor. It grows with their distance and with
// the difference in their velocities. If fits is false, the point cannot be the actor's.
func (a *Actor) cost(p Point) (cost float32, fits bool) {
	t := a.tuning
	if !a.reaches(a.Box.gap(Box{p.X, p.Y, p.X, p.Y})) || (a.travels() && p.VX*a.vx < -a.vx*a.vx*t.BackwardSpeedShare) {
		return 0, false
	}
	distance := max(a.Box.distance(p.X, p.Y), -t.MaxDepthPixels)
	return distance + t.VelocityWeightSeconds*(abs(p.VX-a.vx)+abs(p.VY-a.vy)), true
}

// together reports whether b is part of the same actor as the larger a.
func together(a, b *Actor) bool {
	t := a.tuning
	across, down := a.core().gap(b.core())
	gap, limb := max(across, down), b.limbOf(a)
	switch {
	case a.settled() && !b.steady() && (!b.travels() || b.Age == 0):
		size := max(a.blobSize, b.blobSize)
		reach := max(t.SpotReachSizes*size, min(t.HandsReachSizes*size, t.handsReachPixels))
		if a.onSpot > t.LongSettledSeconds && b.Age == 0 && a.Box.distance(b.Box.Centre()) < 0 {
			reach *= t.OwnBoxReachFactor
		}
		return max(across, t.VerticalGapFactor*down) < reach
	case a.settled():
		return limb && gap < 0 && !b.steady()
	case limb && b.Age < t.YoungSeconds:
		return a.reaches(across, down)
	}
	// Otherwise they must touch and move alike, or be mostly in the same place.
	inStep, opposed := abs(a.vx-b.vx) < t.InStepSpeedShare*max(a.speed, b.speed), a.opposes(b)
	shared := max(0, -across) * max(0, -down) / (b.core().Width() * b.core().Height())
	return gap < t.TouchPixels && (inStep || (limb && !opposed)) || (!opposed && shared > t.SamePlaceShare)
}
