package train_test

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/kinetrace/kinetrace/feature"
	"github.com/kinetrace/kinetrace/internal/scene"
	"github.com/kinetrace/kinetrace/internal/testkit/rendered"
	"github.com/kinetrace/kinetrace/internal/training/featurecache"
	"github.com/kinetrace/kinetrace/internal/training/split"
	"github.com/kinetrace/kinetrace/internal/training/train"
	"github.com/kinetrace/kinetrace/model/bundle"
	"github.com/kinetrace/kinetrace/stream/observe"
)

func learn(t *testing.T, segments []featurecache.Segment, s train.Settings) *train.Trained {
	t.Helper()
	trained, err := train.Train(t.Context(), segments, s, func(float64) {})
	if err != nil {
		t.Fatal(err)
	}
	return trained
}

// withoutMotion returns a copy of a segment in which nothing moves.
func withoutMotion(segment featurecache.Segment) featurecache.Segment {
	r := *segment.Entry
	r.Slices = slices.Clone(r.Slices)
	for i := range r.Slices {
		r.Slices[i].Count, r.Slices[i].Motions = 0, []observe.Motion{{}}
	}
	segment.Entry = &r
	return segment
}

func wantNote(t *testing.T, trained *train.Trained, parts ...string) {
	t.Helper()
	if !slices.ContainsFunc(trained.Notes, func(note string) bool {
		return !slices.ContainsFunc(parts, func(part string) bool { return !strings.Contains(note, part) })
	}) {
		t.Errorf("none of the notes %q has %q", trained.Notes, parts)
	}
}

// A user who teaches on the web page does each action three times in one place.
func TestThreeExamplesOfEachActionByOnePersonAreEnough(t *testing.T) {
	actions, dir := []scene.Action{scene.Waving, scene.Jumping}, t.TempDir()
	manifest := "path,label,start,end,group\n"
	for _, action := range actions {
		s := scene.Clip(action, 2, rendered.Size)
		s.Seconds, s.Camera.Shake, s.Camera.Zoom = 9, 0, 0
		s.Performances = []scene.Performance{{Action: action, End: s.Seconds, Heading: 180, Figure: 1, Style: 1}}
		if err := s.WriteVideo(filepath.Join(dir, action.Label()+".y4m")); err != nil {
			t.Fatal(err)
		}
		for n := range 3 {
			manifest += fmt.Sprintf("%s.y4m,%[1]s,%d,%d,\n", action.Label(), 3*n, 3*n+3)
		}
	}
	if err := os.WriteFile(filepath.Join(dir, "labels.csv"), []byte(manifest), 0o600); err != nil {
		t.Fatal(err)
	}
	segments := rendered.Load(t, dir, feature.Default(), featurecache.Cache(t.TempDir())).Segments
	for _, actors := range []string{"on", "off"} {
		s := train.Default()
		s.Actors = actors
		if v := learn(t, segments, s).Validation; v.ClipAccuracy < 1 || v.WindowAccuracy < 0.95 {
			t.Errorf("with actors %s, %.2f of held-out clips and %.2f of their windows are right", actors, v.ClipAccuracy, v.WindowAccuracy)
		}
	}
}

func TestTrain(t *testing.T) {
	const clipsEach = 6
	segments := rendered.New(t, clipsEach, scene.Walking, scene.Waving).Segments

	t.Run("the bundle is complete, and progress only rises", func(t *testing.T) {
		var shares []float64
		trained, err := train.Train(t.Context(), segments, train.Default(), func(share float64) { shares = append(shares, share) })
		if err != nil {
			t.Fatal(err)
		}
		data, err := trained.Bundle.Encode()
		if err != nil {
			t.Fatal(err)
		}
		b, err := bundle.Decode(data)
		if err != nil {
			t.Fatal(err)
		}
		if waving := slices.Index(b.Labels, "waving"); waving < 0 || b.Training.Clips[waving] != clipsEach || trained.Validation.ClipAccuracy < 0.8 {
			t.Errorf("labels %v with %v clips, and accuracy %v", b.Labels, b.Training.Clips, trained.Validation.ClipAccuracy)
		}
		if len(shares) == 0 || !slices.IsSorted(shares) || slices.Max(shares) > 1 {
			t.Errorf("progress %v", shares)
		}
	})

	t.Run("the setting of actors is obeyed", func(t *testing.T) {
		for setting, want := range map[string]bool{"on": true, "off": false} {
			s := train.Default()
			if s.Actors = setting; learn(t, segments, s).Bundle.Actors != want {
				t.Errorf("actors: %s is not obeyed", setting)
			}
		}
	})

	t.Run("a still clip is named", func(t *testing.T) {
		some := slices.Clone(segments)
		some[0] = withoutMotion(some[0])
		wantNote(t, learn(t, some, train.Default()), "nothing moves", some[0].Rows[0].Place)
	})

	t.Run("a label in which nothing moves is refused", func(t *testing.T) {
		some := slices.Clone(segments)
		for i := range clipsEach {
			some[i] = withoutMotion(some[i])
		}
		_, err := train.Train(t.Context(), some, train.Default(), func(float64) {})
		if err == nil || !strings.Contains(err.Error(), `label "walking": nothing moves`) || !strings.Contains(err.Error(), some[0].Rows[0].Place) {
			t.Errorf("got %v", err)
		}
	})

	t.Run("no row is reported as missing when none is", func(t *testing.T) {
		if notes := learn(t, segments, train.Default()).Notes; strings.Contains(strings.Join(notes, "\n"), "probably missing") {
			t.Errorf("the notes are %q", notes)
		}
	})

	// The note needs a confident event from a held-out classifier. Five other clips do not always give one.
	t.Run("an action that only five other clips teach is reported in two cases of three", func(t *testing.T) {
		reported := 0
		for i := range segments {
			some := slices.Clone(segments)
			some[i].Rows = nil
			trained := learn(t, some, train.Default())
			if wantNote(t, trained, "no row covers"); len(trained.Notes) > 1 {
				wantNote(t, trained, "a row is probably missing", some[i].Name)
				reported++
			}
		}
		if 3*reported < 2*len(segments) {
			t.Errorf("%d of %d are", reported, len(segments))
		}
	})

	// Here the video without a row is a copy of a labelled one, in a different fold, so each must be found.
	t.Run("a known action that lacks its row is reported, with its label", func(t *testing.T) {
		folds, _ := split.Folds(segments, 5)
		for i, original := range segments {
			elsewhere := slices.IndexFunc(folds, func(fold int) bool { return fold != folds[i] })
			unlabelled := original
			unlabelled.Name, unlabelled.Group, unlabelled.Rows = "copy.y4m", segments[elsewhere].Group, nil
			trained := learn(t, append(slices.Clone(segments), unlabelled), train.Default())
			wantNote(t, trained, "no row covers")
			want := regexp.MustCompile(`^a row is probably missing [^:]*: copy.y4m at [\d.]+ s \(` + original.Rows[0].Label + `\)$`)
			if !slices.ContainsFunc(trained.Notes, want.MatchString) {
				t.Errorf("for a copy of %s, the notes are %q", original.Name, trained.Notes)
			}
		}
	})

	t.Run("it stops when it is cancelled", func(t *testing.T) {
		ctx, cancel := context.WithCancel(t.Context())
		defer cancel()
		if _, err := train.Train(ctx, segments, train.Default(), func(float64) { cancel() }); !errors.Is(err, context.Canceled) {
			t.Errorf("got %v", err)
		}
	})
}
