package sequence

import (
	"cmp"

	"github.com/kinetrace/kinetrace/model"
	"github.com/kinetrace/kinetrace/model/hmm"
	"github.com/kinetrace/kinetrace/model/internal/bounds"
)

const (
	// MaxStarts bounds the runs of EM for one model.
	MaxStarts = 100
	// emSteps is ample: on histograms EM settles within about ten steps.
	emSteps = 30
	// emToleranceNats is the gain in log-likelihood per observation below which EM has
	// converged.
	emToleranceNats = 1e-3
)

// Settings are those that the methods of both papers have.
type Settings struct {
	// WindowSlices is the number of slices, of 5 frames each, in the histogram
	// that is one observation.
	WindowSlices int `yaml:"window_slices"`
	// HorizonSlices is the number of latest observations that a live scorer classifies.
	HorizonSlices int `yaml:"horizon_slices"`
	// States counts the states of an HMM.
	States int `yaml:"states"`
	// Starts is how often EM runs, from random starts. The likeliest result is kept.
	Starts int `yaml:"starts"`
	// VarianceScale sets the fixed covariance of the states, as a multiple of
	// the variance of a word's share within a training clip.
	VarianceScale float64 `yaml:"variance_scale"`
	// Pseudocount is added to the expected count of each transition, so that none is impossible.
	Pseudocount float64 `yaml:"pseudocount"`
	// MaxClips bounds the clips that are learned from. A larger set is sampled
	// evenly over its classes and folds.
	MaxClips int `yaml:"max_clips"`
}

// CheckWith reports a setting out of range, for a method that takes up to maxStates states.
func (s Settings) CheckWith(maxStates int) error {
	return cmp.Or(
		s.Observer(model.Shape{}).checkLengths(),
		bounds.Range("states", s.States, 2, maxStates),
		bounds.Range("starts", s.Starts, 1, MaxStarts),
		bounds.Range("variance_scale", s.VarianceScale, 0.001, 1000),
		bounds.Range("pseudocount", s.Pseudocount, 0, 100),
		bounds.Range("max_clips", s.MaxClips, 2, 5000),
	)
}

// Observer returns the observer for slices of this shape.
func (s Settings) Observer(shape model.Shape) Observer {
	return Observer{Words: shape.Counts(), WindowSlices: s.WindowSlices, HorizonSlices: s.HorizonSlices}
}

func (s Settings) options(variance float64) hmm.Options {
	return hmm.Options{
		States:      s.States,
		Variance:    max(s.VarianceScale*variance, hmm.MinVariance),
		Steps:       emSteps,
		Tolerance:   emToleranceNats,
		Pseudocount: s.Pseudocount,
	}
}
