package pullback

// Tuning holds the tuned constants of the embedding and of novelty. Names and tags
// follow the conventions of [feature.Tuning].
type Tuning struct {
	// MinPauseSlices is the number of slices without motion after which the earlier slices
	// are forgotten, because a new action follows.
	MinPauseSlices int `cbor:"min_pause_slices" range:"1,1000"`
	// PausesPerHorizon lengthens that pause to the horizon divided by this. A long horizon
	// is chosen for actions that have pauses in them.
	PausesPerHorizon int `cbor:"pauses_per_horizon" range:"1,100"`
	// WeakSliceTrajectories is the size of a slice that is as much noise as signal.
	// Smaller slices are scaled down, so that they count for less.
	WeakSliceTrajectories int `cbor:"weak_slice_trajectories" range:"0,10000"`
	// WordFloorShare is the share of the mean squared length of the words' residuals that
	// is added to each before the power map. It keeps a word that was hardly seen from
	// being magnified.
	WordFloorShare float32 `cbor:"word_floor_share" range:"0,1"`

	// StateVariance is the fixed variance of the HMM's states, where observations have
	// about length 1. It is small enough for slices of different motion to fall to
	// different states.
	StateVariance float64 `cbor:"state_variance" range:"0.001,100"`
	// MaxFitSteps bounds the steps of EM in one refit. Few are needed, because a refit
	// starts from the previous model.
	MaxFitSteps int `cbor:"max_fit_steps" range:"1,100"`
	// FitTolerance is the gain in log-likelihood below which EM stops sooner.
	FitTolerance float64 `cbor:"fit_tolerance" range:"0,100"`
	// TransitionPseudocount is added to the count of each transition, so that none is
	// impossible.
	TransitionPseudocount float64 `cbor:"transition_pseudocount" range:"0.001,100"`
	// Stickiness is [hmm.Options.Stickiness]. It keeps a noisy slice in the state of its
	// neighbours.
	Stickiness float64 `cbor:"stickiness,omitempty" range:"0,100"`

	// NoisyVectorTrajectories is the number of trajectories at which a vector is as much
	// noise as signal. Novelty is corrected for that noise.
	NoisyVectorTrajectories int `cbor:"noisy_vector_trajectories" range:"0,100000"`
	// ChanceTrajectories is added to the number of trajectories in that correction, and so
	// limits it. A handful could resemble anything by chance.
	ChanceTrajectories int `cbor:"chance_trajectories" range:"1,100000"`
}

// DefaultTuning returns the constants with which classifiers are trained. To change
// one, set it here and leave [Format1Tuning] alone.
func DefaultTuning() Tuning {
	t := Format1Tuning()
	t.Stickiness = 1
	return t
}

// Format1Tuning returns the constants of every bundle of format 1. That format does
// not store them, so they must never change.
func Format1Tuning() Tuning {
	return Tuning{
		MinPauseSlices: 4, PausesPerHorizon: 3, WeakSliceTrajectories: 30, WordFloorShare: 0.01,
		StateVariance: 0.1, MaxFitSteps: 4, FitTolerance: 0.01, TransitionPseudocount: 0.5,
		NoisyVectorTrajectories: 250, ChanceTrajectories: 20,
	}
}
