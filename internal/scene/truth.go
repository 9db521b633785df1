package scene

import (
	"cmp"
	"image"
	"math"
	"slices"

	"github.com/kinetrace/kinetrace/internal/training/dataset"
)

// inView is the share of a performer's width that must be in the picture for its action to count.
const inView = 0.5

// Truth returns the ground truth as manifest rows, sorted by start. A performance has a row for its
// action, and one for any other that leads up to it or follows it: a fall may have walking before
// it and lying after it. A row covers the time in which the performer acts and at least half of it
// is in the picture. The row's box contains the performer, without its shadow, for all of that time.
func (s Scene) Truth() []dataset.Row {
	var rows []dataset.Row
	for _, p := range s.Performances {
		who := newPerformer(p)
		for _, part := range who.phases() {
			if row, seen := s.row(who, part); seen {
				rows = append(rows, row)
			}
		}
	}
	slices.SortStableFunc(rows, func(a, b dataset.Row) int { return cmp.Compare(a.Start, b.Start) })
	return rows
}

func (s Scene) row(p performer, part phase) (row dataset.Row, seen bool) {
	views, picture := s.views(), image.Rectangle{Max: s.Size}
	var box image.Rectangle
	var limbs []limb
	for frame := max(0, int(math.Ceil(part.start*s.FPS))); frame < s.Frames() && float64(frame)/s.FPS < part.end; frame++ {
		t, extent := float64(frame)/s.FPS, picture
		if p.Action != Lighting {
			limbs = p.limbs(limbs[:0], t)
			extent = extentOf(limbs, views(t))
		}
		visible := extent.Intersect(picture)
		if visible.Empty() || float64(visible.Dx()) < inView*float64(min(extent.Dx(), s.Size.X)) {
			continue
		}
		if box.Empty() {
			row.Start = t
		}
		row.End, box = float64(frame+1)/s.FPS, box.Union(visible)
	}
	share := func(pixels, of int) float64 { return math.Round(1e5*float64(pixels)/float64(of)) / 1e5 }
	row.Label = part.action.Label()
	row.Box = &dataset.Box{X: share(box.Min.X, s.Size.X), Y: share(box.Min.Y, s.Size.Y), W: share(box.Dx(), s.Size.X), H: share(box.Dy(), s.Size.Y)}
	return row, !box.Empty()
}

// extentOf returns the pixels that limbs take up, inside the picture or not.
func extentOf(limbs []limb, v view) image.Rectangle {
	var extent image.Rectangle
	for i := range limbs {
		o := newOutline(v, &limbs[i], 1)
		extent = extent.Union(o.bounds())
	}
	return extent
}
