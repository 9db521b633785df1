package split_test

import (
	"fmt"
	"math"
	"slices"
	"testing"

	"pgregory.net/rapid"

	"github.com/kinetrace/kinetrace/internal/training/dataset"
	"github.com/kinetrace/kinetrace/internal/training/featurecache"
	"github.com/kinetrace/kinetrace/internal/training/split"
)

func segment(group string, labels ...string) featurecache.Segment {
	t := featurecache.Segment{Group: group}
	for _, label := range labels {
		t.Rows = append(t.Rows, dataset.Row{Label: label})
	}
	return t
}

var anySegments = rapid.SliceOfN(rapid.Custom(func(t *rapid.T) featurecache.Segment {
	labels := rapid.SliceOfN(rapid.SampledFrom([]string{"a", "b", "c"}), 1, 4).Draw(t, "labels")
	return segment(fmt.Sprint(rapid.IntRange(0, 9).Draw(t, "group")), labels...)
}), 1, 30)

func TestAGroupIsNeverSplitAndNoFoldIsEmpty(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		segments, most := anySegments.Draw(t, "takes"), rapid.SampledFrom([]int{2, 3, 5, math.MaxInt}).Draw(t, "folds")
		folds, count := split.Folds(segments, most)
		foldOf := map[string]int{}
		for i, segment := range segments {
			if fold, seen := foldOf[segment.Group]; seen && fold != folds[i] {
				t.Fatalf("group %s is in folds %d and %d", segment.Group, fold, folds[i])
			}
			foldOf[segment.Group] = folds[i]
		}
		used := slices.Compact(slices.Sorted(slices.Values(folds)))
		if count != min(most, len(foldOf)) || len(used) != count || used[count-1] != count-1 {
			t.Fatalf("%d groups fill the folds %v of %d", len(foldOf), used, count)
		}
		shuffled := rapid.Permutation(segments).Draw(t, "order")
		again, _ := split.Folds(shuffled, most)
		for i, segment := range shuffled {
			if again[i] != foldOf[segment.Group] {
				t.Fatalf("group %s changes its fold with the order of the videos", segment.Group)
			}
		}
	})
}

func TestEachLabelOfSingleClipsIsSpreadEvenly(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		var segments []featurecache.Segment
		for i, label := range rapid.SliceOfN(rapid.SampledFrom([]string{"a", "b", "c"}), 2, 40).Draw(t, "labels") {
			segments = append(segments, segment(fmt.Sprint(i), label))
		}
		folds, count := split.Folds(segments, 5)
		for _, label := range featurecache.Labels(segments) {
			clips := make([]int, count)
			for i, segment := range segments {
				if segment.Rows[0].Label == label {
					clips[folds[i]]++
				}
			}
			if slices.Max(clips)-slices.Min(clips) > 1 {
				t.Fatalf("the folds have %v clips of %s", clips, label)
			}
		}
	})
}

func TestSingleGroupLabelsAreThoseWithRowsInOnlyOneGroup(t *testing.T) {
	got := split.SingleGroupLabels([]featurecache.Segment{segment("ana", "wave", "jump"), segment("ana", "jump"), segment("bo", "wave", "fall")})
	if want := []string{"fall", "jump"}; !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}

func TestSplittingBetweenRowsKeepsEveryRowAndSliceOnce(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		whole := featurecache.Segment{Entry: &featurecache.Entry{Slices: make([]featurecache.Slice, 300)}, To: 300, End: 60}
		for i := range whole.Entry.Slices {
			whole.Entry.Slices[i].Offset = float64(i) / 5
		}
		for _, start := range slices.Sorted(slices.Values(rapid.SliceOfN(rapid.Float64Range(0, 50), 1, 10).Draw(t, "starts"))) {
			whole.Rows = append(whole.Rows, dataset.Row{Start: start, End: start + rapid.Float64Range(0.1, 9).Draw(t, "seconds")})
		}
		var rows []dataset.Row
		reach, groups := 0, map[string]bool{}
		for _, piece := range split.BetweenRows(whole) {
			if piece.From != reach || piece.To < piece.From || groups[piece.Group] {
				t.Fatalf("piece %s has slices %d to %d after %d", piece.Group, piece.From, piece.To, reach)
			}
			if slices.ContainsFunc(rows, func(row dataset.Row) bool { return row.End > piece.Rows[0].Start }) {
				t.Fatalf("piece %s cuts through overlapping rows", piece.Group)
			}
			reach, groups[piece.Group], rows = piece.To, true, append(rows, piece.Rows...)
		}
		if reach != whole.To || !slices.Equal(rows, whole.Rows) {
			t.Fatalf("the pieces reach slice %d, with the rows %v", reach, rows)
		}
	})
}
