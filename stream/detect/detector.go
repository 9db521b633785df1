package detect

import (
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/kinetrace/kinetrace/feature"
	"github.com/kinetrace/kinetrace/model"
	"github.com/kinetrace/kinetrace/model/bundle"
	"github.com/kinetrace/kinetrace/stream/message"
	"github.com/kinetrace/kinetrace/vision"
)

// LabelSettings changes when one label's events start. The zero value changes nothing.
type LabelSettings struct {
	// Threshold, below 1, is the probability above which a window speaks for the label.
	Threshold float64 `json:"threshold"`
	// MinSeconds is how long the action must have gone on.
	MinSeconds float64 `json:"min_seconds"`
}

// Event is one action of one actor.
type Event struct {
	Actor int
	Label string
	// Since is the offset at which the action is judged to have begun.
	Since float64
	// Confidence is the mean probability of its windows so far.
	Confidence float64
	// Box is where the actor last moved.
	Box vision.Region
}

// Label returns the label of a window and its confidence, and writes the
// probability of each class to dst if it is moving.
func Label(b *bundle.Bundle, w *Window, dst []float64) (string, float64) {
	if !w.Moving() {
		return message.Idle, 1
	}
	model.Softmax(dst, w.Evidence, b.Temperature)
	if w.Novelty > b.Novelty {
		// From a half at the limit to certainty at a tenth beyond it.
		return message.Unknown, min(1, 0.5+5*(1-b.Novelty/w.Novelty))
	}
	best := floats.MaxIdx(dst)
	return b.Labels[best], dst[best]
}

// Detector turns the windows of one zone into events that do not flicker. For
// each actor and label it keeps a cumulative sum (Page's CUSUM) of how far the
// probability is above a threshold, and starts an event when that is enough. An
// event ends when the motion pauses, when enough windows speak against it, or
// when another starts.
type Detector struct {
	bundle        *bundle.Bundle
	rules         []LabelSettings // by class
	actors        []*vote
	probabilities []float64
}

// vote is the evidence about one actor.
type vote struct {
	actor   int
	box     vision.Region
	pace    float64 // of the box to the right, in widths of the picture a slice, smoothed
	moving  bool
	classes []tally
	open    *Event
	class   int     // of the open event
	grace   int     // slices for which stillness does not end it
	against float64 // windows that speak against it
}

// tally is a run of windows that speak for a class.
type tally struct {
	sum, since           float64
	probability, windows float64 // summed over the run
}

// NewDetector returns a detector by the bundle's rule, changed for some labels.
func NewDetector(b *bundle.Bundle, rules map[string]LabelSettings) *Detector {
	d := &Detector{bundle: b, probabilities: make([]float64, len(b.Labels))}
	for _, label := range b.Labels {
		rule := rules[label]
		if rule.Threshold == 0 {
			rule.Threshold = b.Events.Threshold
		}
		d.rules = append(d.rules, rule)
	}
	return d
}

// Push takes the next windows. It tells of each event that starts or ends, and
// updates each that goes on. An event is the same pointer throughout.
func (d *Detector) Push(ws *Windows, tell func(message.Type, *Event)) {
	gone := func(v *vote) bool {
		return ws.Gap || !slices.ContainsFunc(ws.Each, func(w Window) bool { return w.Actor == v.actor })
	}
	for _, v := range d.actors {
		if i := slices.IndexFunc(ws.Each, func(w Window) bool { return w.Actor == v.actor }); i >= 0 {
			v.follow(ws.Each[i].Box) // which has grown, if it has taken in another
		}
	}
	for _, v := range d.actors {
		if gone(v) && (ws.Gap || !d.handOver(v, gone)) {
			v.end(tell)
		}
	}
	d.actors = slices.DeleteFunc(d.actors, gone)
	for i := range ws.Each {
		w := &ws.Each[i]
		at := slices.IndexFunc(d.actors, func(v *vote) bool { return v.actor == w.Actor })
		if at < 0 {
			at, d.actors = len(d.actors), append(d.actors, &vote{actor: w.Actor, classes: make([]tally, len(d.rules))})
		}
		d.count(d.actors[at], w, ws.Offset, tell)
	}
}

// End ends all open events.
func (d *Detector) End(tell func(message.Type, *Event)) { d.Push(&Windows{Gap: true}, tell) }

func (v *vote) end(tell func(message.Type, *Event)) {
	if v.open != nil {
		tell(message.End, v.open)
		v.open, v.classes[v.class] = nil, tally{}
	}
}

func (d *Detector) count(v *vote, w *Window, offset float64, tell func(message.Type, *Event)) {
	rule := d.bundle.Events
	if v.grace = max(0, v.grace-1); v.grace > 0 && (w.Still > 0 || !w.Moving()) {
		return
	}
	if v.box, v.moving = w.Box, w.Still == 0; w.Still >= rule.Pause {
		if !d.handOver(v, func(*vote) bool { return false }) {
			v.end(tell)
		}
		clear(v.classes)
	}
	// Specks can be too frequent for a pause, and too few to classify.
	if !w.Moving() {
		if v.against++; v.against >= float64(2*rule.Pause) && w.Still == 0 {
			v.end(tell)
		}
	}
	// A window's tail says nothing new.
	if w.Still > 0 || !w.Moving() {
		return
	}
	// An unknown window starts nothing, and slowly wears an open event down.
	trust := 1.0
	if label, _ := Label(d.bundle, w, d.probabilities); label == message.Unknown {
		trust = 0.25
	}
	if v.open != nil {
		p, t := d.probabilities[v.class], &v.classes[v.class]
		t.probability, t.windows = t.probability+p, t.windows+1
		v.open.Confidence, v.open.Box = t.probability/t.windows, w.Box
		if v.against = max(0, v.against+1-2*trust*p); v.against >= float64(2*rule.Pause) {
			v.end(tell)
		}
	}
	if class := d.tally(v, d.weight(w), offset); class >= 0 && !d.echoes(v, class) && !slices.ContainsFunc(d.actors, v.shadows) {
		v.end(tell)
		t := v.classes[class]
		clear(v.classes)
		v.classes[class], v.class, v.against = t, class, 0
		v.open = &Event{v.actor, d.bundle.Labels[class], t.since, t.probability / t.windows, w.Box}
		tell(message.Start, v.open)
	} else if v.open != nil {
		tell(message.Update, v.open)
	}
}

// weight is how much a window can do to start an event: nothing if it is unknown,
// and less than 1 if it nearly is or has few trajectories.
func (d *Detector) weight(w *Window) float64 {
	const familiarShare, fullTrajectories = 0.9, 20
	if w.Novelty > d.bundle.Novelty {
		return 0
	}
	familiar := 1.0
	if w.Novelty > familiarShare*d.bundle.Novelty {
		familiar = max(0.3, (1-w.Novelty/d.bundle.Novelty)/(1-familiarShare))
	}
	return familiar * min(1, float64(w.Trajectories)/fullTrajectories)
}

// tally adds the last window to the sums, and returns the class that starts, or -1.
func (d *Detector) tally(v *vote, weight, offset float64) int {
	f := d.bundle.Features
	lag := float64(f.Steps*f.StepFrames)/feature.FrameRate + model.SliceSeconds/2
	enough, starts := d.bundle.Events.Windows, -1
	if v.open != nil {
		enough += 2 // to take over from another event
	}
	for class, p := range d.probabilities {
		if (v.open != nil && class == v.class) || message.IsReserved(d.bundle.Labels[class]) {
			continue
		}
		t, rule := &v.classes[class], d.rules[class]
		if t.sum == 0 {
			*t = tally{since: max(0, offset-lag)}
		}
		// A certain window adds 1, and none takes more than that away.
		gain := -1.0
		if weight > 0 {
			gain = max(gain, (p-rule.Threshold)/(1-rule.Threshold))
		}
		if gain > 0 {
			gain *= weight
		}
		// The cap lets a run that waits for MinSeconds fade when the action stops.
		t.sum, t.probability, t.windows = max(0, min(t.sum+gain, enough+1)), t.probability+p, t.windows+1
		if t.sum >= enough && gain > 0 && offset-t.since >= rule.MinSeconds && (starts < 0 || p > d.probabilities[starts]) {
			starts = class
		}
	}
	return starts
}
