// Package annotate writes a copy of a video with what was recognised drawn on it:
// each actor's box, label, skeleton and trajectories, and the outlines of the zones.
package annotate

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/kinetrace/kinetrace/stream/camera"
	"github.com/kinetrace/kinetrace/stream/detect"
	"github.com/kinetrace/kinetrace/stream/message"
	"github.com/kinetrace/kinetrace/stream/observe"
	"github.com/kinetrace/kinetrace/vision/capture"
)

// Check returns an error unless the run has exactly one source, which is a file, and path is a
// different .mp4 file.
func Check(path string, cameras []camera.Camera) error {
	if len(cameras) != 1 || cameras[0].Kind != camera.File {
		return fmt.Errorf("%s can show one video file, so give exactly one as the source, and no camera", path)
	}
	input, _ := os.Stat(cameras[0].Address) // a missing file is never the same as another
	if output, _ := os.Stat(path); os.SameFile(input, output) {
		return fmt.Errorf("%s is the source itself; name another file", path)
	}
	if !strings.EqualFold(filepath.Ext(path), ".mp4") {
		return fmt.Errorf("%s must end in .mp4", path)
	}
	return nil
}

// Annotator is the [camera.Viewer] of one file. It is not safe for concurrent use.
type Annotator struct {
	path    string
	peak    float64 // the source's highest frame rate
	overlay *overlay
	canvas  *capture.Canvas
	writer  *capture.Writer // nil until the first frame
}

// New returns an annotator for a camera. The caller must close the annotator.
func New(path string, c camera.Camera) (*Annotator, error) {
	o, err := newOverlay(c.Bundle, c.Zones)
	if err != nil {
		return nil, err
	}
	return &Annotator{path: path, peak: peakRate(c.Address, c.Corrections), overlay: o, canvas: capture.NewCanvas()}, nil
}

// peakRate returns the highest frame rate that a file sustains briefly near its start, or 0 if the
// file cannot be read twice.
func peakRate(path string, corrections capture.Corrections) (peak float64) {
	const pictures, moment, highest = 300, 12, 240
	if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() {
		return 0
	}
	video, err := capture.OpenFile(path)
	if err != nil {
		return 0 // the error is reported when the file is played
	}
	defer video.Close()
	video.Correct(corrections)
	var times []float64
	for len(times) < pictures {
		time, err := video.Next()
		if err != nil {
			break
		}
		if times = append(times, time); len(times) > moment {
			peak = max(peak, moment/(time-times[len(times)-1-moment]))
		}
	}
	return min(peak, highest)
}

// Observe records the trajectories and the poses of a slice.
func (a *Annotator) Observe(o *observe.Observation, ws *detect.Windows) {
	a.overlay.observe(o)
	a.overlay.skeletons.Observe(ws)
}

// Hear records a message from the camera.
func (a *Annotator) Hear(m *message.Message) { a.overlay.hear(m) }

// Show writes the video's current frame, annotated with everything that is known at its offset.
func (a *Annotator) Show(video *capture.Video, offset float64) (err error) {
	if a.writer == nil {
		// If the frame rate varies, the header gives the mean rate. Writing at that rate would drop
		// frames.
		const jitter = 1.05
		rate := video.Rate()
		if a.peak > jitter*rate {
			rate = a.peak
		}
		if a.writer, err = capture.NewWriter(a.path, rate); err != nil {
			return err
		}
	}
	p, err := video.Colour()
	if err == nil {
		err = a.canvas.Set(p)
	}
	if err == nil {
		p, err = a.canvas.Picture()
	}
	if err != nil {
		return err
	}
	a.overlay.draw(brush{p}, offset)
	return a.writer.Write(p, offset)
}

// Close finishes the output file, which has the frames that were shown so far.
func (a *Annotator) Close() error {
	a.canvas.Close()
	if a.writer == nil {
		return nil
	}
	return a.writer.Close()
}
