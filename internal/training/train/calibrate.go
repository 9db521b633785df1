package train

import (
	"context"
	"fmt"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"

	"github.com/kinetrace/kinetrace/internal/training/actortrack"
	"github.com/kinetrace/kinetrace/internal/training/dataset"
	"github.com/kinetrace/kinetrace/internal/training/score"
	"github.com/kinetrace/kinetrace/model"
	"github.com/kinetrace/kinetrace/model/bundle"
)

// knownShare is the share of the actions' held-out windows that must fall within the novelty limit.
// Only correctly classified windows count, because the others often do not show the action.
const knownShare = 0.92

// calibrate sets the bundle's softmax temperature and novelty limit from held-out replays.
func calibrate(b *bundle.Bundle, replays []*score.Replay) error {
	var all, taught []model.Scored
	var novelties []float64
	clips, farthest := 0, 0.0
	for _, r := range replays {
		for i, clip := range r.RowScores {
			label := r.Segment.Rows[i].Label
			clips++
			for _, w := range clip.Windows {
				s := model.Scored{Clip: clips, Class: slices.Index(b.Labels, label), Evidence: w.Evidence}
				if s.Class < 0 || w.Still > 0 {
					continue
				}
				all, farthest = append(all, s), max(farthest, w.Novelty)
				if label != dataset.Background && floats.MaxIdx(w.Evidence) == s.Class {
					taught, novelties = append(taught, s), append(novelties, w.Novelty)
				}
			}
		}
	}
	if len(all) == 0 {
		return fmt.Errorf("%w for long enough to learn from; film closer, or for longer", errNoMotion)
	}
	b.Temperature = model.FitTemperature(all)
	if b.Novelty = farthest; len(taught) == 0 {
		return nil
	}
	weights := model.Balance(taught)
	stat.SortWeighted(novelties, weights)
	b.Novelty = stat.Quantile(knownShare, stat.Empirical, novelties, weights)
	return nil
}

// chooseEventRule sets the rule that gives the best events on held-out replays.
func chooseEventRule(ctx context.Context, b *bundle.Bundle, replays []*score.Replay) error {
	var rules []bundle.EventRule
	for _, threshold := range []float64{0.5, 0.3, 0.7, 0.85} {
		for _, windows := range []float64{0.7, 0.9, 1.2, 1.6, 2.5, 4, 6, 9} {
			for _, pause := range []int{2, 3, 5, 8} {
				rules = append(rules, bundle.EventRule{Threshold: threshold, Windows: windows, Pause: pause})
			}
		}
	}
	scores := make([]float64, len(rules))
	err := model.Parallel(ctx, len(rules), func(i int) error {
		candidate, again := *b, make([]*score.Replay, len(replays))
		candidate.Events = rules[i]
		for k, r := range replays {
			again[k] = &score.Replay{Segment: r.Segment, Bundle: &candidate, Windows: r.Windows}
		}
		events, _ := score.MatchEvents(again)
		// A rule's score is its event F1, less a penalty for each second by which events start
		// later than promptSeconds, and a smaller one for each second that they take to end. A
		// small bonus favours the stricter of two equally good rules, which does better on new
		// video.
		const promptSeconds, startPenalty, endPenalty, strictnessBonus = 0.85, 0.25, 0.02, 0.005
		rule := rules[i]
		scores[i] = events.F1 - startPenalty*max(0, events.MedianDelay-promptSeconds) -
			endPenalty*float64(rule.Pause)*model.SliceSeconds + strictnessBonus*(rule.Threshold+min(rule.Windows, 2))
		return nil
	})
	b.Events = rules[floats.MaxIdx(scores)]
	return err
}

// uncoveredNotes reports how much video no row covers, and where such video looks like one of the
// labelled actions.
func uncoveredNotes(replays []*score.Replay) []string {
	var total, uncovered float64
	var suspects []string
	for _, r := range replays {
		_, seconds := actortrack.Uncovered(r.Segment, r.Bundle.Actors)
		total, uncovered = total+r.Segment.End-r.Segment.Start, uncovered+seconds
		for _, e := range r.Unlabelled() {
			suspects = append(suspects, fmt.Sprintf("%s at %.1f s (%s)", r.Segment.Name, e.Start, e.Label))
		}
	}
	var notes []string
	if uncovered >= 1 {
		notes = append(notes, fmt.Sprintf("no row covers %.0f s of the %.0f s of video, which counts as background", uncovered, total))
	}
	if len(suspects) > 0 {
		notes = append(notes, "a row is probably missing where background looks like a taught label: "+dataset.Few(suspects))
	}
	return notes
}
