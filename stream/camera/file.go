package camera

import (
	"cmp"
	"context"
	"fmt"
	"time"

	"github.com/kinetrace/kinetrace/stream"
	"github.com/kinetrace/kinetrace/stream/camera/preview"
	"github.com/kinetrace/kinetrace/stream/detect"
	"github.com/kinetrace/kinetrace/stream/message"
	"github.com/kinetrace/kinetrace/stream/observe"
	"github.com/kinetrace/kinetrace/stream/wait"
	"github.com/kinetrace/kinetrace/vision"
	"github.com/kinetrace/kinetrace/vision/capture"
)

// Viewer follows a file picture by picture.
type Viewer interface {
	// Observe is given each observation, before the messages that it leads to.
	Observe(*observe.Observation)
	// Show is called at every picture, after its analysis. An error ends the play.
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

// PlayFile recognises a file to its end, as fast as it can or in real time, and
// drops no frame. If ctx ends first, so do the open events, and that is no error.
func PlayFile(ctx context.Context, c Camera, realtime bool, publish Publish) (played Played, err error) {
	video, err := capture.OpenFile(c.Address)
	if err != nil {
		return played, err
	}
	defer video.Close()
	video.Correct(c.Corrections)
	var blindness stream.Blindness
	analyzer, reporter := stream.NewAnalyzer(c.Bundle, c.Zones), detect.NewReporter(c.Name, c.Bundle, c.Zones, c.Rules, publish)
	var started, read, told time.Time
	status := func(state message.State, offset float64) {
		told = time.Now()
		var fps, lag float64
		if realtime && state == message.Online {
			fps, lag = video.Rate(), max(0, read.Sub(started).Seconds()-offset)
		}
		m := &message.Message{
			Type: message.Status, Camera: c.Name, Offset: offset, Time: told, State: state, Detail: played.Damage, FPS: fps, Lag: lag,
			Drift: drift(analyzer.Drift(), reporter),
		}
		if state == message.Online {
			m.Blind, m.Detail = blindness.Cause, blindness.Detail
		}
		publish(m)
	}
	last := 0.0 // the offset of the last picture
	var shots preview.Taker
	defer shots.Close()
	report := func(o *observe.Observation, ws *detect.Windows) {
		shots.Observe(o)
		if c.Viewer != nil {
			c.Viewer.Observe(o)
		}
		reporter.Push(ws, read)
	}
	analysed := false
	wanted := func(offset float64) bool {
		if c.Latest != nil && c.Latest().ID != c.Bundle.ID {
			reporter.End(message.Reconfigured, last, time.Now())
			c.Bundle = c.Latest()
			analyzer, reporter = stream.NewAnalyzer(c.Bundle, c.Zones), detect.NewReporter(c.Name, c.Bundle, c.Zones, c.Rules, publish)
		}
		if analysed = analyzer.Wants(offset); c.Preview != nil {
			shots.Request = c.Preview.Request()
		}
		return analysed || c.Viewer != nil || shots.Request.Rate > 0
	}
	err = video.Each(ctx, wanted, func(p *vision.Picture, offset float64) error {
		if started.IsZero() {
			started = time.Now()
		}
		due := started
		if realtime {
			due = due.Add(time.Duration(offset * float64(time.Second)))
		}
		for waiting := true; waiting && ctx.Err() == nil; {
			if time.Since(told) >= Heartbeat {
				status(message.Online, last)
			}
			if waiting = time.Until(due) > 0; waiting {
				wait.Sleep(ctx, min(time.Until(due), Heartbeat-time.Since(told)))
			}
		}
		read, last = time.Now(), offset
		if analysed {
			analyzer.Push(p, offset, report)
		}
		if b, known := analyzer.Blindness(); known && b.Cause != blindness.Cause {
			blindness, played.Blindness = b, cmp.Or(played.Blindness, b)
			status(message.Online, offset)
		}
		if shot := shots.Take(video, offset, read); shot != nil {
			c.Preview.Show(shot)
		}
		if c.Viewer != nil {
			return c.Viewer.Show(video, offset)
		}
		return nil
	})
	reason := message.SourceEnded
	if played.Stamped = video.Stamped(); err != nil && ctx.Err() != nil {
		reason, played.Interrupted, err = message.Shutdown, true, nil
	} else if err == nil {
		played.Damage = video.Damage()
	} else {
		err = fmt.Errorf("%s: %w", c.Address, err)
	}
	reporter.End(reason, video.Duration(), time.Now())
	if !started.IsZero() {
		status(message.Ended, video.Duration())
	}
	return played, err
}
