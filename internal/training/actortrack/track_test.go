package actortrack_test

import (
	"math"
	"testing"

	"github.com/kinetrace/kinetrace/internal/training/actortrack"
	"github.com/kinetrace/kinetrace/internal/training/dataset"
	"github.com/kinetrace/kinetrace/internal/training/featurecache"
	"github.com/kinetrace/kinetrace/model"
	"github.com/kinetrace/kinetrace/stream/observe"
)

// moving is 40 s in which actors 1 and 2 move throughout, on the left and, less, on the right.
func moving(rows ...dataset.Row) *featurecache.Segment {
	t := &featurecache.Segment{Entry: &featurecache.Entry{Slices: make([]featurecache.Slice, 200)}, To: 200, End: 40, Rows: rows}
	for i := range t.Entry.Slices {
		s := &t.Entry.Slices[i]
		s.Offset, s.Motions = float64(i+1)/5, []observe.Motion{{To: 30}, {Actor: 1, To: 20}, {Actor: 2, From: 20, To: 30}}
		s.Motions[1].Box.X, s.Motions[2].Box.X = 0.2, 0.8
	}
	return t
}

func TestARowsClipHasTheWindowsWhoseMiddleItCovers(t *testing.T) {
	segment := moving(dataset.Row{Start: 10.1, End: 12.1})
	clip := actortrack.OfRow(segment, 0, false)
	first, last := segment.Entry.Slices[clip.From+clip.Lead].Offset, segment.Entry.Slices[clip.From+len(clip.Motions)-1].Offset
	if first != 10.8 || last != 12.6 {
		t.Errorf("its windows end from %v s to %v s", first, last)
	}
}

func TestARowsClipFollowsTheActorInItsBoxOrElseTheBusiest(t *testing.T) {
	segment := moving(dataset.Row{Start: 10, End: 12}, dataset.Row{Start: 10, End: 12, Box: &dataset.Box{X: 0.5, W: 0.5, H: 1}})
	for row, want := range []int{1, 2} {
		if clip := actortrack.OfRow(segment, row, true); clip.Motions[clip.Lead].Actor != want {
			t.Errorf("row %d follows actor %d, want %d", row, clip.Motions[clip.Lead].Actor, want)
		}
	}
}

func TestWhatNoRowCoversIsBackgroundApartFromTheRows(t *testing.T) {
	segment := moving(dataset.Row{Start: 10, End: 14}, dataset.Row{Start: 12, End: 20})
	clips, seconds := actortrack.Uncovered(segment, false)
	if len(clips) != 2 || math.Abs(seconds-30) > 1e-9 {
		t.Fatalf("%d clips in %v s", len(clips), seconds)
	}
	for _, clip := range clips {
		for i := clip.Lead; i < len(clip.Motions); i++ {
			if middle := featurecache.WindowMiddle(segment.Entry.Slices[clip.From+i].Offset); clip.Label != dataset.Background || (middle >= 10 && middle <= 20) {
				t.Fatalf("the window around %v s is taught as %s", middle, clip.Label)
			}
		}
	}
}

func TestALongClipIsCutIntoPiecesThatLoseNothing(t *testing.T) {
	clip, total := actortrack.OfRow(moving(dataset.Row{End: 40}), 0, false), 0
	for _, piece := range clip.Pieces() {
		if total += piece.Moving(); float64(piece.Moving())*model.SliceSeconds > 30.01 {
			t.Errorf("a piece has %d slices", piece.Moving())
		}
	}
	if total != clip.Moving() {
		t.Errorf("the pieces have %d of %d slices", total, clip.Moving())
	}
}
