package train_test

import (
	"image"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/kinetrace/kinetrace/feature"
	"github.com/kinetrace/kinetrace/internal/scene"
	"github.com/kinetrace/kinetrace/internal/testkit/rendered"
	"github.com/kinetrace/kinetrace/internal/training/dataset"
	"github.com/kinetrace/kinetrace/internal/training/featurecache"
	"github.com/kinetrace/kinetrace/internal/training/score"
	"github.com/kinetrace/kinetrace/internal/training/train"
	"github.com/kinetrace/kinetrace/model/bundle"
	"github.com/kinetrace/kinetrace/vision/pose/modelfile"
)

func withPosture(t *testing.T) train.Settings {
	t.Helper()
	if os.Getenv(modelfile.FolderVariable) == "" {
		t.Skip("KINETRACE_MODELS does not name a folder with the pose network, which is not distributed with Kinetrace")
	}
	s, notes, err := train.Default().Prepare(t.Context(), nil)
	if err != nil || len(notes) > 0 {
		t.Fatal(notes, err)
	}
	return s
}

// filmed renders a scene for each seed, with one row that covers its action.
func filmed(t *testing.T, s train.Settings, action scene.Action, label string, seeds ...uint64) []featurecache.Segment {
	t.Helper()
	dir, set := t.TempDir(), &dataset.Set{}
	for _, seed := range seeds {
		clip := scene.Clip(action, seed, image.Pt(240, 180))
		clip.Camera.Shake, clip.Camera.Zoom = 0, 0
		name := action.String() + strings.Repeat("+", int(seed)) + ".y4m"
		path := filepath.Join(dir, name)
		if err := clip.WriteVideo(path); err != nil {
			t.Fatal(err)
		}
		start, end := clip.Performances[0].Span()
		set.Videos = append(set.Videos, dataset.Video{Path: path, Name: name, Group: name, Rows: []dataset.Row{{Label: label, Start: max(start, 0), End: min(end, clip.Seconds)}}})
	}
	f, err := featurecache.Load(t.Context(), set, s.Features, featurecache.Cache(t.TempDir()), func(float64) {})
	if err != nil {
		t.Fatal(err)
	}
	return f.Segments
}

// raised counts the segments in which a bundle raises an event.
func raised(t *testing.T, b *bundle.Bundle, segments []featurecache.Segment) (n int) {
	t.Helper()
	classifier, _ := b.Method.Classifier()
	for i := range segments {
		r, err := score.NewReplay(&segments[i], b, classifier)
		if err != nil {
			t.Fatal(err)
		}
		n += min(len(r.Events()), 1)
	}
	return n
}

func TestOneLabelIsEnoughAndNeedsAPerson(t *testing.T) {
	s := withPosture(t)
	b := learn(t, filmed(t, s, scene.Waving, "waving", 1, 2, 3, 4, 5, 6), s).Bundle
	if l := b.Posture.Labels[0]; l.Person == 0 || l.Held || l.Drops {
		t.Errorf("waving is %+v", l)
	}
	if found := raised(t, b, filmed(t, s, scene.Waving, "waving", 7, 8, 9, 10)); found < 3 {
		t.Errorf("%d of 4 waves are found", found)
	}
	for _, other := range []scene.Action{scene.Walking, scene.Squatting, scene.Foliage, scene.Vehicle} {
		if n := raised(t, b, filmed(t, s, other, dataset.Background, 1, 2, 3)); n > 0 {
			t.Errorf("%d of 3 clips of %s raise an event", n, other)
		}
	}
}

func TestAHeldPoseIsLearnedAndFoundWithoutMotion(t *testing.T) {
	s := withPosture(t)
	file, err := learn(t, filmed(t, s, scene.HandsUp, "hands_up", 1, 2, 3, 4, 5, 6), s).Bundle.Encode()
	if err != nil {
		t.Fatal(err)
	}
	b, err := bundle.Decode(file)
	if err != nil || !b.Posture.Labels[slices.Index(b.Labels, "hands_up")].Held || !b.Actors {
		t.Fatalf("got %+v, %v", b.Posture.Labels, err)
	}
	if found := raised(t, b, filmed(t, s, scene.HandsUp, "hands_up", 7, 8, 9, 10)); found < 3 {
		t.Errorf("%d of 4 are found", found)
	}
	if n := raised(t, b, filmed(t, s, scene.Standing, dataset.Background, 1, 2, 3)); n > 0 {
		t.Errorf("%d of 3 people who just stand raise an event", n)
	}
}

func TestClipsWithoutPeopleGiveABundleThatNeedsNoNetwork(t *testing.T) {
	s := withPosture(t)
	b := learn(t, slices.Concat(filmed(t, s, scene.Vehicle, "car", 1, 2, 3, 4), filmed(t, s, scene.Foliage, "wind", 1, 2, 3, 4)), s).Bundle
	if b.Posture != nil || b.Features != feature.Default() {
		t.Fatalf("the bundle has the posture %+v and the network %q", b.Posture, b.Features.Network)
	}
	if found := raised(t, b, rendered.New(t, 3, scene.Vehicle).Segments); found < 2 {
		t.Errorf("%d of 3 cars are found", found)
	}
}

func TestWithoutTheNetworkAutoSaysSoAndOnFails(t *testing.T) {
	t.Setenv(modelfile.FolderVariable, t.TempDir())
	t.Setenv(modelfile.MirrorVariable, modelfile.Off)
	for mode, want := range map[string]struct{ note, fails bool }{"auto": {true, false}, "on": {false, true}, "off": {}} {
		s := train.Default()
		s.Posture = mode
		s, notes, err := s.Prepare(t.Context(), nil)
		if s.Features.Network != "" || (err != nil) != want.fails || strings.Contains(strings.Join(notes, ""), feature.PoseNetwork) != want.note {
			t.Errorf("%s gives the network %q, the notes %q and the error %v", mode, s.Features.Network, notes, err)
		}
	}
}
