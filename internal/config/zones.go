package config

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"

	"github.com/kinetrace/kinetrace/stream/message"
	"github.com/kinetrace/kinetrace/stream/observe"
)

// The limits of a camera's zones and masks.
const (
	MaxZones   = 16
	MaxMasks   = 32
	MaxCorners = 64
	// minZoneSide is the smallest width and height of a zone, as a fraction of the picture's.
	minZoneSide = 0.02
)

type zoneEntry struct {
	Name    string  `yaml:"name"`
	Polygon polygon `yaml:"polygon"`
}

// polygon holds pointers so that an empty number shows as nil. The decoder would otherwise drop it from the list.
type polygon [][]*float64

// zones returns a camera's zones, or one zone for the whole picture if it has none.
// Every zone gets all of the camera's masks.
func (e cameraEntry) zones(at locate) ([]observe.Zone, error) {
	if len(e.Zones) > MaxZones {
		return nil, at(fmt.Errorf("a camera may have at most %d", MaxZones), "zones")
	}
	if len(e.Masks) > MaxMasks {
		return nil, at(fmt.Errorf("a camera may have at most %d", MaxMasks), "masks")
	}
	var problems []error
	var masks []observe.Polygon
	for i, corners := range e.Masks {
		mask, err := corners.check()
		masks, problems = append(masks, mask), append(problems, at(err, "masks", strconv.Itoa(i)))
	}
	var zones []observe.Zone
	for i, entry := range e.Zones {
		outline, shape := entry.Polygon.check()
		zone, name := observe.Zone{Name: entry.Name, Outline: outline, Masks: masks}, message.CheckName(entry.Name)
		if box := zone.Bounds(); shape == nil && min(box.W, box.H) < minZoneSide {
			shape = fmt.Errorf("a zone must be at least %v wide and high", minZoneSide)
		}
		if name == nil && slices.ContainsFunc(zones, func(z observe.Zone) bool { return z.Name == zone.Name }) {
			name = fmt.Errorf("another zone is called %q", zone.Name)
		}
		zones = append(zones, zone)
		problems = append(problems, at(name, "zones", strconv.Itoa(i), "name"), at(shape, "zones", strconv.Itoa(i), "polygon"))
	}
	if len(zones) == 0 {
		zones = []observe.Zone{{Masks: masks}}
	}
	return zones, errors.Join(problems...)
}

func (p polygon) check() (observe.Polygon, error) {
	if len(p) < 3 || len(p) > MaxCorners {
		return nil, fmt.Errorf("a polygon has 3 to %d corners, as in [[0, 0], [0.5, 0], [0.5, 1]]", MaxCorners)
	}
	var corners observe.Polygon
	for i, corner := range p {
		if len(corner) != 2 || slices.ContainsFunc(corner, func(v *float64) bool { return v == nil || !(*v >= 0 && *v <= 1) }) {
			return nil, fmt.Errorf("corner %d must be [x, y] in fractions of the picture, from 0 to 1 and with decimal points, such as [0.5, 1]", i+1)
		}
		corners = append(corners, [2]float64{*corner[0], *corner[1]})
	}
	area := 0.0
	for i, a := range corners {
		b := corners[(i+1)%len(corners)]
		area += (a[0]*b[1] - b[0]*a[1]) / 2
	}
	if math.Abs(area) < 1e-6 {
		return nil, errors.New("the polygon has no area: list its corners in order around it")
	}
	return corners, nil
}
