package actor

import (
	"cmp"
	"math"
	"slices"
)

const (
	// MaxActors bounds the actors of a cast. In a crowd, those that came first
	// are followed to their end, and the largest of the others takes a free place.
	MaxActors = 8
	// restSeconds is how long an actor that has stopped is remembered, and
	// goneSeconds how long one that was travelling is.
	restSeconds, goneSeconds = 2, 0.7
)

var (
	// leastPoints is how many show that an actor moves, and newPoints that there is a new one.
	leastPoints = tune("LEASTP", 2)
	newPoints   = tune("NEWP", 5)
)

// Cast is the actors of one view.
type Cast struct {
	// Actors are in the order of their ids.
	Actors []Actor

	lastID int
	blobs  blobs
	order  []int
}

// Reset forgets the actors, and takes the size of the frames to come. Ids are not used again.
func (c *Cast) Reset(width, height int) { c.Actors, c.blobs = c.Actors[:0], newBlobs(width, height) }

// Step takes the points that moved in the last step, all within the frame.
func (c *Cast) Step(points []Point, seconds float32) {
	for i := range c.Actors {
		a := &c.Actors[i]
		if a.seen = (cloud{}); a.Still == 0 && a.travels() {
			a.Box = a.Box.moved(a.vx*seconds, a.vy*seconds)
		}
	}
	c.blobs.find(points)
	c.order = c.order[:0]
	for blob := range c.blobs.clouds {
		c.order = append(c.order, blob)
	}
	slices.SortStableFunc(c.order, func(a, b int) int { return cmp.Compare(c.blobs.clouds[b].n, c.blobs.clouds[a].n) })
	for _, blob := range c.order {
		c.place(blob, points)
	}
	for i := range c.Actors {
		c.Actors[i].follow(seconds)
	}
	c.Actors = slices.DeleteFunc(c.Actors, func(a Actor) bool {
		// What moved only for a moment was noise.
		return a.Still > restSeconds || a.Still > a.Age || (a.Still > goneSeconds && a.travels())
	})
	c.merge()
}

// place gives a blob to the moving actors that it touches, or to one that it is
// together with, or makes it a new one.
func (c *Cast) place(blob int, points []Point) {
	seen := &c.blobs.clouds[blob]
	s := sketch(seen)
	touched := make([]*Actor, 0, MaxActors)
	for i := range c.Actors {
		a := &c.Actors[i]
		if across, down := a.Box.gap(s.Box); a.Still == 0 && across < 0 && down < 0 && a.admits(&s) {
			touched = append(touched, a)
		}
	}
	switch len(touched) {
	case 0:
	case 1:
		touched[0].seen.join(seen)
		return
	default:
		for i, p := range points {
			if c.blobs.of[i] == blob {
				slices.MinFunc(touched, func(a, b *Actor) int { return cmp.Compare(a.misfit(p), b.misfit(p)) }).seen.add(p)
			}
		}
		return
	}
	for i := range c.Actors {
		if a := &c.Actors[i]; together(a, &s) && a.admits(&s) {
			a.seen.join(seen)
			return
		}
	}
	if seen.n < newPoints {
		return
	}
	if len(c.Actors) == MaxActors {
		stillest := 0
		for i, a := range c.Actors {
			if a.Still > c.Actors[stillest].Still {
				stillest = i
			}
		}
		if c.Actors[stillest].Still == 0 {
			return
		}
		c.Actors = slices.Delete(c.Actors, stillest, stillest+1)
	}
	c.lastID++
	s.ID = c.lastID
	c.Actors = append(c.Actors, s)
}

// admits reports whether a blob goes with the larger ones that the actor has
// been given in this step. If not, those who were one actor are parting.
func (a *Actor) admits(blob *Actor) bool {
	if a.seen.n == 0 {
		return true
	}
	rest := *a
	rest.Box = a.seen.box()
	if !a.travels() {
		// The parts of something on the spot may each seem to travel.
		across, down := rest.Box.gap(blob.Box)
		return max(across, down) < 1.5*max(rest.Box.Size(), blob.Size, a.Box.Height())
	}
	rest.Size = max(rest.Box.Size(), min(a.Size, a.Box.Height()))
	across, down := rest.Box.gap(blob.Box)
	return together(&rest, blob) || (across < 0 && down < trailReach/2*rest.Size && abs(blob.vx-a.vx) < a.speed)
}

// misfit grows with a point's distance from the actor, and with the difference
// in their velocities.
func (a *Actor) misfit(p Point) float32 {
	const seconds = 0.1 // in which that difference would part them
	return a.Box.distance(p.X, p.Y) + seconds*(abs(p.VX-a.vx)+abs(p.VY-a.vy))
}

// merge joins moving actors that are together. The older goes on.
func (c *Cast) merge() {
	for i := 0; i < len(c.Actors); i++ {
		for k := len(c.Actors) - 1; k > i; k-- {
			a, b := &c.Actors[i], &c.Actors[k]
			if a.Still == 0 && b.Still == 0 && together(a, b) {
				a.Box = a.Box.union(b.Box)
				a.Size = max(a.Size, b.Size)
				c.Actors = slices.Delete(c.Actors, k, k+1)
			}
		}
	}
}

// Owner returns the id of the actor whose trajectory ended at a place and began
// some seconds before at another, or 0. A point can fall off on the way, so
// either end counts.
func (c *Cast) Owner(x, y, fromX, fromY, seconds float32) int {
	owner, least := 0, float32(math.MaxFloat32)
	for i := range c.Actors {
		a := &c.Actors[i]
		then := a.Box
		if a.travels() {
			then = then.moved(-a.vx*seconds, -a.vy*seconds)
		}
		now, before := a.Box.distance(x, y), then.distance(fromX, fromY)
		if sum := now + before; min(now, before) < trailReach*a.Size && sum < least {
			owner, least = a.ID, sum
		}
	}
	return owner
}
