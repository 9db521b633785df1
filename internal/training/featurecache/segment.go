package featurecache

import (
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/kinetrace/kinetrace/internal/training/dataset"
	"github.com/kinetrace/kinetrace/model"
)

// Segment is a video, or a stretch of one, with its rows. It is never split across folds.
type Segment struct {
	// Path opens the video, and Name is what the user calls it.
	Path, Name string
	Group      string
	// FPS is as in dataset.Video.
	FPS   float64
	Entry *Entry
	// From and To delimit its slices in the recording, and Start and End its seconds.
	From, To   int
	Start, End float64
	// Rows end within the video.
	Rows []dataset.Row
}

func newSegment(video dataset.Video, r *Entry) (Segment, error) {
	segment := Segment{Path: video.Path, Name: video.Name, Group: video.Group, FPS: video.FPS, Entry: r, To: len(r.Slices), End: r.Seconds, Rows: slices.Clone(video.Rows)}
	var problems []error
	if len(r.Slices) == 0 {
		return segment, fmt.Errorf("%s: %s is a still picture or lasts under %g s", video.Rows[0].Place, video.Name, model.SliceSeconds)
	}
	for i, row := range segment.Rows {
		// People round an end up, to the second.
		const slackSeconds = 1
		if row.Start >= r.Seconds || (row.End > r.Seconds+slackSeconds && !math.IsInf(row.End, 1)) {
			problem := fmt.Sprintf("%s: the range goes past the end of %s, at %.2f s; times are in seconds", row.Place, video.Name, r.Seconds)
			if r.Damage != "" {
				problem += ", and " + r.Damage
			}
			problems = append(problems, errors.New(problem))
		}
		segment.Rows[i].End = min(row.End, r.Seconds)
	}
	return segment, errors.Join(problems...)
}

// Labels returns the labels of the takes' rows, sorted.
func Labels(segments []Segment) []string {
	var labels []string
	for _, segment := range segments {
		for _, row := range segment.Rows {
			labels = append(labels, row.Label)
		}
	}
	slices.Sort(labels)
	return slices.Compact(labels)
}

// LagSeconds is the time from the middle of a window to its end.
const LagSeconds = model.WindowSlices * model.SliceSeconds / 2

// WindowMiddle is the middle of the window that ends at an offset. A video's first
// windows are shorter.
func WindowMiddle(offset float64) float64 { return max(offset-LagSeconds, offset/2) }
