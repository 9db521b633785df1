package starter_test

import (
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

// TestStoredBundlesStillWork opens a bundle of each released format and method.
// They were trained on rendered walking and waving, and are never made anew.
func TestStoredBundlesStillWork(t *testing.T) {
	paths, err := filepath.Glob("testdata/format*.bundle")
	if err != nil || len(paths) < 3 {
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

// likeliest returns the label with the most probability over a scene's windows.
func likeliest(b *bundle.Bundle, s scene.Scene) (label string) {
	sums, zones := map[string]float64{}, []observe.Zone{{}}
	analyzer := stream.NewAnalyzer(b, zones)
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
