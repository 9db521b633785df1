package scene

import (
	"image"
	"math"
	"slices"
)

const (
	stagedFPS = 25
	// typicalHeight is the height in metres of the person for whom a camera is framed.
	typicalHeight = 1.75
	// Seconds of stillness before and after a clip's action. The tail is long enough for the
	// action's last window to end.
	leadSeconds, tailSeconds = 0.4, 0.6
	// pauseSeconds lies between the actions of a show.
	pauseSeconds = 2.0
	indoorChance = 0.45
	// showItem selects the random stream of a show, independently of its actions.
	showItem = 11
)

// Clip returns a random scene of one action, a few seconds long, at 25 frames a
// second. The seed decides the person, the manner, the place and the camera.
func Clip(action Action, seed uint64, size image.Point) Scene {
	if action == Handling {
		return CloseUp(action, seed, size)
	}
	if scripts[action] != nil {
		return Home(action, seed, size)
	}
	rng := newSampler(seed, forStaging, int(action))
	closeUp := (action == Waving || action == Standing) && rng.chance(0.3)
	share := rng.between(0.33, 0.72) // leaves room for raised arms, and for a runner's strides
	switch {
	case closeUp:
		share = rng.between(1.2, 2.3)
	case action == Vehicle:
		share = rng.between(0.15, 0.4)
	case action == Walking:
		share = rng.between(0.33, 0.88)
	}
	s := newStage(size, share, closeUp || (!action.needsOutdoors() && rng.chance(indoorChance)), rng)
	if rng.chance(0.25) {
		s.Camera.Shake = rng.mostlyLow(0.002, 0.015)
	}
	if rng.chance(0.12) {
		s.Camera.Zoom = rng.between(0.05, 0.2)
	}
	p := newPerformance(action, rng)
	if !action.travels() {
		const room = 1.1 // metres that the action needs on each side
		p.X = rng.spread(max(0.1, s.halfWidth()-room))
		if closeUp {
			s.frameCloseUp(&p, rng)
		}
		p.Start, p.End = leadSeconds, leadSeconds+p.End
		s.Seconds, s.Performances = p.End+tailSeconds, []Performance{p}
		return s
	}

	if action != Vehicle && rng.chance(0.4) { // diagonally, or towards or away from the camera
		p.Heading = rng.between(0, 360)
		s.Setting.Depth = max(s.Setting.Depth, 5)
	}
	s.cross(p)
	return s
}

// cross makes a performance that travels the scene's only one. If its path begins or ends in view,
// so does the video, so that nobody appears or vanishes suddenly.
func (s *Scene) cross(p Performance) {
	enters, leaves := s.layPath(&p)
	if enters {
		p.Start, p.End = leadSeconds/2, p.End+leadSeconds/2
	}
	s.Seconds, s.Performances = p.End, []Performance{p}
	if leaves {
		s.Seconds += tailSeconds
	}
}

// CloseUp is like [Clip], for an action in one place that is so close that it fills the picture: a
// head and shoulders at a webcam, leaves, or a table top.
func CloseUp(action Action, seed uint64, size image.Point) Scene {
	rng := newSampler(seed, forCloseUp, int(action))
	s, p := newStage(size, rng.between(1.9, 3.6), !action.needsOutdoors(), rng), newPerformance(action, rng)
	p.Near = true
	switch action {
	case Foliage:
		s.Camera.Aim, s.Camera.Elevation, s.Camera.Distance = rng.between(0.9, 1.6), rng.spread(10), s.Camera.Distance*rng.between(2, 4.5)
	case Handling:
		s.Camera.Aim, s.Camera.Distance, p.Heading = tableMetres+rng.between(0.05, 0.2), s.Camera.Distance*rng.between(0.6, 1.5), rng.spread(25)
	default:
		p.X, s.Setting.Depth = rng.spread(0.3*s.halfWidth()), rng.between(0.7, 3)
		s.frameCloseUp(&p, rng)
	}
	p.Start, p.End = leadSeconds, leadSeconds+p.End
	s.Seconds, s.Performances = p.End+tailSeconds, []Performance{p}
	return s
}

// Show returns a random scene of several actions, one after another, seen by a steady camera at 25
// frames a second. Nothing moves in the pauses between them. Walkers, runners and vehicles cross
// the picture. The other performers are visible throughout, slightly further back, and one person
// does all the waving, jumping and standing.
func Show(actions []Action, seed uint64, size image.Point) Scene {
	rng := newSampler(seed, forStaging, showItem)
	s := newStage(size, rng.between(0.48, 0.6), !slices.ContainsFunc(actions, Action.needsOutdoors) && rng.chance(indoorChance), rng)
	s.Setting.Depth = max(s.Setting.Depth, 2.5)
	s.Seconds = pauseSeconds / 2
	var spots [][]int // the performances on each spot
	hostSpot := -1
	for i, action := range actions {
		p := newPerformance(action, rng)
		switch {
		case action.travels():
			p.Heading, p.Z = 90*rng.sign(), rng.between(-0.4, 0)
			s.layPath(&p)
		case action == Lighting:
		case action != Waving && action != Jumping && action != Standing:
			spots = append(spots, []int{i})
		case hostSpot < 0:
			hostSpot, spots = len(spots), append(spots, []int{i})
		default:
			spots[hostSpot] = append(spots[hostSpot], i)
		}
		p.Start, p.End = s.Seconds, s.Seconds+p.End
		s.Seconds = p.End + pauseSeconds
		s.Performances = append(s.Performances, p)
	}
	for n, spot := range spots {
		first := s.Performances[spot[0]]
		for _, i := range spot {
			p := &s.Performances[i]
			p.X, p.Z = s.halfWidth()*(float64(2*n+1)/float64(len(spots))-1), 0.8
			p.Figure, p.Heading = first.Figure, first.Heading
		}
	}
	return s
}

// newStage returns an empty scene in which a person at the origin fills a share of the picture's height.
func newStage(size image.Point, share float64, indoor bool, rng sampler) Scene {
	s := Scene{Size: size, FPS: stagedFPS, Seed: rng.Uint64(), Setting: Setting{Indoor: indoor}}
	s.Camera = Camera{
		Aim: 1 + rng.spread(0.15*max(0, 1/share-1.3)), Elevation: rng.mostlyLow(1, 30), View: rng.between(22, 45),
		Softness: rng.mostlyLow(0, 1.2), Shutter: rng.mostlyLow(0.002, 0.025), Noise: rng.mostlyLow(0.5, 4),
	}
	s.Setting.Depth, s.Setting.Shadow = rng.between(8, 40), rng.mostlyLow(0.05, 0.55)
	if s.Setting.Indoor {
		s.Camera.View = rng.between(35, 55)
		s.Setting.Depth, s.Setting.Shadow = rng.between(1.8, 4), rng.between(0.05, 0.3)
	}
	s.Camera.Distance = typicalHeight / share / 2 / math.Tan(s.Camera.View/2*degree)
	return s
}

// frameCloseUp places the camera like a webcam, level with the face. It then searches for a manner
// of moving and a distance that keep the hands in the picture, as a real person would.
func (s *Scene) frameCloseUp(p *Performance, rng sampler) {
	const tries, samples = 20, 12
	s.Camera.Aim, s.Camera.Elevation = newBody(p.Figure).height*rng.between(0.84, 0.92), rng.between(-8, 10)
	p.Heading = 180 + rng.spread(20)
	var limbs []limb
	for range tries {
		p.Style, limbs = rng.Uint64(), limbs[:0]
		performer := newPerformer(*p)
		for sample := range samples {
			limbs = performer.limbs(limbs, p.End*(0.3+0.4*float64(sample)/samples))
		}
		if extent := extentOf(limbs, s.Camera.steady(s.Size)); extent.Min.X >= 0 && extent.Min.Y >= 0 && extent.Max.X <= s.Size.X {
			return
		}
		s.Camera.Distance *= 1.02
	}
}

// halfWidth is the distance in metres from the origin to the picture's side.
func (s Scene) halfWidth() float64 {
	return s.Camera.Distance * math.Tan(s.Camera.View/2*degree) * float64(s.Size.X) / float64(s.Size.Y)
}

// newPerformance returns an action at the origin that starts at time 0. If the action travels,
// layPath must still set its End.
func newPerformance(action Action, rng sampler) Performance {
	p := Performance{Action: action, Figure: rng.Uint64(), Style: rng.Uint64(), Heading: rng.between(0, 360), End: rng.between(3, 4.5)}
	stature := newBody(p.Figure).height / typicalHeight
	switch action {
	case Walking:
		p.Speed = stature * rng.between(0.9, 1.75)
	case Running:
		p.Speed = stature * rng.between(2.4, 5.2)
	case Vehicle:
		p.Speed = rng.between(2, 10)
	case Waving:
		p.Heading = 180 + rng.sign()*rng.mostlyLow(0, 55)
	}
	if s := newScript(p); s != nil {
		p.End = s.seconds()
		// The camera is not behind the furniture, which would hide the performer.
		if limit := [...]float64{chair: 130, sofa: 70, bed: 100}[s.furniture.kind]; limit > 0 {
			p.Heading = 180 - s.keys[s.furniture.key].yaw + rng.spread(limit)
		}
	}
	if action.travels() {
		p.Heading = 90*rng.sign() + rng.spread(12)
	}
	return p
}

// layPath extends a straight path in both directions through the performance's position. It moves
// that position to the start of the path, and sets End to the time that the path takes. In each
// direction the path stops out of view, at the wall, where the figure would be too large or too
// small, or after a few seconds. The results say whether the path starts and ends out of view.
func (s Scene) layPath(p *Performance) (enters, leaves bool) {
	const (
		stepMetres = 0.1
		maxSeconds = 3.0 // each way, for a path that leads into the distance or up to the camera
	)
	reach := 0.85 // metres from the middle to the furthest limb
	if p.Action == Vehicle {
		reach = 3
	}
	v, ground := s.Camera.steady(s.Size), p.ground()
	v.focal *= 1 - s.Camera.Zoom
	sideways := math.Abs(sin(p.Heading)) > 0.95
	extend := func(way float64) (metres float64, hidden bool) {
		for ; ; metres += stepMetres {
			place := ground.at(0, 0, way*metres)
			feet, head := v.project(place), v.project(step(place, typicalHeight, upright.up))
			aside := func(at spot) bool { return math.Abs(at.x-v.centreX) > v.centreX+reach*at.scale }
			if aside(feet) && aside(head) {
				return metres, true
			}
			tooNear := head.depth < 0.5*s.Camera.Distance && way*ground.ahead.Z < 0
			tooFar := head.depth > 1.8*s.Camera.Distance
			if place.Z > s.Setting.Depth-0.4 || (!sideways && (tooNear || tooFar || metres > maxSeconds*p.Speed)) || head.depth < nearest {
				return metres, false
			}
		}
	}
	before, enters := extend(-1)
	after, leaves := extend(1)
	start := ground.at(0, 0, -before)
	p.X, p.Z, p.End = start.X, start.Z, (before+after)/p.Speed
	return enters, leaves
}
