package camera

import (
	"cmp"
	"context"
	"fmt"
	"time"

	"github.com/kinetrace/kinetrace/stream"
	"github.com/kinetrace/kinetrace/stream/camera/frame"
	"github.com/kinetrace/kinetrace/stream/detect"
	"github.com/kinetrace/kinetrace/stream/message"
	"github.com/kinetrace/kinetrace/stream/observe"
	"github.com/kinetrace/kinetrace/stream/wait"
	"github.com/kinetrace/kinetrace/vision/capture"
)

// Viewer follows a file frame by frame.
type Viewer interface {
	// Observe is given each observation and its windows, before the messages that they lead to.
	Observe(*observe.Observation, *detect.Windows)
	// Show is called at every frame, after its analysis. An error ends the play.
	Show(video *capture.Video, offset float64) error
}

// Played is what came of a file that could be used.
type Played struct {
	// Interrupted says that it was not played to its end.
	Interrupted bool
	// Damage says what was wrong with the file, if anything.
	Damage string
	// Blindness is the first cause for which some of it could not be analysed.
	Blindness stream.Blindness
	// Stamped says that it was timed by its own timestamps.
	Stamped bool
}

// player plays one file.
type player struct {
	announcer
	video    *capture.Video
	analysis frame.Analysis
	realtime bool
	played   Played

	started, announced time.Time // of the first frame, and of the latest status
	offset             float64   // of the latest frame
}

// PlayFile recognises a file to its end, as fast as it can or in real time, and
// drops no frame. If ctx ends first, so do the open events, and that is no error.
func PlayFile(ctx context.Context, c Camera, realtime bool, publish Publish) (Played, error) {
	video, err := capture.OpenFile(c.Address)
	if err != nil {
		return Played{}, err
	}
	defer video.Close()
	video.Correct(c.Corrections)
	p := &player{announcer: announcer{camera: c, publish: publish}, video: video, realtime: realtime}
	defer p.analysis.Close()
	if c.Viewer != nil {
		p.analysis.Observe = c.Viewer.Observe
	}
	p.beginAnalysis()
	err = video.Each(ctx, func(offset float64) error {
		p.pace(ctx, offset)
		return p.take(offset)
	})
	reason := message.SourceEnded
	if p.played.Stamped = video.Stamped(); err != nil && ctx.Err() != nil {
		reason, p.played.Interrupted, err = message.Shutdown, true, nil
	} else if err == nil {
		p.played.Damage = video.Damage()
	} else {
		err = fmt.Errorf("%s: %w", c.Address, err)
	}
	if p.reporter.End(reason, video.Duration(), time.Now()); !p.started.IsZero() {
		p.now.FPS, p.now.Lag = 0, 0
		p.setState(message.Ended, p.played.Damage)
		p.status(video.Duration())
	}
	return p.played, err
}

func (p *player) beginAnalysis() {
	p.begin()
	p.analysis.Use(p.camera.Bundle, p.camera.Zones)
}

// pace waits until a frame is due, and publishes the statuses that are due meanwhile.
func (p *player) pace(ctx context.Context, offset float64) {
	if p.started.IsZero() {
		p.started = time.Now()
	}
	due := p.started
	if p.realtime {
		due = due.Add(time.Duration(offset * float64(time.Second)))
		p.now.FPS, p.now.Lag = p.video.Rate(), max(0, time.Since(due))
	}
	for ctx.Err() == nil {
		if p.setState(message.Online, p.blindness.Detail) || time.Since(p.announced) >= Heartbeat {
			p.announced = time.Now()
			p.status(p.offset)
		}
		if !p.realtime || time.Until(due) <= 0 {
			return
		}
		wait.Sleep(ctx, min(time.Until(due), Heartbeat-time.Since(p.announced)))
	}
}

// take analyses the frame that has just been decoded, and publishes what it gives.
func (p *player) take(offset float64) error {
	c, now := &p.camera, time.Now()
	if c.Latest != nil && c.Latest().ID != c.Bundle.ID {
		p.reporter.End(message.Reconfigured, p.offset, now)
		c.Bundle = c.Latest()
		p.beginAnalysis()
	}
	p.offset = offset
	r, err := p.analysis.Take(p.video, frame.Frame{Offset: offset, Captured: now}, c.previewRequest())
	if err != nil {
		return err
	}
	p.noteBlindness(&r)
	p.played.Blindness = cmp.Or(p.played.Blindness, p.blindness)
	p.report(&r, 0, now)
	if p.show(&r); c.Viewer != nil {
		return c.Viewer.Show(p.video, offset)
	}
	return nil
}
