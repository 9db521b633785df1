// Package preview takes small colour pictures from a source, for people to look
// at and for recordings. While nobody asks for any, it costs nothing.
package preview

import (
	"time"

	"github.com/kinetrace/kinetrace/stream/detect"
	"github.com/kinetrace/kinetrace/stream/observe"
	"github.com/kinetrace/kinetrace/vision/capture"
)

const (
	// SidePixels is the longest side of an image.
	SidePixels = 640
	// FullRate is every picture of a camera of up to 30 a second, and every
	// second one of a camera of 50 or 60.
	FullRate = 30
	// mostTrails bounds the trails of an image.
	mostTrails = 400
)

// Request says what images are wanted. The zero value wants none.
type Request struct {
	// Rate is the most images a second.
	Rate   float64
	Trails bool
}

// Image is one picture of a source. Nobody changes it once it is taken.
type Image struct {
	JPEG []byte
	// Offset is the picture's time in its connection, in seconds.
	Offset   float64
	Captured time.Time
	// Trails are the trajectories of each zone's latest slice.
	Trails []Line
	// Bones are the lines of all people's skeletons.
	Bones []Line
}

// Line is a start and an end: x, y, x, y in thousandths of the picture.
type Line [4]int16

func newLine[F float32 | float64](fromX, fromY, x, y F) Line {
	return Line{int16(1000 * fromX), int16(1000 * fromY), int16(1000 * x), int16(1000 * y)}
}

// Viewer wants a source's images. Its methods must not wait.
type Viewer interface {
	// Request is asked at least twice a second while pictures arrive.
	Request() Request
	Show(*Image)
}

// Maker takes the images of one connection. Its zero value is ready, and it must be closed.
type Maker struct {
	// Request may be changed between calls.
	Request Request

	canvas    *capture.Canvas
	last      float64 // the offset of the last image
	trails    map[int][]Line
	skeletons Skeletons
}

// Observe notes a slice's skeletons and, if they are wanted, its trajectories.
func (t *Maker) Observe(o *observe.Observation, ws *detect.Windows) {
	t.skeletons.Observe(ws)
	if !t.Request.Trails {
		t.trails = nil
		return
	}
	if t.trails == nil {
		t.trails = map[int][]Line{}
	}
	trails := t.trails[o.Zone][:0]
	for i := 0; i < len(o.Trajectories); i += 1 + len(o.Trajectories)/mostTrails {
		j := &o.Trajectories[i]
		trails = append(trails, newLine(j.X-j.DX, j.Y-j.DY, j.X, j.Y))
	}
	t.trails[o.Zone] = trails
}

// Forget drops what was observed, for when the zones change.
func (t *Maker) Forget() { t.trails, t.skeletons = nil, nil }

// Make returns an image of the picture that was decoded last. It returns nil if none
// is due, or the picture cannot be had in colour, which must not stop recognition.
func (t *Maker) Make(video *capture.Video, offset float64, captured time.Time) *Image {
	// A picture that comes this share of the interval early is still taken.
	const slack = 0.3
	if t.Request.Rate <= 0 {
		t.Close()
		return nil
	}
	if t.canvas == nil {
		t.canvas = capture.NewCanvas()
	} else if (offset-t.last)*t.Request.Rate < 1-slack {
		return nil
	}
	t.last = offset
	p, err := video.Colour()
	if err != nil || t.canvas.Fit(p, SidePixels) != nil {
		return nil
	}
	image := &Image{Offset: offset, Captured: captured}
	if image.JPEG, err = t.canvas.JPEG(); err != nil {
		return nil
	}
	for _, trails := range t.trails {
		image.Trails = append(image.Trails, trails...)
	}
	for _, s := range t.skeletons {
		for _, b := range s.Bones(offset) {
			image.Bones = append(image.Bones, newLine(b.From.X, b.From.Y, b.To.X, b.To.Y))
		}
	}
	return image
}

// Close releases the pixels. The maker can be used again.
func (t *Maker) Close() {
	if t.canvas != nil {
		t.canvas.Close()
		t.canvas = nil
	}
}
