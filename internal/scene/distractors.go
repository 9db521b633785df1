package scene

import (
	"math"

	"gonum.org/v1/gonum/spatial/r3"
)

// newGesturing moves the arms and the trunk through random postures, as in talking, working or
// exercising. Half of the time it alternates between two postures, so that a model learns that not
// all repetition is waving. A raised hand never swings sideways.
func newGesturing(seconds float64, near bool, rng sampler) motion {
	type posture struct {
		arms               [2]arm
		lean, tilt, crouch float64
	}
	repeats, trunk := rng.chance(0.5), rng.mostlyLow(0.1, 1)
	randomArm := func() arm {
		switch kind := rng.Float64(); {
		case kind < 0.2: // in front of the face
			return newArm(bearing{rng.between(5, 25), rng.between(30, 70)}, bearing{-rng.between(140, 175), rng.between(10, 40)})
		case kind < 0.45: // stretched out
			reach := bearing{rng.between(0, 70), rng.between(40, 88)}
			return newArm(reach, reach)
		}
		return newArm(bearing{rng.between(5, 50), rng.between(-10, 50)}, bearing{rng.between(-100, 70), rng.between(25, 85)})
	}
	together, oneArm := rng.chance(0.4), rng.chance(0.3)
	postures, beat := make([]posture, 12), rng.between(0.5, 1.3)
	if repeats {
		postures, beat, trunk = postures[:2], rng.between(0.25, 0.7), trunk/4
	}
	for i := range postures {
		p := posture{[2]arm{randomArm(), randomArm()}, trunk * rng.between(-8, 60), trunk * rng.spread(16), trunk * rng.mostlyLow(0, 0.22)}
		if together {
			p.arms[1] = p.arms[0]
		} else if oneArm {
			p.arms[1] = hangingArm
		}
		if near { // on a chair
			p.lean, p.crouch = p.lean/3, p.crouch/6
		}
		postures[i] = p
	}
	sway := newSway(seconds, rng.between(0.3, 1.5), rng)
	return func(t float64) pose {
		p, busy := sway(t), envelope(t, seconds, 0.5)
		beats, within := math.Modf(t / beat)
		from, to, share := postures[int(beats)%len(postures)], postures[(int(beats)+1)%len(postures)], ease(within)
		for i := range sides {
			p.arms[i] = hangingArm.towards(from.arms[i].towards(to.arms[i], share), busy)
		}
		crouch := busy * mix(from.crouch, to.crouch, share)
		p.lean, p.tilt = p.lean+busy*mix(from.lean, to.lean, share), p.tilt+busy*mix(from.tilt, to.tilt, share)
		p.hips.Y, p.hips.Z = p.hips.Y-crouch, -0.5*crouch
		return p
	}
}

// tableMetres is the height of a table.
const tableMetres = 0.75

// newHandling returns objects on a table, and an arm that reaches in from above or from the side to
// add, remove or move one of them.
func newHandling(p Performance) shape {
	b, rng := newBody(p.Figure), newSampler(p.Style, forStyle, 0)
	onTable := func() r3.Vec { return vec(rng.spread(0.3), tableMetres, rng.spread(0.12)) }
	things := make([]limb, 1+rng.IntN(4))
	for i := range things {
		radius := rng.between(0.025, 0.06)
		foot := step(onTable(), radius, upright.up)
		things[i] = limb{
			from: foot, to: step(foot, rng.between(0.02, 0.2), upright.up), fromRadius: radius, toRadius: radius * rng.between(0.5, 1),
			side: upright.side, wide: rng.mostlyLow(0, 1), boxy: rng.chance(0.5), fabric: newCloth(rng),
		}
	}
	held, top := things[0], newCloth(rng)
	reach := upright.tilted(rng.spread(90)).leaned(rng.spread(25))
	away := func() r3.Vec { return step(vec(rng.spread(0.2), 0.15, 0), 0.5, reach.up) }
	// The hand's waypoints, relative to where it grips the resting object. It grips at the second
	// waypoint and lets go at the fourth.
	stops := [5]r3.Vec{away(), {}, vec(rng.spread(0.2), rng.between(0.02, 0.2), 0), vec(rng.spread(0.3), 0, 0), away()}
	if rng.chance(0.5) {
		stops[3] = away()
		stops[4] = stops[3]
	}
	backwards, tremor := rng.chance(0.5), rng.drift(1.2)
	times := [len(stops)]float64{0, rng.between(0.15, 0.3), rng.between(0.42, 0.58), rng.between(0.7, 0.85), 1}
	place := func(progress float64) r3.Vec {
		at := stops[0]
		for i := 1; i < len(stops); i++ {
			at = between(at, stops[i], ease((progress-times[i-1])/(times[i]-times[i-1])))
		}
		return at
	}
	return func(dst []limb, t float64) []limb {
		progress := t / (p.End - p.Start)
		if backwards {
			progress = 1 - progress
		}
		for z := -0.2; z < 0.25; z += 0.05 {
			dst = append(dst, limb{from: vec(-0.9, tableMetres-0.04, z), to: vec(0.9, tableMetres-0.04, z), fromRadius: 0.04, toRadius: 0.04, side: upright.up, boxy: true, fabric: top})
		}
		carried, moved := held, place(min(max(progress, times[1]), times[3]))
		carried.from, carried.to = r3.Add(held.from, moved), r3.Add(held.to, moved)
		dst = append(append(dst, things[1:]...), carried)

		// The arm is in body heights, and its fingers are at the origin.
		first, straight := len(dst), reach.tilted(5*tremor.at(t))
		dst = b.arm(dst, 1, arm{}.bones(straight.movedTo(r3.Scale(upperArm+forearm+0.08, straight.up)), 1))
		grip := r3.Add(step(held.to, -held.toRadius, upright.ahead), place(progress))
		for i := range dst[first:] {
			l := &dst[first+i]
			l.from, l.to = step(grip, b.height, l.from), step(grip, b.height, l.to)
			l.fromRadius, l.toRadius = b.height*l.fromRadius, b.height*l.toRadius
		}
		return dst
	}
}
