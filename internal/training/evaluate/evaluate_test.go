package evaluate_test

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/kinetrace/kinetrace/internal/scene"
	"github.com/kinetrace/kinetrace/internal/testkit/rendered"
	"github.com/kinetrace/kinetrace/internal/training/evaluate"
	"github.com/kinetrace/kinetrace/internal/training/featurecache"
	"github.com/kinetrace/kinetrace/internal/training/train"
)

func crossValidate(t *testing.T, f *featurecache.Set) *evaluate.Evaluation {
	t.Helper()
	s := train.Default()
	s.Actors = "off" // auto would train twice
	e, err := evaluate.CrossValidate(t.Context(), f, evaluate.Plan{Settings: s, Folds: 3, Base: true}, func(float64) {})
	if err != nil {
		t.Fatal(err)
	}
	return e
}

// edited returns a copy of a set, with change applied to each segment.
func edited(f featurecache.Set, change func(i int, segment *featurecache.Segment)) *featurecache.Set {
	f.Segments = slices.Clone(f.Segments)
	for i := range f.Segments {
		f.Segments[i].Rows = slices.Clone(f.Segments[i].Rows)
		change(i, &f.Segments[i])
	}
	return &f
}

func noted(e *evaluate.Evaluation, text string) bool {
	return slices.ContainsFunc(e.Notes, func(note string) bool { return strings.Contains(note, text) })
}

func TestCrossValidate(t *testing.T) {
	f := rendered.New(t, 10, scene.Walking, scene.Waving, scene.Jumping)

	t.Run("true labels are learned, and splitting by video gets a warning", func(t *testing.T) {
		e := crossValidate(t, f)
		if e.ClipAccuracy < 0.85 || e.Base.ClipAccuracy < 0.6 || e.Clips != 30 || e.Folds != 3 {
			t.Errorf("%d clips in %d folds: %+v, and the base %+v", e.Clips, e.Folds, e.Accuracy, e.Base)
		}
		if !noted(e, "split by video: the scores are too high") {
			t.Errorf("the notes are %q", e.Notes)
		}
	})

	t.Run("shuffled labels give chance, though they can be memorised", func(t *testing.T) {
		order := rand.New(rand.NewPCG(1, 2)).Perm(len(f.Segments))
		shuffled := edited(*f, func(i int, segment *featurecache.Segment) { segment.Rows[0].Label = f.Segments[order[i]].Rows[0].Label })
		// Chance is a third, with a standard deviation of 0.086.
		if e := crossValidate(t, shuffled); e.ClipAccuracy > 0.55 || e.Base.ClipAccuracy > 0.55 {
			t.Errorf("accuracy %.2f, and %.2f by the base distance", e.ClipAccuracy, e.Base.ClipAccuracy)
		}
		trained, err := train.Train(t.Context(), shuffled.Segments, train.Default(), func(float64) {})
		if err != nil {
			t.Fatal(err)
		}
		leaked, err := evaluate.Test(t.Context(), shuffled, trained.Bundle)
		if err != nil || leaked.ClipAccuracy < 0.75 {
			t.Errorf("a leak would not show: %+v, %v", leaked, err)
		}
	})

	t.Run("a group's labels and video have no part in the bundle that tests it", func(t *testing.T) {
		grouped := edited(*f, func(i int, segment *featurecache.Segment) { segment.Group = fmt.Sprint(i % 3) })
		grouped.Grouped = true
		other := edited(*grouped, func(i int, segment *featurecache.Segment) {
			if segment.Group == "0" {
				*segment = grouped.Segments[(i+1)%len(f.Segments)]
				segment.Group, segment.Rows = "0", slices.Clone(segment.Rows)
				segment.Rows[0].Label = "waving"
			}
		})
		before, after := crossValidate(t, grouped), crossValidate(t, other)
		if a, b := before.Replays[0].Bundle, after.Replays[0].Bundle; a.ID == "" || !reflect.DeepEqual(a, b) {
			t.Errorf("group 0 is tested with bundle %s, and after it has changed with %s", a.ID, b.ID)
		}
		if before.Replays[1].Bundle.ID == after.Replays[1].Bundle.ID {
			t.Error("the change does not reach the bundles that learn from group 0")
		}
		if noted(before, "too high") {
			t.Errorf("the notes are %q", before.Notes)
		}
	})

	t.Run("a test knows the videos that a bundle was trained on", func(t *testing.T) {
		settings := train.Default()
		settings.Actors = "off"
		var taught []featurecache.Segment
		for i := 0; i < len(f.Segments); i += 2 {
			taught = append(taught, f.Segments[i])
		}
		trained, err := train.Train(t.Context(), taught, settings, func(float64) {})
		if err != nil {
			t.Fatal(err)
		}
		for _, want := range []string{"trained on at least 15 of these 30 videos", "does not record its training videos"} {
			e, err := evaluate.Test(t.Context(), f, trained.Bundle)
			if err != nil || e.Footage.OneScene || !strings.Contains(strings.Join(e.Cautions, "\n"), want) {
				t.Errorf("got %+v and %v, want %q", e, err, want)
			}
			trained.Bundle.Training.Footage = nil
		}
	})

	t.Run("one group cannot be split", func(t *testing.T) {
		one := edited(*f, func(_ int, segment *featurecache.Segment) { segment.Group = "ana" })
		if _, err := evaluate.CrossValidate(t.Context(), one, evaluate.Plan{Settings: train.Default(), Folds: 5}, func(float64) {}); !errors.Is(err, evaluate.ErrOneGroup) {
			t.Errorf("got %v", err)
		}
	})
}
