package observe

import (
	"math"
	"slices"

	"github.com/kinetrace/kinetrace/feature"
	"github.com/kinetrace/kinetrace/stream/observe/actor"
	"github.com/kinetrace/kinetrace/vision"
)

// poseSource runs the pose network on the current picture, for all zones.
type poseSource struct {
	finder  vision.PoseFinder
	picture *vision.Picture // in colour, once the network has needed it
	turned  vision.Picture
	err     error
}

// find returns the pose in a region of the upright picture, which the network sees after so many
// more clockwise quarter turns.
func (s *poseSource) find(region vision.Region, turns int) feature.Pose {
	if s.picture.Colour != nil {
		if colour := s.picture.Colour(); colour != nil {
			s.picture = colour
		}
	}
	s.turned = *s.picture
	s.turned.Turns = (s.turned.Turns + turns) % 4
	pose, err := s.finder.Find(&s.turned, region.Stored((4-turns)%4))
	if err != nil {
		s.err = err
	}
	for j, k := range pose {
		at := vision.Region{X: k.X, Y: k.Y}.Stored(turns)
		pose[j].X, pose[j].Y = at.X, at.Y
	}
	return pose
}

// look implements [actor.Look]. Someone whose trunk is outside the zone or masked is not seen.
func (z *zoneObserver) look(square actor.Box, turns int) feature.Pose {
	across, down := z.region.W/z.width, z.region.H/z.height
	pose := z.poses.find(vision.Region{
		X: z.region.X + across*float64(square.Left), Y: z.region.Y + down*float64(square.Top),
		W: across * float64(square.Width()), H: down * float64(square.Height()),
	}, turns)
	var x, y float64
	for _, j := range [...]feature.Joint{feature.LeftShoulder, feature.RightShoulder, feature.LeftHip, feature.RightHip} {
		x, y = x+pose[j].X/4, y+pose[j].Y/4
	}
	const edge = 1e-3 // a zone or a mask may end at the picture's edge
	if !z.sees(max(edge, min(x, 1-edge)), max(edge, min(y, 1-edge))) {
		return feature.Pose{}
	}
	for j, k := range pose {
		pose[j].X, pose[j].Y = (k.X-z.region.X)/across, (k.Y-z.region.Y)/down
	}
	return pose
}

// groupByPerson replaces the actors' motions, which are in the order of the tracker's actors, by
// those of the subjects.
func (z *zoneObserver) groupByPerson(time float64) {
	o := &z.observation
	z.actorMotions, o.Motions = append(z.actorMotions[:0], o.Motions[1:]...), o.Motions[:1]
	for _, s := range z.people.Subjects {
		m := z.joined(s.Parts, time)
		m.Actor, m.Body = s.ID, z.body(s)
		if pose, box := s.Pose(); pose != nil && s.Person() {
			m.Box = z.placed(box)
		}
		o.Motions = append(o.Motions, m)
	}
	most := 0.0
	for i := range z.people.Subjects {
		m := &o.Motions[1+i]
		z.divide(i)
		// Prefer the person of the last slice, so that the zone's posture does not jump about.
		weight := float64(1+m.Body.Nearest) * m.Body.Evidence * m.Body.Evidence
		if m.Actor == z.leader {
			weight *= 4
		}
		if m.Body.Pose != nil && weight > most {
			if most, o.Motions[0].Body = weight, m.Body; o.Motions[0].Count() == 0 {
				o.Motions[0].Box = m.Box
			}
		}
	}
	if most == 0 { // a person without a pose is still a person
		for _, m := range o.Motions[1:] {
			o.Motions[0].Body.Evidence = max(o.Motions[0].Body.Evidence, m.Body.Evidence)
		}
	}
	z.leader = o.Motions[0].Body.Of
}

// joined returns the motion of a subject's parts. It leaves out those that are followed at
// another scale than the largest.
func (z *zoneObserver) joined(parts []int, time float64) (m Motion) {
	o := &z.observation
	for i, id := range parts {
		part := z.actorMotions[slices.IndexFunc(z.actorMotions, func(m Motion) bool { return m.Actor == id })]
		switch {
		case i == 0:
			m = part
		case part.Count() == 0 || z.usesZoomCrop(id, time) != z.usesZoomCrop(parts[0], time):
		default:
			from := len(o.Trajectories)
			o.Trajectories = append(append(o.Trajectories, o.Trajectories[m.From:m.To]...), o.Trajectories[part.From:part.To]...)
			m.From, m.To = from, len(o.Trajectories)
		}
	}
	return m
}

func (z *zoneObserver) body(s *actor.Subject) Body {
	b := Body{Fresh: s.Fresh, Moving: s.Moving, Of: s.ID, Evidence: s.Evidence, Person: s.Person()}
	if pose, _ := s.Pose(); pose != nil {
		b.Pose = new(*pose)
		for j, k := range pose {
			b.Pose[j].X, b.Pose[j].Y = z.region.X+z.region.W*k.X/z.width, z.region.Y+z.region.H*k.Y/z.height
		}
	}
	return b
}

// divide handles a subject whose largest part is also other people's. It keeps the trajectories that are
// nearest to it, and those of the people whom it touches, since an interaction is the motion of both.
func (z *zoneObserver) divide(index int) {
	o, subjects := &z.observation, z.people.Subjects
	s, m := subjects[index], &o.Motions[1+index]
	shares := func(other *actor.Subject) bool {
		return other != s && len(s.Parts) > 0 && slices.Contains(other.Parts, s.Parts[0])
	}
	if m.Body.Nearest = m.Count(); !slices.ContainsFunc(subjects, shares) {
		return
	}
	if slices.ContainsFunc(subjects, func(other *actor.Subject) bool { return shares(other) && z.people.Touch(s, other) }) {
		m.Body.Group = s.Parts[0]
	}
	m.Body.Nearest = 0
	from := len(o.Trajectories)
	for _, t := range o.Trajectories[m.From:m.To] {
		distance := func(box vision.Region) float64 {
			return math.Hypot((float64(t.X)-box.X-box.W/2)*o.Aspect, float64(t.Y)-box.Y-box.H/2)
		}
		nearest := index
		for k, other := range subjects {
			if shares(other) && distance(o.Motions[1+k].Box) < distance(o.Motions[1+nearest].Box) {
				nearest = k
			}
		}
		if nearest == index {
			m.Body.Nearest++
		}
		if nearest == index || z.people.Touch(s, subjects[nearest]) {
			o.Trajectories = append(o.Trajectories, t)
		}
	}
	divided := o.motion(&z.settings.Tuning.Slice, m.Actor, from, len(o.Trajectories))
	m.From, m.To = divided.From, divided.To
}
