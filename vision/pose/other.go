//go:build !linux

package pose

import (
	"errors"

	"github.com/kinetrace/kinetrace/feature"
	"github.com/kinetrace/kinetrace/vision"
)

// Network cannot be loaded on this system.
type Network struct{}

var errNoRuntime = errors.New("the pose network runs only on Linux: on this system, use bundles that were trained with 'posture: off'")

// Load always fails.
func Load([]byte) (*Network, error) { return nil, errNoRuntime }

// Find always fails.
func (*Network) Find(*vision.Picture, vision.Region) (feature.Pose, error) {
	return feature.Pose{}, errNoRuntime
}

// Close does nothing.
func (*Network) Close() {}
