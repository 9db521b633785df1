//go:build linux

// Package pose finds a person's keypoints in a part of a picture. It runs Google's
// MoveNet SinglePose Lightning through XNNPACK, on one thread.
//
// The network's file holds 8-bit weights. They are converted to float32, so the
// keypoints differ from TensorFlow Lite's, which rounds each layer's output to 8 bits.
package pose

import (
	"crypto/sha256"
	"errors"
	"fmt"

	"github.com/kinetrace/kinetrace/vision"
)

// The name and the SHA-256 of the network's file, which is in the GitHub repository
// google-coral/test_data, under the Apache licence 2.0.
const (
	FileName = "movenet_single_pose_lightning_ptq.tflite"
	SHA256   = "cd7cc22fa946e5d146a7b98d496853e1923e22828d3972d579973f27f91bb105"
)

// ErrWrongFile means that a file's checksum is not [SHA256].
var ErrWrongFile = errors.New("this is not the pose network")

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

// Network is the network, ready to run. It is not safe for concurrent use.
type Network struct{ runtime *runtime }

// Load prepares the network from its file's content. Its errors include [ErrWrongFile].
func Load(file []byte) (*Network, error) {
	if sum := fmt.Sprintf("%x", sha256.Sum256(file)); sum != SHA256 {
		return nil, fmt.Errorf("%w: its SHA-256 is %s, and not %s", ErrWrongFile, sum, SHA256)
	}
	r, err := newRuntime(readGraph(file))
	if err != nil {
		return nil, fmt.Errorf("cannot prepare the pose network: %w", err)
	}
	return &Network{r}, nil
}

// Find returns the pose of the person nearest to the middle of a region. It looks at the
// smallest square around the region, which may reach beyond the picture. It allocates nothing.
func (n *Network) Find(p *vision.Picture, r vision.Region) (Pose, error) {
	square := squareAround(r, p.Aspect())
	crop(n.runtime.input, p, square)
	if err := n.runtime.run(); err != nil {
		return Pose{}, fmt.Errorf("cannot run the pose network: %w", err)
	}
	return n.runtime.heads.decode(square), nil
}

// Close frees the network's memory.
func (n *Network) Close() { n.runtime.close() }
