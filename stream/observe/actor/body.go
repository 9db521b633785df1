package actor

import (
	"math"

	"github.com/kinetrace/kinetrace/feature"
)

// body is a pose whose keypoints are in pixels of the analysed frame.
type body struct {
	feature.Pose
	// box surrounds the keypoints that were seen.
	box Box
}

func newBody(pose feature.Pose, t *feature.PersonTuning) body {
	var seen cloud
	for _, k := range pose {
		if k.Confidence >= min(t.JointConfidence, pose.Confidence()) {
			seen.add(Point{X: float32(k.X), Y: float32(k.Y)})
		}
	}
	// The keypoints lie inside the body, and the top one is at the eyes.
	const fleshSizes = 0.05
	return body{pose, seen.bounds.padded(1 + fleshSizes*seen.bounds.size())}
}

func (b *body) move(dx, dy float32) {
	b.box = b.box.moved(dx, dy)
	for j := range b.Pose {
		b.Pose[j].X, b.Pose[j].Y = b.Pose[j].X+float64(dx), b.Pose[j].Y+float64(dy)
	}
}

// middle is halfway between a left joint and its right one. The network often swaps the two.
func (b *body) middle(left feature.Joint) (x, y float64) {
	return (b.Pose[left].X + b.Pose[left+1].X) / 2, (b.Pose[left].Y + b.Pose[left+1].Y) / 2
}

// apart is the mean distance between the heads, shoulders and hips of two bodies, in sizes of the larger.
func (b *body) apart(o *body) (sizes float64) {
	joints := [...]feature.Joint{feature.LeftEar, feature.LeftShoulder, feature.LeftHip}
	for _, j := range joints {
		x, y := b.middle(j)
		ox, oy := o.middle(j)
		sizes += math.Hypot(x-ox, y-oy) / float64(len(joints)) / float64(max(b.box.size(), o.box.size()))
	}
	return sizes
}

// turns is the number of clockwise quarter turns of the picture after which a body that lies is
// upright. The network was trained mostly on upright people. It is 0 for any other body.
func (b *body) turns() int {
	x, y := b.middle(feature.LeftShoulder)
	hipX, hipY := b.middle(feature.LeftHip)
	const flatRatio = 1.7 // 60 degrees from upright
	switch across, up := x-hipX, hipY-y; {
	case math.Abs(across) < flatRatio*up || b.box.Width() < b.box.Height():
		return 0
	case across < 0:
		return 1
	}
	return 3
}
