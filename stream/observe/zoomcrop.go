package observe

import (
	"math"

	"github.com/kinetrace/kinetrace/feature"
	"github.com/kinetrace/kinetrace/stream/observe/actor"
	"github.com/kinetrace/kinetrace/vision"
)

// zoomCrop is a part of the full picture that moves with a small actor. It has a
// tracker of its own, which works at a finer scale than the zone's. Its thresholds
// are those of [feature.ZoomTuning].
type zoomCrop struct {
	actor int // or 0 if the crop is free
	framing
	since   float64 // when it was given to the actor
	region  vision.Region
	scaler  *vision.Scaler
	tracker *vision.Tracker
}

// framing is the zoom of a crop, and the size of its frames.
type framing struct {
	zoom          float64
	width, height int
}

// sideStepPixels is what the sides of a crop's frames are a multiple of.
const sideStepPixels = 16

// framingFor returns the best framing for an actor. It never zooms beyond the
// resolution of the picture.
func (z *zoneObserver) framingFor(a *actor.Actor, p *vision.Picture) framing {
	t := &z.settings.Tuning.Zoom
	width, height := p.Upright()
	frame := math.Sqrt(float64(z.settings.Pixels))
	detail := min(float64(width)*z.region.W/z.width, float64(height)*z.region.H/z.height)
	zoom := min(detail, t.TargetFrameShare*frame/max(float64(a.Size)-t.BlurPixels, 1))
	side := func(pixels float64) int {
		return sideStepPixels * max(t.MinSidePixels/sideStepPixels, int(math.Round(min(zoom*pixels, frame)/sideStepPixels)))
	}
	return framing{zoom, side(float64(a.Box.Width()) + t.RoomAcrossSizes*float64(a.Size)), side((1 + t.RoomDownSizes) * float64(a.Size))}
}

// near reports whether a framing is close enough to the wanted one to be kept.
func (f framing) near(wanted framing, zoomFactor float64) bool {
	return max(f.zoom/wanted.zoom, wanted.zoom/f.zoom) < zoomFactor &&
		max(f.width-wanted.width, wanted.width-f.width, f.height-wanted.height, wanted.height-f.height) <= sideStepPixels
}

// releaseZoomCrops frees the crops that are not needed or cannot be afforded, and
// returns how many more pixels the crops may have. The budget is a token bucket: it
// allows a steady number of pixels, and more in bursts.
func (z *zoneObserver) releaseZoomCrops(p *vision.Picture, seconds float64) (sparePixels int) {
	t, actors, used := &z.settings.Tuning.Zoom, z.actorTracker.Actors, 0
	for _, c := range z.zoomCrops {
		if a := z.actorTracker.Find(c.actor); a == nil || z.framingFor(a, p).zoom < t.DropZoom || (a.Still > z.trajectorySeconds() && len(actors) > 1) {
			c.actor = 0
		} else {
			used += c.width * c.height
		}
	}
	frames, bucket := float64(used)/float64(z.settings.Pixels), t.SteadyFrames*t.BucketSeconds
	z.bucketSpent = max(0, z.bucketSpent+(frames-t.SteadyFrames)*seconds)
	allowed := t.BurstFrames
	if z.bucketSpent > bucket*t.BurstBucketShare {
		allowed = t.SteadyFrames
	}
	spare := int(allowed*float64(z.settings.Pixels)) - used
	for i := len(actors) - 1; i >= 0 && spare < 0 && z.bucketSpent > bucket; i-- {
		if c := z.zoomCropOf(actors[i].ID); c != nil {
			c.actor, spare = 0, spare+c.width*c.height
		}
	}
	return spare
}

// updateZoomCrops keeps each crop on its actor, and gives crops to the actors that
// need one, oldest first, while the budget lasts. It reports whether the zone's own,
// unzoomed trajectories are useful to any actor, or may be to a new one.
func (z *zoneObserver) updateZoomCrops(p *vision.Picture, time, seconds float64) (useful bool) {
	t, spare := &z.settings.Tuning.Zoom, z.releaseZoomCrops(p, seconds)
	z.unclassified = z.unclassified[:0]
	for i := range z.actorTracker.Actors {
		a := &z.actorTracker.Actors[i]
		wanted, c := z.framingFor(a, p), z.zoomCropOf(a.ID)
		if a.Shadow() && a.Box.Height() < float32(z.height*t.ShadowHeightShare) && (z.people == nil || !z.people.IsPerson(a.ID)) {
			if z.unclassified = append(z.unclassified, a.ID); c != nil {
				c.actor = 0
			}
			continue
		}
		if c == nil && wanted.zoom >= t.MinZoom && a.Still == 0 && wanted.width*wanted.height <= spare {
			c = z.freeZoomCrop()
			c.actor, c.framing, c.since = a.ID, framing{}, time
		}
		switch {
		case c != nil:
			growth := wanted.width*wanted.height - c.width*c.height
			reframe := !c.near(wanted, t.ResizeFactor) && growth <= max(spare, 0)
			if reframe {
				spare, c.framing = spare-growth, wanted
			}
			z.recentre(c, a, reframe, p, time)
			// The actor may soon lose its crop: someone who enters the picture looks small at first.
			useful = useful || wanted.zoom < t.NeededZoom || a.Age < z.trajectorySeconds()
		case wanted.zoom >= t.NeededZoom:
			z.unclassified = append(z.unclassified, a.ID)
		default:
			useful = true
		}
	}
	return useful || len(z.actorTracker.Actors) == 0
}

// freeZoomCrop returns a crop that no actor has, and makes one if there is none.
func (z *zoneObserver) freeZoomCrop() *zoomCrop {
	if z.zoomCropOf(0) == nil {
		s := z.settings
		s.Seeds = int(float64(s.Seeds) * s.Tuning.Zoom.SeedShare)
		z.zoomCrops = append(z.zoomCrops, &zoomCrop{scaler: vision.NewScaler(s, vision.Whole), tracker: vision.NewTracker(s)})
	}
	c := z.zoomCropOf(0)
	c.tracker.Reset()
	return c
}

// recentre centres a crop on its actor, if the crop has a new framing or lags behind.
func (z *zoneObserver) recentre(c *zoomCrop, a *actor.Actor, reframe bool, p *vision.Picture, time float64) {
	x, y := a.Box.Centre()
	span := func(centre float32, pixels int, frame, start, length float64) (float64, float64) {
		side := min(1, float64(pixels)/c.zoom/frame*length)
		return max(0, min(start+float64(centre)/frame*length-side/2, 1-side)), side
	}
	var r vision.Region
	r.X, r.W = span(x, c.width, z.width, z.region.X, z.region.W)
	r.Y, r.H = span(y, c.height, z.height, z.region.Y, z.region.H)
	if lag := z.settings.Tuning.Zoom.RecentreShare; !reframe && math.Abs(r.X-c.region.X) < lag*r.W && math.Abs(r.Y-c.region.Y) < lag*r.H {
		return
	}
	crop := p.Crop(r)
	c.scaler.Fix(c.width, c.height)
	c.tracker.Refocus(c.scaler.Scale(&crop, time), c.region.Within(r))
	c.tracker.Within(z.tracker, r.Within(z.region))
	c.region = r
}

// usesZoomCrop reports whether an actor's trajectories are taken from its crop. A new
// crop has none yet, so until it does the zone's own are used, unless the actor is too
// small for them.
func (z *zoneObserver) usesZoomCrop(actor int, time float64) bool {
	c := z.zoomCropOf(actor)
	return c != nil && (c.zoom >= z.settings.Tuning.Zoom.NeededZoom || time-c.since >= float64(z.trajectorySeconds())+z.settings.StepSeconds())
}

func (z *zoneObserver) zoomCropOf(actor int) *zoomCrop {
	for _, c := range z.zoomCrops {
		if c.actor == actor {
			return c
		}
	}
	return nil
}

func (c *zoomCrop) push(p *vision.Picture, time float64) []feature.Trajectory {
	crop := p.Crop(c.region)
	return c.tracker.Push(c.scaler.Scale(&crop, time))
}
