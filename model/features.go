package model

import (
	"cmp"

	"github.com/kinetrace/kinetrace/model/internal/bounds"
)

// Features are the settings that decide which trajectories a video gives. They
// convert to vision.Settings.
type Features struct {
	// Pixels is the size to which a picture is scaled, keeping its aspect.
	Pixels int `yaml:"pixels" cbor:"pixels"`
	// StepFrames is the distance, in frames at 25 fps, between analysed frames.
	StepFrames int `yaml:"step_frames" cbor:"step_frames"`
	// Steps is the length of a trajectory.
	Steps int `yaml:"steps" cbor:"steps"`
	// Seeds is the most trajectories that begin in one step.
	Seeds int `yaml:"seeds" cbor:"seeds"`
	// CameraMotion takes the camera's own motion out of the flow.
	CameraMotion bool `yaml:"camera_motion" cbor:"camera_motion"`
}

// DefaultFeatures analyse 160x120 pixels 12.5 times a second.
func DefaultFeatures() Features {
	return Features{Pixels: 160 * 120, StepFrames: 2, Steps: 6, Seeds: 48, CameraMotion: true}
}

// Check reports a setting that is out of range.
func (f Features) Check() error {
	return cmp.Or(
		bounds.Range("pixels", f.Pixels, 64*48, 1280*720),
		bounds.Range("step_frames", f.StepFrames, 1, SliceFrames),
		bounds.Range("steps", f.Steps, 3, 30),
		bounds.Range("seeds", f.Seeds, 8, 1024),
	)
}

// Descriptors returns the length of each of [DescriptorNames]: a move for each
// step, and histograms of 8 orientations in 2x2x3 cells.
func (f Features) Descriptors() []int {
	const histogram = 8 * 2 * 2 * 3
	return []int{2 * f.Steps, histogram, histogram, histogram, histogram}
}

// DescriptorLength is the length of [Trajectory.Descriptor].
func (f Features) DescriptorLength() int {
	n := 0
	for _, length := range f.Descriptors() {
		n += length
	}
	return n
}
