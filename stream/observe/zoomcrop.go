package observe

import (
	"math"

	"github.com/kinetrace/kinetrace/feature"
	"github.com/kinetrace/kinetrace/stream/observe/actor"
	"github.com/kinetrace/kinetrace/vision"
)

const (
	// zoomTarget is the size to which a zoom crop enlarges an actor, as a share of
	// the side of a square frame: that of someone who is filmed for a clip.
	zoomTarget = 0.62
	// leastZoom is the enlargement from which a zoom crop pays, and neededZoom that
	// from which an actor cannot be recognised without one.
	leastZoom, neededZoom = 1.3, 2.2
	// blurPixels is how much larger than the actor its flow is.
	blurPixels = 6
	// A zone's zoom crops may have the pixels of steadyFrames for ever, which bounds
	// the cost of a crowd. What they leave unused, over up to savedSeconds, lets
	// them have those of burstFrames for a while.
	steadyFrames, burstFrames, savedSeconds = 1.0, 4.0, 25.0
	// roomX and roomY are the room around an actor, in its size. Points that fall
	// off a steadily moving actor trail behind it.
	roomX, roomY = 0.6, 0.3
)

// zoomCrop tracks a small actor in a part of the picture, at a finer scale than the
// zone's, and moves with it.
type zoomCrop struct {
	actor int // or 0 if the zoom crop is free
	framing
	since   float64 // when it was given to the actor
	region  vision.Region
	scaler  *vision.Scaler
	tracker *vision.Tracker
}

// framing is the enlargement of a zoom crop, and the size of its frames.
type framing struct {
	zoom          float64
	width, height int
}

// sideStep is what the sides of a zoom crop's frames are a multiple of.
const sideStep = 16

// framingFor returns the framing that an actor wants, as far as the picture has the detail.
func (z *zoneObserver) framingFor(a *actor.Actor, p *vision.Picture) framing {
	width, height := p.Upright()
	frame := math.Sqrt(float64(z.settings.Pixels))
	detail := min(float64(width)*z.region.W/z.width, float64(height)*z.region.H/z.height)
	zoom := min(detail, zoomTarget*frame/max(float64(a.Size)-blurPixels, 1))
	side := func(pixels float64) int { return sideStep * int(max(3, math.Round(min(zoom*pixels, frame)/sideStep))) }
	return framing{zoom, side(float64(a.Box.Width()) + roomX*float64(a.Size)), side((1 + roomY) * float64(a.Size))}
}

// suits reports whether a framing is near enough to the one that is wanted.
func (f framing) suits(wanted framing) bool {
	const slack = 1.25
	return max(f.zoom/wanted.zoom, wanted.zoom/f.zoom) < slack &&
		max(f.width-wanted.width, wanted.width-f.width, f.height-wanted.height, wanted.height-f.height) <= sideStep
}

// aim keeps each zoom crop on its actor, and gives new ones to the actors that want
// them, the oldest first, while there are pixels to spare. It reports whether
// the zone's own trajectories are of use to any actor, or may be to a new one.
func (z *zoneObserver) aim(p *vision.Picture, time, seconds float64) (useful bool) {
	used := 0
	for _, c := range z.zoomCrops {
		// Some slack keeps an actor of the size in between from changing over and over.
		if a := z.actorTracker.Find(c.actor); a == nil || z.framingFor(a, p).zoom < 0.85*leastZoom || (a.Still > z.trajectorySeconds() && len(z.actorTracker.Actors) > 1) {
			c.actor = 0
		} else {
			used += c.width * c.height
		}
	}
	frames := float64(used) / float64(z.settings.Pixels)
	z.overspent = max(0, z.overspent+(frames-steadyFrames)*seconds)
	allowed := burstFrames
	if z.overspent > steadyFrames*savedSeconds/2 {
		allowed = steadyFrames
	}
	spare := int(allowed*float64(z.settings.Pixels)) - used
	for i := len(z.actorTracker.Actors) - 1; i >= 0 && spare < 0 && z.overspent > steadyFrames*savedSeconds; i-- {
		if c := z.zoomCropOf(z.actorTracker.Actors[i].ID); c != nil {
			c.actor, spare = 0, spare+c.width*c.height
		}
	}
	z.waiting = z.waiting[:0]
	for i := range z.actorTracker.Actors {
		a := &z.actorTracker.Actors[i]
		wanted, c := z.framingFor(a, p), z.zoomCropOf(a.ID)
		// Enlarged, a small shadow would pass for someone running.
		if a.Shadow() && a.Box.Height() < float32(z.height)/5 {
			if z.waiting = append(z.waiting, a.ID); c != nil {
				c.actor = 0
			}
			continue
		}
		if c == nil && wanted.zoom >= leastZoom && a.Still == 0 && wanted.width*wanted.height <= spare {
			c = z.freeZoomCrop()
			c.actor, c.framing, c.since = a.ID, framing{}, time
		}
		switch {
		case c != nil:
			growth := wanted.width*wanted.height - c.width*c.height
			reframe := !c.suits(wanted) && growth <= max(spare, 0)
			if reframe {
				spare, c.framing = spare-growth, wanted
			}
			z.focus(c, a, reframe, p, time)
			// It may soon do without: one who enters the picture seems small at first.
			useful = useful || wanted.zoom < neededZoom || a.Age < z.trajectorySeconds()
		case wanted.zoom >= neededZoom:
			z.waiting = append(z.waiting, a.ID)
		default:
			useful = true
		}
	}
	return useful || len(z.actorTracker.Actors) == 0
}

func (z *zoneObserver) freeZoomCrop() *zoomCrop {
	if z.zoomCropOf(0) == nil {
		// One actor needs fewer points than a whole picture.
		s := z.settings
		s.Seeds = s.Seeds * 3 / 4
		z.zoomCrops = append(z.zoomCrops, &zoomCrop{scaler: vision.NewScaler(s, vision.Whole), tracker: vision.NewTracker(s)})
	}
	c := z.zoomCropOf(0)
	c.tracker.Reset()
	return c
}

// focus moves a zoom crop to its actor, if it has a new framing or has fallen behind.
func (z *zoneObserver) focus(c *zoomCrop, a *actor.Actor, reframe bool, p *vision.Picture, time float64) {
	const slack = 0.12 // of its side
	x, y := a.Box.Centre()
	span := func(centre float32, pixels int, frame, start, length float64) (float64, float64) {
		side := min(1, float64(pixels)/c.zoom/frame*length)
		return max(0, min(start+float64(centre)/frame*length-side/2, 1-side)), side
	}
	var r vision.Region
	r.X, r.W = span(x, c.width, z.width, z.region.X, z.region.W)
	r.Y, r.H = span(y, c.height, z.height, z.region.Y, z.region.H)
	if !reframe && math.Abs(r.X-c.region.X) < slack*r.W && math.Abs(r.Y-c.region.Y) < slack*r.H {
		return
	}
	crop := p.Crop(r)
	c.scaler.Fix(c.width, c.height)
	c.tracker.Refocus(c.scaler.Scale(&crop, time), c.region.Within(r))
	c.tracker.Within(z.tracker, r.Within(z.region))
	c.region = r
}

// looksThrough reports whether an actor's trajectories are its zoom crop's. Until a
// new zoom crop has any, the zone's own are better than none, if they can serve.
func (z *zoneObserver) looksThrough(actor int, time float64) bool {
	c := z.zoomCropOf(actor)
	return c != nil && (c.zoom >= neededZoom || time-c.since >= float64(z.trajectorySeconds())+z.settings.StepSeconds())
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
