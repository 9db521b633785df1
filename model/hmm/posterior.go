package hmm

import "math"

const (
	// negligibleNats is how far a log density may lie below the best of its time step
	// before the density counts as zero. Avoiding the transitions into and out of a state
	// gains at most a factor of MinProbability squared, which is 138 nats. So no result
	// changes, and the products stay clear of slow subnormal numbers.
	negligibleNats = 180
	// smallestProduct is the value below which a running product of scale factors is added
	// to the log-likelihood and restarted, so that it does not underflow.
	smallestProduct = 1e-200
)

// Posterior is what the observations say about the hidden states. Its zero
// value is ready for use, and each use overwrites its tables.
type Posterior struct {
	// States holds, for each observation, the probability of each state.
	States []float64
	// Starts is the expected number of sequences that begin in each state.
	Starts []float64
	// Occupancy is the expected number of observations in each state.
	Occupancy []float64
	// Transitions holds in row i the expected number of steps from i to each state.
	Transitions []float64
	// LogLikelihood is the log of the density of the observations.
	LogLikelihood float64

	floored   []float64 // the chain's transitions, none below MinProbability
	densities []float64 // relative to the scale of their step
}

// Infer runs the scaled forward-backward algorithm (Rabiner 1989, §III and
// §V.A) on one sequence. A NaN density counts as impossible. An observation
// that is impossible in all states says nothing about them, and makes the
// log-likelihood -Inf. The tables are finite whatever the densities.
func (p *Posterior) Infer(c *Chain, logDensities []float64) {
	p.infer(c, logDensities, []int{len(logDensities) / c.States()})
}

// infer treats the observations as independent sequences of the given lengths.
func (p *Posterior) infer(c *Chain, logDensities []float64, lengths []int) {
	n := c.States()
	p.reserve(n, len(logDensities)/n)
	clear(p.Starts)
	clear(p.Occupancy)
	clear(p.Transitions)
	for i, a := range c.Transitions {
		p.floored[i] = max(a, MinProbability)
	}
	p.LogLikelihood = exponentiate(p.densities, logDensities, n)
	start := 0
	for _, length := range lengths {
		if end := start + length*n; end > start {
			p.LogLikelihood += p.forward(c.Initial, p.States[start:end], p.densities[start:end])
			p.backward(p.States[start:end], p.densities[start:end])
			start = end
		}
	}
}

// reserve sizes the tables.
func (p *Posterior) reserve(states, observations int) {
	p.States = resize(p.States, observations*states)
	p.densities = resize(p.densities, observations*states)
	p.Starts = resize(p.Starts, states)
	p.Occupancy = resize(p.Occupancy, states)
	p.Transitions = resize(p.Transitions, states*states)
	p.floored = resize(p.floored, states*states)
}

// exponentiate writes each density divided by the largest of its time step, and returns
// the sum of the logs of those largest densities.
func exponentiate(dst, logDensities []float64, n int) (logScale float64) {
	for t := 0; t+n <= len(logDensities); t += n {
		row, out := logDensities[t:t+n], dst[t:t+n]
		best := math.Inf(-1)
		for _, l := range row {
			if l > best {
				best = l
			}
		}
		logScale += best
		for j, l := range row {
			switch {
			case l == best || math.IsInf(best, -1):
				out[j] = 1
			case l-best > -negligibleNats:
				out[j] = math.Exp(l - best)
			default:
				out[j] = 0
			}
		}
	}
	if math.IsNaN(logScale) { // an impossible observation beside an infinitely dense one
		return math.Inf(-1)
	}
	return logScale
}

// forward writes the filtered state distributions to alpha, divides the
// densities by the scale of their step, and returns the summed log scales.
func (p *Posterior) forward(initial, alpha, densities []float64) (logScale float64) {
	n, a, product := len(initial), p.floored, 1.0
	for t := 0; t < len(alpha); t += n {
		now, density, scale := alpha[t:t+n], densities[t:t+n], 0.0
		for j := range now {
			reach := 0.0
			if t == 0 {
				reach = max(initial[j], MinProbability)
			} else {
				for i, before := range alpha[t-n : t] {
					reach += before * a[i*n+j]
				}
			}
			now[j] = reach * density[j]
			scale += now[j]
		}
		inverse := 1 / scale
		for j := range now {
			now[j] *= inverse
			density[j] *= inverse
		}
		if product *= scale; product < smallestProduct {
			logScale, product = logScale+math.Log(product), 1
		}
	}
	return logScale + math.Log(product)
}

// backward turns alpha into the state posteriors and adds the expected counts.
// It multiplies each step's densities by its backward variables.
func (p *Posterior) backward(alpha, densities []float64) {
	n := len(p.Starts)
	occupancy, last := p.Occupancy[:n], len(alpha)-n
	for i, gamma := range alpha[last:] {
		occupancy[i] += gamma
	}
	for t := last - n; t >= 0; t -= n {
		now, density, ahead := alpha[t:t+n], densities[t:t+n], densities[t+n:t+2*n]
		for i, filtered := range now {
			row, counts, beta := p.floored[i*n:][:len(ahead)], p.Transitions[i*n:][:len(ahead)], 0.0
			for j, rest := range ahead {
				step := row[j] * rest
				beta += step
				counts[j] += filtered * step
			}
			density[i] *= beta
			now[i] = filtered * beta
			occupancy[i] += now[i]
		}
	}
	for i, gamma := range alpha[:n] {
		p.Starts[i] += gamma
	}
}
