package detect

import (
	"math"
	"slices"

	"github.com/kinetrace/kinetrace/vision"
)

// follow moves the actor to its latest box.
func (v *vote) follow(box vision.Region) {
	if v.box.W > 0 {
		v.pace += (box.X + box.W/2 - v.box.X - v.box.W/2 - v.pace) / 2
	}
	v.box = box
}

// shadows reports whether the actor lies at the feet of a far taller one, and goes
// along with it. Whatever stands on that line is as near, so this is no distant
// person: it is the end of a long shadow.
func (v *vote) shadows(o *vote) bool {
	const tallerBy, feetShare, paceShare = 3, 0.25, 0.2
	return o.moving && o.box.H > tallerBy*v.box.H && math.Abs(v.box.Y+v.box.H/2-o.box.Y-o.box.H) < feetShare*o.box.H &&
		v.pace/o.pace > paceShare && o.pace/v.pace > paceShare
}

// overlaps reports whether two actors are largely in one place.
func (v *vote) overlaps(o *vote) bool {
	return v != o && v.box.Overlap(o.box) > 0.2*min(v.box.W*v.box.H, o.box.W*o.box.H)
}

// echoes reports whether the same action is already open where an actor is. The
// actor may then be a stray part of the other, or its shadow.
func (d *Detector) echoes(v *vote, class int) bool {
	return slices.ContainsFunc(d.actors, func(o *vote) bool { return o.open != nil && o.class == class && v.overlaps(o) })
}

// handOver passes the event of an actor that is lost to one that moves in its
// place, and reports whether there was one.
func (d *Detector) handOver(v *vote, gone func(*vote) bool) bool {
	if v.open == nil {
		return false
	}
	// An event that has only just begun was likely one hand's, and the whole actor
	// needs the length of a trajectory to show the same.
	const youngWindows, graceSlices = 3, 4
	young := gone(v) && v.classes[v.class].windows <= youngWindows
	for _, heir := range d.actors {
		if heir.open == nil && !gone(heir) && v.overlaps(heir) && (young || (heir.moving && heir.classes[v.class].sum > 0)) {
			heir.open, heir.class, heir.against, heir.classes[v.class] = v.open, v.class, v.against, v.classes[v.class]
			if v.open = nil; young {
				heir.grace = graceSlices
			}
			return true
		}
	}
	return false
}
