package train

import (
	"context"
	"slices"

	"github.com/kinetrace/kinetrace/internal/training/actortrack"
	"github.com/kinetrace/kinetrace/internal/training/dataset"
	"github.com/kinetrace/kinetrace/internal/training/score"
	"github.com/kinetrace/kinetrace/model"
	"github.com/kinetrace/kinetrace/model/bundle"
	"github.com/kinetrace/kinetrace/model/pullback"
)

// postureMethod has one value for each setting. Validation inside one scene
// would choose what fits that scene, and posture is there for all others.
func postureMethod(classes int) pullback.Settings {
	s := pullback.Default()
	s.States, s.Windows = 3, 1000+100*classes
	s.Horizons, s.Rhos, s.Orders, s.Ridges, s.Mirrors = []int{5}, []float64{0.5}, []float64{0.3}, []float64{0.15}, []bool{true}
	return s
}

// postureClips returns the clips of the bundle's labels in which people show a pose.
func (run training) postureClips(b *bundle.Bundle) []postureClip {
	labels, anyHeld := b.Posture.Labels, b.Posture.AnyHeld()
	var clips []postureClip
	for i := range run.segments {
		tracks, _ := actortrack.Uncovered(&run.segments[i], b.Actors)
		for row := range run.segments[i].Rows {
			tracks = append(tracks, actortrack.OfRow(&run.segments[i], row, b.Actors))
		}
		for _, track := range tracks {
			if class := slices.Index(b.Labels, track.Label); class >= 0 {
				clips = append(clips, postureClips(&track, class, run.folds[i], labels[class].Held || anyHeld && track.Label == dataset.Background)...)
			}
		}
	}
	return clips
}

// learnPosture adds the posture channel to a bundle, and to its held-out replays.
func (run training) learnPosture(ctx context.Context, b *bundle.Bundle, shown map[string]bundle.PostureLabel, replays []*score.Replay) error {
	p := &bundle.Posture{Fusion: bundle.DefaultFusion()}
	for _, label := range b.Labels {
		p.Labels = append(p.Labels, shown[label])
	}
	b.Posture = p
	clips := run.postureClips(b)
	own, folds := len(clips), slices.Max(run.folds)+1
	kinds, err := unlike(ctx, clips, negatives(len(b.Labels), folds, run.settings.Seed), b.Labels, folds, run.settings.Seed)
	if err != nil {
		return err
	}
	clips = append(clips, slices.Concat(kinds...)...)
	method := postureMethod(len(b.Labels) + 1)
	method.Windows = max(method.Windows, 2*own)
	learned, err := method.Learn(ctx, postureSet(clips, own, len(b.Labels)+1, folds, run.settings.Seed))
	if err != nil {
		return err
	}
	p.Classifier = learned.Classifier.(*pullback.Classifier)
	err = model.Parallel(ctx, len(replays), func(i int) error {
		replays[i].ScorePosture(learned.HeldOut[run.folds[i]])
		return nil
	})
	if err != nil {
		return err
	}
	var others []model.Scored
	for i, c := range clips[own:] {
		c.score(learned.HeldOut[c.Fold], len(b.Labels)+1, func(evidence []float64) {
			others = append(others, model.Scored{Clip: -1 - i, Class: c.Class, Evidence: slices.Clone(evidence)})
		})
	}
	calibratePosture(b, replays, others)
	return model.Parallel(ctx, len(replays), func(i int) error { return replays[i].Fuse() })
}
