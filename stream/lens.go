package stream

import (
	"math"

	"github.com/kinetrace/kinetrace/vision"
)

var (
	// lensTarget is the size to which a lens enlarges an actor, as a share of
	// the side of a square frame: that of someone who is filmed for a clip.
	lensTarget = tune("LTARGET", 0.58)
	// leastZoom is the enlargement from which a lens pays.
	leastZoom = tune("LZOOM", 1.3)
	// lensRoom is the side of a lens, in sizes of its actor.
	lensRoom = tune("LROOM", 1.4)
	// blurPixels is how much larger than the actor its flow is.
	blurPixels = tune("LBLUR", 6)
	maxLenses  = int(tune("LENSES", 4))
)

// lens tracks a small actor in a square of the picture, at a finer scale than
// the zone's, and moves with it.
type lens struct {
	actor   int // or 0 if the lens is free
	zoom    float64
	side    int // of its frames
	region  vision.Region
	scaler  *vision.Scaler
	tracker *vision.Tracker
}

// zoomFor returns the enlargement that an actor of this size in the zone's
// frames wants, as far as the picture has the detail.
func (z *zoneObserver) zoomFor(size float32, p *vision.Picture) float64 {
	width, height := p.Upright()
	detail := min(float64(width)*z.region.W/z.width, float64(height)*z.region.H/z.height)
	return min(detail, lensTarget*math.Sqrt(float64(z.settings.Pixels))/max(float64(size)-blurPixels, 1))
}

// aim gives lenses to the actors that need them, and keeps each on its actor.
func (z *zoneObserver) aim(p *vision.Picture, time float64) {
	for _, l := range z.lenses {
		// Some slack keeps an actor of the size in between from changing over and over.
		if a := z.cast.Find(l.actor); a == nil || z.zoomFor(a.Size, p) < leastZoom*0.85 {
			l.actor = 0
		}
	}
	for i := range z.cast.Actors {
		a := &z.cast.Actors[i]
		zoom, l := z.zoomFor(a.Size, p), z.lensOf(a.ID)
		if l == nil && zoom >= leastZoom && a.Still == 0 {
			if l = z.lensOf(0); l == nil && len(z.lenses) < maxLenses {
				l = &lens{tracker: vision.NewTracker(z.settings)}
				z.lenses = append(z.lenses, l)
			}
			if l != nil {
				l.actor, l.zoom = a.ID, 0
				l.tracker.Reset()
			}
		}
		if l == nil {
			continue
		}
		x, y := a.Box.Centre()
		z.focus(l, p, time, float64(x), float64(y), zoom, float64(a.Size))
	}
}

// focus moves a lens to a place in the zone's frame, if it is too far from it,
// or has the wrong zoom or side.
func (z *zoneObserver) focus(l *lens, p *vision.Picture, time, x, y, zoom, size float64) {
	const sideStep, zoomSlack, placeSlack = 16, 1.25, 0.12
	side := sideStep * int(math.Ceil(lensRoom*zoom*size/sideStep))
	side = max(3*sideStep, min(side, int(math.Sqrt(float64(z.settings.Pixels)))/sideStep*sideStep))
	changed := zoom > l.zoom*zoomSlack || zoom < l.zoom/zoomSlack || side > l.side+sideStep || side < l.side-sideStep
	if changed {
		s := z.settings
		s.Pixels = side * side
		l.zoom, l.side, l.scaler = zoom, side, vision.NewScaler(s, vision.Whole)
	}
	w, h := min(1, float64(l.side)/l.zoom/z.width*z.region.W), min(1, float64(l.side)/l.zoom/z.height*z.region.H)
	x, y = z.region.X+x/z.width*z.region.W, z.region.Y+y/z.height*z.region.H
	region := vision.Region{X: max(0, min(x-w/2, 1-w)), Y: max(0, min(y-h/2, 1-h)), W: w, H: h}
	if !changed && math.Abs(region.X-l.region.X) < placeSlack*w && math.Abs(region.Y-l.region.Y) < placeSlack*h {
		return
	}
	crop := p.Crop(region)
	l.tracker.Refocus(l.scaler.Scale(&crop, time), l.region.Within(region))
	l.tracker.Within(z.tracker, region.Within(z.region))
	l.region = region
}

func (z *zoneObserver) lensOf(actor int) *lens {
	for _, l := range z.lenses {
		if l.actor == actor {
			return l
		}
	}
	return nil
}

func (l *lens) push(p *vision.Picture, time float64) []vision.Trajectory {
	crop := p.Crop(l.region)
	return l.tracker.Push(l.scaler.Scale(&crop, time))
}
