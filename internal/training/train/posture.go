package train

import (
	"context"
	"slices"

	"github.com/kinetrace/kinetrace/feature"
	"github.com/kinetrace/kinetrace/internal/training/actortrack"
	"github.com/kinetrace/kinetrace/internal/training/dataset"
	"github.com/kinetrace/kinetrace/internal/training/featurecache"
	"github.com/kinetrace/kinetrace/internal/training/score"
	"github.com/kinetrace/kinetrace/model"
	"github.com/kinetrace/kinetrace/model/bundle"
	"github.com/kinetrace/kinetrace/model/posture"
	"github.com/kinetrace/kinetrace/model/pullback"
	"github.com/kinetrace/kinetrace/stream/observe"
)

// postureMethod has one value for each setting. Validation inside one scene
// would choose what fits that scene, and posture is there for all others.
func postureMethod(classes int) pullback.Settings {
	s := pullback.Default()
	s.States, s.Windows = 3, 700+100*classes
	s.Horizons, s.Rhos, s.Orders, s.Ridges, s.Mirrors = []int{5}, []float64{1}, []float64{0.3}, []float64{0.15}, []bool{true}
	return s
}

// describeLabels returns what the rows of each label show: whether people, and whether they keep
// still. It leaves out the labels without people.
func describeLabels(segments []featurecache.Segment, actors bool, f feature.Settings) map[string]bundle.PostureLabel {
	if f.Network == "" {
		return nil
	}
	person := f.Tuning.Person.PersonConfidence
	evidence, held := map[string][]float64{}, map[string]int{}
	for i := range segments {
		for row, r := range segments[i].Rows {
			track, most := actortrack.OfRow(&segments[i], row, actors), 0.0
			for _, m := range track.Motions[track.Lead:] {
				most = max(most, m.Body.Evidence)
			}
			if evidence[r.Label] = append(evidence[r.Label], most); most >= person && holdsStill(&track) {
				held[r.Label]++
			}
		}
	}
	labels := map[string]bundle.PostureLabel{}
	delete(evidence, dataset.Background)
	// A label shows people if half its clips do. If most labels show people, a quarter is enough: the network
	// misses those who are small, blurred or tumbling.
	showing, quarters := 0, 2
	for _, each := range evidence {
		if slices.Sort(each); each[len(each)/2] >= person {
			showing++
		}
	}
	if 2*showing > len(evidence) {
		quarters = 3
	}
	for label, each := range evidence {
		if each[quarters*len(each)/4] >= person {
			// Ask no more than nine in ten clips showed, and no less than keeps out trees and cars.
			const leastShare = 0.8
			labels[label] = bundle.PostureLabel{Held: 2*held[label] > len(each), Person: max(leastShare*person, min(each[len(each)/10], person))}
		}
	}
	return labels
}

// holdsStill reports whether a track shows one pose throughout, with little motion.
func holdsStill(track *actortrack.Track) bool {
	const movingShare, nearSizes, nearShare = 0.4, 0.15, 0.85
	own := track.Motions[track.Lead:]
	posed := slices.DeleteFunc(slices.Clone(own), func(m *observe.Motion) bool { return m.Body.Pose == nil })
	if 2*len(posed) < len(own) || float64(track.Moving()) > movingShare*float64(len(own)) {
		return false
	}
	near := 0
	for _, m := range posed {
		if posture.Apart(m.Body.Pose, posed[len(posed)/2].Body.Pose, track.Segment.Entry.Slices[track.From].Aspect) < nearSizes {
			near++
		}
	}
	return float64(near) >= nearShare*float64(len(posed))
}

// postureClips returns the clips of the bundle's labels in which people show a pose.
func (run training) postureClips(b *bundle.Bundle, labels []bundle.PostureLabel) []postureClip {
	anyHeld := slices.ContainsFunc(labels, func(l bundle.PostureLabel) bool { return l.Held })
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
	clips := run.postureClips(b, p.Labels)
	own, folds := len(clips), slices.Max(run.folds)+1
	kinds, err := unlike(ctx, clips, negatives(len(b.Labels), folds, run.settings.Seed), b.Labels, folds, run.settings.Seed)
	if err != nil {
		return err
	}
	clips = append(clips, slices.Concat(kinds...)...)
	learned, err := postureMethod(len(b.Labels)+1).Learn(ctx, postureSet(clips, own, len(b.Labels)+1, folds, run.settings.Seed))
	if err != nil {
		return err
	}
	p.Classifier, b.Posture = learned.Classifier.(*pullback.Classifier), p
	_ = model.Parallel(ctx, len(replays), func(i int) error {
		replays[i].ScorePosture(learned.HeldOut[run.folds[i]])
		return nil
	})
	var others []model.Scored
	for i, c := range clips[own:] {
		c.score(learned.HeldOut[c.Fold], len(b.Labels)+1, func(evidence []float64) {
			others = append(others, model.Scored{Clip: -1 - i, Class: c.Class, Evidence: slices.Clone(evidence)})
		})
	}
	calibratePosture(b, replays, others)
	return model.Parallel(ctx, len(replays), func(i int) error { return replays[i].Fuse() })
}
