package posture

import (
	"math"

	"github.com/kinetrace/kinetrace/feature"
)

// Apart is how far the shoulders, hips and wrists of two poses are apart at most, in body sizes.
func Apart(a, b *feature.Pose, aspect float64) float64 {
	s, o := newSkeleton(a, aspect), newSkeleton(b, aspect)
	wrists := func(s *skeleton) point { return middle(s.joints[feature.LeftWrist], s.joints[feature.RightWrist]) }
	far := 0.0
	for _, move := range []point{s.shoulders.minus(o.shoulders), s.hips.minus(o.hips), wrists(&s).minus(wrists(&o))} {
		far = max(far, move.length()*move.weight)
	}
	// Someone who turns on the spot, or claps, moves both sides about a middle that stays. Shoulders are narrow
	// and steadily placed, so a smaller change of their width counts.
	for left, factor := range map[feature.Joint]float64{feature.LeftShoulder: 2, feature.LeftWrist: 0.7} {
		before, after := s.limb(left, left+1, 0), o.limb(left, left+1, 0)
		far = max(far, factor*math.Abs(before.length()-after.length())*min(before.weight, after.weight))
	}
	return far / max(s.size(), o.size())
}

// Drop is how far the shoulders have gone down from one pose to another, in body sizes.
func Drop(from, to *feature.Pose, aspect float64) float64 {
	s, o := newSkeleton(from, aspect), newSkeleton(to, aspect)
	return (s.shoulders.y - o.shoulders.y) / max(s.size(), o.size())
}
