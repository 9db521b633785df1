// Package train learns a bundle from cached features. It first learns the vocabularies and the
// method's classifier. It then uses the classifier's results on held-out folds to calibrate the
// probabilities, to set the novelty above which motion is unknown, and to choose the rule for
// events.
package train

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/kinetrace/kinetrace/internal/training/dataset"
	"github.com/kinetrace/kinetrace/internal/training/featurecache"
	"github.com/kinetrace/kinetrace/internal/training/footage"
	"github.com/kinetrace/kinetrace/internal/training/score"
	"github.com/kinetrace/kinetrace/internal/training/split"
	"github.com/kinetrace/kinetrace/model"
	"github.com/kinetrace/kinetrace/model/bundle"
)

// validationFolds is the number of folds on which settings are chosen.
const validationFolds = 5

// Trained is the result of training.
type Trained struct {
	Bundle *bundle.Bundle
	// Validation is the result on held-out folds. It is slightly optimistic, because the
	// vocabularies were learned from all folds and the settings were chosen on them.
	Validation *score.Result
	// Notes are warnings for the user.
	Notes []string
}

// Train learns a bundle from segments, which must have been decoded with the features of
// [Settings.Prepare]. The same
// segments and settings give the same bundle.
func Train(ctx context.Context, segments []featurecache.Segment, s Settings, progress featurecache.Progress) (*Trained, error) {
	segments, notes := splitSingleGroups(segments)
	folds, _ := split.Folds(segments, validationFolds)
	run := training{segments: segments, folds: folds, settings: s}
	modes, err := s.actorModes()
	if err != nil {
		return nil, err
	}
	var trained *Trained
	for i, actors := range modes {
		var next *Trained
		next, err = run.learn(ctx, actors, func(share float64) { progress((float64(i) + share) / float64(len(modes))) })
		// If no actor moves, the next mode may still learn from the motion of the whole picture.
		if err != nil && !errors.Is(err, errNoMotion) {
			return nil, err
		}
		if err == nil && (trained == nil || actorsAreWorse(quality(trained.Validation), quality(next.Validation))) {
			trained = next
		}
		if trained != nil && (needsActors(trained.Bundle) || !actorsAreWorse(quality(trained.Validation), 1)) {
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

// needsActors reports whether the whole picture is no alternative for a bundle. A held pose is one person's,
// and with a single label, validation has nothing to confuse it with.
func needsActors(b *bundle.Bundle) bool {
	return b.Posture.AnyHeld() || b.Posture != nil && len(b.Labels) == 1
}

// actorsAreWorse reports whether to classify the whole picture rather than each actor, given the
// quality of each. Clips with a single action cannot show the benefit of actors in a scene with
// several people, so actors may score slightly lower and still be kept. The lower the quality, the
// noisier it is and the likelier that the surroundings help, so actors must then score higher.
func actorsAreWorse(actors, whole float64) bool { return actors < whole-0.04+0.4*(1-whole) }

func quality(r *score.Result) float64 { return (r.ClipAccuracy + r.Events.F1) / 2 }

// splitSingleGroups cuts up the segments that have a label which occurs in only one group.
// Otherwise that label could never be in both the training folds and the held-out fold.
func splitSingleGroups(segments []featurecache.Segment) ([]featurecache.Segment, []string) {
	singleGroup := split.SingleGroupLabels(segments)
	if len(singleGroup) == 0 {
		return segments, nil
	}
	var cut []featurecache.Segment
	for _, segment := range segments {
		if slices.ContainsFunc(featurecache.Labels([]featurecache.Segment{segment}), func(l string) bool { return slices.Contains(singleGroup, l) }) {
			cut = append(cut, split.BetweenRows(segment)...)
		} else {
			cut = append(cut, segment)
		}
	}
	return cut, []string{fmt.Sprintf("all clips of %s are in one video or group, so validation tests on parts of what it trained on, and its scores are too high; add clips of other people or days",
		dataset.Few(singleGroup))}
}

// training is the input of one run of Train: the segments, and the fold of each.
type training struct {
	segments []featurecache.Segment
	folds    []int
	settings Settings
}

// learn trains a bundle that classifies each actor or, if actors is false, the whole picture.
func (run training) learn(ctx context.Context, actors bool, progress featurecache.Progress) (*Trained, error) {
	b := &bundle.Bundle{Detection: bundle.DefaultDetection(), Features: run.settings.Features, Actors: actors}
	shown := describeLabels(run.segments, actors, b.Features)
	if m, _ := run.settings.postureMode(); len(shown) == 0 && m != on {
		b.Features = b.Features.WithoutPosture()
	}
	set, err := run.collectClips(actors, shown)
	if err != nil {
		return nil, err
	}
	if len(set.folds) < 2 && !set.mute {
		return nil, fmt.Errorf("%w in all but one clip, so nothing can be validated; add clips", errNoMotion)
	}
	b.Labels = set.labels
	learned, err := run.learnMotion(ctx, b, set, progress)
	if err != nil {
		return nil, err
	}
	b.Method = bundle.MethodOf(learned.Classifier)
	progress(0.7)

	replays := make([]*score.Replay, len(run.segments))
	err = model.Parallel(ctx, len(replays), func(i int) (err error) {
		// A fold without motion has no held-out classifier, but the final classifier has not
		// learned from it either.
		classifier := learned.Classifier
		if fold := slices.Index(set.folds, run.folds[i]); fold >= 0 && !set.mute {
			classifier = learned.HeldOut[fold]
		}
		replays[i], err = score.NewReplay(&run.segments[i], b, classifier)
		return err
	})
	if err != nil {
		return nil, err
	}
	if b.Temperature, b.Novelty = 1, 1; !set.mute {
		if err := calibrate(b, replays); err != nil {
			return nil, err
		}
		if b.Novelty = set.widened(b.Novelty); b.Features.Network != "" {
			// A few clips can differ from each other as much as from anything else, which is 1.41. Such a limit
			// rejects nothing, and it is not needed, since the posture can vouch for their like.
			const widestNovelty = 1.33
			b.Novelty = min(b.Novelty, widestNovelty)
		}
		b.Novelty *= run.settings.NoveltyMargin
	}
	progress(0.8)
	if b.Features.Network != "" {
		if err := run.learnPosture(ctx, b, shown, replays); err != nil {
			return nil, err
		}
	}
	if err := chooseEventRule(ctx, b, replays); err != nil {
		return nil, err
	}
	chooseCautions(b, replays)
	progress(1)
	result := score.Measure(replays)
	b.Training = trainingRecord(b, result, learned.Choices, run.settings.Seed)
	b.Training.Trials = score.Trials(b, replays)
	b.Training.Footage = footage.Encode(featurecache.Videos(run.segments))
	return &Trained{b, result, append(set.notes, uncoveredNotes(replays)...)}, nil
}

// learnMotion sets the bundle's vocabularies, and learns the classifier of trajectories.
func (run training) learnMotion(ctx context.Context, b *bundle.Bundle, set *trainingSet, progress featurecache.Progress) (*model.Learned, error) {
	method, err := run.settings.method()
	if err != nil || set.mute {
		return &model.Learned{Classifier: model.Mute{}}, err
	}
	vocabularies, err := set.vocabularies(ctx, run.settings)
	if err != nil {
		return nil, err
	}
	b.Vocabularies = *vocabularies
	progress(0.1)
	return method.Learn(ctx, set.modelSet(vocabularies, run.settings.Seed))
}

// trainingRecord returns what a bundle stores about its training.
func trainingRecord(b *bundle.Bundle, result *score.Result, choices []model.Choice, seed uint64) bundle.Training {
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
