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
	// Bones are the skeletons of the people in each zone's latest slice.
	Bones []Line
}

// Line is a start and an end: x, y, x, y in thousandths of the picture.
type Line [4]int16

func newLine(fromX, fromY, x, y float64) Line {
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

	canvas *capture.Canvas
	last   float64 // the offset of the last image
	zones  map[int]lines
}

// lines are those of one zone's latest slice.
type lines struct{ trails, bones []Line }

// Observe notes a slice's skeletons and trajectories, if they are wanted.
func (t *Maker) Observe(o *observe.Observation, ws *detect.Windows) {
	if t.Request.Rate <= 0 {
		t.Forget()
		return
	}
	if t.zones == nil {
		t.zones = map[int]lines{}
	}
	z := t.zones[o.Zone]
	z.trails, z.bones = z.trails[:0], z.bones[:0]
	for i := 0; t.Request.Trails && i < len(o.Trajectories); i += 1 + len(o.Trajectories)/mostTrails {
		j := &o.Trajectories[i]
		z.trails = append(z.trails, newLine(float64(j.X-j.DX), float64(j.Y-j.DY), float64(j.X), float64(j.Y)))
	}
	for i := range ws.Each {
		for _, b := range ws.Each[i].Pose.Bones() {
			z.bones = append(z.bones, newLine(b.From.X, b.From.Y, b.To.X, b.To.Y))
		}
	}
	t.zones[o.Zone] = z
}

// Forget drops the lines that were noted.
func (t *Maker) Forget() { t.zones = nil }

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
	for _, z := range t.zones {
		image.Trails, image.Bones = append(image.Trails, z.trails...), append(image.Bones, z.bones...)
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
