package augment

import (
	"crypto/sha256"
	"math/rand/v2"
)

// Plan returns the transforms under which a video is to be read, given the checksum of its content.
type Plan func(content [sha256.Size]byte) []Transform

// ForTraining returns the plan for learning from a set of so many clips. A small set gets each kind
// of transform for each video. A large one gets only some for each, which still gives many clips of
// every kind. The transforms depend only on a video's content, so its cached features stay valid
// when the seed or the other videos change.
//
// None is a mirror image: "enters" and "leaves" depend on direction, so the classifier chooses
// those by validation.
func ForTraining(clips int) Plan {
	// variantsInAll is about how many transformed clips are worth their time.
	const variantsInAll = 600
	return func(content [sha256.Size]byte) []Transform {
		random := rand.New(rand.NewChaCha8(content))
		between := func(low, high float64) float64 { return low + (high-low)*random.Float64() }
		// A fall depends on which way is down, so a roll stays well below 45 degrees.
		roll := func() float64 { return between(13, 30) }
		kinds := []Transform{
			{RollDegrees: roll(), Scale: between(0.8, 1.1), Stretch: between(0.85, 1.18)},
			{FPS: between(4.5, 7), Stretch: between(0.85, 1.18)},
			{RollDegrees: -roll(), Scale: between(0.8, 1.1), Stretch: between(0.85, 1.18)},
			{Gamma: between(0.7, 1.5), Gain: between(0.4, 0.8), NoiseLevels: between(1, 3), Scale: between(0.7, 1.2)},
		}
		for i := range kinds { // otherwise the labels are told apart by their clothes and walls
			kinds[i].Negative = random.IntN(2) == 1
		}
		first := random.IntN(len(kinds))
		return append(kinds, kinds...)[first:][:max(1, min(variantsInAll/max(clips, 1), len(kinds)))]
	}
}
