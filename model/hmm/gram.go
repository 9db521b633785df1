package hmm

// gramMatrix holds the inner product of each pair among the latest observations, oldest
// first. There are at most horizon of them.
type gramMatrix struct {
	horizon, len int
	dots         []float64
}

func (g *gramMatrix) row(t int) []float64 { return g.dots[t*g.horizon:][:g.len] }

func (g *gramMatrix) set(s, t int, dot float64) { g.row(s)[t], g.row(t)[s] = dot, dot }

// dropOldest moves every entry one step up the diagonal.
func (g *gramMatrix) dropOldest() {
	g.len--
	if g.len > 0 {
		copy(g.dots, g.dots[g.horizon+1:])
	}
}

// rollingModel is an HMM whose means are not stored as vectors. Each is a weighted
// average of the observations in a Gram matrix, and only the weights are stored.
type rollingModel struct {
	emRun
	gram     *gramMatrix
	gaussian gaussian
	weights  []float64 // a row of horizon values for each state
	toMean   []float64 // inner product of each observation with one mean
}

func newRollingModel(o Options, gram *gramMatrix, dim int) *rollingModel {
	m := &rollingModel{
		emRun:    emRun{chain: NewChain(o.States), table: make([]float64, gram.horizon*o.States)},
		gram:     gram,
		gaussian: newGaussian(dim, o.Variance),
		weights:  make([]float64, o.States*gram.horizon),
		toMean:   make([]float64, gram.horizon),
	}
	m.posterior.reserve(o.States, gram.horizon)
	return m
}

func (m *rollingModel) weightsOf(state int) []float64 {
	return m.weights[state*m.gram.horizon:][:m.gram.len]
}

// logDensities uses |x_t - mean|² = G_tt - 2 (G w)_t + w·G w.
func (m *rollingModel) logDensities(dst []float64) {
	n, toMean := m.chain.States(), m.toMean[:m.gram.len]
	for k := range n {
		weights := m.weightsOf(k)
		clear(toMean)
		for s, w := range weights {
			if w > negligibleWeight {
				for t, dot := range m.gram.row(s)[:len(toMean)] {
					toMean[t] += w * dot
				}
			}
		}
		norm := 0.0
		for t, dot := range toMean {
			norm += weights[t] * dot
		}
		for t, dot := range toMean {
			dst[t*n+k] = m.gaussian.at(max(m.gram.dots[t*(m.gram.horizon+1)]-2*dot+norm, 0))
		}
	}
}

func (m *rollingModel) moveMean(state int, p *Posterior) {
	n, weights, inverse := m.chain.States(), m.weightsOf(state), 1/p.Occupancy[state]
	for t := range weights {
		weights[t] = p.States[t*n+state] * inverse
	}
}

// splitEvenly gives each state an equal run of consecutive observations, and at least
// one.
func (m *rollingModel) splitEvenly() {
	n := m.chain.States()
	uniform(m.chain.Initial, n)
	uniform(m.chain.Transitions, n)
	for k := range n {
		weights := m.weightsOf(k)
		from := k * len(weights) / n
		to := max((k+1)*len(weights)/n, from+1)
		clear(weights)
		uniform(weights[from:to], to-from)
	}
}

// dropOldest takes the oldest observation out of the means.
func (m *rollingModel) dropOldest() { copy(m.weights, m.weights[1:]) }

// carryOverUniformShare is the share of the uniform distribution that is mixed into the
// transitions of the previous model. EM never raises a probability of 0, and the new
// observations may need that transition.
const carryOverUniformShare = 0.05

// carryOver turns the previous model into a starting point for the current observations.
// A state that has lost all its observations is given the newest one.
func (m *rollingModel) carryOver() {
	n := m.chain.States()
	uniform(m.chain.Initial, n)
	for i, a := range m.chain.Transitions {
		m.chain.Transitions[i] = (1-carryOverUniformShare)*a + carryOverUniformShare/float64(n)
	}
	for k := range n {
		weights, left := m.weightsOf(k), 0.0
		for _, w := range weights {
			left += w
		}
		if left < minOccupancy {
			weights[len(weights)-1]++
		}
		estimate(weights, weights, 0)
	}
}
