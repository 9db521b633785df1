package report

import (
	"cmp"
	"slices"

	"github.com/kinetrace/kinetrace/internal/training/dataset"
)

const (
	mostTimelines = 400
	// pageBars limits the bars of all timelines together. trackBars limits those of one track,
	// where more would be only a pixel or two wide.
	pageBars, trackBars = 4000, 400
	mostLanes           = 4
)

// timeline shows the labelled rows and the detected events of one video.
type timeline struct {
	Name          string
	Seconds       float64
	Missed, False int
	Truth, Events track
}

// track is a row of bars, or several rows where bars overlap.
type track struct {
	Bars  []bar
	Lanes int
	// More counts the bars that are left out.
	More int
}

type bar struct {
	Label      string
	Start, End float64
	Outcome    outcome
	// Left and Width are in percent of the video.
	Left, Width float64
	Lane        int
}

// outcome is both a CSS class and the word that the reader sees.
type outcome string

const (
	matched    outcome = "matched"
	missed     outcome = "missed"
	falseEvent outcome = "false"
	background outcome = "background"
)

// timelines returns the videos' timelines, those with the most mistakes first.
func timelines(videos []video) truncated[timeline] {
	all := make([]timeline, len(videos))
	for i, v := range videos {
		all[i] = v.timeline()
	}
	slices.SortStableFunc(all, func(a, b timeline) int {
		return cmp.Or(cmp.Compare(b.Missed+b.False, a.Missed+a.False), cmp.Compare(len(b.Events.Bars), len(a.Events.Bars)))
	})
	n := 0
	for bars := 0; n < min(len(all), mostTimelines) && bars < pageBars; n++ {
		bars += len(all[n].Truth.Bars) + len(all[n].Events.Bars)
	}
	return firstOf(all, n)
}

func (v video) timeline() timeline {
	t := timeline{Name: v.Segment.Name, Seconds: v.Segment.End, Missed: len(v.missed)}
	var truth, events []bar
	for i, row := range v.Segment.Rows {
		b := bar{Label: row.Label, Start: row.Start, End: row.End, Outcome: matched}
		if row.Label == dataset.Background {
			b.Outcome = background
		} else if !v.found[i] {
			b.Outcome = missed
		}
		truth = append(truth, b)
	}
	for _, e := range v.events {
		b := bar{Label: e.Label, Start: e.Start, End: e.End, Outcome: matched}
		if e.Row < 0 {
			b.Outcome, t.False = falseEvent, t.False+1
		}
		events = append(events, b)
	}
	t.Truth, t.Events = newTrack(truth, t.Seconds), newTrack(events, t.Seconds)
	return t
}

// newTrack lays out bars that are sorted by their starts.
func newTrack(bars []bar, seconds float64) track {
	t := track{Bars: bars[:min(len(bars), trackBars)], Lanes: 1, More: max(0, len(bars)-trackBars)}
	var reach [mostLanes]float64
	for i := range t.Bars {
		b := &t.Bars[i]
		// Rows that merely touch may overlap by a frame.
		const slackSeconds = 0.1
		b.Lane = max(0, slices.IndexFunc(reach[:], func(end float64) bool { return end <= b.Start+slackSeconds }))
		b.Left, b.Width = 100*b.Start/seconds, 100*(b.End-b.Start)/seconds
		reach[b.Lane], t.Lanes = max(reach[b.Lane], b.End), max(t.Lanes, b.Lane+1)
	}
	return t
}
