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

// Event is an event as a subscriber would see it, with the labelled row that it matches.
type Event struct {
	Label      string
	Start, End float64
	Confidence float64
	// Box is the position of the motion when the event started.
	Box vision.Region
	// Row is the index of the matching row, or -1 if the event is a false positive.
	Row int
}

// graceSeconds is how long after a row's end an event may still start.
const graceSeconds = 1

// Events returns the segment's events, sorted by start and matched with its rows.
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
	detector := detect.NewDetector(r.Bundle, nil)
	for i := range r.Windows {
		offset = r.Windows[i].Offset
		detector.Push(&r.Windows[i], tell)
	}
	offset = max(offset, r.Segment.End)
	detector.End(tell)

	match(events, r.Segment.Rows)
	return events
}

// match pairs each event with the first unmatched row of its label that it overlaps. Events and
// rows must be sorted by start.
func match(events []Event, rows []dataset.Row) {
	taken, first := make([]bool, len(rows)), 0
	for i := range events {
		e := &events[i]
		for first < len(rows) && (taken[first] || rows[first].End+graceSeconds < e.Start) {
			first++
		}
		last := sort.Search(len(rows), func(k int) bool { return rows[k].Start > e.End })
		for k := first; k < last && e.Row < 0; k++ {
			if !taken[k] && rows[k].Label == e.Label && e.Start <= rows[k].End+graceSeconds && actortrack.Inside(&rows[k], e.Box) {
				e.Row, taken[k] = k, true
			}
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

// Events is the result of matching events with rows. A ratio whose denominator is 0 is reported as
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
}

// eventTally collects what [Events] is computed from.
type eventTally struct {
	rows, raised int
	delays       []float64
}

func (t eventTally) result(seconds float64) Events {
	matched := len(t.delays)
	e := Events{
		Precision: ratio(matched, t.raised), Recall: ratio(matched, t.rows), F1: ratio(2*matched, t.raised+t.rows),
		Matched: matched, False: t.raised - matched, Missed: t.rows - matched,
	}
	e.FalsePerHour = ratio(float64(e.False), seconds/3600)
	if slices.Sort(t.delays); matched > 0 {
		e.MedianDelay = (t.delays[(matched-1)/2] + t.delays[matched/2]) / 2
	}
	return e
}

// MatchEvents returns the event metrics over all labels, and for each label.
func MatchEvents(replays []*Replay) (Events, map[string]Events) {
	tallies, seconds := map[string]eventTally{}, 0.0
	for _, r := range replays {
		seconds += r.Segment.End - r.Segment.Start
		for _, row := range r.Segment.Rows {
			if t := tallies[row.Label]; row.Label != dataset.Background {
				t.rows++
				tallies[row.Label] = t
			}
		}
		for _, e := range r.Events() {
			t := tallies[e.Label]
			if t.raised++; e.Row >= 0 {
				t.delays = append(t.delays, e.Start-r.Segment.Rows[e.Row].Start)
			}
			tallies[e.Label] = t
		}
	}
	var all eventTally
	each := map[string]Events{}
	for label, t := range tallies {
		all = eventTally{all.rows + t.rows, all.raised + t.raised, append(all.delays, t.delays...)}
		each[label] = t.result(seconds)
	}
	return all.result(seconds), each
}
