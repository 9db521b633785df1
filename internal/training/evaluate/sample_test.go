package evaluate

import (
	"cmp"
	"slices"
	"testing"

	"pgregory.net/rapid"

	"github.com/kinetrace/kinetrace/internal/training/dataset"
	"github.com/kinetrace/kinetrace/internal/training/featurecache"
	"github.com/kinetrace/kinetrace/internal/training/footage"
)

func TestASampleIsBoundedAndEachExcerptHasItsAction(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		segments := make([]featurecache.Segment, rapid.IntRange(1, 60).Draw(t, "videos"))
		for i := range segments {
			s := &segments[i]
			s.End, s.Entry = rapid.SampledFrom([]float64{2, 31, 5000}).Draw(t, "seconds"), &featurecache.Entry{Video: footage.Video{Content: [8]byte{byte(i)}}}
			for range rapid.IntRange(1, 5).Draw(t, "rows") {
				start := rapid.Float64Range(0, s.End-1).Draw(t, "start")
				s.Rows = append(s.Rows, dataset.Row{Label: rapid.SampledFrom([]string{"a", "b", dataset.Background}).Draw(t, "label"), Start: start, End: rapid.Float64Range(start+1, s.End).Draw(t, "end")})
			}
			slices.SortFunc(s.Rows, func(a, b dataset.Row) int { return cmp.Compare(a.Start, b.Start) })
		}
		chosen, seconds := sample(segments), 0.0
		for i, part := range chosen {
			seconds += part.End - part.Start
			outside := func(row dataset.Row) bool { return row.Start < part.Start || row.End > part.End }
			if len(part.Rows) == 0 || slices.ContainsFunc(part.Rows, outside) || firstAction(&part).Label != firstAction(&segments[i]).Label {
				t.Fatalf("%+v is the excerpt of %+v", part, segments[i])
			}
		}
		if len(chosen) == 0 || len(chosen) > sampleVideos || seconds > 1.5*sampleSeconds {
			t.Fatalf("the sample has %d videos and %g s", len(chosen), seconds)
		}
	})
}
