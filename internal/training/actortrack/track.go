// Package actortrack picks, from the cached features of a video, the motion that
// belongs to one row of the manifest or to the background.
package actortrack

import (
	"maps"
	"slices"
	"sort"

	"github.com/kinetrace/kinetrace/internal/training/dataset"
	"github.com/kinetrace/kinetrace/internal/training/featurecache"
	"github.com/kinetrace/kinetrace/model"
	"github.com/kinetrace/kinetrace/stream/observe"
	"github.com/kinetrace/kinetrace/vision"
)

// Track is the motion of one actor, or of the whole picture, over a time range of a segment.
type Track struct {
	Segment *featurecache.Segment
	Label   string
	// Row is the row's index in the segment, or -1 for motion that no row covers.
	Row int
	// From is the index in the cache entry of the track's first slice. Motions has the actor's
	// motion in that slice and in each later one. They point into the entry, and must not be
	// modified.
	From    int
	Motions []*observe.Motion
	// Lead is the number of motions at the start of Motions that precede the time range. They are
	// context for its first windows.
	Lead int
}

// leadSlices is the most context, in slices, that a classifier gets before a track's time range.
const leadSlices = 48

// span returns the range of slices whose windows have their middle between start and end. A slice's
// window is the one that ends with it.
func span(segment *featurecache.Segment, start, end float64) (from, to int) {
	first := func(time float64) int {
		return segment.From + sort.Search(segment.To-segment.From, func(i int) bool {
			return featurecache.WindowMiddle(segment.Entry.Slices[segment.From+i].Offset) >= time
		})
	}
	return first(start), first(end)
}

// Inside reports whether the centre of box lies in the row's box. It is true if the row has no box.
func Inside(row *dataset.Row, box vision.Region) bool {
	return row.Box == nil || vision.Region(*row.Box).Contains(box.X+box.W/2, box.Y+box.H/2)
}

// OfRow returns the track of a segment's row. At each slice it follows, among the actors present,
// the one with the most motion within the row's time range and box. If actors is false, it follows
// the whole picture.
func OfRow(segment *featurecache.Segment, index int, actors bool) Track {
	row := &segment.Rows[index]
	from, to := span(segment, row.Start, row.End)
	// A row may be shorter than a slice, or lie in the video's last moment.
	if from == to {
		from = max(segment.From, min(from, segment.To-1))
		to = min(from+1, segment.To)
	}
	totals := countByActor(segment, from, to, actors, func(m observe.Motion) bool { return m.Actor == 0 || Inside(row, m.Box) })
	// Keep every actor with at least a quarter of the most motion. That includes a person who was
	// lost and found again under a new number, and excludes bystanders and shadows.
	most := 0
	for _, total := range totals {
		most = max(most, total)
	}
	maps.DeleteFunc(totals, func(_, total int) bool { return total < most/4 })
	return follow(segment, row.Label, index, from, to, actors, totals)
}

// countByActor adds up each actor's [presence] in the motions that wanted selects.
func countByActor(segment *featurecache.Segment, from, to int, actors bool, wanted func(observe.Motion) bool) map[int]int {
	totals := map[int]int{}
	for _, s := range segment.Entry.Slices[from:to] {
		for _, m := range s.Subjects(actors) {
			if n := presence(&m); n > 0 && wanted(m) {
				totals[m.Actor] += n
			}
		}
	}
	return totals
}

// presence is the number of a motion's trajectories. Of those that people share, the ones that are nearer to
// someone else count half. A person counts for a few more, so that one who keeps still is found too.
func presence(m *observe.Motion) int {
	const personTrajectories = 4
	if m.Body.Pose == nil {
		return m.Count()
	}
	if m.Actor == 0 {
		return m.Count() + personTrajectories
	}
	return (m.Count()+m.Body.Nearest)/2 + personTrajectories
}

// nobody stands for a slice in which the track's actor is absent.
var nobody = observe.Motion{Actor: -1}

func follow(segment *featurecache.Segment, label string, row, from, to int, actors bool, rank map[int]int) Track {
	t := Track{Segment: segment, Label: label, Row: row, From: max(segment.From, from-leadSlices)}
	t.Lead, t.Motions = from-t.From, make([]*observe.Motion, to-t.From)
	for i := range t.Motions {
		best, subjects := &nobody, segment.Entry.Slices[t.From+i].Subjects(actors)
		for k, m := range subjects {
			if rank[m.Actor] > rank[best.Actor] {
				best = &subjects[k]
			}
		}
		t.Motions[i] = best
	}
	return t
}

// Uncovered returns a background track for each actor that moves outside the rows' time ranges, and
// the total seconds that no row covers.
func Uncovered(segment *featurecache.Segment, actors bool) (tracks []Track, seconds float64) {
	// Leave a margin around each row: a window that crosses a row's edge is a poor example of both
	// the action and the background.
	const before, after = featurecache.LagSeconds / 2, 2 * featurecache.LagSeconds
	add := func(start, end float64) {
		from, to := span(segment, start, end)
		to = max(from, to)
		totals := countByActor(segment, from, to, actors, func(observe.Motion) bool { return true })
		for _, actor := range slices.Sorted(maps.Keys(totals)) {
			// Fewer trajectories than this are noise, from which nothing can be learned.
			const leastTrajectories = 60
			if totals[actor] >= leastTrajectories {
				tracks = append(tracks, follow(segment, dataset.Background, -1, from, to, actors, map[int]int{actor: 1}))
			}
		}
	}
	reach, guard := segment.Start, 0.0
	for _, row := range segment.Rows {
		add(reach+guard, row.Start-before)
		seconds += max(0, row.Start-reach)
		reach, guard = max(reach, row.End), after
	}
	add(reach+guard, segment.End)
	return tracks, seconds + max(0, segment.End-reach)
}

// Moving counts the slices, after the lead, that have trajectories.
func (t *Track) Moving() int {
	n := 0
	for _, m := range t.Motions[t.Lead:] {
		n += min(m.Count(), 1)
	}
	return n
}

// Pieces splits a track wherever it is still for over 5 s, and at least every 30 s. The still parts
// between the pieces are dropped.
func (t *Track) Pieces() []Track {
	const longestSlices, stillSlices = 150, 25
	var pieces []Track
	for first := t.Lead; first < len(t.Motions); first++ {
		if t.Motions[first].Count() == 0 {
			continue
		}
		last := first
		for i := first; i < len(t.Motions) && i < first+longestSlices && i-last <= stillSlices; i++ {
			if t.Motions[i].Count() > 0 {
				last = i
			}
		}
		piece, start := *t, max(0, first-leadSlices)
		piece.From, piece.Lead, piece.Motions = t.From+start, first-start, t.Motions[start:last+1]
		pieces, first = append(pieces, piece), last
	}
	return pieces
}

// Trajectories returns the number of trajectories in each of the track's motions.
func (t *Track) Trajectories() []int {
	counts := make([]int, len(t.Motions))
	for i, m := range t.Motions {
		counts[i] = m.Count()
	}
	return counts
}

// Read quantizes the track's motions in [from, to), optionally mirrored left to right, and passes
// each slice to visit. visit must not keep the slice.
func (t *Track) Read(vs *model.Vocabularies, from, to int, mirrored bool, visit func(*model.Slice)) error {
	quantizer, slice := model.NewQuantizer(vs), vs.Shape().NewSlice()
	return t.Segment.Entry.Read(t.From+from, t.From+to, func(index int, o *observe.Observation) {
		m := t.Motions[index-t.From]
		trajectories := o.Trajectories[m.From:m.To]
		for i := 0; mirrored && i < len(trajectories); i++ {
			vision.Mirror(&trajectories[i])
		}
		quantizer.Quantize(&slice, trajectories, o.Aspect)
		visit(&slice)
	})
}
