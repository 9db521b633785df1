package posture

import (
	"math"

	"github.com/kinetrace/kinetrace/feature"
)

// point is a place in picture heights, with y upwards. Its weight, from 0 to 1, says how far it
// can be trusted.
type point struct{ x, y, weight float64 }

// minus returns the vector from o to p, which is as trustworthy as the worse of them.
func (p point) minus(o point) point { return point{p.x - o.x, p.y - o.y, min(p.weight, o.weight)} }

func (p point) length() float64 { return math.Sqrt(p.x*p.x + p.y*p.y) }

// middle is the weighted mean of points. It is as trustworthy as the best.
func middle(points ...point) (m point) {
	total := 0.0
	for _, p := range points {
		w := p.weight + 0.1
		m, total = point{m.x + w*p.x, m.y + w*p.y, max(m.weight, p.weight)}, total+w
	}
	return point{m.x / total, m.y / total, m.weight}
}

// skeleton is a pose, with the points that stand for its head, shoulders and so on.
type skeleton struct {
	joints                               [feature.Joints]point
	head, shoulders, hips, knees, ankles point
}

// A keypoint's weight rises from 0 to 1 between these confidences.
const guessedConfidence, sureConfidence = 0.08, 0.3

func newSkeleton(pose *feature.Pose, aspect float64) (s skeleton) {
	for j, k := range pose {
		s.joints[j] = point{k.X * aspect, -k.Y, max(0, min((k.Confidence-guessedConfidence)/(sureConfidence-guessedConfidence), 1))}
	}
	pair := func(left feature.Joint) point { return middle(s.joints[left : left+2]...) }
	s.head, s.shoulders, s.hips = middle(s.joints[:feature.LeftShoulder]...), pair(feature.LeftShoulder), pair(feature.LeftHip)
	s.knees, s.ankles = pair(feature.LeftKnee), pair(feature.LeftAnkle)
	return s
}

// limb is the vector from one joint to another, on the left side (0) or the right (1).
func (s *skeleton) limb(from, to feature.Joint, side int) point {
	return s.joints[int(to)+side].minus(s.joints[int(from)+side])
}

// size estimates how tall the person would be in the picture when standing. Each part gives an
// estimate, by the usual proportions of a body. A part that points at the camera gives too small a
// one, so the larger estimates count for far more.
func (s *skeleton) size() float64 {
	var sum, total float64
	add := func(part point, share, weight float64) {
		estimate := part.length() / share
		weight *= (part.weight + 0.02) * estimate * estimate
		sum, total = sum+weight*estimate, total+weight
	}
	add(s.shoulders.minus(s.hips), 0.29, 3)
	add(s.joints[feature.LeftShoulder].minus(s.joints[feature.RightShoulder]), 0.21, 1)
	add(s.head.minus(s.shoulders), 0.13, 0.5)
	for side := range 2 {
		add(s.limb(feature.LeftHip, feature.LeftKnee, side), 0.23, 1)
		add(s.limb(feature.LeftKnee, feature.LeftAnkle, side), 0.23, 1)
		add(s.limb(feature.LeftShoulder, feature.LeftElbow, side), 0.17, 0.5)
	}
	const smallest = 0.01
	return max(sum/(total+1e-12), smallest)
}

// tilt is the trunk's angle from upright, in radians.
func (s *skeleton) tilt() float64 {
	trunk := s.shoulders.minus(s.hips)
	return math.Abs(math.Atan2(trunk.x, trunk.y))
}

// extent returns the box around the joints that can be trusted, or around all if none can.
func (s *skeleton) extent() (left, bottom, right, top float64) {
	left, bottom, right, top = s.hips.x, s.hips.y, s.hips.x, s.hips.y
	for _, p := range s.joints {
		if p.weight > 0.3 {
			left, bottom, right, top = min(left, p.x), min(bottom, p.y), max(right, p.x), max(top, p.y)
		}
	}
	return left, bottom, right, top
}

// Sureness says how far a pose can be trusted, from 0 to 1.
func Sureness(pose *feature.Pose) float64 {
	const unsure, sure = 0.12, 0.3
	return max(0, min((pose.Confidence()-unsure)/(sure-unsure), 1))
}
