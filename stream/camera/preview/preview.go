// Package preview takes small colour pictures from a source, for people to look
// at and for recordings. While nobody asks for any, it costs nothing.
package preview

import (
	"time"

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
	Trails []Trail
}

// Trail is where a trajectory began and where it ended: x, y, x, y in
// thousandths of the picture.
type Trail [4]int16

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

	canvas *capture.Canvas
	last   float64 // the offset of the last image
	trails map[int][]Trail
}

// Observe notes a slice's trajectories, if they are wanted.
func (t *Maker) Observe(o *observe.Observation) {
	if !t.Request.Trails {
		t.trails = nil
		return
	}
	if t.trails == nil {
		t.trails = map[int][]Trail{}
	}
	trails := t.trails[o.Zone][:0]
	for i := 0; i < len(o.Trajectories); i += 1 + len(o.Trajectories)/mostTrails {
		j := &o.Trajectories[i]
		trails = append(trails, Trail{int16(1000 * (j.X - j.DX)), int16(1000 * (j.Y - j.DY)), int16(1000 * j.X), int16(1000 * j.Y)})
	}
	t.trails[o.Zone] = trails
}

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
	return image
}

// Close releases the pixels. The maker can be used again.
func (t *Maker) Close() {
	if t.canvas != nil {
		t.canvas.Close()
		t.canvas = nil
	}
}
