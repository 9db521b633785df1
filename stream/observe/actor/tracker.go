package actor

import (
	"cmp"
	"math"
	"slices"

	"github.com/kinetrace/kinetrace/feature"
)

// Tracker follows the actors of one zone. In a crowd, it follows the actors that came
// first until they end, and gives a free place to the largest of the others.
type Tracker struct {
	// Actors are in the order of their ids.
	Actors []Actor

	tuning    tuning
	lastID    int
	blobs     blobs
	claimants []int // for each point, the id of the actor that it fits best, or 0
}

// NewTracker returns a tracker without actors. Call [Tracker.Reset] before the first step.
func NewTracker(s feature.Settings) *Tracker {
	handsReach := s.Tuning.Actor.HandsReachFrameShare * math.Sqrt(float64(s.Pixels))
	return &Tracker{tuning: tuning{s.Tuning.Actor, float32(handsReach)}, blobs: blobs{spacing: s.Tuning.Tracker.PointSpacingPixels()}}
}

// Reset forgets the actors, and sets the size of the frames to come. Ids are not used again.
func (t *Tracker) Reset(width, height int) {
	t.Actors, t.blobs = t.Actors[:0], newBlobs(width, height, t.blobs.spacing)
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

// Step updates the actors from the points that moved in the last step. The points
// must lie within the frame, on a grid of [feature.TrackerTuning.PointSpacingPixels].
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
	// Blobs that an actor has claimed are assigned first, and larger ones before smaller.
	found := t.blobs.find(points, t.claimants)
	slices.SortStableFunc(found, func(a, b blob) int {
		return cmp.Or(cmp.Compare(min(b.claimant, 1), min(a.claimant, 1)), cmp.Compare(b.n, a.n))
	})
	for i := range found {
		t.assign(&found[i])
	}
	for i := range t.Actors {
		t.Actors[i].update(seconds)
	}
	t.Actors = slices.DeleteFunc(t.Actors, func(a Actor) bool {
		// An actor that has been still for longer than it moved was noise.
		return a.Still > t.tuning.RestSeconds || a.Still > a.Age || (a.Still > t.tuning.LostSeconds && !a.settled())
	})
	t.merge()
}

// claimant returns the id of the actor that a point fits best, or 0. It favours
// actors that move steadily, and puts those at rest last.
func (t *Tracker) claimant(p Point) int {
	id, least := 0, float32(math.MaxFloat32)
	for i := range t.Actors {
		a := &t.Actors[i]
		if cost, fits := a.cost(p); fits {
			if a.Still > 0 {
				cost += a.Size
			} else if !a.steady() {
				cost += t.tuning.UnsteadyPenaltyPixels
			}
			if cost < least {
				id, least = a.ID, cost
			}
		}
	}
	return id
}

// assign gives a blob to the actor that claimed it, or else to any actor that accepts
// it, or else makes it a new actor.
func (t *Tracker) assign(b *blob) {
	candidate := t.tuning.newActor(&b.cloud)
	if a := t.Find(b.claimant); a != nil && a.accept(&candidate, true) {
		return
	}
	for i := range t.Actors {
		if t.Actors[i].accept(&candidate, false) {
			return
		}
	}
	if b.n < float32(t.tuning.MinNewPoints) {
		return
	}
	if len(t.Actors) == t.tuning.MaxActors {
		stillest := slices.MaxFunc(t.Actors, func(a, b Actor) int { return cmp.Compare(a.Still, b.Still) })
		if stillest.Still == 0 {
			return
		}
		t.Actors = slices.DeleteFunc(t.Actors, func(a Actor) bool { return a.ID == stillest.ID })
	}
	t.lastID++
	candidate.ID = t.lastID
	t.Actors = append(t.Actors, candidate)
}

// accept adds a blob to the actor if it belongs with the larger blobs that the actor
// has got in this step, and reports whether it did. If the actor refuses a blob that
// it claimed, then people who were one actor are separating.
func (a *Actor) accept(blob *Actor, claimed bool) bool {
	if a.seen.n == 0 {
		if !claimed && a.turned(blob) {
			claimed, a.onSpot = true, max(a.onSpot, a.tuning.LongSettledSeconds)
		}
		if claimed || (a.settled() && together(a, blob)) {
			a.seen, a.largest = blob.seen, blob.seen
			return true
		}
		return false
	}
	across, down := a.core().gap(blob.Box)
	if together(a, blob) || (claimed && !a.opposes(blob) && a.reaches(across-a.tuning.MarginSizes*a.blobSize, down)) {
		a.seen.join(&blob.seen)
		return true
	}
	return false
}

// covers reports whether b is small, and has come to rest inside this actor's box.
func (a *Actor) covers(b *Actor) bool {
	return b.Still > 0 && b.limbOf(a) && a.Box.distance(b.Box.Centre()) < 0
}

// merge joins actors that turn out to be one. The larger keeps its id, unless it is
// young and the smaller is established.
func (t *Tracker) merge() {
	for i := len(t.Actors) - 1; i >= 0; i-- {
		b := &t.Actors[i]
		for k := range t.Actors {
			a := &t.Actors[k]
			if k != i && a.Still == 0 && a.weight >= b.weight && ((b.Still == 0 && together(a, b)) || a.covers(b)) {
				if a.Age < t.tuning.YoungSeconds && b.Age > t.tuning.EstablishedSeconds {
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

// Owner returns the id of the actor that a trajectory belongs to, or 0. The trajectory
// ended at x, y, and began so many seconds earlier at fromX, fromY. A point can slip
// off its actor on the way, so it is enough that one end is on the actor.
func (t *Tracker) Owner(x, y, fromX, fromY, seconds float32) int {
	owner, least := 0, float32(math.MaxFloat32)
	for i := range t.Actors {
		a := &t.Actors[i]
		if min(a.Age, seconds-a.Still) < seconds*t.tuning.OwnerTimeShare {
			continue
		}
		then := a.Box
		if a.travels() {
			then = then.moved(-a.vx*seconds, -a.vy*seconds)
		}
		now, before := a.Box.distance(x, y), then.distance(fromX, fromY)
		cost := now + before + abs(x-fromX-a.vx*seconds)*t.tuning.OwnerMoveWeight
		if min(now, before) < t.tuning.MarginPixels+t.tuning.MarginSizes*a.Size && cost < least {
			owner, least = a.ID, cost
		}
	}
	return owner
}
