package train

import (
	"context"
	"fmt"
	"math"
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

// calibration collects held-out windows of one channel.
type calibration struct {
	all, taught []model.Scored
	novelties   []float64 // of the taught
	farthest    float64
}

func (c *calibration) add(b *bundle.Bundle, clip int, label string, evidence []float64, novelty float64) {
	s := model.Scored{Clip: clip, Class: slices.Index(b.Labels, label), Evidence: evidence}
	if s.Class < 0 {
		return
	}
	c.all, c.farthest = append(c.all, s), max(c.farthest, novelty)
	if label != dataset.Background && floats.MaxIdx(evidence) == s.Class {
		c.taught, c.novelties = append(c.taught, s), append(c.novelties, novelty)
	}
}

// result returns the softmax temperature and the novelty limit.
func (c *calibration) result() (temperature, novelty float64) {
	if len(c.taught) == 0 {
		return model.FitTemperature(c.all), c.farthest
	}
	weights := model.Balance(c.taught)
	stat.SortWeighted(c.novelties, weights)
	return model.FitTemperature(c.all), stat.Quantile(knownShare, stat.Empirical, c.novelties, weights)
}

// motionCalibration collects the moving windows of the rows whose label is wanted.
func motionCalibration(b *bundle.Bundle, replays []*score.Replay, wanted func(label string) bool) (c calibration) {
	clips := 0
	for _, r := range replays {
		for i, clip := range r.RowScores {
			clips++
			for _, w := range clip.Windows {
				if label := r.Segment.Rows[i].Label; w.Still == 0 && wanted(label) {
					c.add(b, clips, label, w.Evidence, w.Novelty)
				}
			}
		}
	}
	return c
}

// calibrate sets the temperature and the novelty limit of the trajectories from held-out replays.
func calibrate(b *bundle.Bundle, replays []*score.Replay) error {
	c := motionCalibration(b, replays, func(string) bool { return true })
	if len(c.all) == 0 {
		return fmt.Errorf("%w for long enough to learn from; film closer, or for longer", errNoMotion)
	}
	b.Temperature, b.Novelty = c.result()
	return nil
}

// calibratePosture does the same for the posture. Others are held-out windows of the built-in examples.
func calibratePosture(b *bundle.Bundle, replays []*score.Replay, others []model.Scored) {
	c := calibration{all: others}
	clips := 0
	for _, r := range replays {
		for i, row := range r.Segment.Rows {
			clips++
			class := slices.Index(b.Labels, row.Label)
			for _, s := range r.PosturesOf(i, class >= 0 && b.Posture.Labels[class].Held) {
				c.add(b, clips, row.Label, s.Evidence, s.Novelty)
			}
		}
	}
	b.Posture.Temperature, b.Posture.Novelty = c.result()
	b.Posture.Novelty = max(b.Posture.Novelty, 0.1)
}

// chooseEventRule sets the rule that gives the best events on held-out replays.
func chooseEventRule(ctx context.Context, b *bundle.Bundle, replays []*score.Replay) error {
	var rules []bundle.EventRule
	for _, threshold := range []float64{0.5, 0.3, 0.7, 0.85} {
		for _, windows := range []float64{0.7, 0.9, 1.2, 1.6, 2.5, 4, 6, 9} {
			// One window that is less than certain is not enough with posture: a single pose can be a mistake.
			if b.Posture != nil && windows < 0.9 {
				continue
			}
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
			endPenalty*float64(rule.Pause)*model.SliceSeconds
		if b.Posture == nil {
			scores[i] += strictnessBonus * (rule.Threshold + min(rule.Windows, 2))
			return nil
		}
		// In its own scene a bundle with posture is so sure that most rules tie. Elsewhere a strict rule
		// misses actions and a lax one invents them, so any other than the middle one must earn its place.
		const middleThreshold, middleWindows, thresholdPenalty, windowsPenalty = 0.5, 1.2, 0.2, 0.03
		scores[i] -= thresholdPenalty*math.Abs(rule.Threshold-middleThreshold) + windowsPenalty*math.Abs(math.Log(rule.Windows/middleWindows))
		return nil
	})
	b.Events = rules[floats.MaxIdx(scores)]
	return err
}

// chooseCautions lowers the odds of each label that raises many false events in the held-out replays, and
// brings those up to date. Training gives a label the weight of the whole background, so it wins against any
// small part of that which resembles it, as waving does against other gestures.
func chooseCautions(b *bundle.Bundle, replays []*score.Replay) {
	if b.Posture == nil || !slices.Contains(b.Labels, dataset.Background) {
		return
	}
	// Elsewhere an action's odds are lower than in its own scene, so a caution must clearly help.
	const leastFalse, leastGain, mostCaution = 10, 0.03, 4
	_, first := score.MatchEvents(replays)
	for class, label := range b.Labels {
		if first[label].False < leastFalse {
			continue
		}
		l, chosen, best := &b.Posture.Labels[class], 0.0, first[label].F1+leastGain
		set := func(caution float64) {
			for _, r := range replays {
				r.Shift(class, (l.Caution-caution)*b.Temperature)
			}
			l.Caution = caution
		}
		for caution := 1.0; caution <= mostCaution; caution++ {
			set(caution)
			if _, each := score.MatchEvents(replays); each[label].F1 > best {
				chosen, best = caution, each[label].F1
			}
		}
		set(chosen)
	}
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
