package observe

import (
	"testing"

	"github.com/kinetrace/kinetrace/feature"
	"github.com/kinetrace/kinetrace/vision"
)

// poster finds a figure in the right half of the picture, whose ankles it guesses beyond the bottom.
type poster struct{}

func (poster) Find(*vision.Picture, vision.Region) (pose feature.Pose, _ error) {
	for j := range pose {
		pose[j] = feature.Keypoint{X: 0.7 + 0.1*float64(j%2), Y: 0.3 + 0.045*float64(j), Confidence: 0.6}
	}
	return pose, nil
}

func TestAPersonIsSeenOnlyIfTheirTrunkIsInTheZoneAndNotMasked(t *testing.T) {
	right := Polygon{{0.5, 0}, {1, 0}, {1, 1}, {0.5, 1}}
	picture := &vision.Picture{Geometry: vision.Geometry{Width: 160, Height: 120, Channels: 1, PixelAspect: 1}, Pix: make([]uint8, 160*120), Stride: 160}
	for name, c := range map[string]struct {
		zone Zone
		want bool
	}{
		"the whole picture": {Zone{}, true},
		"their half":        {Zone{Outline: right}, true},
		"masked":            {Zone{Masks: []Polygon{right}}, false},
		"one side of them":  {Zone{Outline: Polygon{{0, 0}, {0.72, 0}, {0.72, 1}, {0, 1}}}, false},
	} {
		observer, seen := NewObserver(feature.Default().WithPosture(), []Zone{c.zone}, true, poster{}), false
		for step := range 4 {
			observer.Push(picture, 0.08*float64(step), func(o *Observation) { seen = seen || len(o.Motions) > 1 })
		}
		if seen != c.want {
			t.Errorf("%s: a person is seen: %t", name, seen)
		}
	}
}
