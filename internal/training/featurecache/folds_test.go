package featurecache_test

import (
	"fmt"
	"math"
	"slices"
	"testing"

	"pgregory.net/rapid"

	"github.com/kinetrace/kinetrace/internal/training/dataset"
	"github.com/kinetrace/kinetrace/internal/training/featurecache"
)

func take(group string, labels ...string) featurecache.Take {
	t := featurecache.Take{Group: group}
	for _, label := range labels {
		t.Rows = append(t.Rows, dataset.Row{Label: label})
	}
	return t
}

var anyTakes = rapid.SliceOfN(rapid.Custom(func(t *rapid.T) featurecache.Take {
	labels := rapid.SliceOfN(rapid.SampledFrom([]string{"a", "b", "c"}), 1, 4).Draw(t, "labels")
	return take(fmt.Sprint(rapid.IntRange(0, 9).Draw(t, "group")), labels...)
}), 1, 30)

func TestAGroupIsNeverSplitAndNoFoldIsEmpty(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		takes, most := anyTakes.Draw(t, "takes"), rapid.SampledFrom([]int{2, 3, 5, math.MaxInt}).Draw(t, "folds")
		folds, count := featurecache.Folds(takes, most)
		foldOf := map[string]int{}
		for i, take := range takes {
			if fold, seen := foldOf[take.Group]; seen && fold != folds[i] {
				t.Fatalf("group %s is in folds %d and %d", take.Group, fold, folds[i])
			}
			foldOf[take.Group] = folds[i]
		}
		used := slices.Compact(slices.Sorted(slices.Values(folds)))
		if count != min(most, len(foldOf)) || len(used) != count || used[count-1] != count-1 {
			t.Fatalf("%d groups fill the folds %v of %d", len(foldOf), used, count)
		}
		shuffled := rapid.Permutation(takes).Draw(t, "order")
		again, _ := featurecache.Folds(shuffled, most)
		for i, take := range shuffled {
			if again[i] != foldOf[take.Group] {
				t.Fatalf("group %s changes its fold with the order of the videos", take.Group)
			}
		}
	})
}

func TestEachLabelOfSingleClipsIsSpreadEvenly(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		var takes []featurecache.Take
		for i, label := range rapid.SliceOfN(rapid.SampledFrom([]string{"a", "b", "c"}), 2, 40).Draw(t, "labels") {
			takes = append(takes, take(fmt.Sprint(i), label))
		}
		folds, count := featurecache.Folds(takes, 5)
		for _, label := range featurecache.Labels(takes) {
			clips := make([]int, count)
			for i, take := range takes {
				if take.Rows[0].Label == label {
					clips[folds[i]]++
				}
			}
			if slices.Max(clips)-slices.Min(clips) > 1 {
				t.Fatalf("the folds have %v clips of %s", clips, label)
			}
		}
	})
}

func TestConfinedLabelsAreInOneGroup(t *testing.T) {
	got := featurecache.Confined([]featurecache.Take{take("ana", "wave", "jump"), take("ana", "jump"), take("bo", "wave", "fall")})
	if want := []string{"fall", "jump"}; !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}

func TestApartKeepsEveryRowAndSliceOnce(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		whole := featurecache.Take{Recording: &featurecache.Recording{Slices: make([]featurecache.Slice, 300)}, To: 300, End: 60}
		for i := range whole.Recording.Slices {
			whole.Recording.Slices[i].Offset = float64(i) / 5
		}
		for _, start := range slices.Sorted(slices.Values(rapid.SliceOfN(rapid.Float64Range(0, 50), 1, 10).Draw(t, "starts"))) {
			whole.Rows = append(whole.Rows, dataset.Row{Start: start, End: start + rapid.Float64Range(0.1, 9).Draw(t, "seconds")})
		}
		var rows []dataset.Row
		reach, groups := 0, map[string]bool{}
		for _, piece := range whole.Apart() {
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
