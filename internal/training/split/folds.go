// Package split divides labelled video into folds for cross-validation.
package split

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"sort"

	"github.com/kinetrace/kinetrace/internal/training/featurecache"
)

// Folds assigns each segment to one of at most n folds, keeping each group in one fold. It spreads
// each label's rows as evenly as the groups allow, and also returns the number of folds.
func Folds(segments []featurecache.Segment, n int) (folds []int, count int) {
	groups, totals := map[string]map[string]float64{}, map[string]float64{}
	sizes := map[string]int{}
	for _, segment := range segments {
		if groups[segment.Group] == nil {
			groups[segment.Group] = map[string]float64{}
		}
		for _, row := range segment.Rows {
			groups[segment.Group][row.Label]++
			totals[row.Label]++
			sizes[segment.Group]++
		}
	}
	count = min(n, len(groups))
	held, rows, assigned := make([]map[string]float64, count), make([]int, count), map[string]int{}
	for fold := range held {
		held[fold] = map[string]float64{}
	}
	// Greedy assignment: from the largest group down, put each in the fold that has the fewest rows
	// of its labels.
	for _, name := range slices.SortedFunc(maps.Keys(groups), func(a, b string) int {
		return cmp.Or(cmp.Compare(sizes[b], sizes[a]), cmp.Compare(a, b))
	}) {
		labels, best, least := slices.Sorted(maps.Keys(groups[name])), 0, 0.0
		for fold := range held {
			crowding := 0.0
			for _, label := range labels {
				crowding += groups[name][label] * held[fold][label] / (totals[label] * totals[label])
			}
			if fold == 0 || crowding < least || (crowding == least && rows[fold] < rows[best]) {
				best, least = fold, crowding
			}
		}
		for _, label := range labels {
			held[best][label] += groups[name][label]
		}
		assigned[name], rows[best] = best, rows[best]+sizes[name]
	}
	for _, segment := range segments {
		folds = append(folds, assigned[segment.Group])
	}
	return folds, count
}

// SingleGroupLabels returns the labels whose rows are all in one group.
func SingleGroupLabels(segments []featurecache.Segment) []string {
	group, spread := map[string]string{}, map[string]bool{}
	for _, segment := range segments {
		for _, row := range segment.Rows {
			if first, seen := group[row.Label]; !seen {
				group[row.Label] = segment.Group
			} else if first != segment.Group {
				spread[row.Label] = true
			}
		}
	}
	return slices.DeleteFunc(slices.Sorted(maps.Keys(group)), func(label string) bool { return spread[label] })
}

// BetweenRows cuts a segment between rows that do not overlap, and makes each piece its own group.
func BetweenRows(whole featurecache.Segment) []featurecache.Segment {
	var pieces []featurecache.Segment
	rest, reach := whole, 0.0
	for i, first := 0, 0; i < len(whole.Rows); i++ {
		reach = max(reach, whole.Rows[i].End)
		piece := rest
		piece.Group, piece.Rows = fmt.Sprint(whole.Name, "#", len(pieces)), whole.Rows[first:i+1]
		if i+1 < len(whole.Rows) {
			next := whole.Rows[i+1].Start
			if next < reach {
				continue
			}
			// Cut late enough to keep the row's last windows, which end after the row does.
			piece.End = min(next+featurecache.LagSeconds, (reach+next)/2+featurecache.LagSeconds)
			piece.To = max(piece.From, sort.Search(whole.To, func(s int) bool { return whole.Entry.Slices[s].Offset >= piece.End }))
			rest.From, rest.Start, first = piece.To, piece.End, i+1
		}
		pieces = append(pieces, piece)
	}
	return pieces
}
