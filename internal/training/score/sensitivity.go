package score

import (
	"maps"
	"slices"

	"github.com/kinetrace/kinetrace/model/bundle"
	"github.com/kinetrace/kinetrace/stream/detect"
)

// OperatingPoint is a label's events at one sensitivity.
type OperatingPoint struct {
	Sensitivity float64 `json:"sensitivity"`
	Events
}

// sensitivitySteps divides the range of sensitivities.
const sensitivitySteps = 10

// Sweep returns a label's events at each tenth of sensitivity, from 0 to 1. The other labels
// keep their settings.
func Sweep(replays []*Replay, label string) []OperatingPoint {
	points := make([]OperatingPoint, sensitivitySteps+1)
	for i := range points {
		sensitivity := float64(i) / sensitivitySteps
		each := matchUnder(replays, []string{label}, detect.LabelSettings{Sensitivity: &sensitivity})
		points[i] = OperatingPoint{sensitivity, each[label]}
		if _, occurs := each[label]; !occurs {
			points[i].Events = eventTally{}.result(seconds(replays))
		}
	}
	return points
}

// Trials counts the actions that a bundle finds as it was trained, and under a range of stricter
// settings. The replays must be of that bundle.
func Trials(b *bundle.Bundle, replays []*Replay) (trials []bundle.Trial) {
	try := func(s detect.LabelSettings) (anyFound bool) {
		rule := s.Rule(b.Events)
		trial := bundle.Trial{Threshold: rule.Threshold, Windows: rule.Windows, MinSeconds: s.MinSeconds, Found: map[string]int{}}
		for label, events := range matchUnder(replays, b.Labels, s) {
			if events.Matched > 0 {
				trial.Found[label] = events.Matched
			}
		}
		trials = append(trials, trial)
		return len(trial.Found) > 0
	}
	for i := range sensitivitySteps/2 + 1 {
		try(detect.LabelSettings{Sensitivity: new(float64(i) / sensitivitySteps)})
	}
	// A strict threshold or duration may come with a higher sensitivity.
	for _, sensitivity := range []float64{detect.TrainedSensitivity, 0.7, 1} {
		for _, threshold := range []float64{0.9, 0.95, 0.99, 0.999} {
			try(detect.LabelSettings{Sensitivity: &sensitivity, Threshold: threshold})
		}
		for _, seconds := range []float64{1, 1.5, 2, 3, 5, 10, 30, 120} {
			if !try(detect.LabelSettings{Sensitivity: &sensitivity, MinSeconds: seconds}) {
				break
			}
		}
	}
	return trials
}

// matchUnder returns each label's events when some labels are given other settings.
func matchUnder(replays []*Replay, labels []string, s detect.LabelSettings) map[string]Events {
	again := slices.Clone(replays)
	for i, r := range replays {
		again[i] = new(*r)
		again[i].Settings = map[string]detect.LabelSettings{}
		maps.Copy(again[i].Settings, r.Settings)
		for _, label := range labels {
			again[i].Settings[label] = s
		}
	}
	_, each := MatchEvents(again)
	return each
}
