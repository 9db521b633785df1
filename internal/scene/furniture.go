package scene

import (
	"math"

	"gonum.org/v1/gonum/spatial/r3"
)

type furnitureKind int

const (
	floor furnitureKind = iota // no furniture
	chair
	stool
	sofa
	bed
)

// How far the hips are behind the edge of the furniture in sitting, and how much further in lying.
const sittingInset, lyingInset = 0.1, 0.1

// furniture is what a script's performer sits or lies on. Its units are body heights.
type furniture struct {
	kind   furnitureKind
	height float64
	key    int // of the script: one at which the performer rests on it
}

func newFurniture(kind furnitureKind, rng sampler) furniture {
	heights := [...][2]float64{chair: {0.23, 0.28}, stool: {0.12, 0.3}, sofa: {0.19, 0.25}, bed: {0.2, 0.31}}
	return furniture{kind: kind, height: rng.between(heights[kind][0], heights[kind][1])}
}

// placeFurniture puts the furniture under the current stance.
func (s *script) placeFurniture() { s.furniture.key = len(s.keys) - 1 }

// edge returns axes on the floor below the middle of the furniture's front edge.
func (s *script) edge() axes {
	k := s.keys[s.furniture.key]
	a := upright.movedTo(vec(k.x, 0, k.z)).turned(k.yaw)
	return a.movedTo(a.at(0, 0, sittingInset+lyingInset*math.Abs(sin(k.tilt))))
}

// block is a box that never moves, and so is drawn into the backdrop. Its units are metres.
type block struct {
	axes
	low, high r3.Vec
	fabric    fabric
}

// blocks returns the performer's furniture.
func (p performer) blocks() (all []block) {
	if p.script == nil {
		return nil
	}
	rng, ground, edge := newSampler(p.Style, forFurniture, 0), p.ground(), p.script.edge()
	place := axes{ground.at(p.scale*edge.origin.X, 0, p.scale*edge.origin.Z), ground.direction(edge.side), upright.up, ground.direction(edge.ahead)}
	cover, frame, top := newCloth(rng), newCloth(rng), p.script.furniture.height
	for !standsOutFrom(p.Figure, cover) {
		cover = newCloth(rng)
	}
	cover.grain *= 2
	add := func(f fabric, left, right, bottom, top, back, front float64) {
		all = append(all, block{place, r3.Scale(p.scale, vec(min(left, right), bottom, back)), r3.Scale(p.scale, vec(max(left, right), top, front)), f})
	}
	switch kind := p.script.furniture.kind; kind {
	case floor:
	case chair, stool:
		const half, bar = 0.12, 0.018
		add(cover, -half, half, top-0.03, top, -2*half, 0)
		post := top
		if kind == chair {
			post += rng.between(0.2, 0.28)
			add(cover, -half, half, post-rng.between(0.07, 0.18), post, -2*half-bar, -2*half)
		}
		for _, side := range sides {
			add(frame, side*half, side*(half-bar), 0, top, -bar, 0)
			add(frame, side*half, side*(half-bar), 0, post, -2*half-bar, -2*half)
		}
	case sofa:
		add(cover, -0.6, 0.6, 0.02, top, -0.36, 0)
		add(cover, -0.68, 0.68, 0.02, top+rng.between(0.18, 0.26), -0.46, -0.36)
		for _, side := range sides {
			add(cover, side*0.6, side*0.68, 0.02, top+0.07, -0.36, 0)
		}
	case bed:
		width, side := rng.between(0.52, 0.9), rng.sign()
		add(cover, -0.6, 0.6, top-0.1, top, -width, 0)
		add(frame, -0.59, 0.59, rng.between(0, 0.08), top-0.1, 0.01-width, -0.01)
		add(frame, side*0.6, side*0.63, 0, top+rng.between(0, 0.15), -width, 0)
	}
	return all
}

// hit returns the depth at which a ray from the camera meets the block, and its tone there. The
// depth is infinite if the ray misses.
func (b *block) hit(v view, ray r3.Vec, l light) (depth, tone float64) {
	origin, way := b.local(r3.Sub(v.origin, b.origin)), b.local(ray)
	depth, leaves := 0.0, math.Inf(1)
	var normal r3.Vec
	for _, axis := range [...]r3.Vec{upright.side, upright.up, upright.ahead} {
		speed := r3.Dot(way, axis)
		first, second := r3.Dot(r3.Sub(b.low, origin), axis)/speed, r3.Dot(r3.Sub(b.high, origin), axis)/speed
		if enters := min(first, second); enters > depth {
			depth, normal = enters, r3.Scale(-math.Copysign(1, speed), axis)
		}
		if leaves = min(leaves, max(first, second)); leaves < depth {
			break
		}
	}
	if !(nearest < depth && depth <= leaves) {
		return math.Inf(1), 0
	}
	at := step(origin, depth, way)
	lit := 0.8*l.ambient + 1.5*(1-l.ambient)*unit(0.25+0.75*r3.Dot(b.direction(normal), l.towards))
	return depth, lit * b.fabric.shade(at.X+at.Z*math.Abs(normal.X), at.Y+at.Z*math.Abs(normal.Y), depth/v.focal)
}
