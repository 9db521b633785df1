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

// Event is one action of one actor.
type Event struct {
	Actor int
	Label string
	// Since is the estimated start of the action, in seconds of the source's time.
	Since float64
	// Confidence is the mean probability of its windows so far.
	Confidence float64
	// Box is where the actor last moved.
	Box vision.Region
}

// Label returns the label of a window and its confidence. Unless the window is idle, it
// also writes the probability of each class to dst.
func Label(b *bundle.Bundle, w *Window, dst []float64) (string, float64) {
	if !w.Moving() {
		return message.Idle, 1
	}
	model.Softmax(dst, w.Evidence, b.Temperature)
	if w.Novelty > b.Novelty {
		return message.Unknown, min(1, 0.5+b.Detection.UnknownConfidenceSlope*(1-b.Novelty/w.Novelty))
	}
	if floats.Scale(1-w.Other, dst); w.Other > slices.Max(dst) {
		return message.Unknown, w.Other
	}
	best := floats.MaxIdx(dst)
	return b.Labels[best], dst[best]
}

// Detector turns the windows of one zone into events that do not flicker. For each actor
// and label it keeps a cumulative sum (Page's CUSUM) of how far the probability is above
// a threshold, and starts an event when the sum is large enough. An event ends when the
// motion pauses, when enough windows contradict it, or when another event of the same
// actor starts.
type Detector struct {
	bundle        *bundle.Bundle
	rules         []startRule // by class
	actors        []*actorState
	probabilities []float64
}

// actorState is the evidence gathered about one actor, and its open event if it has one.
type actorState struct {
	actor   int
	group   int // as in [Window]
	box     vision.Region
	speed   float64 // of the box to the right, in picture widths per slice, smoothed
	moving  bool
	classes []tally
	open    *Event
	class   int     // of the open event
	grace   int     // the number of slices for which stillness does not end the open event
	against float64 // the number of windows that contradict the open event
}

// tally is the evidence for one class from a run of consecutive windows.
type tally struct {
	sum, since           float64
	probability, windows float64 // summed over the run
}

// NewDetector returns a detector that follows the bundle's event rule, except for the
// labels that have settings of their own.
func NewDetector(b *bundle.Bundle, rules map[string]LabelSettings) *Detector {
	d := &Detector{bundle: b, probabilities: make([]float64, len(b.Labels))}
	for _, label := range b.Labels {
		d.rules = append(d.rules, SettingsOf(rules, label).rule(b.Events))
	}
	return d
}

// Push takes the next windows. It calls tell for each event that starts, goes on or
// ends. An event is the same pointer from its start to its end.
func (d *Detector) Push(ws *Windows, tell func(message.Type, *Event)) {
	gone := func(a *actorState) bool {
		return ws.Gap || !slices.ContainsFunc(ws.Each, func(w Window) bool { return w.Actor == a.actor })
	}
	for _, a := range d.actors {
		if i := slices.IndexFunc(ws.Each, func(w Window) bool { return w.Actor == a.actor }); i >= 0 {
			a.follow(ws.Each[i].Box, d.bundle.Detection.SpeedSmoothingShare) // before any hand-over, since the box grows when actors merge
		}
	}
	for _, a := range d.actors {
		if gone(a) && (ws.Gap || !d.handOver(a, gone)) {
			a.end(tell)
		}
	}
	d.actors = slices.DeleteFunc(d.actors, gone)
	for i := range ws.Each {
		w := &ws.Each[i]
		at := slices.IndexFunc(d.actors, func(a *actorState) bool { return a.actor == w.Actor })
		if at < 0 {
			at, d.actors = len(d.actors), append(d.actors, &actorState{actor: w.Actor, classes: make([]tally, len(d.rules))})
		}
		d.count(d.actors[at], w, ws.Offset, tell)
	}
}

// End ends all open events.
func (d *Detector) End(tell func(message.Type, *Event)) { d.Push(&Windows{Gap: true}, tell) }

func (a *actorState) end(tell func(message.Type, *Event)) {
	if a.open != nil {
		tell(message.End, a.open)
		a.open, a.classes[a.class] = nil, tally{}
	}
}

func (d *Detector) count(a *actorState, w *Window, offset float64, tell func(message.Type, *Event)) {
	rule, tuning := d.bundle.Events, &d.bundle.Detection
	enoughAgainst := tuning.EndPauseFactor * float64(rule.Pause)
	a.group = w.Group
	if a.grace = max(0, a.grace-1); a.grace > 0 && (w.Still > 0 || !w.Moving()) {
		return
	}
	if a.box, a.moving = w.Box, w.Still == 0; w.Still >= rule.Pause {
		if !d.handOver(a, func(*actorState) bool { return false }) {
			a.end(tell)
		}
		clear(a.classes)
	}
	// Specks of noise can be too frequent to count as a pause, yet too few to be
	// classified. Count such windows against the open event, so that it still ends.
	if !w.Moving() {
		if a.against++; a.against >= enoughAgainst && w.Still == 0 {
			a.end(tell)
		}
	}
	// Skip windows whose newest slice has no motion: their evidence is already counted.
	if w.Still > 0 || !w.Moving() {
		return
	}
	// An unknown window starts no event, and gives an open event too little support to
	// last.
	trust := 1.0
	if label, _ := Label(d.bundle, w, d.probabilities); label == message.Unknown {
		trust = tuning.UnknownSupportShare
	}
	if a.open != nil {
		p, t := d.probabilities[a.class], &a.classes[a.class]
		t.probability, t.windows = t.probability+p, t.windows+1
		a.open.Confidence, a.open.Box = t.probability/t.windows, w.Box
		if a.against = max(0, a.against+1-tuning.SupportFactor*trust*p); a.against >= enoughAgainst {
			a.end(tell)
		}
	}
	if class := d.tally(a, w, offset); class >= 0 && !d.isDuplicate(a, class) && !d.isShadow(a) {
		a.end(tell)
		t := a.classes[class]
		clear(a.classes)
		a.classes[class], a.class, a.against = t, class, 0
		a.open = &Event{a.actor, d.bundle.Labels[class], t.since, t.probability / t.windows, w.Box}
		tell(message.Start, a.open)
	} else if a.open != nil {
		tell(message.Update, a.open)
	}
}

// weight is how much a window counts towards starting an event. It is 0 for an unknown
// window, and less than 1 for one that is nearly unknown or has few trajectories.
func (d *Detector) weight(w *Window) float64 {
	tuning := &d.bundle.Detection
	if w.Novelty > d.bundle.Novelty {
		return 0
	}
	familiar := 1.0
	if w.Novelty > (1-tuning.NoveltyFadeShare)*d.bundle.Novelty {
		familiar = max(tuning.MinFadedWeight, (1-w.Novelty/d.bundle.Novelty)/tuning.NoveltyFadeShare)
	}
	return familiar * min(1, float64(w.Trajectories)/float64(tuning.FullWeightTrajectories))
}

// tally adds the latest window to each class's evidence. It returns the class whose
// event should start, or -1.
func (d *Detector) tally(a *actorState, w *Window, offset float64) int {
	f, weight := &d.bundle.Features, d.weight(w)
	lag := float64(f.Steps*f.StepFrames)/feature.FrameRate + model.SliceSeconds/2
	starts := -1
	for class, p := range d.probabilities {
		if (a.open != nil && class == a.class) || message.IsReserved(d.bundle.Labels[class]) {
			continue
		}
		t, rule := &a.classes[class], d.rules[class]
		enough := rule.windows
		if a.open != nil {
			enough += d.bundle.Detection.TakeoverWindows
		}
		if t.sum == 0 {
			*t = tally{since: max(0, offset-lag)}
		}
		// A window with probability 1 adds 1, and no window subtracts more than 1.
		gain := -1.0
		if weight > 0 {
			gain = max(gain, (p-rule.threshold)/(1-rule.threshold))
		}
		if gain > 0 {
			gain *= weight
		}
		t.sum, t.probability, t.windows = max(0, min(t.sum+gain, enough+d.bundle.Detection.HeadroomWindows)), t.probability+p, t.windows+1
		person := d.bundle.Posture == nil || w.Person >= d.bundle.Posture.Labels[class].Person
		if t.sum >= enough && gain > 0 && person && offset-t.since >= rule.minSeconds && (starts < 0 || p > d.probabilities[starts]) {
			starts = class
		}
	}
	return starts
}
