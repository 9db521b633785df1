package hmm

import (
	"cmp"
	"math"

	"github.com/kinetrace/kinetrace/model/internal/bounds"
)

const (
	// minOccupancy is the expected number of observations below which a state
	// keeps its mean, since dividing by it would magnify rounding errors.
	minOccupancy = 1e-9
	// maxSteps bounds the work that a stored setting can ask for.
	maxSteps = 1000
	// MinVariance keeps the log densities of float32 observations finite.
	MinVariance = 1e-12
	// MaxVariance is far beyond the spread of any features.
	MaxVariance = 1e12
)

// Options describes the models that EM (expectation-maximisation) looks for, and when it
// stops.
type Options struct {
	// States counts the hidden states.
	States int `cbor:"states"`
	// Variance is the variance of each coordinate of an observation in a state.
	Variance float64 `cbor:"variance"`
	// Steps is the most EM steps from one start.
	Steps int `cbor:"steps"`
	// Tolerance ends EM once a step changes the log-likelihood by less than this many nats
	// per observation.
	Tolerance float64 `cbor:"tolerance"`
	// Pseudocount is added to the expected count of each start and transition:
	// a Dirichlet prior, or maximum likelihood at 0.
	Pseudocount float64 `cbor:"pseudocount"`
	// Stickiness times the number of observations is added to the count of each state's
	// transitions to itself, so that a state holds a run of observations and not stray ones.
	Stickiness float64 `cbor:"stickiness,omitempty"`
}

// Check reports options that [Fit] and [NewRolling] must not be given.
func (o Options) Check() error {
	return cmp.Or(
		bounds.Range("states", o.States, 1, MaxStates),
		bounds.Range("variance", o.Variance, MinVariance, MaxVariance),
		bounds.Range("steps", o.Steps, 0, maxSteps),
		bounds.Range("tolerance", o.Tolerance, 0, 1),
		bounds.Range("pseudocount", o.Pseudocount, 0, 1000),
		bounds.Range("stickiness", o.Stickiness, 0, 1000),
	)
}

// emissions is the states' means together with the observations that they explain.
type emissions interface {
	// logDensities writes the table of log densities.
	logDensities(dst []float64)
	// moveMean sets a state's mean to the average of the observations under its posteriors.
	moveMean(state int, p *Posterior)
}

// emRun is one run of EM from one start.
type emRun struct {
	chain     Chain
	posterior Posterior
	table     []float64 // log densities
}

// run improves the chain and the means by Baum-Welch (Rabiner 1989, §III.C).
// It ends on an E-step, so the posterior is that of the model it leaves.
func (c *emRun) run(o *Options, e emissions, lengths []int) {
	observations := 0
	for _, length := range lengths {
		observations += length
	}
	n, p, before := o.States, &c.posterior, math.Inf(-1)
	c.table = resize(c.table, observations*n)
	for step := 0; ; step++ {
		e.logDensities(c.table)
		p.infer(&c.chain, c.table, lengths)
		if step == o.Steps || math.Abs(p.LogLikelihood-before) < o.Tolerance*float64(observations) {
			return
		}
		before = p.LogLikelihood
		estimate(c.chain.Initial, p.Starts, o.Pseudocount)
		for i := range n {
			p.Transitions[i*n+i] += o.Stickiness * float64(observations) // the next E-step counts anew
			estimate(c.chain.Row(i), p.Transitions[i*n:(i+1)*n], o.Pseudocount)
			if p.Occupancy[i] >= minOccupancy {
				e.moveMean(i, p)
			}
		}
	}
}

// estimate turns expected counts into a distribution: the uniform one if there are none.
func estimate(dst, counts []float64, pseudocount float64) {
	total := 0.0
	for _, count := range counts {
		total += count + pseudocount
	}
	if total < minOccupancy {
		uniform(dst, len(dst))
		return
	}
	for j, count := range counts {
		dst[j] = (count + pseudocount) / total
	}
}

// gaussian is the log density of an isotropic Gaussian as a function of the
// squared distance from its mean.
type gaussian struct{ peak, slope float64 }

func newGaussian(dim int, variance float64) gaussian {
	return gaussian{peak: -0.5 * float64(dim) * math.Log(2*math.Pi*variance), slope: 0.5 / variance}
}

func (g gaussian) at(squaredDistance float64) float64 { return g.peak - g.slope*squaredDistance }
