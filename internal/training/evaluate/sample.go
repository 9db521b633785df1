package evaluate

import (
	"bytes"
	"maps"
	"slices"

	"github.com/kinetrace/kinetrace/internal/training/dataset"
	"github.com/kinetrace/kinetrace/internal/training/featurecache"
	"github.com/kinetrace/kinetrace/internal/training/score"
)

// The limits of a sample, which keep a test under disturbances quick.
const (
	sampleVideos  = 40
	sampleSeconds = 200
	// excerptSeconds is the most that is taken from one video, unless there are so few that they
	// would not fill the sample.
	excerptSeconds = 30
)

// sample returns excerpts of some segments, by the segments' indices. The labels take turns, and
// the videos' hashes order those of each label, so the choice does not depend on any result.
func sample(segments []featurecache.Segment) map[int]featurecache.Segment {
	byLabel, seen := map[string][]int{}, map[[8]byte]bool{}
	content := func(i int) []byte { return segments[i].Entry.Video.Content[:] }
	for i, s := range segments {
		if label := firstAction(&s).Label; !seen[s.Entry.Video.Content] {
			byLabel[label], seen[s.Entry.Video.Content] = append(byLabel[label], i), true
		}
	}
	for _, indices := range byLabel {
		slices.SortFunc(indices, func(a, b int) int { return bytes.Compare(content(a), content(b)) })
	}
	chosen, seconds, longest := map[int]featurecache.Segment{}, 0.0, max(excerptSeconds, sampleSeconds/float64(len(seen)))
	for turn := 0; len(chosen) < len(seen); turn++ {
		for _, label := range slices.Sorted(maps.Keys(byLabel)) {
			if len(chosen) == sampleVideos || seconds >= sampleSeconds {
				return chosen
			}
			if indices := byLabel[label]; turn < len(indices) {
				part := excerpt(segments[indices[turn]], longest)
				chosen[indices[turn]], seconds = part, seconds+part.End-part.Start
			}
		}
	}
	return chosen
}

// firstAction returns a segment's first action or, if it has none, its first row.
func firstAction(s *featurecache.Segment) dataset.Row {
	if actions := score.Actions(s.Rows); len(actions) > 0 {
		return actions[0].Row
	}
	return s.Rows[0]
}

// excerpt returns at most so many seconds of a segment, from shortly before its first action.
func excerpt(s featurecache.Segment, seconds float64) featurecache.Segment {
	// An action needs this long to raise its event, and its actor as long to be found before it.
	const marginSeconds = 3
	if s.End-s.Start <= seconds {
		return s
	}
	s.Start = max(s.Start, min(firstAction(&s).Start-marginSeconds, s.End-seconds))
	end := s.Start + seconds
	for _, row := range slices.Backward(s.Rows) {
		if row.Start < end && row.End > end && row.Start > max(end-marginSeconds, s.Start+marginSeconds) {
			end = row.Start // too little of it would be left
		}
	}
	var rows []dataset.Row
	for _, row := range s.Rows {
		if row.Start, row.End = max(row.Start, s.Start), min(row.End, end); row.Start < row.End {
			rows = append(rows, row)
		}
	}
	s.End, s.Rows = end, rows
	return s.Under(featurecache.Variant{Entry: s.Entry})
}
