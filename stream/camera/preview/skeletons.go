package preview

import (
	"slices"

	"gonum.org/v1/gonum/spatial/r2"

	"github.com/kinetrace/kinetrace/feature"
	"github.com/kinetrace/kinetrace/model"
	"github.com/kinetrace/kinetrace/stream/detect"
)

// Skeletons are those of the people in each zone's latest slice.
type Skeletons []Skeleton

// Skeleton is one person's latest pose. A pose comes once a slice, and glides on until the next.
type Skeleton struct {
	Zone, Actor int

	pose   *feature.Pose
	offset float64
	// step is how far the hips moved in the last slice, and stride how far they are expected to in the next.
	step, stride r2.Vec
}

// Observe replaces the skeletons of a zone.
func (all *Skeletons) Observe(ws *detect.Windows) {
	var next Skeletons
	for _, w := range ws.Each {
		if w.Pose == nil {
			continue
		}
		s := Skeleton{Zone: ws.Zone, Actor: w.Actor, pose: w.Pose, offset: ws.Offset}
		for _, last := range *all {
			if last.Zone == s.Zone && last.Actor == s.Actor {
				s.step = r2.Sub(hips(s.pose), hips(last.pose))
				s.stride = r2.Vec{X: agreed(s.step.X, last.step.X), Y: agreed(s.step.Y, last.step.Y)}
			}
		}
		next = append(next, s)
	}
	*all = append(slices.DeleteFunc(*all, func(s Skeleton) bool { return s.Zone == ws.Zone }), next...)
}

func hips(p *feature.Pose) r2.Vec {
	left, right := p[feature.LeftHip], p[feature.RightHip]
	return r2.Vec{X: (left.X + right.X) / 2, Y: (left.Y + right.Y) / 2}
}

// agreed returns the shorter of two steps, or 0 if they are opposed. So a single jump is not continued.
func agreed(a, b float64) float64 { return max(0, min(a, b)) + min(0, max(a, b)) }

// Bones returns the lines to draw on the picture at an offset.
func (s Skeleton) Bones(offset float64) []feature.Bone {
	moved, ahead := *s.pose, r2.Scale(min((offset-s.offset)/model.SliceSeconds, 1), s.stride)
	for j := range moved {
		moved[j].X, moved[j].Y = moved[j].X+ahead.X, moved[j].Y+ahead.Y
	}
	return moved.Bones()
}
