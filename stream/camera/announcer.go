package camera

import (
	"time"

	"github.com/kinetrace/kinetrace/stream"
	"github.com/kinetrace/kinetrace/stream/camera/frame"
	"github.com/kinetrace/kinetrace/stream/detect"
	"github.com/kinetrace/kinetrace/stream/message"
)

// announcer turns what the frames of a file or a live camera give into its
// messages: windows, events and statuses.
type announcer struct {
	camera   Camera
	publish  Publish
	reporter *detect.Reporter
	// now is what the next status says.
	now       Snapshot
	blindness stream.Blindness // the latest verdict
}

// begin starts deciding events under the camera's bundle, zones and label settings.
func (a *announcer) begin() {
	c := &a.camera
	a.reporter = detect.NewReporter(c.Name, c.Bundle, c.Zones, c.Labels, a.publish)
	a.now.Name, a.now.Labels, a.now.Drift = c.Name, c.Bundle.Labels, nil
}

// noteBlindness keeps the first wording of a cause for as long as the cause lasts, so that it is logged once.
func (a *announcer) noteBlindness(r *frame.Result) {
	if a.now.Assessed = r.Assessed; r.Assessed && r.Blindness.Cause != a.blindness.Cause {
		a.blindness = r.Blindness
	}
}

// show passes a frame's image on to the camera's preview.
func (a *announcer) show(r *frame.Result) {
	if r.Image != nil && a.camera.Preview != nil {
		a.camera.Preview.Show(r.Image)
	}
}

// report publishes a frame's windows and the events that they amount to. Base is added to their offsets.
func (a *announcer) report(r *frame.Result, base float64, captured time.Time) {
	for i := range r.Windows {
		r.Windows[i].Offset += base
		a.reporter.Push(&r.Windows[i], captured)
	}
	// The drift is 0 until something has moved.
	if a.now.Slices += int64(len(r.Windows)); len(r.Windows) > 0 && r.Drift != 0 {
		a.now.Drift = &message.Drift{QuantizerError: r.Drift, UnknownShare: a.reporter.UnknownShare()}
	}
}

// setState reports whether the state or its detail has changed.
func (a *announcer) setState(state message.State, detail string) bool {
	if state == a.now.State && detail == a.now.Detail {
		return false
	}
	if a.now.State, a.now.Detail, a.now.Blind = state, detail, ""; state == message.Online {
		a.now.Blind = a.blindness.Cause
	}
	return true
}

// status publishes a status.
func (a *announcer) status(offset float64) {
	s := &a.now
	a.publish(&message.Message{
		Type: message.Status, Camera: s.Name, Offset: offset, Time: time.Now(),
		State: s.State, Detail: s.Detail, Blind: s.Blind, FPS: s.FPS, Lag: s.Lag.Seconds(), Dropped: s.Dropped, Drift: s.Drift,
	})
}
