package score

import (
	"slices"
	"sort"

	"github.com/kinetrace/kinetrace/internal/training/actortrack"
	"github.com/kinetrace/kinetrace/internal/training/dataset"
	"github.com/kinetrace/kinetrace/stream/detect"
	"github.com/kinetrace/kinetrace/stream/message"
	"github.com/kinetrace/kinetrace/vision"
)

// Event is an event as a subscriber would see it, with the labelled action that it matches.
type Event struct {
	Label      string
	Start, End float64
	Confidence float64
	// Box is the position of the motion when the event started.
	Box vision.Region
	// Row is the index of the first row of the matching action, or -1 if the event is a false
	// positive.
	Row int
	// Repeat is true if the action already has an event, and the motion has rested since. The row
	// then holds several occurrences and does not say how many, so the event is neither found nor
	// false.
	Repeat bool

	// motionStart is when the motion that raised the event started, after a rest.
	motionStart float64
}

// graceSeconds is how long after a row's end an event may still start.
const graceSeconds = 1

// Events returns the segment's events, sorted by start and matched with its actions.
func (r *Replay) Events() []Event {
	var events []Event
	open, offset := map[*detect.Event]int{}, 0.0
	tell := func(t message.Type, e *detect.Event) {
		switch t {
		case message.Start:
			open[e], events = len(events), append(events, Event{Label: e.Label, Start: offset, Box: e.Box, Row: -1})
		case message.End:
			events[open[e]].End, events[open[e]].Confidence = offset, e.Confidence
			delete(open, e)
		}
	}
	detector := detect.NewDetector(r.Bundle, r.Settings)
	for i := range r.Windows {
		offset = r.Windows[i].Offset
		detector.Push(&r.Windows[i], tell)
	}
	offset = max(offset, r.Segment.End)
	detector.End(tell)

	starts := r.motionStarts()
	for i := range events {
		if after := sort.Search(len(starts), func(k int) bool { return starts[k] > events[i].Start }); after > 0 {
			events[i].motionStart = starts[after-1]
		}
	}
	match(events, Actions(r.Segment.Rows), r.Segment.Rows)
	return events
}

// match pairs each event with the first action of its label that it overlaps and that has no event
// yet. Failing that, it is a repeat if the motion has rested, or another of the action's rows has begun,
// since the last event started. Events and actions must be sorted by start.
func match(events []Event, actions []Action, rows []dataset.Row) {
	latest, first := make([]*Event, len(actions)), 0 // the latest event of each action
	for i := range events {
		e := &events[i]
		for first < len(actions) && actions[first].End+graceSeconds < e.Start {
			first++
		}
		last, chosen := sort.Search(len(actions), func(k int) bool { return actions[k].Start > e.End }), -1
		for k := first; k < last; k++ {
			a := &actions[k]
			if a.Label != e.Label || e.Start > a.End+graceSeconds || !actortrack.Inside(&a.Row, e.Box) {
				continue
			}
			if latest[k] == nil {
				chosen = k
				break
			}
			begun := func(row int) bool { return latest[k].Start < rows[row].Start && rows[row].Start <= e.Start }
			if latest[k].Start < e.motionStart && e.motionStart <= a.End || slices.ContainsFunc(a.Rows[1:], begun) {
				chosen = k
			}
		}
		if chosen >= 0 {
			e.Row, e.Repeat, latest[chosen] = actions[chosen].Rows[0], latest[chosen] != nil, e
		}
	}
}

// Unlabelled returns the confident events that overlap no row. A row is probably missing at each.
func (r *Replay) Unlabelled() []Event {
	const sure = 0.8
	return slices.DeleteFunc(r.Events(), func(e Event) bool {
		return e.Confidence <= sure || slices.ContainsFunc(r.Segment.Rows, func(row dataset.Row) bool {
			return row.Start < e.End && e.Start < row.End+graceSeconds
		})
	})
}

// Events is the result of matching events with actions. A ratio whose denominator is 0 is reported as
// 0.
type Events struct {
	Precision    float64 `json:"precision"`
	Recall       float64 `json:"recall"`
	F1           float64 `json:"f1"`
	MedianDelay  float64 `json:"median_delay"`
	FalsePerHour float64 `json:"false_per_hour"`
	Matched      int     `json:"matched"`
	False        int     `json:"false"`
	Missed       int     `json:"missed"`
	// Repeats counts the events that are in none of those counts: see [Event.Repeat].
	Repeats int `json:"repeats"`
	// Hours is the length of the video. FalseInterval is the 95% interval of FalsePerHour.
	Hours         float64    `json:"hours"`
	FalseInterval [2]float64 `json:"false_per_hour_interval"`
}

// eventTally collects what [Events] is computed from.
type eventTally struct {
	actions, raised, repeats int
	delays                   []float64
}

func (t eventTally) result(seconds float64) Events {
	matched := len(t.delays)
	e := Events{
		Precision: ratio(matched, t.raised), Recall: ratio(matched, t.actions), F1: ratio(2*matched, t.raised+t.actions),
		Matched: matched, False: t.raised - matched, Missed: t.actions - matched, Repeats: t.repeats, Hours: seconds / 3600,
	}
	e.FalsePerHour, e.FalseInterval = ratio(float64(e.False), e.Hours), rateInterval(e.False, e.Hours)
	if slices.Sort(t.delays); matched > 0 {
		e.MedianDelay = (t.delays[(matched-1)/2] + t.delays[matched/2]) / 2
	}
	return e
}

// seconds returns the length of the replays' video.
func seconds(replays []*Replay) (sum float64) {
	for _, r := range replays {
		sum += r.Segment.End - r.Segment.Start
	}
	return sum
}

// MatchEvents returns the event metrics over all labels, and for each label.
func MatchEvents(replays []*Replay) (Events, map[string]Events) {
	tallies, seconds := map[string]eventTally{}, seconds(replays)
	for _, r := range replays {
		for _, a := range Actions(r.Segment.Rows) {
			t := tallies[a.Label]
			t.actions++
			tallies[a.Label] = t
		}
		for _, e := range r.Events() {
			t := tallies[e.Label]
			if e.Repeat {
				t.repeats++
			} else if t.raised++; e.Row >= 0 {
				t.delays = append(t.delays, r.delay(e))
			}
			tallies[e.Label] = t
		}
	}
	var all eventTally
	each := map[string]Events{}
	for label, t := range tallies {
		all = eventTally{all.actions + t.actions, all.raised + t.raised, all.repeats + t.repeats, append(all.delays, t.delays...)}
		each[label] = t.result(seconds)
	}
	return all.result(seconds), each
}
