package detect

import (
	"time"

	"github.com/kinetrace/kinetrace/model"
	"github.com/kinetrace/kinetrace/model/bundle"
	"github.com/kinetrace/kinetrace/stream/message"
	"github.com/kinetrace/kinetrace/stream/observe"
	"github.com/kinetrace/kinetrace/vision"
)

// updateSeconds is the time between the updates of an event.
const updateSeconds = 1

// Reporter turns the windows of one camera into window and event messages.
type Reporter struct {
	camera  string
	bundle  *bundle.Bundle
	publish func(*message.Message)
	zones   []*zoneReporter

	offset        float64 // of the latest windows, or of the last call of End
	time          time.Time
	probabilities []float64
	scores        message.Scores
	unknownShare  float64
	seen          float64 // the number of windows that unknownShare averages
}

type zoneReporter struct {
	name     string
	detector *Detector
	open     map[*Event]*message.Message // the last message of each open event
	slices   int                         // counted since the last gap
	idle     bool                        // whether the current idle period has been published
}

// NewReporter returns a reporter that calls publish with each message. Publish must copy
// any part of the message that it keeps.
func NewReporter(camera string, b *bundle.Bundle, zones []observe.Zone, rules map[string]LabelSettings, publish func(*message.Message)) *Reporter {
	r := &Reporter{camera: camera, bundle: b, publish: publish, probabilities: make([]float64, len(b.Labels)), scores: message.Scores{}}
	for _, z := range zones {
		r.zones = append(r.zones, &zoneReporter{name: z.Name, detector: NewDetector(b, rules), open: map[*Event]*message.Message{}})
	}
	return r
}

// Push takes the next windows of a zone, whose last frame was captured at this time.
func (r *Reporter) Push(ws *Windows, captured time.Time) {
	r.offset, r.time = ws.Offset, captured
	z := r.zones[ws.Zone]
	if ws.Gap {
		r.end(z, message.SourceLost)
	}
	z.slices++
	moving := false
	for i := range ws.Each {
		if w := &ws.Each[i]; w.Moving() {
			moving, z.idle = true, false
			r.window(z, w)
		}
	}
	// Do not report idle before a whole window has been seen.
	if !moving && !z.idle && z.slices >= model.WindowSlices {
		z.idle = true
		r.publish(r.message(message.Window, z, 0, message.Idle, 1, vision.Whole))
	}
	z.detector.Push(ws, func(t message.Type, e *Event) { r.event(z, t, e, message.Finished) })
}

// End ends the open events. The reporter can be used again.
func (r *Reporter) End(reason message.Reason, offset float64, now time.Time) {
	r.offset, r.time = max(r.offset, offset), now
	for _, z := range r.zones {
		r.end(z, reason)
	}
}

// UnknownShare is the share of the last few minutes' moving windows that were labelled
// unknown.
func (r *Reporter) UnknownShare() float64 { return r.unknownShare }

func (r *Reporter) end(z *zoneReporter, reason message.Reason) {
	z.detector.End(func(t message.Type, e *Event) { r.event(z, t, e, reason) })
	z.slices, z.idle = 0, false
}

func (r *Reporter) message(t message.Type, z *zoneReporter, actor int, label string, confidence float64, box vision.Region) *message.Message {
	return &message.Message{
		Type: t, Camera: r.camera, Offset: r.offset, Time: r.time, Bundle: r.bundle.ID, Zone: z.name,
		Actor: actor, Label: label, Confidence: confidence, Box: message.Box{box.X, box.Y, box.W, box.H},
	}
}

func (r *Reporter) window(z *zoneReporter, w *Window) {
	label, confidence := Label(r.bundle, w, r.probabilities)
	for class, p := range r.probabilities {
		r.scores[r.bundle.Labels[class]] = p
	}
	m := r.message(message.Window, z, w.Actor, label, confidence, w.Box)
	m.Scores = r.scores
	r.publish(m)

	const memoryWindows = 600
	r.seen = min(r.seen+1, memoryWindows)
	r.unknownShare -= r.unknownShare / r.seen
	if label == message.Unknown {
		r.unknownShare += 1 / r.seen
	}
}

func (r *Reporter) event(z *zoneReporter, t message.Type, e *Event, reason message.Reason) {
	last := z.open[e]
	if t == message.Update && r.offset-last.Offset < updateSeconds-model.SliceSeconds/2 {
		return
	}
	m := r.message(t, z, e.Actor, e.Label, e.Confidence, e.Box)
	if m.Since = e.Since; t == message.Start {
		m.ID, m.SinceTime = message.NewID(), r.time.Add(-time.Duration((r.offset-e.Since)*float64(time.Second)))
	} else {
		m.ID, m.SinceTime, m.Seq = last.ID, last.SinceTime, last.Seq+1
	}
	if z.open[e] = m; t == message.End {
		m.Reason = reason
		delete(z.open, e)
	}
	r.publish(m)
}
