package vision

import "math"

// Sampler picks the pictures to analyse, so that a source of any rate gives
// steps of [Settings.StepSeconds].
type Sampler struct {
	settings Settings
	step     int
	started  bool
}

// NewSampler returns a sampler that has seen no picture.
func NewSampler(s Settings) Sampler { return Sampler{settings: s} }

// Take reports whether the picture at this time is the first of a new step.
func (s *Sampler) Take(time float64) bool {
	step := s.settings.StepAt(time)
	if s.started && step <= s.step {
		return false
	}
	s.step, s.started = step, true
	return true
}

// StepAt numbers the step in which a time lies.
func (s Settings) StepAt(time float64) int {
	// Containers round timestamps, so one that is this early still counts.
	const slackSeconds = 0.002
	return int(math.Floor((time + slackSeconds) / s.StepSeconds()))
}
