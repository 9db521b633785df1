package scene

import (
	"math"

	"gonum.org/v1/gonum/spatial/r3"

	"github.com/kinetrace/kinetrace/feature"
)

// Poses returns the keypoints of one of the scene's performances, without drawing anything. Pose i
// is at i/fps seconds. A keypoint's confidence is 1 if it is in the picture, hidden or not, and
// otherwise 0. The result is nil if the performer is not a person.
func (s Scene) Poses(performance int, fps float64) []feature.Pose {
	p := newPerformer(s.Performances[performance])
	if p.move == nil {
		return nil
	}
	poses, views, ground := make([]feature.Pose, int(math.Round(s.Seconds*fps))), s.views(), p.ground()
	for i := range poses {
		t := float64(i) / fps
		v, bones, present := views(t), p.body.skeleton(p.move(p.elapsed(t))), p.visibleAt(t, s.Performances)
		for joint, place := range bones.joints() {
			at := v.project(ground.at(p.scale*place.X, p.scale*place.Y, p.scale*place.Z))
			k := feature.Keypoint{X: at.x / float64(s.Size.X), Y: at.y / float64(s.Size.Y)}
			if present && at.depth >= nearest && k.X == unit(k.X) && k.Y == unit(k.Y) {
				k.Confidence = 1
			}
			poses[i][joint] = k
		}
	}
	return poses
}

// joints returns the place of each keypoint. Each right joint follows its left one.
func (s *skeleton) joints() (at [feature.Joints]r3.Vec) {
	at[feature.Nose] = s.head.at(0, 0.031, 0.058)
	for i, side := range sides {
		right, arm, leg := feature.Joint(i), &s.arms[i], &s.legs[i]
		at[feature.LeftEye+right], at[feature.LeftEar+right] = s.head.at(side*0.018, 0.049, 0.047), s.head.at(side*0.044, 0.04, 0)
		at[feature.LeftShoulder+right], at[feature.LeftElbow+right], at[feature.LeftWrist+right] = arm.upper.origin, arm.fore.origin, arm.hand.origin
		at[feature.LeftHip+right], at[feature.LeftKnee+right], at[feature.LeftAnkle+right] = leg.hip, leg.knee, leg.foot.origin
	}
	return at
}
