package modeltest

import (
	"math"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"

	"github.com/kinetrace/kinetrace/model"
)

// Result is how a classifier did on a set.
type Result struct {
	// Live is the share of clips whose class has the highest mean evidence over their moving windows.
	Live float64
	// Whole is the share that [model.ClipScorer] gets right, or Live for other classifiers.
	Whole float64
	// Novelty is the mean over all moving windows.
	Novelty float64
}

// Learn learns, and fails the test unless all classifiers pass their check.
func Learn(tb testing.TB, method model.Method, set *model.Set) *model.Learned {
	tb.Helper()
	learned, err := method.Learn(tb.Context(), set)
	if err != nil {
		tb.Fatal(err)
	}
	if len(learned.HeldOut) != set.Folds {
		tb.Fatalf("%d held-out classifiers for %d folds", len(learned.HeldOut), set.Folds)
	}
	for _, c := range append(slices.Clone(learned.HeldOut), learned.Classifier) {
		if err := c.Check(set.Shape, set.Classes); err != nil {
			tb.Fatal(err)
		}
	}
	return learned
}

// Score runs a classifier over a set, and fails the test on a score that is not
// finite or a negative novelty.
func Score(tb testing.TB, c model.Classifier, set *model.Set) Result {
	tb.Helper()
	var live, whole, windows, novelties float64
	scorer := c.NewScorer()
	for i, clip := range set.Clips {
		loaded := Slices(tb, set, i)
		evidence, sum, still := make([]float64, set.Classes), make([]float64, set.Classes), model.WindowSlices
		scorer.Reset()
		for t := range loaded {
			scorer.Push(&loaded[t])
			if still++; loaded[t].Trajectories > 0 {
				still = 0
			}
			if t >= clip.Lead && still < model.WindowSlices {
				novelty := scorer.Score(evidence)
				if novelty < 0 || !finite(novelty+floats.Sum(evidence)) {
					tb.Fatalf("clip %d, slice %d: evidence %v, novelty %g", i, t, evidence, novelty)
				}
				floats.Add(sum, evidence)
				windows, novelties = windows+1, novelties+novelty
			}
		}
		if floats.MaxIdx(sum) == clip.Class {
			live++
		}
		if clips, ok := c.(model.ClipScorer); ok {
			if clips.ScoreClip(loaded[clip.Lead:], sum); !finite(floats.Sum(sum)) {
				tb.Fatalf("clip %d: evidence %v", i, sum)
			}
		}
		if floats.MaxIdx(sum) == clip.Class {
			whole++
		}
	}
	n := float64(len(set.Clips))
	return Result{Live: live / n, Whole: whole / n, Novelty: novelties / windows}
}

func finite(x float64) bool { return !math.IsNaN(x) && !math.IsInf(x, 0) }
