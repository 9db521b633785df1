package teach

import (
	"bytes"
	"context"
	"fmt"
	"slices"

	"github.com/kinetrace/kinetrace/internal/recognizer/job"
	"github.com/kinetrace/kinetrace/internal/recognizer/refusal"
	"github.com/kinetrace/kinetrace/internal/training/dataset"
	"github.com/kinetrace/kinetrace/internal/training/evaluate"
	"github.com/kinetrace/kinetrace/internal/training/featurecache"
	"github.com/kinetrace/kinetrace/internal/training/report"
	"github.com/kinetrace/kinetrace/internal/training/score"
	"github.com/kinetrace/kinetrace/internal/training/train"
	"github.com/kinetrace/kinetrace/model/bundle"
)

// LeastExamples of each action leave two to learn from while one is held out.
// It is also the number of folds.
const LeastExamples = 3

// Job is the training, for the program to run and to serve.
var Job = job.Kind[order, Outcome]{Name: "training", Niceness: 10, Do: learn}

// order says what to learn from, and what to compare with.
type order struct {
	Data  string
	Cache featurecache.Cache
	// Current is the file of the bundle in use, and Seen names the videos that
	// it is known to have been trained on.
	Current []byte
	Seen    []string
}

// Outcome is a new bundle's file, and what is known of it.
type Outcome struct {
	Bundle []byte
	// Videos names those that it was trained on.
	Videos     []string
	Report     []byte
	Comparison Comparison
	Notes      []string
}

// Comparison sets two bundles side by side. The new one's scores are cross-validated:
// each example is judged by a bundle that was trained without it.
type Comparison struct {
	// Current is the id of the bundle that was in use.
	Current string `json:"current"`
	// All is on every example, and Unseen on those that the current bundle is
	// not known to have been trained on. Where they differ, only Unseen is fair.
	All    Pair `json:"all"`
	Unseen Pair `json:"unseen"`
	// Untaught are the examples' labels that the current bundle lacks.
	Untaught []string `json:"untaught"`
}

// Pair is two scores on the same examples.
type Pair struct {
	Examples int   `json:"examples"`
	New      Score `json:"new"`
	Current  Score `json:"current"`
}

// Score counts the examples that got their label, and their events.
type Score struct {
	Correct int          `json:"correct"`
	Events  score.Events `json:"events"`
}

// CheckEnough says what to add before these examples can be trained on.
func CheckEnough(examples []Example) error {
	counts := map[string]int{}
	for _, e := range examples {
		counts[e.Label]++
	}
	delete(counts, dataset.Background)
	if len(counts) == 0 {
		return refusal.Conflict.Errorf("there is nothing to learn yet: add %d examples of an action", LeastExamples)
	}
	for _, e := range examples {
		if n := counts[e.Label]; n > 0 && n < LeastExamples {
			return refusal.Conflict.Errorf("%q has %d of the %d examples that an action needs: add more, or delete them", e.Label, n, LeastExamples)
		}
	}
	return nil
}

func learn(ctx context.Context, o order, progress job.Progress) (out Outcome, err error) {
	stage := func(name string, from, to float64) featurecache.Progress {
		progress(name, from)
		return func(share float64) { progress(name, from+share*(to-from)) }
	}
	current, err := bundle.Decode(o.Current)
	if err != nil {
		return out, err
	}
	set, err := load(o.Data)
	if err != nil {
		return out, err
	}
	settings, notes, err := train.Default().Prepare(ctx, func(string) (func(float64), func()) {
		return stage("Downloading the pose network", 0, 0), func() {}
	})
	if err != nil {
		return out, err
	}
	f, err := featurecache.LoadVariants(ctx, set, settings.Features, settings.Variants(set), o.Cache, stage("Reading the examples", 0, 0.2))
	if err != nil {
		return out, err
	}
	trained, err := train.Train(ctx, f.Segments, settings, stage("Learning", 0.2, 0.45))
	if err != nil {
		return out, err
	}
	heldOut, err := evaluate.CrossValidate(ctx, f, evaluate.Plan{Settings: settings, Folds: LeastExamples}, stage("Testing on held-out examples", 0.45, 0.9))
	if err != nil {
		return out, err
	}
	if err := heldOut.Tune(ctx, nil); err != nil {
		return out, err
	}
	// The current bundle may have other features. If not, they are in the cache.
	if f, err = featurecache.Load(ctx, set, current.Features, o.Cache, stage("Testing the current bundle", 0.9, 0.97)); err != nil {
		return out, err
	}
	tested, err := evaluate.Test(ctx, f, current)
	if err != nil {
		return out, err
	}
	var html bytes.Buffer
	if err := report.Write(ctx, &html, "Examples of bundle "+trained.Bundle.ID, heldOut); err != nil {
		return out, err
	}
	out = Outcome{Report: html.Bytes(), Notes: append(notes, trained.Notes...), Comparison: compare(heldOut.Replays, tested.Replays, o.Seen)}
	out.Comparison.Current = current.ID
	out.Comparison.Untaught = slices.DeleteFunc(set.Labels, func(l string) bool {
		l, _ = dataset.Label(l, current.Labels) // a set's labels are valid
		return l == dataset.Background || slices.Contains(current.Labels, l)
	})
	for _, video := range set.Videos {
		out.Videos = append(out.Videos, video.Name)
	}
	out.Bundle, err = trained.Bundle.Encode()
	return out, err
}

// load reads the examples. It renames their places, so that the trainer's errors name an example as the
// page does, and not by its file.
func load(data string) (*dataset.Set, error) {
	set, err := dataset.Load(data)
	if err != nil {
		return nil, err
	}
	for _, video := range set.Videos {
		for i, row := range video.Rows {
			video.Rows[i].Place = fmt.Sprintf("an example of %q", row.Label)
		}
	}
	return set, nil
}

// compare takes two replays of each video, in the same order.
func compare(fresh, current []*score.Replay, seen []string) Comparison {
	unseen := func(replays []*score.Replay) []*score.Replay {
		return slices.DeleteFunc(slices.Clone(replays), func(r *score.Replay) bool { return slices.Contains(seen, r.Segment.Name) })
	}
	return Comparison{All: pair(fresh, current), Unseen: pair(unseen(fresh), unseen(current))}
}

func pair(fresh, current []*score.Replay) (p Pair) {
	measure := func(replays []*score.Replay) Score {
		result := score.Measure(replays)
		s := Score{Events: result.Events}
		for _, l := range result.Labels {
			s.Correct += l.Correct
		}
		p.Examples = result.Clips
		return s
	}
	p.New = measure(fresh)
	p.Current = measure(current)
	return p
}
