// Package actor groups moving points into actors, and follows each over time.
// It needs no person detector: it goes by nearness, and by whether things
// travel or move on the spot.
//
// What travels moves all over, so it is one connected blob, and it stays apart
// from others that it passes. What moves on the spot shows only some of its
// parts, such as two waving hands, so blobs near it belong to it; for the same
// reason, people who stop and interact are one actor.
//
// Lengths are in pixels of the analysed frame, and time is in seconds.
package actor

// Point is a tracked point that is moving.
type Point struct {
	X, Y   float32
	VX, VY float32
}

// Actor is something that moves as one.
type Actor struct {
	// ID is unique within its [Cast].
	ID  int
	Box Box
	// Size is the box's longer side, which it remembers for a while.
	Size float32
	// Age is the time for which it has moved, and Still that since it last did.
	Age, Still float32

	vx, vy, speed float32 // of its points, smoothed
	seen          cloud   // its points in this step
}

var (
	// travelShare is the part of its points' speed that must go one way across
	// for something to be travelling.
	travelShare = tune("TRAVEL", 0.5)
	spotReach   = tune("SPOT", 0.9)
	trailReach  = tune("TRAIL", 0.25)
)

// sketch is an actor that has only been seen in one step.
func sketch(c *cloud) Actor {
	box := c.box()
	return Actor{Box: box, Size: box.Size(), vx: c.vx / c.n, vy: c.vy / c.n, speed: c.speed / c.n, seen: *c}
}

func (a *Actor) travels() bool { return abs(a.vx) > travelShare*a.speed }

// follow takes in the points of a step.
func (a *Actor) follow(seconds float32) {
	if a.seen.n < leastPoints {
		a.Still += seconds
		return
	}
	// The velocity is that of about a stride, which evens out the limbs.
	const strideSeconds, sizeSeconds = 0.5, 1.5
	now := sketch(&a.seen)
	a.Age, a.Still = a.Age+seconds, 0
	ease := func(v *float32, to, over float32) { *v += (to - *v) * min(1, seconds/min(over, a.Age)) }
	ease(&a.vx, now.vx, strideSeconds)
	ease(&a.vy, now.vy, strideSeconds)
	ease(&a.speed, now.speed, strideSeconds)
	if now.Size > a.Size {
		ease(&a.Size, now.Size, strideSeconds/3)
	} else {
		ease(&a.Size, now.Size, sizeSeconds)
	}
	// A box grows at once, and shrinks slowly where parts rest in turn.
	shrink := min(1, seconds/strideSeconds)
	if a.travels() {
		shrink = min(1, 3*shrink)
	}
	b := a.Box.union(now.Box)
	a.Box = Box{
		b.Left + shrink*(now.Box.Left-b.Left), b.Top + shrink*(now.Box.Top-b.Top),
		b.Right + shrink*(now.Box.Right-b.Right), b.Bottom + shrink*(now.Box.Bottom-b.Bottom),
	}
}

// together reports whether two things are one actor.
func together(a, b *Actor) bool {
	if a.Size < b.Size {
		a, b = b, a
	}
	across, down := a.Box.gap(b.Box)
	part := b.Size < 0.55*a.Size // as a limb or a shadow is
	switch {
	case !a.travels() && (part || !b.travels()):
		return across < spotReach*a.Size && down < spotReach/2*a.Size
	case part:
		return across < trailReach*a.Size && down < trailReach/2*a.Size
	}
	// Two of a size must be side by side, touch, and keep step.
	return across < 0 && down < -b.Box.Height()/2 && abs(a.vx-b.vx) < 0.3*max(a.speed, b.speed)
}
