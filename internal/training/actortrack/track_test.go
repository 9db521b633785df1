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

// moving returns a segment of 40 s in which two actors move throughout: actor 1 on the left, and
// actor 2, with less motion, on the right.
func moving(rows ...dataset.Row) *featurecache.Segment {
	t := &featurecache.Segment{Entry: &featurecache.Entry{Slices: make([]featurecache.Slice, 200)}, To: 200, End: 40, Rows: rows}
	for i := range t.Entry.Slices {
		s := &t.Entry.Slices[i]
		s.Offset, s.Motions = float64(i+1)/5, []observe.Motion{{To: 30}, {Actor: 1, To: 20}, {Actor: 2, From: 20, To: 30}}
		s.Motions[1].Box.X, s.Motions[2].Box.X = 0.2, 0.8
	}
	return t
}

func TestARowsTrackHasTheWindowsWhoseMiddleItCovers(t *testing.T) {
	segment := moving(dataset.Row{Start: 10.1, End: 12.1})
	track := actortrack.OfRow(segment, 0, false)
	first, last := segment.Entry.Slices[track.From+track.Lead].Offset, segment.Entry.Slices[track.From+len(track.Motions)-1].Offset
	if first != 10.8 || last != 12.6 {
		t.Errorf("its windows end from %v s to %v s", first, last)
	}
}

func TestARowsTrackFollowsTheActorInItsBoxOrElseTheBusiest(t *testing.T) {
	segment := moving(dataset.Row{Start: 10, End: 12}, dataset.Row{Start: 10, End: 12, Box: &dataset.Box{X: 0.5, W: 0.5, H: 1}})
	for row, want := range []int{1, 2} {
		if track := actortrack.OfRow(segment, row, true); track.Motions[track.Lead].Actor != want {
			t.Errorf("row %d follows actor %d, want %d", row, track.Motions[track.Lead].Actor, want)
		}
	}
}

func TestUncoveredMotionIsBackgroundAndAvoidsTheRows(t *testing.T) {
	segment := moving(dataset.Row{Start: 10, End: 14}, dataset.Row{Start: 12, End: 20})
	tracks, seconds := actortrack.Uncovered(segment, false)
	if len(tracks) != 2 || math.Abs(seconds-30) > 1e-9 {
		t.Fatalf("%d clips in %v s", len(tracks), seconds)
	}
	for _, track := range tracks {
		for i := track.Lead; i < len(track.Motions); i++ {
			if middle := featurecache.WindowMiddle(segment.Entry.Slices[track.From+i].Offset); track.Label != dataset.Background || (middle >= 10 && middle <= 20) {
				t.Fatalf("the window around %v s is labelled %s", middle, track.Label)
			}
		}
	}
}

func TestALongTrackIsCutIntoPiecesThatLoseNothing(t *testing.T) {
	track, total := actortrack.OfRow(moving(dataset.Row{End: 40}), 0, false), 0
	for _, piece := range track.Pieces() {
		if total += piece.Moving(); float64(piece.Moving())*model.SliceSeconds > 30.01 {
			t.Errorf("a piece has %d slices", piece.Moving())
		}
	}
	if total != track.Moving() {
		t.Errorf("the pieces have %d of %d slices", total, track.Moving())
	}
}
