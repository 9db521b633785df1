package feature

// leastDrawnConfidence is that of a joint which is drawn. Below it, the joint is mostly hidden
// or outside of the picture, and its place is a guess.
const leastDrawnConfidence = 0.2

// bones are the pairs of joints that a drawing connects.
var bones = [...][2]Joint{
	{Nose, LeftEye}, {LeftEye, LeftEar}, {LeftEar, LeftShoulder},
	{Nose, RightEye}, {RightEye, RightEar}, {RightEar, RightShoulder},
	{LeftShoulder, LeftElbow}, {LeftElbow, LeftWrist},
	{RightShoulder, RightElbow}, {RightElbow, RightWrist},
	{LeftShoulder, RightShoulder}, {LeftShoulder, LeftHip}, {RightShoulder, RightHip}, {LeftHip, RightHip},
	{LeftHip, LeftKnee}, {LeftKnee, LeftAnkle},
	{RightHip, RightKnee}, {RightKnee, RightAnkle},
}

// Bone is a line of a drawn skeleton.
type Bone struct{ From, To Keypoint }

// Bones returns the lines to draw: those whose joints are both sure enough.
func (p *Pose) Bones() (drawn []Bone) {
	for _, joints := range bones {
		if b := (Bone{p[joints[0]], p[joints[1]]}); min(b.From.Confidence, b.To.Confidence) >= leastDrawnConfidence {
			drawn = append(drawn, b)
		}
	}
	return drawn
}
