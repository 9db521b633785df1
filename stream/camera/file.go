package camera

import (
	"context"
	"fmt"
	"time"

	"github.com/kinetrace/kinetrace/model/bundle"
	"github.com/kinetrace/kinetrace/stream"
	"github.com/kinetrace/kinetrace/stream/message"
	"github.com/kinetrace/kinetrace/vision"
	"github.com/kinetrace/kinetrace/vision/capture"
)

// Camera is a source, and what to recognise in it.
type Camera struct {
	Source
	Bundle *bundle.Bundle
	// Zones has at least one.
	Zones []stream.Zone
	Rules map[string]stream.Rule
}

// Publish takes a message, and copies what it keeps. It is safe for concurrent use.
type Publish func(*message.Message)

// PlayFile recognises a file to its end, as fast as it can or in real time, and
// drops no frame. If ctx ends first, so do the open events, and that is no
// error. It returns what was wrong with a file that could be used all the same.
func PlayFile(ctx context.Context, c Camera, realtime bool, publish Publish) (damage string, err error) {
	video, err := capture.OpenFile(c.Address)
	if err != nil {
		return "", err
	}
	defer video.Close()
	status := func(state message.State, offset float64) {
		publish(&message.Message{Type: message.Status, Camera: c.Name, Offset: offset, Time: time.Now(), State: state, Detail: damage})
	}
	analyzer, reporter := stream.NewAnalyzer(c.Bundle, c.Zones), stream.NewReporter(c.Name, c.Bundle, c.Zones, c.Rules, publish)
	var started, read time.Time
	report := func(_ *stream.Observation, ws *stream.Windows) { reporter.Push(ws, read) }
	err = video.Each(ctx, analyzer.Wants, func(p *vision.Picture, offset float64) error {
		if started.IsZero() {
			started = time.Now()
			status(message.Online, offset)
		}
		if realtime {
			select {
			case <-time.After(time.Until(started.Add(time.Duration(offset * float64(time.Second))))):
			case <-ctx.Done():
			}
		}
		read = time.Now()
		analyzer.Push(p, offset, report)
		return nil
	})
	reason := message.SourceEnded
	if ctx.Err() != nil {
		reason, err = message.Shutdown, nil
	} else if err == nil {
		damage = video.Damage()
	} else {
		err = fmt.Errorf("%s: %w", c.Address, err)
	}
	reporter.End(reason, video.Duration(), time.Now())
	if !started.IsZero() {
		status(message.Ended, video.Duration())
	}
	return damage, err
}
