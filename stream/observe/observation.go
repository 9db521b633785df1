package observe

import (
	"math"

	"github.com/kinetrace/kinetrace/feature"
	"github.com/kinetrace/kinetrace/vision"
)

// Observation is the motion in one zone during one slice.
type Observation struct {
	// Zone is the zone's index.
	Zone int
	// Offset is the time of the frame that completed the slice.
	Offset float64
	// Gap is true if the video was interrupted since the previous slice.
	Gap bool
	// Aspect is the picture's width over its height.
	Aspect float64
	// Trajectories have their coordinates in fractions of the whole picture.
	Trajectories []feature.Trajectory
	// Motions starts with the motion of the whole zone, which has the actor id 0. Then
	// comes each actor that is being followed, whether or not it moves.
	Motions []Motion
}

// Motion is the part of an observation that belongs to one actor.
type Motion struct {
	Actor int
	// From and To select its trajectories: Trajectories[From:To].
	From, To int
	// Box surrounds the actor. For the whole zone, it surrounds the ends of the
	// trajectories, if there are any.
	Box vision.Region
	// Body is zero unless postures are observed. For the whole zone, it is that of the person
	// who moves most.
	Body Body `cbor:",omitzero"`
}

// Body is what the pose network has seen of an actor.
type Body struct {
	// Pose is the latest pose, moved along with the actor, or nil. It is never modified.
	Pose *feature.Pose
	// Fresh is true if the network found the pose in this slice.
	Fresh bool
	// Moving is true if much of the body moves. That shows at once, whereas trajectories end half a second later.
	Moving bool
	// Of is the id of the actor whose pose it is.
	Of int
	// Evidence is about the highest mean confidence that the actor's keypoints have lately had, and Person
	// is true if that makes it a person.
	Evidence float64
	Person   bool
	// Group is 0, unless the person touches another and shares their trajectories: it is then the same for
	// both. Nearest is the number of the actor's trajectories that are nearer to it than to another.
	Group, Nearest int
}

// Count is the number of the motion's trajectories.
func (m Motion) Count() int { return m.To - m.From }

// Subjects returns the motions to classify: each actor's if actors is true, and
// otherwise the whole zone's.
func (o *Observation) Subjects(actors bool) []Motion {
	if actors {
		return o.Motions[1:]
	}
	return o.Motions[:1]
}

// motion returns the motion that consists of Trajectories[from:to]. It is empty if they
// are too few.
func (o *Observation) motion(tuning *feature.SliceTuning, actor, from, to int) Motion {
	if to-from < tuning.MinTrajectories {
		return Motion{Actor: actor}
	}
	var x, y, xx, yy float64
	n := float64(to - from)
	for _, t := range o.Trajectories[from:to] {
		x, y, xx, yy = x+float64(t.X)/n, y+float64(t.Y)/n, xx+float64(t.X*t.X)/n, yy+float64(t.Y*t.Y)/n
	}
	span := func(mean, square float64) (start, length float64) {
		half := tuning.BoxDeviations*math.Sqrt(max(square-mean*mean, 0)) + tuning.BoxPaddingShare
		start = max(mean-half, 0)
		return start, min(mean+half, 1) - start
	}
	m := Motion{Actor: actor, From: from, To: to}
	m.Box.X, m.Box.W = span(x, xx)
	m.Box.Y, m.Box.H = span(y, yy)
	return m
}
