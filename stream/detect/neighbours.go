package detect

import (
	"math"
	"slices"

	"github.com/kinetrace/kinetrace/vision"
)

// follow moves the actor to its latest box, and updates its speed.
func (a *actorState) follow(box vision.Region, smoothing float64) {
	if a.box.W > 0 {
		a.speed += (box.X + box.W/2 - a.box.X - a.box.W/2 - a.speed) * smoothing
	}
	a.box = box
}

// isShadow reports whether an actor is level with the feet of a far taller one, and
// moves along with it. Anything on the ground at that level is equally far from the
// camera, so the small actor is not a distant person but the end of a long shadow.
func (d *Detector) isShadow(a *actorState) bool {
	t := &d.bundle.Detection
	return slices.ContainsFunc(d.actors, func(o *actorState) bool {
		return o.moving && o.box.H > t.ShadowHeightFactor*a.box.H &&
			math.Abs(a.box.Y+a.box.H/2-o.box.Y-o.box.H) < t.ShadowFeetShare*o.box.H &&
			a.speed/o.speed > t.ShadowSpeedShare && o.speed/a.speed > t.ShadowSpeedShare
	})
}

// samePlace reports whether the boxes of two different actors largely overlap, or the
// actors share their trajectories.
func (d *Detector) samePlace(a, o *actorState) bool {
	return a != o && (a.group != 0 && a.group == o.group || a.box.Overlap(o.box) > d.bundle.Detection.SamePlaceShare*min(a.box.W*a.box.H, o.box.W*o.box.H))
}

// isDuplicate reports whether another actor in the same place already has an open event
// of this class. The actor may then be a stray part of the other, or its shadow.
func (d *Detector) isDuplicate(a *actorState, class int) bool {
	return slices.ContainsFunc(d.actors, func(o *actorState) bool { return o.open != nil && o.class == class && d.samePlace(a, o) })
}

// handOver passes the event of an actor that is lost or has stopped to another actor
// that moves in the same place, and reports whether it found one.
func (d *Detector) handOver(a *actorState, gone func(*actorState) bool) bool {
	if a.open == nil {
		return false
	}
	t := &d.bundle.Detection
	young := gone(a) && a.classes[a.class].windows <= float64(t.YoungEventWindows)
	for _, heir := range d.actors {
		if heir.open == nil && !gone(heir) && d.samePlace(a, heir) && (young || (heir.moving && heir.classes[a.class].sum > 0)) {
			heir.open, heir.class, heir.against, heir.classes[a.class] = a.open, a.class, a.against, a.classes[a.class]
			if a.open = nil; young {
				heir.grace = t.GraceSlices
			}
			return true
		}
	}
	return false
}
