package scene

import (
	"math"
	"math/rand/v2"
)

// A purpose selects an independent random stream for each use of a seed, so that changing one use
// does not affect the others.
type purpose uint64

const (
	forStaging purpose = iota
	forBody
	forStyle
	forBackdrop
	forLight
	forShake
	forNoise
	forTexture
	forSet
	forCloseUp
	forHome
	forFurniture
)

// sampler draws random values from the stream of one purpose.
type sampler struct{ *rand.Rand }

// newSampler returns the sampler for a seed, a purpose, and one item within that purpose.
func newSampler(seed uint64, use purpose, item int) sampler {
	// Seed a second generator from the first, so that neighbouring seeds give unrelated first
	// values.
	first := rand.NewPCG(seed, uint64(use)<<32+uint64(item))
	return sampler{rand.New(rand.NewPCG(first.Uint64(), first.Uint64()))}
}

func (rng sampler) between(low, high float64) float64 { return mix(low, high, rng.Float64()) }

// mostlyLow is like between, but half of its values fall in the lowest quarter of the range.
func (rng sampler) mostlyLow(low, high float64) float64 {
	return mix(low, high, math.Pow(rng.Float64(), 2))
}

func (rng sampler) spread(limit float64) float64 { return rng.between(-limit, limit) }

func (rng sampler) chance(probability float64) bool { return rng.Float64() < probability }

func (rng sampler) sign() float64 { return float64(2*rng.IntN(2) - 1) }

// drift is a smooth random signal between -1 and 1: the mean of sinusoids with random frequencies
// and phases.
type drift [3]struct{ hertz, phase float64 }

func (rng sampler) drift(hertz float64) drift {
	var waves drift
	for i := range waves {
		waves[i].hertz, waves[i].phase = hertz*rng.between(0.4, 1.6), rng.Float64()
	}
	return waves
}

func (w drift) at(t float64) float64 {
	var sum float64
	for _, wave := range w {
		sum += cycle(wave.hertz*t + wave.phase)
	}
	return sum / float64(len(w))
}

// pick returns one of the choices.
func pick[T any](rng sampler, choices ...T) T { return choices[rng.IntN(len(choices))] }
