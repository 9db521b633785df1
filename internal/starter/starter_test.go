package starter

import (
	"image"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/kinetrace/kinetrace/internal/config"
	"github.com/kinetrace/kinetrace/internal/scene"
	"github.com/kinetrace/kinetrace/internal/training/dataset"
	"github.com/kinetrace/kinetrace/internal/training/featurecache"
	"github.com/kinetrace/kinetrace/internal/training/score"
	"github.com/kinetrace/kinetrace/model/bundle"
	"github.com/kinetrace/kinetrace/stream/camera"
	"github.com/kinetrace/kinetrace/stream/message"
	"github.com/kinetrace/kinetrace/stream/natstest"
)

var must = natstest.Must

func embedded(t *testing.T) *bundle.Bundle {
	t.Helper()
	b, err := Bundle()
	must(t, err)
	return b
}

// started plays a file, and returns the distinct labels of its events.
func started(t *testing.T, path string) string {
	t.Helper()
	var labels []string
	c := camera.New(camera.Source{Kind: camera.File, Address: path}, embedded(t))
	_, err := camera.PlayFile(t.Context(), c, false, func(m *message.Message) {
		if m.Type == message.Start {
			labels = append(labels, m.Label)
		}
	})
	must(t, err)
	slices.Sort(labels)
	return strings.Join(slices.Compact(labels), " ")
}

func TestTheBundlesAreSmallAndAreWhatTheirSettingsDescribe(t *testing.T) {
	for _, c := range []struct {
		config, actions string
		file            []byte
		posture         bool
	}{{"train.yaml", "falling, running, walking, waving", withPosture, true}, {"motion.yaml", "running, walking, waving", motionOnly, false}} {
		settings, err := config.Trainer(c.config)
		must(t, err)
		b, err := bundle.Decode(c.file)
		must(t, err)
		if c.posture {
			settings.Features = settings.Features.WithPosture()
		}
		if Actions(b) != c.actions || b.Features != settings.Features || c.posture != (b.Posture != nil) || b.Detection != bundle.DefaultDetection() ||
			c.posture && b.Posture.Fusion != bundle.DefaultFusion() || !b.Actors || len(c.file) > 2_500_000 {
			t.Errorf("the bundle of %s has %d bytes and knows %s, and is out of date; run 'make starter'", c.config, len(c.file), Actions(b))
		}
	}
}

func TestAtAWebcamAWaveIsFoundAndOtherGesturesAreNot(t *testing.T) {
	const clips = 8
	path := filepath.Join(t.TempDir(), "webcam.y4m")
	waves := func(action scene.Action, size image.Point, clips int) (found int) {
		for seed := range uint64(clips) { // the training set uses other seeds
			s := scene.CloseUp(action, seed, size)
			s.FPS = 30
			must(t, s.WriteVideo(path))
			if started(t, path) == "waving" {
				found++
			}
		}
		return found
	}
	for size, clips := range map[image.Point]int{{320, 240}: clips, {640, 480}: 3, {1280, 720}: 5} {
		if found := waves(scene.Waving, size, clips); found < clips-clips/5 {
			t.Errorf("%v: %d of %d waves are found", size, found, clips)
		} else {
			t.Logf("%v: %d of %d waves are found", size, found, clips)
		}
	}
	if found := waves(scene.Gesturing, image.Pt(320, 240), clips); found > 1 {
		t.Errorf("%d of %d other gestures are mistaken for waving", found, clips)
	}
}

func TestOnRealVideo(t *testing.T) {
	data := os.Getenv("KINETRACE_DATA")
	if data == "" {
		t.Skip("KINETRACE_DATA does not name a folder with kth and scenes, which may not be redistributed")
	}
	find := func(t *testing.T, pattern string) []string {
		paths, _ := filepath.Glob(filepath.Join(data, pattern))
		if len(paths) == 0 {
			t.Skipf("KINETRACE_DATA lacks %s", pattern)
		}
		return paths
	}
	t.Run("walking and running", func(t *testing.T) {
		set, err := dataset.Load(find(t, "kth/validation.csv")[0])
		must(t, err)
		b := embedded(t)
		f, err := featurecache.Load(t.Context(), set, b.Features, featurecache.Cache(t.TempDir()), func(float64) {})
		must(t, err)
		classifier, _ := b.Method.Classifier()
		replays := make([]*score.Replay, len(f.Segments))
		for i := range replays {
			replays[i], err = score.NewReplay(&f.Segments[i], b, classifier)
			must(t, err)
		}
		const target = 0.75
		events := score.Measure(replays).Events
		if t.Logf("event F1 is %.3f", events.F1); events.F1 < target {
			t.Errorf("the target is %.2f", target)
		}
	})
	for _, c := range []struct{ name, pattern, want string }{
		{"waving", "kth/handwaving/*.mp4", "waving"}, {"a tree", "scenes/waving-tree.mp4", ""}, {"a shelf", "scenes/shelf.mp4", ""},
	} {
		t.Run(c.name, func(t *testing.T) {
			for _, path := range find(t, c.pattern) {
				if got := started(t, path); got != c.want {
					t.Errorf("%s has events of %q, want %q", path, got, c.want)
				}
			}
		})
	}
}
