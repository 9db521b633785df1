package feature

// PoseNetwork is the SHA-256 of the file of the only pose network that this release runs:
// Google's MoveNet SinglePose Lightning.
const PoseNetwork = "cd7cc22fa946e5d146a7b98d496853e1923e22828d3972d579973f27f91bb105"

// Joint is a keypoint's index, in the order of the COCO data set. Left and right are the person's own.
type Joint int

// The joints, and their number.
const (
	Nose Joint = iota
	LeftEye
	RightEye
	LeftEar
	RightEar
	LeftShoulder
	RightShoulder
	LeftElbow
	RightElbow
	LeftWrist
	RightWrist
	LeftHip
	RightHip
	LeftKnee
	RightKnee
	LeftAnkle
	RightAnkle
	Joints
)

// Keypoint is a joint's place, in fractions of the upright picture. It may lie outside of that.
type Keypoint struct {
	X, Y float64
	// Confidence is from 0 to 1. The network places every joint, also where there is no person.
	Confidence float64
}

// Pose has a keypoint for each joint.
type Pose [Joints]Keypoint

// Confidence is the mean of the keypoints' confidences.
func (p *Pose) Confidence() (mean float64) {
	for _, k := range p {
		mean += k.Confidence / float64(Joints)
	}
	return mean
}
