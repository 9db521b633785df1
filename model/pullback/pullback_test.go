package pullback_test

import (
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/gonum/floats"

	"github.com/kinetrace/kinetrace/model"
	"github.com/kinetrace/kinetrace/model/modeltest"
	"github.com/kinetrace/kinetrace/model/pullback"
)

// bothWays runs a test on slices of counts, and of residuals.
func bothWays(t *testing.T, test func(t *testing.T, adapt func(*model.Set) *model.Set)) {
	t.Run("counts", func(t *testing.T) { test(t, func(set *model.Set) *model.Set { return set }) })
	t.Run("residuals", func(t *testing.T) { test(t, residualSet) })
}

// unseen has the classes of a small set, and other clips.
func unseen() modeltest.Size {
	size := modeltest.Small()
	size.Seed++
	return size
}

func load(t *testing.T, set *model.Set, clip int) []model.Slice {
	t.Helper()
	return modeltest.Slices(t, set, clip)[set.Clips[clip].Lead:]
}

// lastEvidence gives a scorer some slices as a camera would, and returns the last
// evidence.
func lastEvidence(scorer model.Scorer, classes int, all []model.Slice) []float64 {
	evidence := make([]float64, classes)
	for i := range all {
		scorer.Push(&all[i])
		scorer.Score(evidence)
	}
	return evidence
}

func TestContract(t *testing.T) {
	t.Run("counts", func(t *testing.T) { modeltest.Contract(t, pullback.Default()) })
	t.Run("residuals", func(t *testing.T) { modeltest.Contract(t, residualMethod{pullback.Default()}) })
}

func TestADamagedClassifierIsRefusedOrHarmless(t *testing.T) {
	bothWays(t, func(t *testing.T, adapt func(*model.Set) *model.Set) {
		set := adapt(modeltest.Words(modeltest.Small()))
		modeltest.Damage(t, modeltest.Learn(t, pullback.Default(), set).Classifier, set)
	})
}

func TestUnseenClipsAreRecognisedAndStrangersAreNovel(t *testing.T) {
	bothWays(t, func(t *testing.T, adapt func(*model.Set) *model.Set) {
		c := modeltest.Learn(t, pullback.Default(), adapt(modeltest.Words(modeltest.Small()))).Classifier
		known, strange := modeltest.Score(t, c, adapt(modeltest.Words(unseen()))), modeltest.Score(t, c, adapt(modeltest.Strangers(unseen())))
		if known.Live < 0.95 || strange.Novelty < 1.3*known.Novelty {
			t.Errorf("accuracy %g; novelty %g, and %g of strangers", known.Live, known.Novelty, strange.Novelty)
		}
		if base := modeltest.Score(t, c.(model.Pullback).Base(), adapt(modeltest.Words(unseen()))); base.Live < 0.9 {
			t.Errorf("the base distance has accuracy %g", base.Live)
		}
	})
}

// ordered returns a set with a class for each sequence of themes. Only the last window
// of each clip counts, since the earlier ones have not seen the whole sequence.
func ordered(seed uint64, sequences ...string) *model.Set {
	const length = 12
	set := modeltest.Sequences(modeltest.Size{ClipsPerClass: 100, Folds: 2, Length: length, Words: []int{40}, Seed: seed}, sequences...)
	whole := *set
	whole.Clips = slices.Clone(set.Clips)
	for i := range whole.Clips {
		whole.Clips[i].Lead, whole.Clips[i].Length = length-1, 1
	}
	return &whole
}

// orderAccuracy learns to tell sequences apart with an HMM of so many states, which is
// fitted to a whole sequence. It returns the accuracy on other clips.
func orderAccuracy(t *testing.T, adapt func(*model.Set) *model.Set, states int, sequences ...string) float64 {
	s := pullback.Default()
	s.States, s.Horizons = states, []int{12}
	accuracy := modeltest.Score(t, modeltest.Learn(t, s, adapt(ordered(1, sequences...))).Classifier, adapt(ordered(2, sequences...))).Live
	t.Logf("%v with %d states: accuracy %.3f", sequences, states, accuracy)
	return accuracy
}

// The two classes of each pair have the same themes in the same amounts. The second pair
// also ends alike, the third starts alike, and the last two do both.
func TestOrderIsLearnedWhereOneStateIsAtChance(t *testing.T) {
	bothWays(t, func(t *testing.T, adapt func(*model.Set) *model.Set) {
		for _, pair := range [][]string{{"ABC", "CBA"}, {"ABC", "BAC"}, {"ABC", "ACB"}, {"ABCA", "ACBA"}, {"ABCD", "ACBD"}} {
			pooled, usual := orderAccuracy(t, adapt, 1, pair...), orderAccuracy(t, adapt, pullback.Default().States, pair...)
			if pooled > 0.62 || usual < 0.95 {
				t.Errorf("%v: accuracy %g with one state, and %g by default", pair, pooled, usual)
			}
		}
	})
}

func TestEvidenceDoesNotDependOnTheNumberingOfStates(t *testing.T) {
	s := pullback.Default()
	s.Horizons, s.Orders = []int{12}, []float64{1}
	c := modeltest.Learn(t, s, ordered(1, "ABC", "CBA")).Classifier
	// A refit starts from the previous model, so the earlier themes decide which state
	// gets which theme.
	orders := modeltest.Order(modeltest.Size{Classes: 6, ClipsPerClass: 1, Folds: 2, Length: 12, Words: []int{40}, Seed: 3})
	want := lastEvidence(c.NewScorer(), 2, load(t, orders, 0))
	for before := range orders.Clips {
		got := lastEvidence(c.NewScorer(), 2, slices.Concat(load(t, orders, before), load(t, orders, 0)))
		if !floats.EqualApprox(got, want, 0.05) || got[0] < got[1]+0.5 {
			t.Errorf("evidence %v after order %d, and %v alone", got, before, want)
		}
	}
}

func TestAResetOrALongPauseForgetsThePast(t *testing.T) {
	set := modeltest.Words(modeltest.Small())
	c := modeltest.Learn(t, pullback.Default(), set).Classifier
	next, empty := load(t, set, len(set.Clips)-1)[:3], set.Shape.NewSlice()
	want := lastEvidence(c.NewScorer(), set.Classes, next)
	for name, forget := range map[string]func(model.Scorer){
		"a reset": model.Scorer.Reset,
		"a pause": func(s model.Scorer) {
			for range 100 {
				s.Push(&empty)
			}
		},
	} {
		scorer := c.NewScorer()
		lastEvidence(scorer, set.Classes, load(t, set, 0))
		forget(scorer)
		if got := lastEvidence(scorer, set.Classes, next); !floats.EqualApprox(got, want, 1e-5) {
			t.Errorf("evidence %v after %s, want %v", got, name, want)
		}
	}
}

func TestAWarmScorerAllocatesNothing(t *testing.T) {
	bothWays(t, func(t *testing.T, adapt func(*model.Set) *model.Set) {
		set := adapt(modeltest.Words(modeltest.Small()))
		scorer, clip, evidence := modeltest.Learn(t, pullback.Default(), set).Classifier.NewScorer(), load(t, set, 0), make([]float64, set.Classes)
		allocations := testing.AllocsPerRun(3, func() {
			for i := range clip {
				scorer.Push(&clip[i])
				scorer.Score(evidence)
			}
		})
		if allocations > 0 {
			t.Errorf("%g allocations a clip", allocations)
		}
	})
}

func TestABadSettingIsNamed(t *testing.T) {
	for name, change := range map[string]func(*pullback.Settings){
		"states":   func(s *pullback.Settings) { s.States = 0 },
		"horizons": func(s *pullback.Settings) { s.Horizons = nil },
		"rhos":     func(s *pullback.Settings) { s.Rhos = []float64{0.5, 2} },
		"ridges":   func(s *pullback.Settings) { s.Ridges = []float64{0} },
		"mirrors":  func(s *pullback.Settings) { s.Mirrors = nil },
	} {
		s := pullback.Default()
		change(&s)
		if _, err := s.Learn(t.Context(), modeltest.Words(modeltest.Small())); err == nil || !strings.Contains(err.Error(), name) {
			t.Errorf("%v does not name %s", err, name)
		}
	}
}

func TestAVocabularyTooLargeToLearnOnIsRefused(t *testing.T) {
	set := modeltest.Words(modeltest.Medium())
	set.Shape = model.Shape{Words: slices.Repeat([]int{1024}, 5), Residual: slices.Repeat([]int{104}, 5)}
	if _, err := pullback.Default().Learn(t.Context(), set); err == nil || !strings.Contains(err.Error(), "use fewer words") {
		t.Errorf("got %v", err)
	}
}

func BenchmarkLearn(b *testing.B) { modeltest.BenchmarkLearn(b, pullback.Default()) }

func BenchmarkScore(b *testing.B) { modeltest.BenchmarkScore(b, pullback.Default()) }
