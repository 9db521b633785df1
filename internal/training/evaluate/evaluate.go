// Package evaluate tests a bundle on labelled video, cross-validates the trainer, or compares
// several methods on the same folds. Everything that is learned or chosen for a fold comes only
// from the other folds.
package evaluate

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/kinetrace/kinetrace/internal/training/dataset"
	"github.com/kinetrace/kinetrace/internal/training/featurecache"
	"github.com/kinetrace/kinetrace/internal/training/score"
	"github.com/kinetrace/kinetrace/internal/training/split"
	"github.com/kinetrace/kinetrace/internal/training/train"
	"github.com/kinetrace/kinetrace/model"
	"github.com/kinetrace/kinetrace/model/bundle"
)

// Evaluation is the outcome of a test or a cross-validation.
type Evaluation struct {
	*score.Result
	// Base is the accuracy of the distance before the pullback, if the method has one. It has no
	// event metrics, because the event thresholds were chosen for the pullback.
	Base   *score.Accuracy `json:"base,omitempty"`
	Chance score.Accuracy  `json:"chance"`
	// Folds is 0 for the test of a bundle.
	Folds  int      `json:"folds"`
	Method string   `json:"method"`
	Notes  []string `json:"notes"`
	// Cautions say why the figures may promise too much, from what Footage shows.
	Footage  Footage  `json:"footage"`
	Cautions []string `json:"cautions"`
	// [Evaluation.Tune] adds Curves, and [Evaluation.Disturb] adds Disturbances.
	Curves       []Curve     `json:"sensitivity,omitempty"`
	Disturbances []Disturbed `json:"disturbances,omitempty"`

	// Replays has one element for each segment. So does BaseReplays, if there is a base distance.
	Replays     []*score.Replay `json:"-"`
	BaseReplays []*score.Replay `json:"-"`

	// sample holds the excerpts that are tested under disturbances, by their segments' indices.
	sample map[int]featurecache.Segment
}

// Test measures a bundle on a set, which must have been decoded with the bundle's feature settings.
func Test(ctx context.Context, f *featurecache.Set, b *bundle.Bundle) (*Evaluation, error) {
	f = new(*f)
	f.Segments = featurecache.SpelledAs(b.Labels, f.Segments)
	e := newEvaluation(f)
	if err := e.replay(ctx, f, b, true, func(int) bool { return true }); err != nil {
		return nil, err
	}
	untaught := slices.DeleteFunc(featurecache.Labels(f.Segments), func(l string) bool { return slices.Contains(b.Labels, l) || l == dataset.Background })
	if len(untaught) > 0 {
		e.Notes = append(e.Notes, "the bundle was not taught "+dataset.Few(untaught)+": their clips count as wrong, and should be unknown")
	}
	e.measure()
	return e, nil
}

// ErrOneGroup is the error of [CrossValidate] for a set that cannot be split into folds.
var ErrOneGroup = errors.New("all clips are in one video or group, and cross-validation needs two; add clips, or test a bundle with --bundle")

// Plan says how to cross-validate.
type Plan struct {
	Settings train.Settings
	// Folds is the maximum number of folds. There are fewer if there are fewer groups.
	Folds int
	// Base also measures the distance before the pullback.
	Base bool
}

// CrossValidate trains on all folds but one and tests on that one, for each
// fold. The folds depend only on the groups and rows, not on the settings.
func CrossValidate(ctx context.Context, f *featurecache.Set, plan Plan, progress featurecache.Progress) (*Evaluation, error) {
	foldOf, count := split.Folds(f.Segments, plan.Folds)
	if count < 2 {
		return nil, ErrOneGroup
	}
	e := newEvaluation(f)
	e.Folds = count
	if !f.Grouped {
		e.Notes = append(e.Notes, "the data has no groups, so it is split by video: the scores are too high if one person or scene is in several videos; add a group column")
	}
	if singleGroup := split.SingleGroupLabels(f.Segments); len(singleGroup) > 0 {
		e.Notes = append(e.Notes, "all clips of "+dataset.Few(singleGroup)+" are in one video or group, so they are missing from training whenever they are tested")
	}
	for fold := range count {
		var taught []featurecache.Segment
		for i, segment := range f.Segments {
			if foldOf[i] != fold {
				taught = append(taught, segment)
			}
		}
		trained, err := train.Train(ctx, taught, plan.Settings, func(share float64) { progress((float64(fold) + share) / float64(count)) })
		if err != nil {
			return nil, fmt.Errorf("training without fold %d of %d: %w", fold+1, count, err)
		}
		if err := e.replay(ctx, f, trained.Bundle, plan.Base, func(segment int) bool { return foldOf[segment] == fold }); err != nil {
			return nil, err
		}
		// Free the classifier unless the sample needs it: there may be hundreds of folds.
		if !slices.ContainsFunc(slices.Collect(maps.Keys(e.sample)), func(segment int) bool { return foldOf[segment] == fold }) {
			trained.Bundle.Method, trained.Bundle.Vocabularies = bundle.Method{}, model.Vocabularies{}
		}
	}
	e.measure()
	return e, nil
}

func newEvaluation(f *featurecache.Set) *Evaluation {
	return &Evaluation{
		Notes: append([]string{}, f.Notes...), sample: sample(f.Segments),
		Replays: make([]*score.Replay, len(f.Segments)), BaseReplays: make([]*score.Replay, len(f.Segments)),
	}
}

func (e *Evaluation) replay(ctx context.Context, f *featurecache.Set, b *bundle.Bundle, withBase bool, tested func(segment int) bool) error {
	var classifier model.Classifier
	classifier, e.Method = b.Method.Classifier()
	var base model.Classifier
	// A classifier that learned no pullback returns itself as its base.
	if pullback, ok := classifier.(model.Pullback); ok && withBase && pullback.Base() != classifier {
		base = pullback.Base()
	}
	return model.Parallel(ctx, len(f.Segments), func(i int) (err error) {
		if !tested(i) {
			return nil
		}
		e.Replays[i], err = score.NewReplay(&f.Segments[i], b, classifier)
		if base != nil && err == nil {
			e.BaseReplays[i], err = score.NewReplay(&f.Segments[i], b, base)
		}
		return err
	})
}

func (e *Evaluation) measure() {
	e.Result = score.Measure(e.Replays)
	e.Chance, e.Footage = e.Result.Chance(), examine(e.Replays)
	e.Cautions = e.Footage.cautions()
	if e.BaseReplays[0] == nil {
		e.BaseReplays = nil
		return
	}
	e.Base = &score.Measure(e.BaseReplays).Accuracy
}
