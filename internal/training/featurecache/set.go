// Package featurecache extracts the trajectories of a data set's videos once, and caches them on
// disk. [Load] returns a [Set] of segments. Each [Segment] pairs a video's labelled rows with the
// cache [Entry] that holds its features.
package featurecache

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"os"
	"slices"

	"github.com/kinetrace/kinetrace/feature"
	"github.com/kinetrace/kinetrace/internal/training/augment"
	"github.com/kinetrace/kinetrace/internal/training/dataset"
	"github.com/kinetrace/kinetrace/model"
)

// Set is a data set whose videos have been decoded into features.
type Set struct {
	Features feature.Settings
	Segments []Segment
	// Grouped is true if the user named groups. Otherwise each video is its own group.
	Grouped bool
	// Notes are warnings for the user.
	Notes []string
}

// Progress receives the completed share of a job, from 0 to 1. It must be safe for concurrent use.
type Progress func(share float64)

// Load decodes the videos of a set that are not in the cache, on all cores. Its
// error lists every video and row that cannot be used.
func Load(ctx context.Context, set *dataset.Set, f feature.Settings, cache Cache, progress Progress) (*Set, error) {
	return LoadVariants(ctx, set, f, nil, cache, progress)
}

// LoadVariants is like [Load], and gives each segment a variant for each transform that the plan has
// for its video, in the plan's order. A nil plan has none.
func LoadVariants(ctx context.Context, set *dataset.Set, f feature.Settings, plan augment.Plan, cache Cache, progress Progress) (*Set, error) {
	if err := os.MkdirAll(string(cache), 0o700); err != nil {
		return nil, fmt.Errorf("cannot make the cache; give another with --cache: %w", err)
	}
	defer cache.trim()
	n := len(set.Videos)
	all := &Set{Features: f, Segments: make([]Segment, n), Grouped: set.Grouped, Notes: slices.Clone(set.Notes)}
	problems, contents, meter := make([]error, n), make([][sha256.Size]byte, n), newProgressMeter(set.Videos, progress)
	err := model.Parallel(ctx, n, func(job int) error {
		i := meter.largestFirst[job]
		video := set.Videos[i]
		defer meter.update(i, 1)
		var entries []*Entry
		var transforms []augment.Transform
		var err error
		if contents[i], err = contentOf(video.Path); err == nil {
			if plan != nil {
				transforms = plan(contents[i])
			}
			entries, err = cache.entries(ctx, video, contents[i], f, transforms, func(share float64) { meter.update(i, share) })
		}
		if err == nil {
			all.Segments[i], problems[i] = newSegment(video, entries, transforms)
		} else {
			problems[i] = atFirstRow(video, err)
		}
		return nil
	})
	if err := cmp.Or(err, errors.Join(problems...)); err != nil {
		return nil, err
	}
	all.joinCopies(contents)
	for _, segment := range all.Segments {
		if segment.Entry.Damage != "" {
			all.Notes = append(all.Notes, fmt.Sprintf("%s is used only up to where it is damaged: %s", segment.Name, segment.Entry.Damage))
		}
	}
	return all, nil
}

// joinCopies puts videos with identical content into one group, so that cross-validation never
// tests on a copy of a training video.
func (f *Set) joinCopies(contents [][sha256.Size]byte) {
	first, copies, example := map[[sha256.Size]byte]int{}, 0, ""
	for i, content := range contents {
		original, seen := first[content]
		if !seen {
			first[content] = i
			continue
		}
		from, to := f.Segments[i].Group, f.Segments[original].Group
		if from == to {
			continue
		}
		copies, example = copies+1, cmp.Or(example, f.Segments[i].Name+" and "+f.Segments[original].Name)
		for k := range f.Segments {
			if f.Segments[k].Group == from {
				f.Segments[k].Group = to
			}
		}
	}
	if copies > 0 {
		f.Notes = append(f.Notes, fmt.Sprintf("%s are the same video, so their groups count as one (%d duplicates in all)", example, copies))
	}
}
