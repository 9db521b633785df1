package vision

import "github.com/kinetrace/kinetrace/feature"

// Sampler picks the pictures to analyse, so that a source of any rate gives
// steps of [feature.Settings.StepSeconds].
type Sampler struct {
	settings feature.Settings
	step     int
	started  bool
}

// NewSampler returns a sampler that has seen no picture.
func NewSampler(s feature.Settings) Sampler { return Sampler{settings: s} }

// Take reports whether the picture at this time is the first of a new step.
func (s *Sampler) Take(time float64) bool {
	step := s.settings.StepAt(time)
	if s.started && step <= s.step {
		return false
	}
	s.step, s.started = step, true
	return true
}
