package hmm

import "github.com/kinetrace/kinetrace/kernel"

// restartMargin is how many nats better a fresh start must be to replace the model that
// was carried over, so that a tie does not renumber the states.
const restartMargin = 1e-6

// Rolling keeps an HMM fitted to the latest observations of a stream.
//
// A mean that EM finds is a weighted average of observations, so its distance from each
// of them follows from their inner products (the Gram matrix). The cost of Push
// therefore grows with the length of an observation, but that of Refit does not. Nothing
// is allocated after [NewRolling].
//
// The results describe the last Refit, and are valid until the next Push or Reset. The
// slices that they return belong to the Rolling.
type Rolling struct {
	options Options
	ring    []float32 // horizon rows of dim values
	dim     int
	oldest  int // row of the ring
	gram    gramMatrix
	kept    *rollingModel
	spare   *rollingModel
	warm    bool // whether kept holds the model of an earlier window
}

// NewRolling returns an empty Rolling. It keeps the last horizon observations, which
// must be at least 1, and each has dim values. The options must pass [Options.Check].
func NewRolling(o Options, horizon, dim int) *Rolling {
	r := &Rolling{
		options: o,
		ring:    make([]float32, horizon*dim),
		dim:     dim,
		gram:    gramMatrix{horizon: horizon, dots: make([]float64, horizon*horizon)},
	}
	r.kept, r.spare = newRollingModel(o, &r.gram, dim), newRollingModel(o, &r.gram, dim)
	return r
}

// Reset forgets the observations and the model.
func (r *Rolling) Reset() { r.gram.len, r.oldest, r.warm = 0, 0, false }

// Push copies in the newest observation, which must be finite, and drops the
// oldest if the horizon is full.
func (r *Rolling) Push(x []float32) {
	if r.gram.len == r.gram.horizon {
		r.oldest = (r.oldest + 1) % r.gram.horizon
		r.gram.dropOldest()
		r.kept.dropOldest()
	}
	newest := r.gram.len
	r.gram.len++
	copy(r.Observation(newest), x)
	for t := range r.gram.len {
		r.gram.set(t, newest, float64(kernel.Dot(r.Observation(t), x)))
	}
	for k := range r.options.States {
		r.kept.weightsOf(k)[newest] = 0
	}
}

// Refit runs EM from the last model and from an even split of the observations
// in time, and keeps the likelier result. Without observations all results are empty or 0.
func (r *Rolling) Refit() {
	if r.Len() == 0 {
		r.kept.posterior.Infer(&r.kept.chain, nil)
		return
	}
	lengths := []int{r.Len()}
	r.spare.splitEvenly()
	r.spare.run(&r.options, r.spare, lengths)
	if r.warm {
		r.kept.carryOver()
		r.kept.run(&r.options, r.kept, lengths)
	}
	if !r.warm || r.spare.posterior.LogLikelihood > r.kept.posterior.LogLikelihood+restartMargin {
		r.kept, r.spare = r.spare, r.kept
	}
	r.warm = true
}

// Len counts the observations.
func (r *Rolling) Len() int { return r.gram.len }

// Observation returns observation t. The oldest is 0.
func (r *Rolling) Observation(t int) []float32 {
	row := (r.oldest + t) % r.gram.horizon
	return r.ring[row*r.dim : (row+1)*r.dim]
}

// Posterior returns the state posteriors, the occupancy, the expected
// transition counts and the log-likelihood.
func (r *Rolling) Posterior() *Posterior { return &r.kept.posterior }

// Chain returns the fitted chain.
func (r *Rolling) Chain() *Chain { return &r.kept.chain }

// Weights returns a state's mean as a weight for each observation. They add up to 1.
func (r *Rolling) Weights(state int) []float64 { return r.kept.weightsOf(state) }

// Mean writes a state's mean as a vector.
func (r *Rolling) Mean(dst []float32, state int) {
	clear(dst)
	for t, weight := range r.Weights(state) {
		AddWeighted(dst, weight, r.Observation(t))
	}
}
