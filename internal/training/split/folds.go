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

// Folds gives each take a fold, of at most n, by its group. It spreads each
// label's rows as evenly as the groups allow, and returns the number of folds.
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
	// The largest groups choose first, each the fold that has least of its labels.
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

// BetweenRows cuts a take between its rows, where they do not overlap, and makes each
// piece a group of its own.
func BetweenRows(t featurecache.Segment) []featurecache.Segment {
	var pieces []featurecache.Segment
	rest, reach := t, 0.0
	for i, first := 0, 0; i < len(t.Rows); i++ {
		reach = max(reach, t.Rows[i].End)
		piece := rest
		piece.Group, piece.Rows = fmt.Sprint(t.Name, "#", len(pieces)), t.Rows[first:i+1]
		if i+1 < len(t.Rows) {
			next := t.Rows[i+1].Start
			if next < reach {
				continue
			}
			// A row's last windows end after it does.
			piece.End = min(next+featurecache.LagSeconds, (reach+next)/2+featurecache.LagSeconds)
			piece.To = max(piece.From, sort.Search(t.To, func(s int) bool { return t.Entry.Slices[s].Offset >= piece.End }))
			rest.From, rest.Start, first = piece.To, piece.End, i+1
		}
		pieces = append(pieces, piece)
	}
	return pieces
}
