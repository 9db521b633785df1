package observe

import (
	"slices"

	"github.com/kinetrace/kinetrace/feature"
	"github.com/kinetrace/kinetrace/stream/observe/actor"
	"github.com/kinetrace/kinetrace/vision"
)

// zoneObserver collects the trajectories of one zone, and assigns each to an actor.
type zoneObserver struct {
	Zone
	*view
	settings      feature.Settings
	width, height float64 // of its frames

	actors       bool // whether actors are followed
	whole        bool // set by [Observer.KeepWhole]
	actorTracker *actor.Tracker
	points       []actor.Point
	zoomCrops    []*zoomCrop
	bucketSpent  float64 // of the zoom crops' token bucket, in frames times seconds
	unclassified []int   // the ids of shadows, and of actors that need a zoom crop and have none
	// unused is a ring with an entry for each of the latest steps. It is true if no actor
	// needed the zone's own, unzoomed trajectories that began in that step.
	unused []bool

	// people is nil unless postures are observed.
	people       *actor.People
	poses        *poseSource
	peopleTime   float64 // of their last update
	leader       int     // the person whose posture is the whole zone's
	actorMotions []Motion

	// The trajectories of the current slice are found[:count]. The entries after them are
	// kept for their storage.
	found       []found
	count       int
	observation Observation
}

// found is a trajectory together with the actor that it belongs to.
type found struct {
	feature.Trajectory
	actor  int
	zoomed bool
}

func (z *zoneObserver) restart(p *vision.Picture) {
	width, height := vision.FrameSize(z.settings.Pixels, p.Aspect()*z.region.W/z.region.H)
	z.width, z.height = float64(width), float64(height)
	z.tracker.Reset()
	z.actorTracker.Reset(width, height)
	if z.people != nil {
		z.people.Reset(width, height)
	}
	z.unused, z.tracker.SkipSeeding = make([]bool, z.settings.Steps), false
	for _, c := range z.zoomCrops {
		c.actor = 0
	}
	z.observation.Gap, z.observation.Aspect, z.count = true, p.Aspect(), 0
}

// step analyses a picture that comes so many seconds after the previous one.
func (z *zoneObserver) step(p *vision.Picture, time, seconds float64) {
	trajectories := z.push(p, time)
	if !z.actors && z.people == nil {
		z.collect(trajectories, z.region, 0, false)
		return
	}
	z.points = z.points[:0]
	for m := range z.tracker.Moving {
		if z.sees(z.region.X+z.region.W*float64(m.X)/z.width, z.region.Y+z.region.H*float64(m.Y)/z.height) {
			z.points = append(z.points, actor.Point(m))
		}
	}
	z.actorTracker.Step(z.points, float32(seconds))
	if !z.actors {
		z.collect(trajectories, z.region, 0, false)
		return
	}
	// The trajectories that end now began Steps steps ago.
	step := z.settings.StepAt(time)
	unused := &z.unused[step%len(z.unused)]
	z.collect(trajectories, z.region, 0, *unused)
	for _, c := range z.zoomCrops {
		if c.actor != 0 {
			z.collect(c.push(p, time), c.region, c.actor, false)
		}
	}
	*unused = !z.updateZoomCrops(p, time, seconds)
	z.tracker.SkipSeeding = *unused && !z.whole
}

func (z *zoneObserver) trajectorySeconds() float32 {
	return float32(z.settings.StepSeconds()) * float32(z.settings.Steps)
}

// collect adds the trajectories of a region to the current slice, if they begin and end
// inside the zone and outside its masks. From an actor's zoom crop, it adds only those
// that belong to that actor.
func (z *zoneObserver) collect(trajectories []feature.Trajectory, region vision.Region, zoomCropOf int, ownerless bool) {
	left, top := float32(z.region.X), float32(z.region.Y)
	across, down := float32(z.width/z.region.W), float32(z.height/z.region.H)
	for _, t := range trajectories {
		region.Place(&t)
		if !z.sees(float64(t.X), float64(t.Y)) || !z.sees(float64(t.X-t.DX), float64(t.Y-t.DY)) {
			continue
		}
		x, y := (t.X-left)*across, (t.Y-top)*down
		owner := z.actorTracker.Owner(x, y, x-t.DX*across, y-t.DY*down, z.trajectorySeconds())
		if ownerless || slices.Contains(z.unclassified, owner) {
			owner = 0
		}
		if zoomCropOf != 0 && owner != zoomCropOf {
			continue
		}
		if z.count == len(z.found) {
			z.found = append(z.found, found{})
		}
		t.Descriptor = append(z.found[z.count].Descriptor[:0], t.Descriptor...)
		z.found[z.count] = found{t, owner, zoomCropOf != 0}
		z.count++
	}
}

// complete emits the current slice, and starts the next. It sorts the trajectories so
// that those of each motion are contiguous: first the zone's own, actor by actor, and
// then those from zoom crops.
func (z *zoneObserver) complete(time float64, emit func(*Observation)) {
	o := &z.observation
	o.Offset, o.Trajectories, o.Motions = time, o.Trajectories[:0], append(o.Motions[:0], Motion{})
	run := func(id int, wanted func(*found) bool) Motion {
		from := len(o.Trajectories)
		for i := range z.found[:z.count] {
			if f := &z.found[i]; wanted(f) {
				o.Trajectories = append(o.Trajectories, f.Trajectory)
			}
		}
		return o.motion(&z.settings.Tuning.Slice, id, from, len(o.Trajectories))
	}
	for _, a := range z.actorTracker.Actors {
		o.Motions = append(o.Motions, run(a.ID, func(f *found) bool { return f.actor == a.ID && !f.zoomed }))
	}
	run(0, func(f *found) bool { return !f.zoomed && z.actorTracker.Find(f.actor) == nil })
	o.Motions[0] = o.motion(&z.settings.Tuning.Slice, 0, 0, len(o.Trajectories))
	for i, a := range z.actorTracker.Actors {
		m := &o.Motions[1+i]
		if z.usesZoomCrop(a.ID, time) {
			*m = run(a.ID, func(f *found) bool { return f.actor == a.ID && f.zoomed })
		}
		m.Box = z.placed(a.Box)
	}
	if z.people != nil {
		z.people.Update(z.points, float32(min(time-z.peopleTime, z.settings.Tuning.Tracker.MaxGapSeconds)), z.look)
		z.peopleTime = time
		z.groupByPerson(time)
	}
	emit(o)
	o.Gap, z.count = false, 0
}

// placed converts a box in the zone's frame to fractions of the picture.
func (z *zoneObserver) placed(b actor.Box) vision.Region {
	across := func(x float32) float64 { return z.region.X + z.region.W*max(0, min(float64(x)/z.width, 1)) }
	down := func(y float32) float64 { return z.region.Y + z.region.H*max(0, min(float64(y)/z.height, 1)) }
	return vision.Region{X: across(b.Left), Y: down(b.Top), W: across(b.Right) - across(b.Left), H: down(b.Bottom) - down(b.Top)}
}
