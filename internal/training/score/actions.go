package score

import (
	"math"
	"slices"

	"github.com/kinetrace/kinetrace/feature"
	"github.com/kinetrace/kinetrace/internal/training/dataset"
	"github.com/kinetrace/kinetrace/model"
	"github.com/kinetrace/kinetrace/stream/detect"
	"github.com/kinetrace/kinetrace/vision"
)

// Action is what one event should report: a row, or several back-to-back rows of one label.
// Its box covers theirs.
type Action struct {
	dataset.Row
	// Rows are the indices of its rows.
	Rows []int
}

// backToBackSeconds is how far from the end of one row the next may start, and still continue
// its action. It allows for times that were rounded, and is too short for an event to end in.
const backToBackSeconds = 0.25

// Actions joins the rows, which must be sorted by start, and leaves out those of background.
func Actions(rows []dataset.Row) []Action {
	var actions []Action
	var open []int // the actions that a later row may continue
	for i, row := range rows {
		if row.Label == dataset.Background {
			continue
		}
		open = slices.DeleteFunc(open, func(k int) bool { return actions[k].End+backToBackSeconds < row.Start })
		if at := slices.IndexFunc(open, func(k int) bool { return actions[k].isContinuedBy(row) }); at >= 0 {
			actions[open[at]].add(i, row)
		} else {
			open, actions = append(open, len(actions)), append(actions, Action{row, []int{i}})
		}
	}
	return actions
}

// isContinuedBy reports whether a row starts where the action ends. Rows that overlap for
// longer, or whose boxes are apart, are of different people.
func (a *Action) isContinuedBy(row dataset.Row) bool {
	return row.Label == a.Label && math.Abs(row.Start-a.End) <= backToBackSeconds &&
		(a.Box == nil || row.Box == nil || vision.Region(*a.Box).Overlap(vision.Region(*row.Box)) > 0)
}

func (a *Action) add(index int, row dataset.Row) {
	a.Rows, a.End = append(a.Rows, index), max(a.End, row.End)
	if a.Box == nil || row.Box == nil {
		a.Box = nil
		return
	}
	p, q := a.Box, row.Box
	x, y := min(p.X, q.X), min(p.Y, q.Y)
	a.Box = &dataset.Box{X: x, Y: y, W: max(p.X+p.W, q.X+q.W) - x, H: max(p.Y+p.H, q.Y+q.H) - y}
}

// restSlices is how long nothing must move for the motion that follows to be a new one. A
// continuous action pauses for less, at the turn of a gesture.
const restSlices = 4

// motionStarts returns the times at which motion starts after a rest, as the windows show it.
func (r *Replay) motionStarts() []float64 {
	var starts []float64
	still := restSlices
	for _, ws := range r.Windows {
		if !slices.ContainsFunc(ws.Each, func(w detect.Window) bool { return w.Moving() && w.Still == 0 }) {
			still++
			continue
		}
		if still >= restSlices {
			starts = append(starts, ws.Offset)
		}
		still = 0
	}
	return starts
}

// delay returns the time from the start of an action to that of its event. A row of a whole
// video does not say when its action starts, so that is taken to be when the motion did.
func (r *Replay) delay(e Event) float64 {
	row := r.Segment.Rows[e.Row]
	if row.Start > r.Segment.Start || row.End < r.Segment.End {
		return e.Start - row.Start
	}
	// Motion shows in the windows once its first trajectories are complete.
	f := &r.Bundle.Features
	lag := float64(f.Steps*f.StepFrames)/feature.FrameRate + model.SliceSeconds
	return e.Start - max(row.Start, e.motionStart-lag)
}
