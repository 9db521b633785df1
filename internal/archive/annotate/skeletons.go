package annotate

import (
	"slices"

	"github.com/kinetrace/kinetrace/feature"
	"github.com/kinetrace/kinetrace/model"
	"github.com/kinetrace/kinetrace/stream/detect"
)

// skeleton is a person's pose in a zone's latest slice. Unlike a mark, it stays while the person rests.
type skeleton struct {
	zone, actor int
	offset      float64
	bones       []feature.Bone
}

func (o *overlay) observePoses(ws *detect.Windows) {
	o.skeletons = slices.DeleteFunc(o.skeletons, func(s skeleton) bool { return s.zone == ws.Zone })
	for _, w := range ws.Each {
		if w.Pose != nil {
			o.skeletons = append(o.skeletons, skeleton{ws.Zone, w.Actor, ws.Offset, w.Pose.Bones()})
		}
	}
}

func (o *overlay) drawSkeletons(b brush, offset, pen float64) {
	for _, s := range o.skeletons {
		colour, dx, dy := light, 0.0, 0.0
		if m := o.find(o.zones[s.zone].Name, s.actor); m != nil {
			colour, _ = o.colour(m)
			// A pose comes once a slice. Until the next, it moves on with an actor that was moving.
			if m.seen == s.offset {
				ahead := min(offset-s.offset, model.SliceSeconds)
				dx, dy = ahead*m.speedX, ahead*m.speedY
			}
		}
		// A dark line under each light one keeps it visible on any ground.
		for _, bone := range s.bones {
			b.line(b.at(bone.From.X+dx, bone.From.Y+dy), b.at(bone.To.X+dx, bone.To.Y+dy), 1.5*pen+1.5, dark, 0.4, 0.4)
		}
		for _, bone := range s.bones {
			b.line(b.at(bone.From.X+dx, bone.From.Y+dy), b.at(bone.To.X+dx, bone.To.Y+dy), 1.5*pen, colour, 1, 1)
		}
	}
}
