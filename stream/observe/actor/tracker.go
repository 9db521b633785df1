package actor

import (
	"cmp"
	"math"
	"slices"
)

const (
	// MaxActors bounds the actors of a tracker. In a crowd, those that came first
	// are followed to their end, and the largest of the others takes a free place.
	MaxActors = 8
	// pointPixels is the distance between neighbouring points.
	pointPixels = 4
	// restSeconds is how long an actor that has stopped is remembered, and
	// goneSeconds how long one that was travelling is.
	restSeconds, goneSeconds = 2, 0.6
	// leastPoints is how many show that an actor moves, and newPoints that there is a new one.
	leastPoints = 2
	newPoints   = 4
)

// Tracker is the actors of one view.
type Tracker struct {
	// Actors are in the order of their ids.
	Actors []Actor

	lastID    int
	blobs     blobs
	claimants []int // of each point: an actor's id, or 0
}

// Reset forgets the actors, and takes the size of the frames to come. Ids are not used again.
func (t *Tracker) Reset(width, height int) {
	t.Actors, t.blobs = t.Actors[:0], newBlobs(width, height, pointPixels)
}

// Find returns the actor with an id, or nil.
func (t *Tracker) Find(id int) *Actor {
	for i := range t.Actors {
		if t.Actors[i].ID == id {
			return &t.Actors[i]
		}
	}
	return nil
}

// Step takes the points that moved in the last step. They lie within the frame,
// on a grid of 4 pixels.
func (t *Tracker) Step(points []Point, seconds float32) {
	for i := range t.Actors {
		a := &t.Actors[i]
		if a.seen = (cloud{}); a.Still == 0 && a.travels() {
			a.Box = a.Box.moved(a.vx*seconds, a.vy*seconds)
		}
	}
	t.claimants = t.claimants[:0]
	for _, p := range points {
		t.claimants = append(t.claimants, t.claimant(p))
	}
	// Actors take their own blobs first, and the largest first.
	found := t.blobs.find(points, t.claimants)
	slices.SortStableFunc(found, func(a, b blob) int {
		return cmp.Or(cmp.Compare(min(b.claimant, 1), min(a.claimant, 1)), cmp.Compare(b.n, a.n))
	})
	for i := range found {
		t.place(&found[i])
	}
	for i := range t.Actors {
		t.Actors[i].follow(seconds)
	}
	t.Actors = slices.DeleteFunc(t.Actors, func(a Actor) bool {
		// What moved only for a moment was noise.
		return a.Still > restSeconds || a.Still > a.Age || (a.Still > goneSeconds && !a.settled())
	})
	t.merge()
}

// claimant returns the actor that a point fits best. One that is under way
// comes first, and one at rest last.
func (t *Tracker) claimant(p Point) int {
	id, least := 0, float32(math.MaxFloat32)
	for i := range t.Actors {
		a := &t.Actors[i]
		if misfit, fits := a.misfit(p); fits {
			if a.Still > 0 {
				misfit += a.Size
			} else if !a.underWay() {
				misfit += 2 * pointPixels
			}
			if misfit < least {
				id, least = a.ID, misfit
			}
		}
	}
	return id
}

// place gives a blob to its claimant, or to an actor that it is together with,
// or makes it a new one.
func (t *Tracker) place(b *blob) {
	s := sketch(&b.cloud)
	if a := t.Find(b.claimant); a != nil && a.take(&s, true) {
		return
	}
	for i := range t.Actors {
		if t.Actors[i].take(&s, false) {
			return
		}
	}
	if b.n < newPoints {
		return
	}
	if len(t.Actors) == MaxActors {
		stillest := slices.MaxFunc(t.Actors, func(a, b Actor) int { return cmp.Compare(a.Still, b.Still) })
		if stillest.Still == 0 {
			return
		}
		t.Actors = slices.DeleteFunc(t.Actors, func(a Actor) bool { return a.ID == stillest.ID })
	}
	t.lastID++
	s.ID = t.lastID
	t.Actors = append(t.Actors, s)
}

// take adds a blob if it goes with the larger ones that the actor has taken in
// this step. If a claimed one does not, those who were one actor are parting.
func (a *Actor) take(blob *Actor, claimed bool) bool {
	if a.seen.n == 0 {
		if !claimed && a.turned(blob) {
			claimed, a.onSpot = true, max(a.onSpot, 2*settleSeconds)
		}
		if claimed || (a.settled() && together(a, blob)) {
			a.seen, a.largest = blob.seen, blob.seen
			return true
		}
		return false
	}
	across, down := a.core().gap(blob.Box)
	opposed := a.travels() && blob.travels() && a.vx*blob.vx < 0
	if together(a, blob) || (claimed && !opposed && a.reaches(across-margin*a.part, down)) {
		a.seen.join(&blob.seen)
		return true
	}
	return false
}

// covers reports whether a small actor has come to rest inside this one.
func (a *Actor) covers(b *Actor) bool {
	return b.Still > 0 && b.weight < limbShare*a.weight && a.Box.distance(b.Box.Centre()) < 0
}

// merge joins moving actors that are together. The larger goes on.
func (t *Tracker) merge() {
	for i := len(t.Actors) - 1; i >= 0; i-- {
		b := &t.Actors[i]
		for k := range t.Actors {
			a := &t.Actors[k]
			if k != i && a.Still == 0 && a.weight >= b.weight && ((b.Still == 0 && together(a, b)) || a.covers(b)) {
				// Unless the smaller has a history, and the larger none.
				if a.Age < settleSeconds && b.Age > 2*settleSeconds {
					a, b, i = b, a, k
				}
				a.Box, a.weight = a.Box.union(b.Box), a.weight+b.weight
				t.Actors = slices.Delete(t.Actors, i, i+1)
				t.merge()
				return
			}
		}
	}
}

// Owner returns the id of the actor whose trajectory ended at a place and began
// some seconds before at another, or 0. A point can fall off on the way, so
// either end counts.
func (t *Tracker) Owner(x, y, fromX, fromY, seconds float32) int {
	owner, least := 0, float32(math.MaxFloat32)
	for i := range t.Actors {
		a := &t.Actors[i]
		// It must have moved for a good part of that time.
		if min(a.Age, seconds-a.Still) < seconds*0.45 {
			continue
		}
		then := a.Box
		if a.travels() {
			then = then.moved(-a.vx*seconds, -a.vy*seconds)
		}
		now, before := a.Box.distance(x, y), then.distance(fromX, fromY)
		// Among neighbours, the trajectory's own velocity tells.
		misfit := now + before + abs(x-fromX-a.vx*seconds)/4
		if min(now, before) < pointPixels+margin*a.Size && misfit < least {
			owner, least = a.ID, misfit
		}
	}
	return owner
}
