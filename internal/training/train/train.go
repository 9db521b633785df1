// Package train learns a bundle from footage: the vocabularies, then the
// method's classifier, then, from how that does on footage it has not seen, the
// probabilities, the limit of what is known and the rule for events.
package train

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/kinetrace/kinetrace/internal/training/dataset"
	"github.com/kinetrace/kinetrace/internal/training/featurecache"
	"github.com/kinetrace/kinetrace/internal/training/score"
	"github.com/kinetrace/kinetrace/internal/training/split"
	"github.com/kinetrace/kinetrace/model"
	"github.com/kinetrace/kinetrace/model/bundle"
)

// validationFolds is the number of folds on which settings are chosen.
const validationFolds = 5

// Trained is a bundle, and what training found out.
type Trained struct {
	Bundle *bundle.Bundle
	// Validation is the result on held-out folds. It flatters a little, because
	// the vocabularies saw those folds and the settings were chosen on them.
	Validation *score.Result
	// Notes are for the user to read.
	Notes []string
}

// Train learns from some takes, whose features are those of the settings. The
// same takes and settings give the same bundle.
func Train(ctx context.Context, segments []featurecache.Segment, s Settings, progress featurecache.Progress) (*Trained, error) {
	segments, notes := validatable(segments)
	folds, count := split.Folds(segments, validationFolds)
	l := lesson{segments: segments, folds: folds, count: count, settings: s}
	modes, err := s.actorModes()
	if err != nil {
		return nil, err
	}
	var trained *Trained
	for i, actors := range modes {
		var next *Trained
		next, err = l.learn(ctx, actors, func(share float64) { progress((float64(i) + share) / float64(len(modes))) })
		// Motion that is no actor's may still teach the picture as one.
		if err != nil && !errors.Is(err, errNoMotion) {
			return nil, err
		}
		if err == nil && (trained == nil || hurts(merit(trained.Validation), merit(next.Validation))) {
			trained = next
		}
		if trained != nil && !hurts(merit(trained.Validation), 1) {
			break
		}
	}
	if trained == nil {
		return nil, err
	}
	trained.Notes = append(notes, trained.Notes...)
	// Encoding checks the bundle, and gives it its id.
	_, err = trained.Bundle.Encode()
	return trained, err
}

// hurts compares the merit of classifying actors with that of the picture as one.
// Clips of one action cannot show what actors gain in a scene with several, so
// they may lose a little. The poorer the validation, the noisier it is and the
// likelier that the surroundings help, so there they must win.
func hurts(actors, whole float64) bool { return actors < whole-0.04+0.4*(1-whole) }

func merit(r *score.Result) float64 { return (r.ClipAccuracy + r.Events.F1) / 2 }

// validatable cuts up the takes of labels that are in one group alone, which
// could otherwise never be both taught and held out.
func validatable(segments []featurecache.Segment) ([]featurecache.Segment, []string) {
	confined := split.SingleGroupLabels(segments)
	if len(confined) == 0 {
		return segments, nil
	}
	var cut []featurecache.Segment
	for _, segment := range segments {
		if slices.ContainsFunc(featurecache.Labels([]featurecache.Segment{segment}), func(l string) bool { return slices.Contains(confined, l) }) {
			cut = append(cut, split.BetweenRows(segment)...)
		} else {
			cut = append(cut, segment)
		}
	}
	return cut, []string{fmt.Sprintf("all clips of %s are in one video or group, so validation splits it, which flatters; add clips of other people or days",
		dataset.Few(confined))}
}

// lesson is footage in folds.
type lesson struct {
	segments []featurecache.Segment
	folds    []int
	count    int
	settings Settings
}

// learn makes a bundle that classifies each actor, or the picture as one.
func (l lesson) learn(ctx context.Context, actors bool, progress featurecache.Progress) (*Trained, error) {
	method, err := l.settings.method()
	if err != nil {
		return nil, err
	}
	c, err := l.curriculum(actors)
	if err != nil {
		return nil, err
	}
	b := &bundle.Bundle{Labels: c.labels, Detection: bundle.DefaultDetection(), Features: l.settings.Features, Actors: actors}
	vocabularies, err := c.vocabularies(ctx, l.settings)
	if err != nil {
		return nil, err
	}
	b.Vocabularies = *vocabularies
	progress(0.1)
	learned, err := method.Learn(ctx, c.set(vocabularies, l.settings.Seed))
	if err != nil {
		return nil, err
	}
	b.Method = bundle.MethodOf(learned.Classifier)
	progress(0.8)

	replays := make([]*score.Replay, len(l.segments))
	err = model.Parallel(ctx, len(replays), func(i int) (err error) {
		// A fold in which nothing moves was not learned from by any classifier.
		classifier := learned.Classifier
		if fold := slices.Index(c.folds, l.folds[i]); fold >= 0 {
			classifier = learned.HeldOut[fold]
		}
		replays[i], err = score.NewReplay(&l.segments[i], b, classifier)
		return err
	})
	if err != nil {
		return nil, err
	}
	if err := calibrate(b, replays); err != nil {
		return nil, err
	}
	b.Novelty *= l.settings.NoveltyMargin
	if err := chooseEventRule(ctx, b, replays); err != nil {
		return nil, err
	}
	progress(1)
	result := score.Measure(replays)
	b.Training = summary(b, result, learned.Choices, l.settings.Seed)
	return &Trained{b, result, append(c.notes, uncoveredNotes(replays)...)}, nil
}

func summary(b *bundle.Bundle, result *score.Result, choices []model.Choice, seed uint64) bundle.Training {
	t := bundle.Training{
		Seed: seed, Choices: choices, EventF1: result.Events.F1,
		Clips: make([]int, len(b.Labels)), Correct: make([]int, len(b.Labels)),
	}
	for _, l := range result.Labels {
		if class := slices.Index(b.Labels, l.Name); class >= 0 {
			t.Clips[class], t.Correct[class] = l.Clips, l.Correct
		}
	}
	return t
}

// errNoMotion is wrapped by the error for a label that cannot be learned.
var errNoMotion = errors.New("nothing moves")
