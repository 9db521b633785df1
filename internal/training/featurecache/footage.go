// Package featurecache holds labelled video as the trainer sees it: the trajectories
// of each video, cached on disk, with its rows, and its split into folds.
package featurecache

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"math"
	"os"
	"slices"

	"github.com/kinetrace/kinetrace/internal/training/dataset"
	"github.com/kinetrace/kinetrace/model"
	"github.com/kinetrace/kinetrace/vision/capture"
)

// Take is a video, or a stretch of one, with its rows. It is never split across folds.
type Take struct {
	// Path opens the video, and Name is what the user calls it.
	Path, Name string
	Group      string
	// FPS is as in dataset.Video.
	FPS       float64
	Recording *Recording
	// From and To delimit its slices in the recording, and Start and End its seconds.
	From, To   int
	Start, End float64
	// Rows end within the video.
	Rows []dataset.Row
}

// Footage is a data set that has been decoded.
type Footage struct {
	Features model.Features
	Takes    []Take
	// Grouped says whether the groups are the user's, or one a video.
	Grouped bool
	// Notes are for the user to read.
	Notes []string
}

// Progress is told the share of a job that is done. It must be safe for concurrent use.
type Progress func(share float64)

// Load decodes the videos of a set that are not in the cache, on all cores. Its
// error lists every video and row that cannot be used.
func Load(ctx context.Context, set *dataset.Set, f model.Features, cache Cache, progress Progress) (*Footage, error) {
	if err := os.MkdirAll(string(cache), 0o700); err != nil {
		return nil, fmt.Errorf("cannot make the cache; give another with --cache: %w", err)
	}
	defer cache.trim()
	n := len(set.Videos)
	all := &Footage{Features: f, Takes: make([]Take, n), Grouped: set.Grouped, Notes: slices.Clone(set.Notes)}
	problems, contents, meter := make([]error, n), make([][sha256.Size]byte, n), newMeter(set.Videos, progress)
	err := model.Parallel(ctx, n, func(job int) error {
		i := meter.largestFirst[job]
		video := set.Videos[i]
		defer meter.reach(i, 1)
		var r *Recording
		var err error
		if contents[i], err = contentOf(video.Path); err == nil {
			r, err = cache.recording(ctx, video, contents[i], f, func(share float64) { meter.reach(i, share) })
		}
		if err == nil {
			all.Takes[i], problems[i] = newTake(video, r)
		} else {
			problems[i] = atFirstRow(video, err)
		}
		return nil
	})
	if err := cmp.Or(err, errors.Join(problems...)); err != nil {
		return nil, err
	}
	all.joinCopies(contents)
	for _, take := range all.Takes {
		if take.Recording.Damage != "" {
			all.Notes = append(all.Notes, fmt.Sprintf("%s is used as far as it goes: %s", take.Name, take.Recording.Damage))
		}
	}
	return all, nil
}

// Probe lists the videos that cannot be decoded, going by their first pictures.
func Probe(ctx context.Context, videos []dataset.Video) error {
	problems := make([]error, len(videos))
	// An interruption only cuts the list short.
	_ = model.Parallel(ctx, len(videos), func(i int) error {
		if err := probe(videos[i]); err != nil {
			problems[i] = atFirstRow(videos[i], err)
		}
		return nil
	})
	return errors.Join(problems...)
}

func probe(v dataset.Video) error {
	video, err := Open(v.Path, v.FPS)
	if err != nil {
		return err
	}
	defer video.Close()
	if _, err := video.Probe(); err != nil {
		return fmt.Errorf("%s: %w", v.Path, err)
	}
	return nil
}

// Open opens a video of a data set, with the rate that the user gave for it or 0.
func Open(path string, fps float64) (*capture.Video, error) {
	video, err := capture.OpenFile(path)
	if err == nil {
		video.Correct(capture.Corrections{FPS: fps})
	}
	return video, err
}

// atFirstRow adds to an error that names a video where a manifest lists it.
func atFirstRow(video dataset.Video, err error) error {
	if place := video.Rows[0].Place; place != video.Path {
		return fmt.Errorf("%s: %w", place, err)
	}
	return err
}

func newTake(video dataset.Video, r *Recording) (Take, error) {
	take := Take{Path: video.Path, Name: video.Name, Group: video.Group, FPS: video.FPS, Recording: r, To: len(r.Slices), End: r.Seconds, Rows: slices.Clone(video.Rows)}
	var problems []error
	if len(r.Slices) == 0 {
		return take, fmt.Errorf("%s: %s is a still picture or lasts under %g s", video.Rows[0].Place, video.Name, model.SliceSeconds)
	}
	for i, row := range take.Rows {
		// People round an end up, to the second.
		const slackSeconds = 1
		if row.Start >= r.Seconds || (row.End > r.Seconds+slackSeconds && !math.IsInf(row.End, 1)) {
			problem := fmt.Sprintf("%s: the range goes past the end of %s, at %.2f s; times are in seconds", row.Place, video.Name, r.Seconds)
			if r.Damage != "" {
				problem += ", and " + r.Damage
			}
			problems = append(problems, errors.New(problem))
		}
		take.Rows[i].End = min(row.End, r.Seconds)
	}
	return take, errors.Join(problems...)
}

// joinCopies puts videos of the same content into one group, so that no fold is
// tested on what it learned.
func (f *Footage) joinCopies(contents [][sha256.Size]byte) {
	first, copies, example := map[[sha256.Size]byte]int{}, 0, ""
	for i, content := range contents {
		original, seen := first[content]
		if !seen {
			first[content] = i
			continue
		}
		from, to := f.Takes[i].Group, f.Takes[original].Group
		if from == to {
			continue
		}
		copies, example = copies+1, cmp.Or(example, f.Takes[i].Name+" and "+f.Takes[original].Name)
		for k := range f.Takes {
			if f.Takes[k].Group == from {
				f.Takes[k].Group = to
			}
		}
	}
	if copies > 0 {
		f.Notes = append(f.Notes, fmt.Sprintf("%s are the same video, so their groups count as one (%d such in all)", example, copies))
	}
}

// Labels returns the labels of the takes' rows, sorted.
func Labels(takes []Take) []string {
	var labels []string
	for _, take := range takes {
		for _, row := range take.Rows {
			labels = append(labels, row.Label)
		}
	}
	slices.Sort(labels)
	return slices.Compact(labels)
}
