package train

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"

	"github.com/kinetrace/kinetrace/internal/training/dataset"
	"github.com/kinetrace/kinetrace/internal/training/featurecache"
	"github.com/kinetrace/kinetrace/internal/training/footage"
	"github.com/kinetrace/kinetrace/internal/training/score"
	"github.com/kinetrace/kinetrace/internal/training/split"
	"github.com/kinetrace/kinetrace/model"
	"github.com/kinetrace/kinetrace/model/bundle"
	"github.com/kinetrace/kinetrace/model/pullback"
)

// From builds on a bundle without the clips that it was trained on, and does not change it. The
// segments, which must have been decoded with base.Features, may show new labels, known ones, or only
// background. The settings start from [SettingsOf]. Validation covers only the segments.
func From(ctx context.Context, base *bundle.Bundle, segments []featurecache.Segment, s Settings, progress featurecache.Progress) (*Trained, error) {
	if err := CheckBase(base); err != nil {
		return nil, err
	}
	if errs := s.Contradictions(base); len(errs) > 0 {
		key := slices.Min(slices.Collect(maps.Keys(errs)))
		return nil, fmt.Errorf("%s: %w", key, errs[key])
	}
	segments, notes := splitSingleGroups(featurecache.SpelledAs(base.Labels, segments))
	folds, _ := split.Folds(segments, validationFolds)
	x := &extension{training: training{segments: segments, folds: folds, settings: s}, base: base}
	set, err := x.prepare()
	if err != nil {
		return nil, err
	}
	steps := []func() error{
		func() error { return x.extendMotion(ctx, set) },
		func() error { return x.matchNovelty(ctx) },
		func() error { return x.extendPosture(ctx) },
	}
	for i, step := range steps {
		if err := step(); err != nil {
			return nil, err
		}
		progress(float64(i+1) / float64(len(steps)))
	}
	replays, err := x.replay(ctx)
	if err != nil {
		return nil, err
	}
	result := score.Measure(replays)
	x.record(result)
	// Encoding checks the bundle, and gives it its id.
	_, err = x.whole().Encode()
	return &Trained{x.whole(), result, slices.Concat(s.unused(base), notes, set.notes, uncoveredNotes(replays))}, err
}

// CheckBase returns an error if [From] cannot build on a bundle.
func CheckBase(b *bundle.Bundle) error {
	if _, method := b.Method.Classifier(); b.Method.Pullback == nil && !b.Method.Mute {
		return fmt.Errorf("it was trained with the method %s, and only the method pullback can be built on; train again on all the clips", method)
	}
	return nil
}

// extension is one run of [From].
type extension struct {
	training
	base *bundle.Bundle
	// bundles has one for each fold, which does not learn that fold, and then the one that learns all.
	bundles []*bundle.Bundle
}

func (x *extension) whole() *bundle.Bundle { return x.bundles[len(x.bundles)-1] }

func (x *extension) isNewAction(label string) bool {
	return label != dataset.Background && !slices.Contains(x.base.Labels, label)
}

// prepare gathers the clips, and makes the copies of the base that have their labels too.
func (x *extension) prepare() (*trainingSet, error) {
	shown := describeLabels(x.segments, x.base.Actors, x.base.Features)
	for class := 0; x.base.Posture != nil && class < len(x.base.Labels); class++ {
		shown[x.base.Labels[class]] = x.base.Posture.Labels[class]
	}
	for _, label := range featurecache.Labels(x.segments) {
		if _, people := shown[label]; x.base.Method.Mute && x.isNewAction(label) && !people {
			return nil, fmt.Errorf("label %q: its clips show no people, and the bundle knows only postures; train again on all the clips", label)
		}
	}
	set, err := x.withEveryActor().collectClips(x.base.Actors, shown)
	if err != nil {
		return nil, err
	}
	if len(set.labels) == 0 {
		set.notes = append(set.notes, "nothing moves in this background, so there is no motion to learn from it")
	}
	set.labels = slices.Compact(slices.Sorted(slices.Values(slices.Concat(x.base.Labels, set.labels))))
	if actions := slices.DeleteFunc(slices.Clone(set.labels), func(l string) bool { return l == dataset.Background }); len(actions) > bundle.MaxLabels {
		return nil, fmt.Errorf("the new bundle would have %d labels, and the limit is %d", len(actions), bundle.MaxLabels)
	}
	labelled := x.base.WithLabels(set.labels)
	for class := 0; labelled.Posture != nil && class < len(set.labels); class++ {
		labelled.Posture.Labels[class] = shown[set.labels[class]]
	}
	// The built-in examples need two folds, even if one of them has no other clip.
	set.folds = nil
	for fold := range max(2, slices.Max(x.folds)+1) {
		set.folds, x.bundles = append(set.folds, fold), append(x.bundles, labelled.WithLabels(set.labels))
	}
	x.bundles = append(x.bundles, labelled)
	return set, nil
}

// withEveryActor returns the run with a copy, without rows, of each segment that is all background. A
// row follows one actor at a time, whereas every actor counts in video that no row covers.
func (x *extension) withEveryActor() training {
	run := training{slices.Clone(x.segments), slices.Clone(x.folds), x.settings}
	for i, segment := range x.segments {
		if x.base.Actors && !slices.ContainsFunc(segment.Rows, func(r dataset.Row) bool { return r.Label != dataset.Background || r.Box != nil }) {
			segment.Rows = nil
			run.segments, run.folds = append(run.segments, segment), append(run.folds, x.folds[i])
		}
	}
	return run
}

// extend teaches a set to one channel's classifier in each bundle.
func (x *extension) extend(ctx context.Context, channel func(*bundle.Bundle) *pullback.Classifier, set *model.Set) error {
	mirror := slices.Contains(x.settings.Pullback.Mirrors, true) && !slices.Contains(x.base.Training.Choices, pullback.Mirrored(false))
	learned, err := channel(x.whole()).Extend(ctx, set, mirror)
	if err != nil {
		return err
	}
	for i, c := range append(slices.Clone(learned.HeldOut), learned.Classifier) {
		*channel(x.bundles[i]) = *c.(*pullback.Classifier)
	}
	return nil
}

func (x *extension) extendMotion(ctx context.Context, set *trainingSet) error {
	if x.base.Method.Mute || len(set.clips) == 0 {
		return nil
	}
	return x.extend(ctx, func(b *bundle.Bundle) *pullback.Classifier { return b.Method.Pullback }, set.modelSet(&x.base.Vocabularies, x.settings.Seed))
}

func (x *extension) extendPosture(ctx context.Context) error {
	b, folds, seed := x.whole(), len(x.bundles)-1, x.settings.Seed
	if b.Posture == nil {
		return nil
	}
	clips := x.withEveryActor().postureClips(b)
	own := len(clips)
	if own == 0 {
		return nil
	}
	// A new action must be told from everyday ones too, except from those that the base knows by name.
	if slices.ContainsFunc(clips, func(c postureClip) bool { return x.isNewAction(b.Labels[c.Class]) }) {
		kinds := slices.DeleteFunc(negatives(len(b.Labels), folds, seed), func(kind []postureClip) bool {
			return takenForAnAction(kind, x.base.Posture.Classifier, x.base.Labels)
		})
		kinds, err := unlike(ctx, clips, kinds, b.Labels, folds, seed)
		if err != nil {
			return err
		}
		clips = append(clips, slices.Concat(kinds...)...)
	}
	return x.extend(ctx, func(b *bundle.Bundle) *pullback.Classifier { return b.Posture.Classifier }, postureSet(clips, own, len(b.Labels)+1, folds, seed))
}

// heldOut returns the bundle that has not learned a segment, or nil if that would not know all of its labels
// from other segments.
func (x *extension) heldOut(segment int) *bundle.Bundle {
	for _, label := range featurecache.Labels(x.segments[segment : segment+1]) {
		elsewhere := false
		for i, fold := range x.folds {
			elsewhere = elsewhere || fold != x.folds[segment] && slices.ContainsFunc(x.segments[i].Rows, func(r dataset.Row) bool { return r.Label == label })
		}
		if !elsewhere {
			return nil
		}
	}
	return x.bundles[x.folds[segment]]
}

// replay scores each segment with the bundle that holds it out, or else with the whole one.
func (x *extension) replay(ctx context.Context) ([]*score.Replay, error) {
	replays := make([]*score.Replay, len(x.segments))
	return replays, model.Parallel(ctx, len(replays), func(i int) (err error) {
		b := cmp.Or(x.heldOut(i), x.whole())
		classifier, _ := b.Method.Classifier()
		replays[i], err = score.NewReplay(&x.segments[i], b, classifier)
		return err
	})
}

// matchNovelty scales the novelty of each new action, so that the base's limit lies where calibration on
// that action's held-out clips would put it.
func (x *extension) matchNovelty(ctx context.Context) error {
	if x.base.Method.Mute || !slices.ContainsFunc(x.whole().Labels, x.isNewAction) {
		return nil
	}
	replays := make([]*score.Replay, len(x.segments))
	err := model.Parallel(ctx, len(replays), func(i int) (err error) {
		if b := x.heldOut(i); b != nil {
			motion := *b
			motion.Posture = nil
			replays[i], err = score.NewReplay(&x.segments[i], &motion, b.Method.Pullback)
		}
		return err
	})
	if err != nil {
		return err
	}
	replays = slices.DeleteFunc(replays, func(r *score.Replay) bool { return r == nil })
	for class, label := range x.whole().Labels {
		if x.isNewAction(label) {
			strictness := x.strictness(class, replays)
			for _, b := range x.bundles {
				b.Method.Pullback.SetStrictness(class, float32(strictness))
			}
		}
	}
	return nil
}

// strictness returns a new action's [pullback.Classifier.Strictness], given held-out replays of motion alone.
func (x *extension) strictness(class int, replays []*score.Replay) float64 {
	b, strictness := x.whole(), 1.0
	if c := motionCalibration(b, replays, func(label string) bool { return label == b.Labels[class] }); len(c.taught) > 0 {
		const most = 2 // copies of one clip would ask for any amount
		_, limit := c.result()
		strictness = min(x.base.Novelty/max(limit, 1e-6), most)
	}
	// Under words that were not learned on it, an action is little nearer to its own prototypes than
	// similar actions are. The posture's whole discount on novelty would let those in.
	if b.Posture != nil && b.Posture.Labels[class].Person > 0 {
		const withheldShare = 2.0 / 3
		strictness /= 1 - withheldShare*b.Posture.Fusion.SupportShare
	}
	return strictness / x.settings.NoveltyMargin
}

// record adds the new clips to what the bundle stores about its training.
func (x *extension) record(result *score.Result) {
	t, added := &x.whole().Training, trainingRecord(x.whole(), result, nil, x.settings.Seed)
	for class := range t.Clips {
		t.Clips[class] += added.Clips[class]
		t.Correct[class] += added.Correct[class]
	}
	const builtOn = "built on"
	t.Choices = slices.DeleteFunc(slices.Clone(t.Choices), func(c model.Choice) bool { return c.Name == builtOn })
	t.Choices = append(t.Choices, model.Choice{Name: builtOn, Value: x.base.ID})
	t.Footage = footage.Encode(append(footage.Decode(t.Footage), featurecache.Videos(x.segments)...))
}
