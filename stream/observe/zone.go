package observe

import (
	"slices"

	"github.com/kinetrace/kinetrace/vision"
)

// Polygon lists corners as x and y, in fractions of the picture.
type Polygon [][2]float64

// Zone is a part of a camera's picture that is classified separately. The zero value is
// the whole picture.
type Zone struct {
	Name string `json:"name"`
	// Outline must enclose an area. If it is empty, the zone is the whole picture.
	Outline Polygon `json:"outline"`
	// Masks are where motion is ignored.
	Masks []Polygon `json:"masks"`
}

// Bounds is the rectangle around the zone. The picture is cropped to it before it is
// scaled.
func (z *Zone) Bounds() vision.Region {
	if len(z.Outline) == 0 {
		return vision.Whole
	}
	left, top, right, bottom := 1.0, 1.0, 0.0, 0.0
	for _, p := range z.Outline {
		left, top, right, bottom = min(left, p[0]), min(top, p[1]), max(right, p[0]), max(bottom, p[1])
	}
	return vision.Region{X: left, Y: top, W: right - left, H: bottom - top}
}

func (z *Zone) sees(x, y float64) bool {
	return (len(z.Outline) == 0 || z.Outline.contains(x, y)) &&
		!slices.ContainsFunc(z.Masks, func(mask Polygon) bool { return mask.contains(x, y) })
}

// contains reports whether a point is inside the polygon, by counting the edges that a
// ray from the point to the right crosses.
func (p Polygon) contains(x, y float64) bool {
	inside := false
	for i, a := range p {
		b := p[(i+1)%len(p)]
		if (a[1] > y) != (b[1] > y) && x < a[0]+(y-a[1])/(b[1]-a[1])*(b[0]-a[0]) {
			inside = !inside
		}
	}
	return inside
}
