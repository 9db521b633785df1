package frame

import (
	"time"

	"github.com/kinetrace/kinetrace/model/bundle"
	"github.com/kinetrace/kinetrace/stream"
	"github.com/kinetrace/kinetrace/stream/camera/preview"
	"github.com/kinetrace/kinetrace/stream/detect"
	"github.com/kinetrace/kinetrace/stream/observe"
	"github.com/kinetrace/kinetrace/vision"
	"github.com/kinetrace/kinetrace/vision/capture"
	"github.com/kinetrace/kinetrace/vision/pose"
)

// Frame describes the one that a video has just decoded.
type Frame struct {
	// Offset counts seconds from the video's first frame.
	Offset   float64
	Captured time.Time
	// Late says that it has waited too long to be analysed.
	Late bool
}

// Result is what one frame gives. It shares no memory with the analysis.
type Result struct {
	// Windows are those that the frame completed: mostly none, or one set for each zone.
	Windows []detect.Windows
	// Image is there if one was asked for, and is due.
	Image   *preview.Image
	Dropped bool
	// Drift is as [stream.Analyzer.Drift] gives it.
	Drift float64
	// Blindness counts only once enough frames have come for it to be Assessed.
	Blindness stream.Blindness
	Assessed  bool
}

// Analysis turns the frames of one video into scored windows and preview images.
// Call Use before the first frame, and Close after the last.
type Analysis struct {
	// Around, if set, wraps the analysis of each picture, and must call analyse once.
	Around func(p *vision.Picture, analyse func())
	// Observe, if set, is given each observation, with the windows that end with it.
	Observe func(*observe.Observation, *detect.Windows)

	analyzer *stream.Analyzer
	unusable error // why the bundle cannot run
	previews preview.Maker
	windows  []detect.Windows // of the current frame
}

// Use starts afresh with a bundle and zones.
func (a *Analysis) Use(b *bundle.Bundle, zones []observe.Zone) {
	var finder vision.PoseFinder
	finder, a.unusable = pose.For(b.Features)
	a.analyzer = stream.NewAnalyzer(b, zones, finder)
	a.previews.Forget()
}

// Take analyses the frame that the video has just decoded, and makes the image that is asked for.
func (a *Analysis) Take(video *capture.Video, f Frame, request preview.Request) (r Result, err error) {
	if a.unusable != nil {
		return r, a.unusable
	}
	a.previews.Request, a.windows = request, nil
	if r.Dropped, err = Step(video, f.Offset, f.Late, Stage{a.analyzer.Wants, a.push}); err != nil {
		return r, err
	}
	r.Windows, r.Image, r.Drift = a.windows, a.previews.Make(video, f.Offset, f.Captured), a.analyzer.Drift()
	r.Blindness, r.Assessed = a.analyzer.Blindness()
	return r, a.analyzer.Err()
}

func (a *Analysis) push(p *vision.Picture, offset float64) {
	if a.Around == nil {
		a.analyzer.Push(p, offset, a.collect)
		return
	}
	a.Around(p, func() { a.analyzer.Push(p, offset, a.collect) })
}

func (a *Analysis) collect(o *observe.Observation, ws *detect.Windows) {
	if a.previews.Observe(o, ws); a.Observe != nil {
		a.Observe(o, ws)
	}
	a.windows = append(a.windows, ws.Clone())
}

// Close releases the memory of the preview images.
func (a *Analysis) Close() { a.previews.Close() }
