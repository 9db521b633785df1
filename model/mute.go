package model

// Mute is a classifier that has learned nothing. It stands in for that of the trajectories if nothing
// moves in the training clips, which then show held poses. Its evidence is 0, and its novelty 1.
type Mute struct{}

// Check implements [Classifier].
func (Mute) Check(Shape, int) error { return nil }

// NewScorer implements [Classifier].
func (Mute) NewScorer() Scorer { return Mute{} }

// Push implements [Scorer].
func (Mute) Push(*Slice) {}

// Score implements [Scorer].
func (Mute) Score(evidence []float64) float64 {
	clear(evidence)
	return 1
}

// Reset implements [Scorer].
func (Mute) Reset() {}
