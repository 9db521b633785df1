package model

import "context"

// Method is a way to learn a classifier. Its fields are its settings.
type Method interface {
	// Learn first chooses among the alternatives in the settings, by cross-validation on
	// the set's folds. It then learns from the whole set.
	Learn(ctx context.Context, set *Set) (*Learned, error)
}

// Learned is the result of [Method.Learn].
type Learned struct {
	// Classifier was learned on all clips.
	Classifier Classifier
	// HeldOut has a classifier for each fold, learned with the same choices
	// on the clips outside that fold. Probabilities and thresholds are
	// calibrated on their scores.
	HeldOut []Classifier
	// Choices lists what validation chose, for people to read.
	Choices []Choice
}

// Choice is a setting that validation chose.
type Choice struct {
	Name  string `cbor:"name"`
	Value string `cbor:"value"`
}

// Classifier is what a method learned. It is plain data in exported fields, which a
// bundle stores. Using it does not change it, so cameras can share one.
type Classifier interface {
	// Check reports data that would make a scorer panic or return NaN, for
	// slices of this shape and this many classes.
	Check(shape Shape, classes int) error
	// NewScorer returns a scorer that has seen nothing.
	NewScorer() Scorer
}

// Scorer classifies the stream of slices of one camera, zone or actor. It remembers a
// bounded number of them, and is not safe for concurrent use.
type Scorer interface {
	// Push adds the newest slice, which may be empty, and copies what it needs.
	Push(s *Slice)
	// Score refits the model of the recent slices, and writes one finite value for each
	// class to evidence. A larger value means a likelier class. Novelty is never negative,
	// and grows with the distance from everything in the training set. Call Score only
	// while the latest window holds a trajectory.
	Score(evidence []float64) (novelty float64)
	// Reset forgets the past, as after a gap in the video.
	Reset()
}

// ClipScorer is a classifier that scores a trimmed clip by fitting one model to all of
// it, as both papers do. Other classifiers average the evidence of the clip's windows.
type ClipScorer interface {
	ScoreClip(slices []Slice, evidence []float64)
}

// Pullback is a classifier that uses a learned distance. Base returns the same
// classifier under the distance that learning started from, for comparison.
type Pullback interface {
	Base() Classifier
}
