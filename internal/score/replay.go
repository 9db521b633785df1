// Package score replays footage through the live code, and measures how well a
// bundle recognises its rows: as clips, as windows and as events.
package score

import (
	"sort"

	"gonum.org/v1/gonum/floats"

	"github.com/kinetrace/kinetrace/internal/dataset"
	"github.com/kinetrace/kinetrace/internal/footage"
	"github.com/kinetrace/kinetrace/model"
	"github.com/kinetrace/kinetrace/model/bundle"
	"github.com/kinetrace/kinetrace/stream"
	"github.com/kinetrace/kinetrace/stream/message"
	"github.com/kinetrace/kinetrace/vision"
)

// Replay is what a classifier made of a take.
type Replay struct {
	Take *footage.Take
	// Bundle gives the labels, the probabilities and the rule for events.
	Bundle *bundle.Bundle
	// Windows has an entry for each of the take's slices.
	Windows []stream.Windows
	// Clips has an entry for each of the take's rows.
	Clips []Clip
}

// Clip is the judgement of one row.
type Clip struct {
	// Windows are the row's actor's moving windows whose middle the row covers.
	Windows []*stream.Window
	// Evidence is their mean by trajectories, or what a model of the whole clip
	// gives. It is nil if nothing moves.
	Evidence []float64
}

// NewReplay runs a classifier, which need not be the bundle's, over a take.
func NewReplay(take *footage.Take, b *bundle.Bundle, classifier model.Classifier) (*Replay, error) {
	r, judge := &Replay{Take: take, Bundle: b}, stream.NewJudgeWith(b, classifier)
	err := take.Recording.Read(take.From, take.To, func(_ int, o *stream.Observation) {
		r.Windows = append(r.Windows, judge.Push(o).Clone())
	})
	for row := 0; err == nil && row < len(take.Rows); row++ {
		var clip Clip
		clip, err = r.judge(take.RowClip(row, b.Actors), classifier)
		r.Clips = append(r.Clips, clip)
	}
	return r, err
}

func (r *Replay) judge(source footage.Clip, classifier model.Classifier) (Clip, error) {
	clip := Clip{Windows: r.WindowsOf(&source)}
	if len(clip.Windows) == 0 {
		return clip, nil
	}
	clip.Evidence = make([]float64, len(r.Bundle.Labels))
	whole, ok := classifier.(model.ClipScorer)
	if !ok || source.Moving() == 0 {
		// A window is as much evidence as it has trajectories.
		trajectories := 0
		for _, w := range clip.Windows {
			floats.AddScaled(clip.Evidence, float64(w.Trajectories), w.Evidence)
			trajectories += w.Trajectories
		}
		floats.Scale(1/float64(trajectories), clip.Evidence)
		return clip, nil
	}
	pieces, evidence := source.Pieces(), make([]float64, len(clip.Evidence))
	for _, piece := range pieces {
		slices, err := piece.Slices(&r.Bundle.Vocabularies, piece.Lead, len(piece.Motions), false)
		if err != nil {
			return clip, err
		}
		whole.ScoreClip(slices, evidence)
		floats.AddScaled(clip.Evidence, 1/float64(len(pieces)), evidence)
	}
	return clip, nil
}

// WindowsOf returns the moving windows of a clip of the take.
func (r *Replay) WindowsOf(clip *footage.Clip) []*stream.Window {
	var windows []*stream.Window
	for i := clip.Lead; i < len(clip.Motions); i++ {
		each := r.Windows[clip.From+i-r.Take.From].Each
		for k := range each {
			if each[k].Actor == clip.Motions[i].Actor && each[k].Moving() {
				windows = append(windows, &each[k])
			}
		}
	}
	return windows
}

// Label returns the label of a row's clip, with no rejection.
func (r *Replay) Label(row int) string {
	if r.Clips[row].Evidence == nil {
		return dataset.Background
	}
	return r.Bundle.Labels[floats.MaxIdx(r.Clips[row].Evidence)]
}

// Event is an event as a subscriber would see it, and its match in the truth.
type Event struct {
	Label      string
	Start, End float64
	Confidence float64
	// Box is where it started.
	Box vision.Region
	// Row is the index of the row that it matches, or -1 if it is false.
	Row int
}

// graceSeconds is how long after a row's end an event may still start.
const graceSeconds = 1

// Events returns the take's events in the order of their starts, matched with its rows.
func (r *Replay) Events() []Event {
	var events []Event
	open, offset := map[*stream.Event]int{}, 0.0
	tell := func(t message.Type, e *stream.Event) {
		switch t {
		case message.Start:
			open[e], events = len(events), append(events, Event{Label: e.Label, Start: offset, Box: e.Box, Row: -1})
		case message.End:
			events[open[e]].End, events[open[e]].Confidence = offset, e.Confidence
			delete(open, e)
		}
	}
	detector := stream.NewDetector(r.Bundle, nil)
	for i := range r.Windows {
		offset = r.Windows[i].Offset
		detector.Push(&r.Windows[i], tell)
	}
	offset = max(offset, r.Take.End)
	detector.End(tell)

	match(events, r.Take.Rows)
	return events
}

// match gives each event the first free row of its label that it overlaps. Both
// are sorted by their starts.
func match(events []Event, rows []dataset.Row) {
	taken, first := make([]bool, len(rows)), 0
	for i := range events {
		e := &events[i]
		for first < len(rows) && (taken[first] || rows[first].End+graceSeconds < e.Start) {
			first++
		}
		last := sort.Search(len(rows), func(k int) bool { return rows[k].Start > e.End })
		for k := first; k < last && e.Row < 0; k++ {
			if !taken[k] && rows[k].Label == e.Label && e.Start <= rows[k].End+graceSeconds && footage.Inside(&rows[k], e.Box) {
				e.Row, taken[k] = k, true
			}
		}
	}
}
