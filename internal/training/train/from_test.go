package train_test

import (
	"bytes"
	"slices"
	"testing"

	"github.com/kinetrace/kinetrace/feature"
	"github.com/kinetrace/kinetrace/internal/scene"
	"github.com/kinetrace/kinetrace/internal/testkit/rendered"
	"github.com/kinetrace/kinetrace/internal/training/dataset"
	"github.com/kinetrace/kinetrace/internal/training/featurecache"
	"github.com/kinetrace/kinetrace/internal/training/score"
	"github.com/kinetrace/kinetrace/internal/training/train"
	"github.com/kinetrace/kinetrace/model/bundle"
	"github.com/kinetrace/kinetrace/vision/pose"
)

// buildOn builds on a bundle, and checks that the bundle stays as it was.
func buildOn(t *testing.T, base *bundle.Bundle, segments []featurecache.Segment) *train.Trained {
	t.Helper()
	before, _ := base.Encode()
	trained, err := train.From(t.Context(), base, segments, train.SettingsOf(base), func(float64) {})
	if err != nil {
		t.Fatal(err)
	}
	if after, err := base.Encode(); err != nil || !bytes.Equal(before, after) {
		t.Errorf("the base has changed: %v", err)
	}
	return trained
}

func ofLabel(segments []featurecache.Segment, labels ...string) []featurecache.Segment {
	return slices.DeleteFunc(slices.Clone(segments), func(s featurecache.Segment) bool { return !slices.Contains(labels, s.Rows[0].Label) })
}

// found counts the segments in which a bundle raises an event of the first row's label.
func found(t *testing.T, b *bundle.Bundle, segments []featurecache.Segment) (n int) {
	t.Helper()
	classifier, _ := b.Method.Classifier()
	for i, segment := range segments {
		r, err := score.NewReplay(&segments[i], b, classifier)
		if err != nil {
			t.Fatal(err)
		}
		if slices.ContainsFunc(r.Events(), func(e score.Event) bool { return e.Label == segment.Rows[0].Label }) {
			n++
		}
	}
	return n
}

func TestABackgroundWithoutMotionChangesNothing(t *testing.T) {
	f := rendered.New(t, 3, scene.Walking, scene.Waving)
	base, still := learn(t, f.Segments, train.Default()).Bundle, withoutMotion(f.Segments[0])
	still.Rows = []dataset.Row{{Label: dataset.Background, End: still.End}}
	trained := buildOn(t, base, []featurecache.Segment{still})
	wantNote(t, trained, "nothing moves in this background")
	if b := trained.Bundle; !slices.Equal(b.Labels, base.Labels) || !slices.Equal(b.Method.Pullback.Map, base.Method.Pullback.Map) {
		t.Errorf("the labels are %v, or the map has changed", b.Labels)
	}
}

// A bundle of held poses alone has no classifier of motion.
func TestHeldPosesAndMovingActionsAreAddedToEachOther(t *testing.T) {
	s := train.Default()
	s.Features, s.Actors = feature.Default().WithPosture(), "on"
	if _, err := pose.For(s.Features); err != nil {
		t.Skip(err)
	}
	all := rendered.Load(t, rendered.Render(t, 5, scene.Waving, scene.HandsUp), s.Features, featurecache.Cache(t.TempDir())).Segments
	moving, held := ofLabel(all, scene.Waving.Label()), ofLabel(all, scene.HandsUp.Label())
	for _, order := range [][2][]featurecache.Segment{{moving, held}, {held, moving}} {
		base := learn(t, order[0], s).Bundle
		b := buildOn(t, base, order[1]).Bundle
		before, after, added := found(t, base, order[0]), found(t, b, order[0]), found(t, b, order[1])
		t.Log(base.Labels, base.Method.Mute, b.Labels, b.Posture.Labels, before, after, added)
		if before < 4 || after < before || added < 4 {
			t.Errorf("%v: %d of 5 old clips are found before and %d after, and %d of 5 new ones", base.Labels, before, after, added)
		}
	}
}
