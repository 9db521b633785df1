package manifold

import (
	"math/rand/v2"
	"reflect"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"

	"github.com/kinetrace/kinetrace/model/modeltest"
)

func TestTheGridIsThePapersAndBeginsWithTheIdentity(t *testing.T) {
	s := Default()
	if g := s.grid(); len(g.weights) != 55 || len(g.densities) != 51 || !reflect.DeepEqual(g.at(0), s.identity()) {
		t.Errorf("%d x %d points from %v", len(g.weights), len(g.densities), g.at(0))
	}
	s.SimplexBins, s.DensitySamples = 3, 2
	if g := s.grid(); g.size() != 7*3 || !reflect.DeepEqual(g.at(0), s.identity()) {
		t.Errorf("a grid without a neutral sample has %d points from %v", g.size(), g.at(0))
	}
}

// noisyClips differ by class in the odds of the first two states. The third state's share is noise.
func noisyClips(random *rand.Rand) []Prototype {
	clips := make([]Prototype, 40)
	for i := range clips {
		clips[i] = Prototype{Class: i % 2, Means: []float32{1, 2, 3}}
		for range 3 {
			noise, first := 0.1+0.85*random.Float64(), 0.47+0.06*float64(i%2)
			clips[i].Transitions = append(clips[i].Transitions, (1-noise)*first, (1-noise)*(1-first), noise)
		}
	}
	return clips
}

func TestTheSearchStretchesNoiseAway(t *testing.T) {
	random, s := rand.New(rand.NewPCG(1, 2)), Default()
	folds := []split{{training: noisyClips(random), validation: noisyClips(random), pullback: &Pullback{}, variance: 1}}
	right, err := s.validate(t.Context(), s.grid(), folds)
	if err != nil || right[0] > 32 || slices.Max(right) != 40 {
		t.Fatalf("of 40, the identity has %d right and the best point %d: %v", right[0], slices.Max(right), err)
	}
	f, err := s.searchGrid(t.Context(), folds)
	if err != nil || f.Weights[2] >= min(f.Weights[0], f.Weights[1]) || f.Density != neutralDensity {
		t.Errorf("chose %v: %v", f, err)
	}
}

func TestTheVolumeObjectivesEndNoWorseThanAnyPointOfAGrid(t *testing.T) {
	clips := noisyClips(rand.New(rand.NewPCG(1, 2)))
	for objective, loss := range map[Objective]func(Automorphism) float64{
		Supervised:     matchingLoss(clips, allPairs(clips)),
		SemiSupervised: matchingLoss(clips, somePairs(allPairs(clips), Default().Pairs, rand.New(rand.NewPCG(3, 4)))),
		InverseVolume:  inverseVolumeLoss(clips, 3),
	} {
		s := Default()
		s.Objective = objective
		f, err := s.optimiseVolume(clips, rand.New(rand.NewPCG(3, 4)))
		if err != nil || f.check(3) != nil {
			t.Fatalf("%s: %v: %v", objective, f, err)
		}
		g := s.grid()
		for w, weights := range g.weights {
			if floats.Min(weights) > 0 && !(loss(f) <= loss(g.at(w))) {
				t.Errorf("%s: %g at %v, but %g at %v", objective, loss(f), f.Weights, loss(g.at(w)), weights)
			}
		}
	}
}

func TestInverseVolumeRecoversTheWeightsThatDrewTheClips(t *testing.T) {
	random, s, want := rand.New(rand.NewPCG(1, 2)), Default(), []float64{0.1, 0.9}
	s.Objective, s.States = InverseVolume, 2
	// Under the linear stretch on two vertices, (det g*)^(-1/2) ∝ √(p(1-p)) λ·p.
	row := func() []float64 {
		for {
			p := random.Float64()
			if u := random.Float64() / 2 / (want[0]*p + want[1]*(1-p)); u*u < p*(1-p) {
				return []float64{p, 1 - p}
			}
		}
	}
	clips := make([]Prototype, 2000)
	for i := range clips {
		clips[i].Transitions = slices.Concat(row(), row())
	}
	f, err := s.optimiseVolume(clips, random)
	if err != nil {
		t.Fatal(err)
	}
	modeltest.Near(t, "weights", f.Weights, want, 0.04)
}

func TestMatchingRewardsEqualGramiansWithinAClass(t *testing.T) {
	even, uneven := []float64{0.5, 0.5, 0.5, 0.5}, []float64{0.5, 0.5, 0.1, 0.9}
	clips := []Prototype{{Class: 0, Transitions: even}, {Class: 0, Transitions: even}, {Class: 1, Transitions: uneven}}
	f := Automorphism{Stretch: Linear, Weights: neutralWeights(2), Columns: 2}
	const gap = 1.0216512475 // log(0.25/0.09), since det g = 1/∏p
	modeltest.Near(t, "loss", []float64{matchingLoss(clips, allPairs(clips))(f)}, []float64{-2 * gap}, 1e-9)
	clips[1].Class = 1
	modeltest.Near(t, "loss", []float64{matchingLoss(clips, allPairs(clips))(f)}, []float64{0}, 1e-9)
}
