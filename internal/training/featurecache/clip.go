package featurecache

import (
	"maps"
	"slices"
	"sort"

	"github.com/kinetrace/kinetrace/internal/training/dataset"
	"github.com/kinetrace/kinetrace/model"
	"github.com/kinetrace/kinetrace/stream/observe"
	"github.com/kinetrace/kinetrace/vision"
)

// lagSeconds is the time from the middle of a window to its end.
const lagSeconds = model.WindowSlices * model.SliceSeconds / 2

// Middle is the middle of the window that ends at an offset. A video's first
// windows are shorter.
func Middle(offset float64) float64 { return max(offset-lagSeconds, offset/2) }

// Clip follows one actor, or the picture as one, through a stretch of a take.
type Clip struct {
	Take  *Take
	Label string
	// Row is the row's index in the take, or -1 for what the rows leave uncovered.
	Row int
	// From is the index of the first slice in the recording. Motions has the
	// clip's share of that slice and of each after it. They belong to the recording.
	From    int
	Motions []*observe.Motion
	// Lead counts the motions before the clip's own.
	Lead int
}

// leadSlices is as far back as a scorer is given to look.
const leadSlices = 48

// span returns the slices that end the windows whose middle lies in a range.
func (t *Take) span(start, end float64) (from, to int) {
	first := func(time float64) int {
		return t.From + sort.Search(t.To-t.From, func(i int) bool { return Middle(t.Recording.Slices[t.From+i].Offset) >= time })
	}
	return first(start), first(end)
}

// Inside reports whether motion in a box is where a row says that its action is.
func Inside(row *dataset.Row, box vision.Region) bool {
	return row.Box == nil || vision.Region(*row.Box).Contains(box.X+box.W/2, box.Y+box.H/2)
}

// RowClip returns the clip of a row: at each slice, the actor with the most
// motion within the row's range and box.
func (t *Take) RowClip(index int, actors bool) Clip {
	row := &t.Rows[index]
	from, to := t.span(row.Start, row.End)
	// A row may be shorter than a slice, or lie in the video's last moment.
	if from == to {
		from = max(t.From, min(from, t.To-1))
		to = min(from+1, t.To)
	}
	totals := t.totals(from, to, actors, func(m observe.Motion) bool { return m.Actor == 0 || Inside(row, m.Box) })
	// One that was lost and found again counts, and a bystander or a shadow does not.
	most := 0
	for _, total := range totals {
		most = max(most, total)
	}
	maps.DeleteFunc(totals, func(_, total int) bool { return total < most/4 })
	return t.clip(row.Label, index, from, to, actors, totals)
}

// totals counts each actor's trajectories in the motions that are wanted.
func (t *Take) totals(from, to int, actors bool, wanted func(observe.Motion) bool) map[int]int {
	totals := map[int]int{}
	for _, s := range t.Recording.Slices[from:to] {
		for _, m := range s.Subjects(actors) {
			if m.Count() > 0 && wanted(m) {
				totals[m.Actor] += m.Count()
			}
		}
	}
	return totals
}

// nobody is a clip's share of a slice in which its actor is not followed.
var nobody = observe.Motion{Actor: -1}

func (t *Take) clip(label string, row, from, to int, actors bool, rank map[int]int) Clip {
	c := Clip{Take: t, Label: label, Row: row, From: max(t.From, from-leadSlices)}
	c.Lead, c.Motions = from-c.From, make([]*observe.Motion, to-c.From)
	for i := range c.Motions {
		best, subjects := &nobody, t.Recording.Slices[c.From+i].Subjects(actors)
		for k, m := range subjects {
			if rank[m.Actor] > rank[best.Actor] {
				best = &subjects[k]
			}
		}
		c.Motions[i] = best
	}
	return c
}

// Uncovered returns a clip for each actor that moves where no row is, and the
// seconds that no row covers.
func (t *Take) Uncovered(actors bool) (clips []Clip, seconds float64) {
	// A window that straddles a row's edge is a poor example of either side.
	const before, after = lagSeconds / 2, 2 * lagSeconds
	add := func(start, end float64) {
		from, to := t.span(start, end)
		to = max(from, to)
		totals := t.totals(from, to, actors, func(observe.Motion) bool { return true })
		for _, actor := range slices.Sorted(maps.Keys(totals)) {
			// Less than this is a flicker, from which nothing can be learned.
			const leastTrajectories = 60
			if totals[actor] >= leastTrajectories {
				clips = append(clips, t.clip(dataset.Background, -1, from, to, actors, map[int]int{actor: 1}))
			}
		}
	}
	reach, guard := t.Start, 0.0
	for _, row := range t.Rows {
		add(reach+guard, row.Start-before)
		seconds += max(0, row.Start-reach)
		reach, guard = max(reach, row.End), after
	}
	add(reach+guard, t.End)
	return clips, seconds + max(0, t.End-reach)
}

// Moving counts the clip's own slices that have trajectories.
func (c *Clip) Moving() int {
	n := 0
	for _, m := range c.Motions[c.Lead:] {
		n += min(m.Count(), 1)
	}
	return n
}

// Pieces cuts a clip at long stillness and after 30 s, and leaves out the still parts.
func (c *Clip) Pieces() []Clip {
	const longestSlices, stillSlices = 150, 25
	var pieces []Clip
	for first := c.Lead; first < len(c.Motions); first++ {
		if c.Motions[first].Count() == 0 {
			continue
		}
		last := first
		for i := first; i < len(c.Motions) && i < first+longestSlices && i-last <= stillSlices; i++ {
			if c.Motions[i].Count() > 0 {
				last = i
			}
		}
		piece, start := *c, max(0, first-leadSlices)
		piece.From, piece.Lead, piece.Motions = c.From+start, first-start, c.Motions[start:last+1]
		pieces, first = append(pieces, piece), last
	}
	return pieces
}

// Trajectories counts those of each of the clip's motions.
func (c *Clip) Trajectories() []int {
	counts := make([]int, len(c.Motions))
	for i, m := range c.Motions {
		counts[i] = m.Count()
	}
	return counts
}

// Read quantizes the clip's motions from and up to these indexes, optionally as
// seen in a mirror. Visit must not keep a slice.
func (c *Clip) Read(vs *model.Vocabularies, from, to int, mirrored bool, visit func(*model.Slice)) error {
	quantizer, slice := model.NewQuantizer(vs), vs.Shape().NewSlice()
	return c.Take.Recording.Read(c.From+from, c.From+to, func(index int, o *observe.Observation) {
		m := c.Motions[index-c.From]
		trajectories := o.Trajectories[m.From:m.To]
		for i := 0; mirrored && i < len(trajectories); i++ {
			(*vision.Trajectory)(&trajectories[i]).Mirror()
		}
		quantizer.Quantize(&slice, trajectories, o.Aspect)
		visit(&slice)
	})
}
