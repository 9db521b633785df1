package posture

import (
	"math"
	"math/rand/v2"

	"github.com/kinetrace/kinetrace/feature"
	"github.com/kinetrace/kinetrace/model"
)

// Alteration changes poses as another camera, another body or a less sure network would. The zero
// value changes nothing.
type Alteration struct {
	Mirror bool
	// RollRadians turns the picture, and Stretch is the logarithm of the factor that heightens it.
	RollRadians, Stretch float64
	// NoiseSizes is the standard deviation of each keypoint's error, and BiasSizes that of the part of it
	// which is the same in every pose.
	NoiseSizes, BiasSizes float64
	// BounceSizes is how far the whole body swings up and down, once in BounceSeconds, as on a trampoline or before
	// a camera that tilts.
	BounceSizes, BounceSeconds float64
	// JumpSizes, if set, holds the body in the middle of the picture, and is the standard deviation of its jumps up
	// and down from there. It also turns by twice as many radians.
	JumpSizes float64
	// HiddenFrom, unless it is 0, is the first of the joints that are hidden, as legs are behind a table.
	HiddenFrom feature.Joint
	// Seed decides the errors.
	Seed uint64
}

// RandomAlteration returns a moderate one. Falls depend on which way is down, so the roll is small.
func RandomAlteration(random *rand.Rand) Alteration {
	a := Alteration{
		RollRadians: 0.17 * random.NormFloat64(), Stretch: 0.15*random.NormFloat64() - 0.05,
		NoiseSizes: 0.02 * random.Float64(), BiasSizes: 0.015, Seed: random.Uint64(),
	}
	switch random.IntN(8) {
	case 0:
		a.HiddenFrom = feature.LeftAnkle
	case 1:
		a.HiddenFrom = feature.LeftKnee
	}
	return a
}

// Apply returns the altered pose of a slice, in a picture of this aspect.
func (a *Alteration) Apply(pose *feature.Pose, slice int, aspect float64) feature.Pose {
	s := newSkeleton(pose, aspect)
	size, altered := s.size(), *pose
	bias, noise := rand.New(rand.NewPCG(a.Seed, 0)), rand.New(rand.NewPCG(a.Seed, uint64(1+slice)))
	stray := func() float64 { return size * (a.BiasSizes*bias.NormFloat64() + a.NoiseSizes*noise.NormFloat64()) }
	sin, cos := math.Sincos(a.RollRadians)
	bounce := 0.0
	if a.BounceSizes > 0 {
		bounce = size * a.BounceSizes * math.Sin(2*math.Pi*(float64(slice)*model.SliceSeconds/a.BounceSeconds+bias.Float64()))
	}
	centreX, centreY := 0.5*aspect, 0.5
	if a.JumpSizes > 0 {
		centreX, centreY, bounce = s.hips.x, -s.hips.y, size*a.JumpSizes*noise.NormFloat64()
		sin, cos = math.Sincos(a.RollRadians + 2*a.JumpSizes*noise.NormFloat64())
	}
	for j := range altered {
		k := &altered[j]
		x, y := k.X*aspect-centreX+stray(), (k.Y-centreY)*math.Exp(a.Stretch)+stray()+bounce
		if k.X, k.Y = 0.5+(cos*x-sin*y)/aspect, 0.5+sin*x+cos*y; a.Mirror {
			k.X = 1 - k.X
		}
		if a.HiddenFrom != 0 && feature.Joint(j) >= a.HiddenFrom {
			k.Confidence = 0
		}
	}
	return altered
}
