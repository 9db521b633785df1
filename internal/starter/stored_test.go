package starter_test

import (
	"errors"
	"fmt"
	"image"
	"path/filepath"
	"testing"
	"time"

	"github.com/kinetrace/kinetrace/internal/scene"
	"github.com/kinetrace/kinetrace/model/bundle"
	"github.com/kinetrace/kinetrace/stream"
	"github.com/kinetrace/kinetrace/stream/detect"
	"github.com/kinetrace/kinetrace/stream/message"
	"github.com/kinetrace/kinetrace/stream/observe"
	"github.com/kinetrace/kinetrace/vision"
)

// TestStoredBundlesStillWork opens a bundle of each released format and method. They were trained
// on rendered walking and waving, and must never be regenerated.
func TestStoredBundlesStillWork(t *testing.T) {
	paths, err := filepath.Glob("testdata/format*.bundle")
	if err != nil || len(paths) < 4 {
		t.Fatalf("the stored bundles are %v: %v", paths, err)
	}
	for _, path := range paths {
		b, err := bundle.Load(path)
		if err != nil {
			t.Fatal(err)
		}
		for _, action := range []scene.Action{scene.Walking, scene.Waving} {
			if got := likeliest(b, scene.Clip(action, 77, image.Pt(160, 120))); got != action.Label() {
				t.Errorf("%s takes %v for %q", path, action, got)
			}
		}
	}
}

func TestStoredBundlesKeepTheirIDsAndFormats(t *testing.T) {
	for path, want := range map[string]string{
		"testdata/format1-generative.bundle": "b8b2ee73206b, format 1",
		"testdata/format1-paper.bundle":      "8f7bdd311790, format 1",
		"testdata/format1-pullback.bundle":   "6a5f47aac735, format 1",
		"testdata/format2-pullback.bundle":   "427a27735103, format 2",
	} {
		b, err := bundle.Load(path)
		if err == nil {
			_, err = b.Encode()
		}
		if err != nil {
			t.Fatal(err)
		}
		if got := fmt.Sprintf("%s, format %d", b.ID, b.Format); got != want {
			t.Errorf("%s is bundle %s, want %s", path, got, want)
		}
	}
}

// Format 1 stores no thresholds, so the program supplies them. The stored bundle of
// format 2 was trained with those same thresholds, and is the record of their values.
func TestTheThresholdsOfFormat1HaveNotChanged(t *testing.T) {
	supplied, err1 := bundle.Load("testdata/format1-pullback.bundle")
	recorded, err2 := bundle.Load("testdata/format2-pullback.bundle")
	if err := errors.Join(err1, err2); err != nil {
		t.Fatal(err)
	}
	thresholds := func(b *bundle.Bundle) string {
		return fmt.Sprintf("%+v %+v %+v", b.Features.Tuning, b.Detection, b.Method.Pullback.Embedding.Tuning)
	}
	if got, want := thresholds(supplied), thresholds(recorded); got != want {
		t.Errorf("got\n%s\nwant\n%s", got, want)
	}
}

// likeliest returns the label with the most probability over a scene's windows.
func likeliest(b *bundle.Bundle, s scene.Scene) (label string) {
	sums, zones := map[string]float64{}, []observe.Zone{{}}
	analyzer := stream.NewAnalyzer(b, zones, nil)
	reporter := detect.NewReporter("stored", b, zones, nil, func(m *message.Message) {
		for name, p := range m.Scores {
			if sums[name] += p; sums[name] > sums[label] {
				label = name
			}
		}
	})
	renderer := scene.NewRenderer(s)
	frame := renderer.NewFrame()
	picture := vision.Picture{Geometry: vision.Geometry{Width: s.Size.X, Height: s.Size.Y, Channels: 1, PixelAspect: 1}, Pix: frame.Pix, Stride: frame.Stride}
	for i := range s.Frames() {
		if offset := float64(i) / s.FPS; analyzer.Wants(offset) {
			renderer.Render(frame, i)
			analyzer.Push(&picture, offset, func(_ *observe.Observation, ws *detect.Windows) { reporter.Push(ws, time.Time{}) })
		}
	}
	return label
}
