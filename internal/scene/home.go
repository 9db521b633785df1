package scene

import (
	"image"
	"math"

	"github.com/kinetrace/kinetrace/feature"
)

// Home is like [Clip], for a person in a room or a hall. The camera is fixed, anywhere from the
// height of a table to a corner of the ceiling. The person is at least a quarter as high as the
// picture, and may be so near that the head or the legs are cut off.
func Home(action Action, seed uint64, size image.Point) Scene {
	const steepest = 45.0 // degrees
	rng := newSampler(seed, forHome, int(action))
	share := 0.25 * math.Pow(5, (rng.Float64()+rng.Float64())/2)
	s, p := newStage(size, share, true, rng), newPerformance(action, rng)
	// The pose network cannot make out someone who lies on a floor of their own tone.
	for ground := newPlace(s).ground; !standsOutFrom(p.Figure, ground); {
		p.Figure = rng.Uint64()
	}
	c := &s.Camera
	c.View, c.Aim = rng.between(38, 62), rng.between(0.55, 1.15)
	c.Distance = typicalHeight / share / 2 / math.Tan(c.View/2*degree)
	height := pick(rng, rng.between(0.7, 1.3), rng.between(1.2, 2.2), rng.between(2.1, 3.2))
	c.Elevation = math.Asin(min((height-c.Aim)/c.Distance, sin(steepest))) / degree
	if action.travels() {
		p.Heading, s.Setting.Depth = rng.between(0, 360), rng.between(2, 5)
		s.cross(p)
		return s
	}
	p.X = rng.spread(max(0.1, s.halfWidth()-0.9))
	s.Seconds, s.Performances = p.End, []Performance{p}
	s.makeRoom(rng.mostlyLow(0.4, 2.5))
	return s
}

// makeRoom moves the camera back until the performer keeps clear of it, and has its trunk in the
// picture during the action. It puts the wall some metres behind all that moves or is sat on.
func (s *Scene) makeRoom(behind float64) {
	const samples, clearMetres, tries = 8, 0.7, 30
	p := newPerformer(s.Performances[0])
	main, furthest := phaseOf(p.Action, p.phases()), 0.0
	for i := range samples + 1 {
		t := p.End * float64(i) / samples
		during := p.joints(mix(main.start, main.end, float64(i)/samples))
		head := p.joints(t)[feature.Nose]
		furthest = max(furthest, head.Z, during[feature.LeftAnkle].Z, during[feature.Nose].Z)
		for range tries {
			v := s.Camera.steady(s.Size)
			_, hips := s.inPicture(v, between(during[feature.LeftHip], during[feature.RightHip], 0.5))
			_, chest := s.inPicture(v, between(during[feature.LeftHip], during[feature.RightShoulder], 0.8))
			if hips && chest && v.project(head).depth > clearMetres {
				break
			}
			s.Camera.Distance *= 1.06
		}
	}
	for _, b := range p.blocks() {
		furthest = max(furthest, b.at(b.low.X, 0, b.low.Z).Z-0.3, b.at(b.high.X, 0, b.low.Z).Z-0.3)
	}
	s.Setting.Depth = furthest + behind
}
