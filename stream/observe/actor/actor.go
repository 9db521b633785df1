// Package actor groups moving points into actors, and follows each over time.
// It needs no person detector: it goes by nearness, and by whether things
// travel or move on the spot.
//
// What travels moves all over and one way, so it is one blob, and it stays apart
// from others that it passes. What moves on the spot shows only some of its
// parts, such as two waving hands, so blobs near it belong to it; for the same
// reason, people who stop and interact are one actor.
//
// Lengths are in pixels of the analysed frame, and time is in seconds.
package actor

// Point is a place that is moving.
type Point struct {
	X, Y   float32
	VX, VY float32
}

// Actor is something that moves as one.
type Actor struct {
	// ID is unique within its [Tracker].
	ID  int
	Box Box
	// Size is about the box's height, and is remembered for a while.
	Size float32
	// Age is the time for which it has moved, and Still that since it last did.
	Age, Still float32

	vx, vy, speed float32 // of its points, smoothed
	weight        float32 // their number, smoothed
	part          float32 // the size of its largest blob, remembered for a while
	flatness      float32 // its width over its height, smoothed
	oneWay        float32 // the time for which it has gone right, or minus that for left
	onSpot        float32 // the time for which it has lately not travelled
	seen          cloud   // its points in this step
	largest       cloud   // the largest blob among them
}

const (
	// travelShare is the part of its points' speed that must go one way across
	// for something to be travelling.
	travelShare = 0.4
	// settleSeconds is how long it must not have, to be on the spot.
	settleSeconds = 0.5
	// swingSeconds is the longest that a limb goes one way.
	swingSeconds = 0.6
	// spotReach is how far apart, in sizes of the largest, its parts may then be.
	spotReach = 0.9
	// margin is how far outside its box, in sizes, a point may still be an actor's.
	margin = 0.15
	// limbShare is the share of an actor's points below which a blob is a mere part.
	limbShare = 0.3
	// stepShare is the share of their speed by which two that keep step may differ.
	stepShare = 0.35
)

// sketch is an actor that has only been seen in one step.
func sketch(c *cloud) Actor {
	box := c.box()
	return Actor{
		Box: box, Size: box.size(), vx: c.vx / c.n, vy: c.vy / c.n, speed: c.speed / c.n,
		weight: c.n, part: box.size(), seen: *c, largest: *c,
	}
}

func (a *Actor) settled() bool { return a.onSpot >= settleSeconds }

// underWay reports whether the actor has gone one way for longer than a limb does.
func (a *Actor) underWay() bool { return abs(a.oneWay) > swingSeconds }

func (a *Actor) travels() bool { return !a.settled() && abs(a.vx) > travelShare*a.speed }

// Shadow reports whether the actor is wider than high and slides along, as the far end of a
// shadow on the ground does.
func (a *Actor) Shadow() bool { return a.travels() && a.flatness > 1.15 }

// follow takes in the points of a step.
func (a *Actor) follow(seconds float32) {
	if a.seen.n < leastPoints {
		// A steadily moving actor does not stop so soon.
		if a.Still += seconds; a.Age > 2*seconds && !a.underWay() {
			a.onSpot = max(a.onSpot, 2*settleSeconds)
		}
		return
	}
	// The velocity is that of about a stride, which evens out the limbs.
	const strideSeconds, memorySeconds = 0.5, 1.5
	// It is that of the largest blob, so that two who part are not taken to rest.
	now, core := sketch(&a.seen), sketch(&a.largest)
	a.Age, a.Still = a.Age+seconds, 0
	ease := func(v *float32, to, over float32) { *v += (to - *v) * min(1, seconds/min(over, a.Age)) }
	remember := func(v *float32, to float32) {
		if to > *v {
			ease(v, to, strideSeconds/3)
		} else {
			ease(v, to, memorySeconds)
		}
	}
	switch way := core.vx / abs(core.vx); {
	case !core.travels():
		a.oneWay -= a.oneWay * min(1, seconds/memorySeconds)
	case way*a.oneWay < 0:
		a.oneWay = way * seconds
	default:
		a.oneWay = way * min(abs(a.oneWay)+seconds, 2*swingSeconds)
	}
	ease(&a.vx, core.vx, strideSeconds)
	ease(&a.vy, core.vy, strideSeconds)
	ease(&a.speed, core.speed, strideSeconds)
	ease(&a.flatness, now.Box.Width()/now.Box.Height(), memorySeconds)
	ease(&a.weight, now.weight, strideSeconds)
	remember(&a.Size, now.Size)
	remember(&a.part, core.Size)
	if abs(a.vx) > travelShare*a.speed {
		if !a.settled() || a.underWay() {
			a.onSpot = max(0, a.onSpot-2*seconds)
		}
	} else {
		a.onSpot = min(a.onSpot+seconds, 3*settleSeconds)
	}
	// A box grows at once, and shrinks slowly where parts rest in turn.
	shrink := min(1, seconds/strideSeconds)
	if !a.settled() {
		shrink = min(1, 3*shrink)
	}
	b := a.Box.union(now.Box)
	a.Box = Box{
		b.Left + shrink*(now.Box.Left-b.Left), b.Top + shrink*(now.Box.Top-b.Top),
		b.Right + shrink*(now.Box.Right-b.Right), b.Bottom + shrink*(now.Box.Bottom-b.Bottom),
	}
}

// turned reports whether a blob is the actor on its way back, after a swing no
// longer than a limb's.
func (a *Actor) turned(blob *Actor) bool {
	across, down := a.Box.gap(blob.Box)
	return max(across, down) < 0 && !a.underWay() && blob.weight > limbShare*a.weight
}

// core is where the actor's body moved in this step. The box around the parts of
// one on the spot could hold others, so only the largest counts.
func (a *Actor) core() Box {
	switch {
	case a.seen.n == 0:
		return a.Box
	case a.travels():
		return a.seen.box()
	}
	return a.largest.box()
}

// reaches reports whether something this far outside the box may be the actor's.
// A steadily moving actor has shown its height after a few steps.
func (a *Actor) reaches(across, down float32) bool {
	reach := pointPixels + margin*a.part
	const grownSeconds = 0.3
	if a.travels() && a.Age > grownSeconds {
		return across < reach && down <= pointPixels+1
	}
	return max(across, down) < reach
}

// misfit grows with a point's distance from the actor, and with the difference
// in their velocities. The point is not the actor's unless it fits at all.
func (a *Actor) misfit(p Point) (misfit float32, fits bool) {
	const seconds = 0.1 // in which that difference would part them
	distance := max(a.Box.distance(p.X, p.Y), -pointPixels)
	if !a.reaches(a.Box.gap(Box{p.X, p.Y, p.X, p.Y})) || (a.travels() && p.VX*a.vx < -a.vx*a.vx/4) {
		return 0, false
	}
	return distance + seconds*(abs(p.VX-a.vx)+abs(p.VY-a.vy)), true
}

// together reports whether two things are one actor. A is the larger.
func together(a, b *Actor) bool {
	across, down := a.core().gap(b.core())
	gap, limb := max(across, down), b.weight < limbShare*a.weight
	switch {
	case a.settled() && !b.underWay() && (!b.travels() || b.Age == 0):
		// Small parts may be hands, which are further apart for their size.
		const handsPixels = 28
		part := max(a.part, b.part)
		reach := max(spotReach*part, min(2*part, handsPixels))
		if a.onSpot > 2*settleSeconds && b.Age == 0 && a.Box.distance(b.Box.Centre()) < 0 {
			reach *= 2 // it has long been on the spot, and has moved there before
		}
		return max(across, 2*down) < reach
	case a.settled():
		return limb && gap < 0 && !b.underWay()
	case limb && b.Age < settleSeconds:
		return a.reaches(across, down)
	}
	// Otherwise they must touch, and keep step or be mostly in the same place.
	inStep := abs(a.vx-b.vx) < stepShare*max(a.speed, b.speed)
	opposed := a.travels() && b.travels() && a.vx*b.vx < 0
	shared := max(0, -across) * max(0, -down) / (b.core().Width() * b.core().Height())
	return gap < 1.5*pointPixels && (inStep || (limb && !opposed)) || (!opposed && shared > 0.5)
}
