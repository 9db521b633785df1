package feature

import "math"

// FrameRate is the rate, in frames per second, at which frames are counted,
// whatever rate the camera delivers.
const FrameRate = 25

// Settings decide which trajectories a video gives. A bundle records them, and
// model.CheckFeatures checks their ranges.
type Settings struct {
	// Pixels is the number of pixels to which a picture is scaled, keeping its
	// aspect ratio. The result is the analysed frame.
	Pixels int `yaml:"pixels" cbor:"pixels"`
	// StepFrames is the length of a step, which is the time from one analysed
	// frame to the next, in frames at [FrameRate].
	StepFrames int `yaml:"step_frames" cbor:"step_frames"`
	// Steps is the length of a trajectory.
	Steps int `yaml:"steps" cbor:"steps"`
	// Seeds is the largest number of trajectories that begin in one step.
	Seeds int `yaml:"seeds" cbor:"seeds"`
	// CameraMotion subtracts the camera's own motion from the optical flow.
	CameraMotion bool `yaml:"camera_motion" cbor:"camera_motion"`
	// Network is [PoseNetwork] if actors' postures are observed, and otherwise empty.
	Network string `yaml:"-" cbor:"network,omitempty"`
	// Tuning is not part of the training config.
	Tuning Tuning `yaml:"-" cbor:"tuning,omitzero"`
}

// Default returns settings that analyse 160x120 pixels 12.5 times a second.
func Default() Settings {
	return Settings{Pixels: 160 * 120, StepFrames: 2, Steps: 6, Seeds: 48, CameraMotion: true, Tuning: DefaultTuning()}
}

// StepSeconds is the time from one analysed frame to the next.
func (s Settings) StepSeconds() float64 { return float64(s.StepFrames) / FrameRate }

// StepAt returns the number of the step in which a time lies.
func (s Settings) StepAt(time float64) int {
	// Video containers round timestamps, so a picture that is this early still
	// belongs to the step.
	const slackSeconds = 0.002
	return int(math.Floor((time + slackSeconds) / s.StepSeconds()))
}
