//go:build linux

package scene

import (
	"image"
	"math"
	"os"
	"testing"

	"github.com/kinetrace/kinetrace/feature"
	"github.com/kinetrace/kinetrace/vision"
	network "github.com/kinetrace/kinetrace/vision/pose"
)

func TestThePoseNetworkFindsTheFiguresKeypoints(t *testing.T) {
	if os.Getenv("KINETRACE_MODELS") == "" {
		t.Skip("KINETRACE_MODELS does not name a folder with the pose network")
	}
	finder, err := network.For(feature.Settings{Network: feature.PoseNetwork})
	if err != nil {
		t.Fatal(err)
	}
	const clips = 12
	// The error is a share of the figure's extent. The network is unsure of real people who lie, too.
	for action, want := range map[Action]struct{ confidence, err float64 }{HandsUp: {0.42, 0.11}, Sitting: {0.4, 0.18}, Falling: {0.45, 0.09}, Lying: {0.28, 0.24}} {
		var confidence, distance float64
		for seed := range uint64(clips) {
			s := Home(action, seed, image.Pt(240, 240))
			start, end := s.Performances[0].Span()
			frame := int((start + end) / 2 * s.FPS)
			truth, low, high := s.Poses(0, s.FPS)[frame], feature.Keypoint{X: 1, Y: 1}, feature.Keypoint{}
			for _, k := range truth {
				low.X, low.Y, high.X, high.Y = min(low.X, k.X), min(low.Y, k.Y), max(high.X, k.X), max(high.Y, k.Y)
			}
			extent := max(high.X-low.X, high.Y-low.Y)
			square := vision.Region{X: (low.X+high.X)/2 - 0.8*extent, Y: (low.Y+high.Y)/2 - 0.8*extent, W: 1.6 * extent, H: 1.6 * extent}
			found, err := finder.Find(NewRenderer(s).RenderColour(frame), square)
			if err != nil {
				t.Fatal(err)
			}
			confidence += found.Confidence() / clips
			for joint, k := range truth {
				distance += math.Hypot(k.X-found[joint].X, k.Y-found[joint].Y) / extent / float64(len(truth)) / clips
			}
		}
		t.Logf("%s: confidence %.2f, error %.3f", action, confidence, distance)
		if confidence < want.confidence || distance > want.err {
			t.Errorf("%s: want %+v", action, want)
		}
	}
}
