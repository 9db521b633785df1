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
	if p.bones == nil {
		return nil
	}
	poses, views := make([]feature.Pose, int(math.Round(s.Seconds*fps))), s.views()
	for i := range poses {
		t := float64(i) / fps
		v, present := views(t), p.visibleAt(t, s.Performances)
		for joint, place := range p.joints(t) {
			k, inside := s.inPicture(v, place)
			if present && inside {
				k.Confidence = 1
			}
			poses[i][joint] = k
		}
	}
	return poses
}

// inPicture returns where a view shows a place, and whether that is inside the picture.
func (s *Scene) inPicture(v view, place r3.Vec) (k feature.Keypoint, inside bool) {
	at := v.project(place)
	k = feature.Keypoint{X: at.x / float64(s.Size.X), Y: at.y / float64(s.Size.Y)}
	return k, at.depth >= nearest && k.X == unit(k.X) && k.Y == unit(k.Y)
}

// joints returns a person's keypoints at a time of the scene, in world coordinates. Each right joint
// follows its left one.
func (p performer) joints(t float64) (at [feature.Joints]r3.Vec) {
	s := p.bones(p.elapsed(t))
	at[feature.Nose] = s.head.at(0, 0.031, 0.058)
	for i, side := range sides {
		right, arm, leg := feature.Joint(i), &s.arms[i], &s.legs[i]
		at[feature.LeftEye+right], at[feature.LeftEar+right] = s.head.at(side*0.018, 0.049, 0.047), s.head.at(side*0.044, 0.04, 0)
		at[feature.LeftShoulder+right], at[feature.LeftElbow+right], at[feature.LeftWrist+right] = arm.upper.origin, arm.fore.origin, arm.hand.origin
		at[feature.LeftHip+right], at[feature.LeftKnee+right], at[feature.LeftAnkle+right] = leg.hip, leg.knee, leg.foot.origin
	}
	ground := p.ground()
	for i := range at {
		at[i] = ground.at(p.scale*at[i].X, p.scale*at[i].Y, p.scale*at[i].Z)
	}
	return at
}
