package observe

import (
	"github.com/kinetrace/kinetrace/feature"
	"github.com/kinetrace/kinetrace/model"
	"github.com/kinetrace/kinetrace/stream/observe/actor"
	"github.com/kinetrace/kinetrace/vision"
)

// Observer turns a source's pictures into an observation of each zone for each slice.
type Observer struct {
	settings feature.Settings
	sampler  vision.Sampler
	// wide measures the camera's motion on the whole picture, for the zones that cover
	// only a part of it. It is nil if none needs it.
	wide   *view
	zones  []*zoneObserver
	poses  poseSource
	slices int // the number of complete slices
	last   float64
	shape  vision.Geometry
}

// view scales one region of the picture, and tracks points in it.
type view struct {
	region  vision.Region
	scaler  *vision.Scaler
	tracker *vision.Tracker
}

func newView(s feature.Settings, region vision.Region) *view {
	return &view{region, vision.NewScaler(s, region), vision.NewTracker(s)}
}

func (v *view) push(p *vision.Picture, time float64) []feature.Trajectory {
	return v.tracker.Push(v.scaler.Scale(p, time))
}

// NewObserver returns an observer for these zones. There must be at least one. If actors
// is false, it observes each zone only as a whole. The finder may be nil only if the settings
// name no network.
func NewObserver(s feature.Settings, zones []Zone, actors bool, finder vision.PoseFinder) *Observer {
	o := &Observer{settings: s, sampler: vision.NewSampler(s), poses: poseSource{finder: finder}}
	for i, zone := range zones {
		z := &zoneObserver{Zone: zone, view: newView(s, zone.Bounds()), settings: s, actors: actors, actorTracker: actor.NewTracker(s), observation: Observation{Zone: i}}
		if s.Network != "" {
			z.people, z.poses = actor.NewPeople(s, z.actorTracker), &o.poses
		}
		if z.region != vision.Whole && s.CameraMotion {
			if o.wide == nil {
				unseeded := s
				unseeded.Seeds = 0
				o.wide = newView(unseeded, vision.Whole)
			}
			z.tracker.Within(o.wide.tracker, z.region)
		}
		o.zones = append(o.zones, z)
	}
	return o
}

// KeepWhole makes the motion of each whole zone the same as if no actors were followed.
// Without it, the observer saves time by skipping the trajectories that no actor needs.
func (o *Observer) KeepWhole() {
	for _, z := range o.zones {
		z.whole = true
	}
}

// OnlyDrops runs the pose network on people who are far away only while they go down fast. That is enough for
// a bundle that knows nothing but falls.
func (o *Observer) OnlyDrops() {
	for _, z := range o.zones {
		if z.people != nil {
			z.people.OnlyDrops = true
		}
	}
}

// Wants reports whether the picture at this time should be given to Push. Call it once
// for each picture, before converting the picture, so that unwanted ones cost nothing.
func (o *Observer) Wants(time float64) bool { return o.sampler.Take(time) }

// Err reports that the pose network has failed.
func (o *Observer) Err() error { return o.poses.err }

// Push analyses a picture, and calls emit with each observation that it completes.
func (o *Observer) Push(p *vision.Picture, time float64, emit func(*Observation)) {
	maxGap := o.settings.Tuning.Tracker.MaxGapSeconds
	gap := time-o.last > maxGap || p.Geometry != o.shape
	complete := (o.settings.StepAt(time) + 1) * o.settings.StepFrames / model.SliceFrames
	if gap {
		o.slices = max(o.slices, complete-1)
	}
	o.poses.picture = p
	if o.wide != nil {
		o.wide.push(p, time)
	}
	for _, z := range o.zones {
		if gap {
			z.restart(p)
		}
		z.step(p, time, min(time-o.last, maxGap))
		// A picture from a slow source completes several slices at once. All but the first
		// are empty.
		for range complete - o.slices {
			z.complete(time, emit)
		}
	}
	o.slices, o.last, o.shape = complete, time, p.Geometry
}
