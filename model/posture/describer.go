package posture

import (
	"math"

	"github.com/kinetrace/kinetrace/feature"
	"github.com/kinetrace/kinetrace/model"
)

// The numbers of bins for the trunk and legs, for the arms, for the movement of the body as a
// whole, for that of its limbs, and for pairs of a movement and a posture.
const bodyBins, armBins, movementBins, limbBins, pairBins = 104, 56, 76, 37, 115

// Shape gives the sizes of the slices of posture. Each group of bins is a vocabulary, so the
// groups have equal weight.
func Shape() model.Shape {
	return model.Shape{Words: []int{bodyBins, armBins, movementBins, limbBins, pairBins}}
}

// A speed is measured over the last quickSlices, and a change over the last slowSlices.
const quickSlices, slowSlices = 2, 6

// sliceWeight stands in a slice for its number of trajectories. It is so large that no slice is
// discounted as mostly noise.
const sliceWeight = 10_000

// Describer turns one actor's poses into slices. The zero value has seen nothing.
type Describer struct {
	past []sighting // the latest, oldest first
	now  int        // counts the slices
	size float64
	last [bodyBins + armBins + movementBins + limbBins + pairBins]float32
}

// sighting is a pose that the network found in a slice.
type sighting struct {
	skeleton
	slice int
}

// Reset forgets the past.
func (d *Describer) Reset() { *d = Describer{past: d.past[:0]} }

// Push overwrites dst with the next slice. The pose is nil if the actor has none, and the slice is
// then empty. If the pose is not fresh, the last slice is repeated, because the network is run less
// often only while little changes. Aspect is the picture's width over its height.
func (d *Describer) Push(dst *model.Slice, pose *feature.Pose, fresh bool, aspect float64) {
	d.now++
	if dst.Clear(); pose == nil {
		return
	}
	if fresh || len(d.past) == 0 {
		d.describe(newSkeleton(pose, aspect))
	}
	dst.Trajectories = sliceWeight
	copy(dst.Counts, d.last[:])
}

// before returns the latest sighting that is at least so many slices old, or else the oldest,
// and its age in seconds.
func (d *Describer) before(slices int) (*skeleton, float64) {
	i := len(d.past) - 1
	for i > 0 && d.now-d.past[i].slice < slices {
		i--
	}
	return &d.past[i].skeleton, float64(d.now-d.past[i].slice) * model.SliceSeconds
}

func (d *Describer) describe(s skeleton) {
	// The size follows a larger estimate quickly, and a smaller one slowly: a body that bends
	// or falls toward the camera looks smaller than it is.
	const growShare, shrinkShare = 0.4, 0.15
	switch size := s.size(); {
	case len(d.past) == 0:
		d.size = size
	case size > d.size:
		d.size += growShare * (size - d.size)
	default:
		d.size += shrinkShare * (size - d.size)
	}
	if len(d.past) > slowSlices {
		d.past = append(d.past[:0], d.past[1:]...)
	}
	d.past = append(d.past, sighting{s, d.now})
	clear(d.last[:])
	b := bins{counts: d.last[:]}
	d.body(&b, &s)
	d.arms(&b, &s)
	d.movement(&b, &s)
	d.limbs(&b, &s)
	d.pairs(&b, &s)
}

func (d *Describer) body(b *bins, s *skeleton) {
	trunk, size := s.shoulders.minus(s.hips), d.size
	direction(b.next(16), trunk, 0.29*size, 2)
	direction(b.next(8), s.head.minus(s.shoulders), 0.13*size, 0.7)
	direction(b.next(12), s.head.minus(middle(s.ankles, s.knees)), 0.7*size, 1)
	thighs, shins, knees := b.next(12), b.next(12), b.next(5)
	for side := range 2 {
		thigh, shin := s.limb(feature.LeftHip, feature.LeftKnee, side), s.limb(feature.LeftKnee, feature.LeftAnkle, side)
		direction(thighs, thigh, 0.23*size, 0.6)
		direction(shins, shin, 0.23*size, 0.4)
		scale(knees, math.Abs(math.Atan2(thigh.x*shin.y-thigh.y*shin.x, thigh.x*shin.x+thigh.y*shin.y)), 0, 2, 0.3*min(thigh.weight, shin.weight))
	}
	left, bottom, right, top := s.extent()
	legs := max(s.knees.weight, s.ankles.weight)
	scale(b.next(7), (s.head.y-bottom)/size, 0, 1, legs)
	scale(b.next(6), (s.hips.y-bottom)/size, 0, 0.55, legs)
	scale(b.next(6), trunk.y/size, -0.1, 0.33, trunk.weight)
	scale(b.next(5), (s.hips.y-s.knees.y)/size, -0.1, 0.26, 0.7*min(s.hips.weight, s.knees.weight))
	scale(b.next(6), math.Atan2(top-bottom, right-left), 0.25, 1.45, 1)
	scale(b.next(5), math.Abs(s.limb(feature.LeftAnkle, feature.RightAnkle, 0).x)/size, 0, 0.5, 0.7*s.ankles.weight)
	scale(b.next(4), s.joints[feature.LeftShoulder].minus(s.joints[feature.RightShoulder]).length()/size, 0.02, 0.22, 0.4*s.shoulders.weight)
}

func (d *Describer) arms(b *bins, s *skeleton) {
	upper, fore, wrists := b.next(12), b.next(12), b.next(25)
	for side := range 2 {
		direction(upper, s.limb(feature.LeftShoulder, feature.LeftElbow, side), 0.17*d.size, 0.5)
		direction(fore, s.limb(feature.LeftElbow, feature.LeftWrist, side), 0.15*d.size, 0.5)
		wrist, reach := s.joints[int(feature.LeftWrist)+side].minus(s.shoulders), 0.36*d.size
		grid(wrists, 5, wrist.y, -reach, reach, wrist.weight, func(row []float32, w float64) { scale(row, wrist.x, -reach, reach, w) })
	}
	apart := s.limb(feature.LeftWrist, feature.RightWrist, 0)
	scale(b.next(6), apart.length()/d.size, 0, 0.7, 0.6*apart.weight)
	b.next(1)[0] = 0.3 // keeps a few unsure arms from being scaled up to full weight
}

func (d *Describer) movement(b *bins, s *skeleton) {
	quick, seconds := d.before(quickSlices)
	if seconds == 0 {
		b.next(movementBins)[movementBins-1] = 1
		return
	}
	slow, slowSeconds := d.before(slowSlices)
	// A change over a longer time than usual is scaled down to it.
	perSecond, perChange := 1/seconds/d.size, min(1, slowSlices*model.SliceSeconds/slowSeconds)/d.size
	for _, part := range [][3]point{{s.head, quick.head, slow.head}, {s.hips, quick.hips, slow.hips}} {
		move, change := part[0].minus(part[1]), part[0].minus(part[2])
		speed(b.next(11), move.y*perSecond, 1.5, move.weight)
		speed(b.next(11), change.y*perChange, 0.9, change.weight)
	}
	across := middle(s.shoulders, s.hips).minus(middle(quick.shoulders, quick.hips))
	speed(b.next(13), across.x*perSecond, 2.5, across.weight)
	trust := min(s.shoulders.weight, s.hips.weight)
	speed(b.next(9), (s.tilt()-quick.tilt())/seconds, 3, 0.7*trust)
	speed(b.next(9), s.tilt()-slow.tilt(), 1.6, 0.7*trust)
	b.next(1)
}

func (d *Describer) limbs(b *bins, s *skeleton) {
	last, seconds := d.before(1)
	if seconds == 0 || seconds > quickSlices*model.SliceSeconds+0.01 {
		b.next(limbBins)[limbBins-1] = 1
		return
	}
	// moves returns how a pair of joints has moved against the trunk, whichever way the network has named them.
	moves := func(left feature.Joint, root, lastRoot point) (least [2]point) {
		for swap := range 2 {
			var each [2]point
			for side := range 2 {
				each[side] = s.joints[int(left)+side].minus(root).minus(last.joints[int(left)+(side^swap)].minus(lastRoot))
			}
			if swap == 0 || each[0].length()+each[1].length() < least[0].length()+least[1].length() {
				least = each
			}
		}
		return least
	}
	perSecond := 1 / seconds / d.size
	across, up, feet, knees := b.next(9), b.next(9), b.next(9), b.next(9)
	for _, wrist := range moves(feature.LeftWrist, s.shoulders, last.shoulders) {
		speed(across, wrist.x*perSecond, 2.5, wrist.weight/2)
		speed(up, wrist.y*perSecond, 2.5, wrist.weight/2)
	}
	for _, ankle := range moves(feature.LeftAnkle, s.hips, last.hips) {
		speed(feet, ankle.x*perSecond, 2.5, ankle.weight/2)
	}
	for _, knee := range moves(feature.LeftKnee, s.hips, last.hips) {
		speed(knees, knee.y*perSecond, 2.5, knee.weight/3)
	}
	b.next(1)
}

// pairs bins a vertical movement together with the posture that it leads to. Neither alone tells a
// fall from a jump, or from lying down.
func (d *Describer) pairs(b *bins, s *skeleton) {
	quick, seconds := d.before(quickSlices)
	if seconds == 0 {
		b.next(pairBins)[pairBins-1] = 1
		return
	}
	slow, slowSeconds := d.before(slowSlices)
	perChange := min(1, slowSlices*model.SliceSeconds/slowSeconds) / d.size
	_, bottom, _, _ := s.extent()
	height := (s.shoulders.y - bottom) / d.size
	rise, change := s.shoulders.minus(quick.shoulders), s.shoulders.minus(slow.shoulders)
	hipChange := s.hips.minus(slow.hips)
	grid(b.next(28), 4, height, 0.15, 0.8, rise.weight, func(row []float32, w float64) { speed(row, rise.y/seconds/d.size, 1.2, w) })
	grid(b.next(28), 4, height, 0.15, 0.8, change.weight, func(row []float32, w float64) { scale(row, change.y*perChange, -0.75, 0.75, w) })
	grid(b.next(28), 4, s.tilt(), 0.1, 1.5, hipChange.weight, func(row []float32, w float64) { scale(row, hipChange.y*perChange, -0.5, 0.5, w) })
	// How far the feet have moved up or down tells a jump, a flight of stairs or a tilt of the camera from a bend.
	_, slowBottom, _, _ := slow.extent()
	grid(b.next(30), 5, (bottom-slowBottom)*perChange, -0.5, 0.5, change.weight, func(row []float32, w float64) { scale(row, change.y*perChange, -0.75, 0.5, w) })
	b.next(1)
}
