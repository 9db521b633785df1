package footage

import (
	"image"
	"slices"
	"testing"

	"pgregory.net/rapid"

	"github.com/kinetrace/kinetrace/internal/scene"
	"github.com/kinetrace/kinetrace/vision"
)

// shot is a part of a video: a rendered place, under some light.
type shot struct {
	place uint64
	width int
	gain  float64
}

func sceneOf(shots ...shot) Scene {
	sampler, time := NewSampler(), 0.0
	for _, shot := range shots {
		s := scene.Clip(scene.Waving, shot.place, image.Pt(shot.width, shot.width*3/4))
		s.Camera.Shake, s.Camera.Zoom = 0, 0
		renderer := scene.NewRenderer(s)
		frame := renderer.NewFrame()
		for i := range 4 {
			renderer.Render(frame, i*s.Frames()/4)
			for k, level := range frame.Pix {
				frame.Pix[k] = uint8(shot.gain * float64(level))
			}
			sampler.Push(&vision.Picture{Geometry: vision.Geometry{Width: s.Size.X, Height: s.Size.Y, Channels: 1, PixelAspect: 1}, Pix: frame.Pix, Stride: frame.Stride}, time)
			time += sampleSeconds
		}
	}
	return sampler.Scene()
}

func TestASceneIsKnownAgainAtAnotherSizeAndInOtherLight(t *testing.T) {
	var scenes []Scene
	for place := range uint64(8) {
		s := sceneOf(shot{place, 160, 1})
		if !s.Same(sceneOf(shot{place, 320, 0.4})) || slices.ContainsFunc(scenes, s.Same) {
			t.Errorf("place %d is not known again, or is taken for an earlier one", place)
		}
		scenes = append(scenes, s)
	}
}

func TestAVideoWithCutsOrWithoutLightHasNoScene(t *testing.T) {
	for _, s := range []Scene{sceneOf(shot{1, 160, 1}, shot{2, 160, 1}, shot{3, 160, 1}), sceneOf(shot{1, 160, 0}), sceneOf()} {
		if s != (Scene{}) || s.Same(s) {
			t.Errorf("the scene is %x", s)
		}
	}
}

func TestAChainOfSimilarVideosIsOneScene(t *testing.T) {
	first, between, last, other := Scene{1}, Scene{1, 255}, Scene{1, 255, 255}, Scene{5: 255, 255, 255}
	for want, scenes := range [][]Scene{{{}, {}}, {first, last, other}, {other, first, {}, other}, {last, other, first, {}, between}} {
		var videos []Video
		for _, s := range scenes {
			videos = append(videos, Video{Scene: s})
		}
		if got := LargestScene(videos); got != want {
			t.Errorf("the largest scene of %x has %d videos, want %d", scenes, got, want)
		}
	}
}

func TestStoredVideosComeBackWhateverTheirOrder(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		videos := rapid.SliceOfDistinct(rapid.Make[Video](), rapid.ID).Draw(t, "videos")
		stored := Encode(videos)
		got := Decode(append(slices.Clone(stored), 1, 2, 3)) // a part of a record is ignored
		if len(got) != len(videos) || slices.ContainsFunc(videos, func(v Video) bool { return !slices.Contains(got, v) }) {
			t.Fatalf("got %v", got)
		}
		if !slices.Equal(Encode(slices.Concat(got, videos)), stored) {
			t.Fatal("another order, with repeats, is stored otherwise")
		}
	})
}
