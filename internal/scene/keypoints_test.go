package scene

import (
	"image"
	"testing"

	"github.com/kinetrace/kinetrace/feature"
)

func TestKeypointsLieOnTheDrawnPerson(t *testing.T) {
	for _, action := range Actions() {
		s := quiet(Clip(action, 1, testSize))
		poses := s.Poses(0, s.FPS)
		if action == Foliage || action == Vehicle || action == Lighting || action == Handling {
			if poses != nil {
				t.Errorf("%s has keypoints", action)
			}
			continue
		}
		frame, r, seen := len(poses)/2, NewRenderer(s), 0
		render(r, frame)
		for joint, k := range poses[frame] {
			at := image.Pt(int(k.X*float64(s.Size.X)), int(k.Y*float64(s.Size.Y)))
			if k.Confidence == 0 {
				continue
			}
			seen++
			covered := false
			for y := max(at.Y-1, 0); y < min(at.Y+2, s.Size.Y); y++ {
				for x := max(at.X-1, 0); x < min(at.X+2, s.Size.X); x++ {
					covered = covered || r.canvas.nearby[y*s.Size.X+x] > 0
				}
			}
			if !covered {
				t.Errorf("%s: nothing is drawn at joint %d, %v", action, joint, at)
			}
		}
		if seen < 5 || len(poses) != s.Frames() {
			t.Errorf("%s: %d keypoints in view, and %d poses for %d frames", action, seen, len(poses), s.Frames())
		}
	}
}

func TestSomeoneWhoFacesTheCameraHasTheirLeftOnItsRight(t *testing.T) {
	s := Clip(Jumping, 1, testSize)
	s.Performances[0].Heading = 180
	p := s.Poses(0, 5)[0]
	for left := feature.LeftEye; left < feature.Joints; left += 2 {
		if p[left].X <= p[left+1].X {
			t.Errorf("joint %d is at %.3f, and its right twin at %.3f", left, p[left].X, p[left+1].X)
		}
	}
}

func BenchmarkPoses(b *testing.B) {
	for seed := uint64(0); b.Loop(); seed++ {
		Clip(Action(seed%uint64(len(actionNames))), seed, testSize).Poses(0, 5)
	}
}
