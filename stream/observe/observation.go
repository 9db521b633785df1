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
	// Gap says that the slice does not follow on from the last.
	Gap bool
	// Aspect is the picture's width over its height.
	Aspect float64
	// Trajectories have their places in fractions of the picture.
	Trajectories []feature.Trajectory
	// Motions has the zone as one, which is actor 0, and then each actor that
	// is being followed, moving or not.
	Motions []Motion
}

// Motion is an actor's share of an observation.
type Motion struct {
	Actor int
	// From and To delimit its trajectories.
	From, To int
	// Box is where they ended, if there are any.
	Box vision.Region
}

// Count is the number of the motion's trajectories.
func (m Motion) Count() int { return m.To - m.From }

// Subjects returns the motions that are classified: the actors', or the zone's as one.
func (o *Observation) Subjects(actors bool) []Motion {
	if actors {
		return o.Motions[1:]
	}
	return o.Motions[:1]
}

// motion describes a run of the trajectories.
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
