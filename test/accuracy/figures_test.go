package accuracy

import (
	"math"
	"slices"
	"testing"

	"github.com/kinetrace/kinetrace/internal/training/dataset"
	"github.com/kinetrace/kinetrace/internal/training/evaluate"
	"github.com/kinetrace/kinetrace/internal/training/score"
)

func TestATestSaysWhenItsFootageIsNotNew(t *testing.T) {
	slow(t)
	falls := decode(t, videos(t, "ur-fall/labels.csv"))
	b := learn(t, falls.Segments)
	// All the falls are in one room, and the daily activities in five others.
	if f := test(t, falls, b).Footage; f.TrainedOn != f.Videos || f.OneScene || !slices.Equal(f.OneSceneLabels, []string{"fall"}) {
		t.Errorf("ur-fall: %+v", f)
	}
	for _, manifest := range []string{"kth/validation.csv", "ut-interaction/labels.csv", "youtube/labels.csv", "dark/test.csv"} {
		if e := test(t, decode(t, videos(t, manifest)), b); len(e.Cautions) > 0 {
			t.Errorf("%s: %q", manifest, e.Cautions)
		}
	}

	usual, _ := b.Training.MostFound("fall", b.Events, 0)
	lasting, _ := b.Training.MostFound("fall", b.Events, 2)
	atMost(t, "the share of falls that are still found with a min_duration of 2 s", float64(lasting)/float64(usual), 0.33)
}

func TestSensitivityTradesMissedFallsForFalseOnes(t *testing.T) {
	slow(t)
	f := decode(t, videos(t, "ur-fall/labels.csv"))
	e := must[*evaluate.Evaluation](t)(evaluate.CrossValidate(t.Context(), f, evaluate.Plan{Settings: settings(t), Folds: 5}, quiet))
	points := score.Sweep(e.Replays, "fall")
	for _, p := range points {
		t.Logf("sensitivity %.1f: %d missed, %d false", p.Sensitivity, p.Missed, p.False)
	}
	if low, usual, high := points[0], points[len(points)/2], points[len(points)-1]; usual.Events != e.Events ||
		low.Missed <= usual.Missed || high.Missed > usual.Missed || high.False <= usual.False {
		t.Error("the ends do not lie on either side of the trained rule")
	}
}

func TestWholeVideosAndBackToBackRowsAreScoredAsActions(t *testing.T) {
	slow(t)
	whole := videos(t, "kth/train.csv") // each has four crossings
	for i := range whole {
		whole[i].Rows = []dataset.Row{{Label: whole[i].Rows[0].Label, End: math.Inf(1)}}
	}
	atLeast(t, "event F1 with one row for each video", crossValidate(t, decode(t, whole), settings(t), 2).Events.F1, 0.85)

	other := decode(t, videos(t, "kth/other.csv"))
	labels := test(t, other, learn(t, other.Segments)).Labels
	boxing := labels[slices.IndexFunc(labels, func(l score.Label) bool { return l.Name == "boxing" })]
	atLeast(t, "event recall of continuous boxing", boxing.Events.Recall, 0.85)
}
