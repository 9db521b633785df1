package model

import "context"

// Method is a way to learn a classifier. Its fields are its settings.
type Method interface {
	// Learn chooses what the settings leave open by validation on the set's
	// folds, then learns from the whole set.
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

// Classifier is what a method learned: plain data in exported fields, which a
// bundle stores. It is not changed by use, so cameras can share it.
type Classifier interface {
	// Check reports data that would make a scorer panic or return NaN, for
	// slices of this shape and this many classes.
	Check(shape Shape, classes int) error
	// NewScorer returns a scorer that has seen nothing.
	NewScorer() Scorer
}

// Scorer follows the slices of one camera, zone or actor. It keeps a bounded
// past, and is not safe for concurrent use.
type Scorer interface {
	// Push adds the newest slice, which may be empty, and copies what it needs.
	Push(s *Slice)
	// Score refits the model of the recent slices, and writes one finite value
	// a class to evidence: the larger, the more alike. Novelty, which is never
	// negative, grows with the distance from all that was taught. Score is
	// called only while the last window holds a trajectory.
	Score(evidence []float64) (novelty float64)
	// Reset forgets the past, as after a gap in the video.
	Reset()
}

// ClipScorer is a classifier that judges a trimmed clip by one model of all of
// it, as both papers do, and not by the mean evidence of its windows.
type ClipScorer interface {
	ScoreClip(slices []Slice, evidence []float64)
}

// Pullback is a classifier by a learned distance, which can also classify by
// the distance that it started from.
type Pullback interface {
	Base() Classifier
}
