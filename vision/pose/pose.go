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

	"github.com/kinetrace/kinetrace/feature"
	"github.com/kinetrace/kinetrace/vision"
)

// ErrWrongFile means that a file's checksum is not [feature.PoseNetwork].
var ErrWrongFile = errors.New("this is not the pose network")

// Network is the network, ready to run. It is not safe for concurrent use.
type Network struct{ runtime *runtime }

// Load prepares the network from its file's content. Its errors include [ErrWrongFile].
func Load(file []byte) (*Network, error) {
	if sum := fmt.Sprintf("%x", sha256.Sum256(file)); sum != feature.PoseNetwork {
		return nil, fmt.Errorf("%w: its SHA-256 is %s, and not %s", ErrWrongFile, sum, feature.PoseNetwork)
	}
	r, err := newRuntime(readGraph(file))
	if err != nil {
		return nil, fmt.Errorf("cannot prepare the pose network: %w", err)
	}
	return &Network{r}, nil
}

// Find returns the pose of the person nearest to the middle of a region. It looks at the
// smallest square around the region, which may reach beyond the picture. It allocates nothing.
func (n *Network) Find(p *vision.Picture, r vision.Region) (feature.Pose, error) {
	square := squareAround(r, p.Aspect())
	crop(n.runtime.input, p, square)
	stretchContrast(n.runtime.input)
	return n.run(square)
}

// run returns the pose in the input, which shows this square of the picture.
func (n *Network) run(square vision.Region) (feature.Pose, error) {
	if err := n.runtime.run(); err != nil {
		return feature.Pose{}, fmt.Errorf("cannot run the pose network: %w", err)
	}
	return n.runtime.heads.decode(square), nil
}

// Close frees the network's memory.
func (n *Network) Close() { n.runtime.close() }
