package scene

import (
	"image"
	"math"

	"gonum.org/v1/gonum/spatial/r3"
)

// outline is a limb as the camera sees it, in pixels. Its coordinates run along
// the limb from its first end, and across it.
type outline struct {
	from, to spot
	alongX   float64 // the unit vector along it
	alongY   float64
	length   float64
	radii    [2]float64
	stretch  float64    // of the radii, across it
	edges    [2]float64 // width of the blurred edge at each end
	boxy     bool
}

func newOutline(v view, l *limb, edge float64) outline {
	o := outline{from: v.project(l.from), to: v.project(l.to), alongX: 1, edges: [2]float64{edge, edge}, boxy: l.boxy}
	if o.length = math.Hypot(o.to.x-o.from.x, o.to.y-o.from.y); o.length > 1e-6 {
		o.alongX, o.alongY = (o.to.x-o.from.x)/o.length, (o.to.y-o.from.y)/o.length
	}
	o.radii = [2]float64{l.fromRadius * o.from.scale, l.toRadius * o.to.scale}
	facing := o.local(v, l.side).Y // an elliptical section is widest when its side lies across
	o.stretch = math.Sqrt(1 + l.wide*(2+l.wide)*facing*facing)
	return o
}

// local returns a direction's parts along the outline, across it and towards the camera.
func (o *outline) local(v view, direction r3.Vec) r3.Vec {
	rng := v.local(direction)
	return vec(rng.X*o.alongX-rng.Y*o.alongY, -rng.X*o.alongY-rng.Y*o.alongX, -rng.Z)
}

// smear adds motion blur: it widens the edges by how far each end has moved across the outline.
func (o *outline) smear(earlier [2]spot) {
	for i, now := range [2]spot{o.from, o.to} {
		o.edges[i] = math.Hypot(o.edges[i], (now.y-earlier[i].y)*o.alongX-(now.x-earlier[i].x)*o.alongY)
	}
}

// halfWidth is the furthest that the outline reaches from its middle line.
func (o *outline) halfWidth() float64 {
	return max(o.radii[0], o.radii[1])*o.stretch + max(o.edges[0], o.edges[1])*o.stretch/2
}

// bounds returns a rectangle with every pixel that the outline touches. It is empty if the limb is
// too near to draw.
func (o *outline) bounds() image.Rectangle {
	if min(o.from.depth, o.to.depth) < nearest {
		return image.Rectangle{}
	}
	reach := o.halfWidth()
	if o.boxy {
		reach *= 1.2 // its corners
	}
	return image.Rect(
		int(math.Floor(min(o.from.x, o.to.x)-reach)), int(math.Floor(min(o.from.y, o.to.y)-reach)),
		int(math.Ceil(max(o.from.x, o.to.x)+reach)), int(math.Ceil(max(o.from.y, o.to.y)+reach)))
}

// sample is a pixel that an outline touches.
type sample struct {
	index         int     // in the canvas
	cover         float32 // share of the pixel
	share         float32 // of the way from the first end to the second
	along, across float32 // from the middle line, in radii; along is 0 between the ends
}

// samples appends the pixels within clip that the outline touches. width is that of the canvas.
func (o *outline) samples(dst []sample, clip image.Rectangle, width int) []sample {
	area := o.bounds().Intersect(clip)
	alongX, alongY, length := float32(o.alongX), float32(o.alongY), float32(o.length)
	perLength, perStretch, limit := 1/max(length, 1e-6), float32(1/o.stretch), float32(o.halfWidth())
	radii, edges := [2]float32{float32(o.radii[0]), float32(o.radii[1])}, [2]float32{float32(o.edges[0]), float32(o.edges[1])}
	for y := area.Min.Y; y < area.Max.Y; y++ {
		dy, dx := float32(float64(y)+0.5-o.from.y), float32(float64(area.Min.X)+0.5-o.from.x)
		for x := area.Min.X; x < area.Max.X; x, dx = x+1, dx+1 {
			across := dy*alongX - dx*alongY
			if across > limit || across < -limit {
				continue
			}
			along := dx*alongX + dy*alongY
			share := unit(along * perLength)
			along, across = along-share*length, across*perStretch
			square := along*along + across*across
			if o.boxy {
				square = sqrt(square*square - 2*along*along*across*across)
			}
			radius, edge := mix(radii[0], radii[1], share), mix(edges[0], edges[1], share)
			if outer := radius + edge/2; square >= outer*outer {
				continue
			}
			// Coverage of a bar under a box filter, so that a limb thinner than the blur becomes
			// faint.
			distance, perEdge, perRadius := sqrt(square), 1/edge, 1/radius
			cover := unit((radius-distance)*perEdge+0.5) - unit((-radius-distance)*perEdge+0.5)
			dst = append(dst, sample{y*width + x, cover, share, along * perRadius, across * perRadius})
		}
	}
	return dst
}

func sqrt(x float32) float32 { return float32(math.Sqrt(float64(x))) }
