package featurecache

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"sort"

	"github.com/kinetrace/kinetrace/internal/training/augment"
	"github.com/kinetrace/kinetrace/internal/training/dataset"
	"github.com/kinetrace/kinetrace/internal/training/footage"
	"github.com/kinetrace/kinetrace/model"
	"github.com/kinetrace/kinetrace/vision"
)

// Segment is a video, or a time range of one, with the rows that label it. Cross-validation keeps a
// segment in one fold.
type Segment struct {
	// Path is the video's file. Name is how messages refer to it.
	Path, Name string
	Group      string
	// FPS is the frame rate that the user gave, or 0; see dataset.Video.
	FPS   float64
	Entry *Entry
	// From and To are the segment's range of slices in the entry. Start and End are the same range
	// in seconds.
	From, To   int
	Start, End float64
	// Rows are the labelled time ranges. None ends after the video does.
	Rows []dataset.Row
	// Variants are the same video under other conditions.
	Variants []Variant
}

// Variant is the features of a transformed video. It has postures only if the transform asks for them.
type Variant struct {
	Transform augment.Transform
	Entry     *Entry
}

// Under returns the segment as one of its variants shows it. The result has no slices if the
// variant dropped all the segment's pictures.
func (s *Segment) Under(v Variant) Segment {
	under := *s
	under.Entry, under.Variants, under.Rows = v.Entry, nil, slices.Clone(s.Rows)
	at := func(time float64) int {
		return sort.Search(len(v.Entry.Slices), func(i int) bool { return v.Entry.Slices[i].Offset >= time })
	}
	under.From, under.To = at(s.Start), at(s.End)
	for i, row := range s.Rows {
		if row.Box != nil {
			under.Rows[i].Box = new(dataset.Box(v.Transform.Box(vision.Region(*row.Box), s.Entry.Slices[0].Aspect)))
		}
	}
	return under
}

// newSegment returns the segment of a whole video. Its own entry comes before those of the transforms.
func newSegment(video dataset.Video, entries []*Entry, transforms []augment.Transform) (Segment, error) {
	r := entries[0]
	segment := Segment{Path: video.Path, Name: video.Name, Group: video.Group, FPS: video.FPS, Entry: r, To: len(r.Slices), End: r.Seconds, Rows: slices.Clone(video.Rows)}
	for i, t := range transforms {
		segment.Variants = append(segment.Variants, Variant{t, entries[1+i]})
	}
	var problems []error
	if len(r.Slices) == 0 {
		return segment, fmt.Errorf("%s: %s is a still picture or lasts under %g s", video.Rows[0].Place, video.Name, model.SliceSeconds)
	}
	for i, row := range segment.Rows {
		// Allow for an end that was rounded up to a whole second.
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

// Labels returns the distinct labels of the segments' rows, sorted.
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

// Videos identifies the video of each segment.
func Videos(segments []Segment) []footage.Video {
	videos := make([]footage.Video, len(segments))
	for i, segment := range segments {
		videos[i] = segment.Entry.Video
	}
	return videos
}

// SpelledAs returns a copy of the segments whose labels are spelled as the known ones are.
func SpelledAs(known []string, segments []Segment) []Segment {
	spelling := map[string]string{}
	for _, label := range Labels(segments) {
		spelling[label], _ = dataset.Label(label, known) // a set's labels are valid
	}
	segments = slices.Clone(segments)
	for i := range segments {
		rows := slices.Clone(segments[i].Rows)
		for k := range rows {
			rows[k].Label = spelling[rows[k].Label]
		}
		segments[i].Rows = rows
	}
	return segments
}

// LagSeconds is the time from the middle of a window to its end.
const LagSeconds = model.WindowSlices * model.SliceSeconds / 2

// WindowMiddle returns the time of the middle of the window that ends at offset. It allows for a
// video's first windows being shorter.
func WindowMiddle(offset float64) float64 { return max(offset-LagSeconds, offset/2) }
