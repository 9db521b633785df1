package posture

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"pgregory.net/rapid"

	"github.com/kinetrace/kinetrace/feature"
)

// standing is a person one unit tall who faces the camera, with the feet at 0, 0.
func standing() (p feature.Pose) {
	p[feature.Nose] = feature.Keypoint{Y: -0.92, Confidence: 0.8}
	for pair, at := range [][2]float64{{0.02, 0.94}, {0.04, 0.93}, {0.1, 0.81}, {0.13, 0.64}, {0.14, 0.49}, {0.06, 0.52}, {0.06, 0.28}, {0.07, 0.04}} {
		p[1+2*pair] = feature.Keypoint{X: at[0], Y: -at[1], Confidence: 0.8}
		p[2+2*pair] = feature.Keypoint{X: -at[0], Y: -at[1], Confidence: 0.8}
	}
	return p
}

// toppling returns the poses of a person who tips over about the feet, with limbs that stray at random.
func toppling(seed uint64) (poses []feature.Pose) {
	random := rand.New(rand.NewPCG(seed, 0))
	for slice := range 8 {
		p := standing()
		sin, cos := math.Sincos(0.2 * float64(slice))
		for j, k := range p {
			p[j].X, p[j].Y = cos*k.X-sin*k.Y+0.02*random.NormFloat64(), sin*k.X+cos*k.Y+0.02*random.NormFloat64()
		}
		poses = append(poses, p)
	}
	return poses
}

// described returns the counts of the last slice.
func described(poses []feature.Pose, aspect float64) []float32 {
	var d Describer
	slice := Shape().NewSlice()
	for i := range poses {
		d.Push(&slice, &poses[i], true, aspect)
	}
	return slice.Counts
}

func farthest(a, b []float32) (most float64) {
	for i := range a {
		most = max(most, math.Abs(float64(a[i]-b[i])))
	}
	return most
}

func TestASliceDoesNotDependOnSizePlaceAspectOrWhichSideIsCalledLeft(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		poses := toppling(rapid.Uint64().Draw(t, "seed"))
		size, aspect := rapid.Float64Range(0.05, 2).Draw(t, "size"), rapid.Float64Range(0.5, 3).Draw(t, "aspect")
		x, y := rapid.Float64Range(0, 1).Draw(t, "x"), rapid.Float64Range(0, 1).Draw(t, "y")
		placed := slices.Clone(poses)
		for i := range placed {
			swap := rapid.Bool().Draw(t, "swap")
			for j, k := range poses[i] {
				if swap && j > 0 {
					j = 1 + ((j - 1) ^ 1)
				}
				placed[i][j].X, placed[i][j].Y = x+size*k.X/aspect, y+size*k.Y
			}
		}
		if apart := farthest(described(poses, 1), described(placed, aspect)); apart > 1e-3 {
			t.Fatalf("a bin differs by %g", apart)
		}
	})
}

func TestGoingDownAndGettingUpDifferAlthoughThePoseIsTheSame(t *testing.T) {
	down := toppling(1)
	up := slices.Clone(down)
	slices.Reverse(up)
	falling, rising := described(down[:5], 1), described(up[:4], 1)
	if pose, movement := farthest(falling[:bodyBins], rising[:bodyBins]), farthest(falling[bodyBins+armBins:], rising[bodyBins+armBins:]); pose > 0.15 || movement < 0.5 {
		t.Errorf("the body's bins differ by %.2f, and the movement's by %.2f", pose, movement)
	}
}

func TestAnyPoseGivesFiniteCountsInEachGroupOfBins(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		var d Describer
		slice, place := Shape().NewSlice(), rapid.SampledFrom([]float64{-1, 0, 0.5, 0.5001, 2})
		for range 9 {
			var pose feature.Pose
			for j := range pose {
				pose[j] = feature.Keypoint{X: place.Draw(t, "x"), Y: place.Draw(t, "y"), Confidence: rapid.SampledFrom([]float64{0, 0.1, 1}).Draw(t, "confidence")}
			}
			d.Push(&slice, &pose, rapid.Bool().Draw(t, "fresh"), 1)
			if i := slices.IndexFunc(slice.Counts, func(c float32) bool { return !(c >= 0 && c < 10) }); i >= 0 {
				t.Fatalf("bin %d is %g", i, slice.Counts[i])
			}
		}
	})
}

func TestAPoseThatIsNotFreshRepeatsTheSliceAndNoPoseEmptiesIt(t *testing.T) {
	var d Describer
	poses, slice := toppling(1), Shape().NewSlice()
	d.Push(&slice, &poses[0], true, 1)
	d.Push(&slice, &poses[1], true, 1)
	last := slice.Clone()
	if d.Push(&slice, &poses[7], false, 1); !slices.Equal(slice.Counts, last.Counts) {
		t.Error("the slice has changed")
	}
	if d.Push(&slice, nil, false, 1); slice.Trajectories != 0 || slices.Max(slice.Counts) != 0 {
		t.Error("the slice is not empty")
	}
}
