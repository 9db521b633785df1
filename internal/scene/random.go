package scene

import (
	"math"
	"math/rand/v2"
)

// A purpose gives each use of a seed a random stream of its own, so that a
// change to one leaves the others as they are.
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
)

// dice draws the random choices of one purpose.
type dice struct{ *rand.Rand }

// newDice returns the stream of a seed for a purpose, or for one item of it.
func newDice(seed uint64, use purpose, item int) dice {
	// The first draws of neighbouring seeds are mixed once more, to be unrelated.
	first := rand.NewPCG(seed, uint64(use)<<32+uint64(item))
	return dice{rand.New(rand.NewPCG(first.Uint64(), first.Uint64()))}
}

func (d dice) between(low, high float64) float64 { return mix(low, high, d.Float64()) }

// mostlyLow is like between, with the lowest quarter of the range as likely as the rest.
func (d dice) mostlyLow(low, high float64) float64 { return mix(low, high, math.Pow(d.Float64(), 2)) }

func (d dice) spread(limit float64) float64 { return d.between(-limit, limit) }

func (d dice) chance(probability float64) bool { return d.Float64() < probability }

func (d dice) sign() float64 { return float64(2*d.IntN(2) - 1) }

// drift is a smooth random signal within ±1: a sum of unrelated waves.
type drift [3]struct{ hertz, phase float64 }

func (d dice) drift(hertz float64) drift {
	var waves drift
	for i := range waves {
		waves[i].hertz, waves[i].phase = hertz*d.between(0.4, 1.6), d.Float64()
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
