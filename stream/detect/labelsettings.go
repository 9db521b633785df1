package detect

import (
	"cmp"
	"math"
	"strings"

	"github.com/kinetrace/kinetrace/model/bundle"
)

// LabelSettings override when the events of one label start. The zero value keeps the
// bundle's behaviour.
type LabelSettings struct {
	// Sensitivity runs from 0 to 1, and nil means [TrainedSensitivity]. A higher one lowers
	// both the threshold and the amount of evidence that starts an event.
	Sensitivity *float64 `json:"sensitivity,omitempty"`
	// Threshold is the probability above which a window is evidence for the label. It must
	// be below 1. It replaces the threshold that Sensitivity gives.
	Threshold float64 `json:"threshold"`
	// MinSeconds is how long the action must have lasted before its event starts.
	MinSeconds float64 `json:"min_seconds"`
}

// TrainedSensitivity gives the rule that training chose.
const TrainedSensitivity = 0.5

// What the sensitivities 0 and 1 stand for.
const (
	// The thresholds span the probabilities that calibration gives: it keeps most of them
	// a few hundredths away from 0 and 1.
	strictestThreshold, laxestThreshold = 0.95, 0.02
	// windowsFactor multiplies the evidence that starts an event at 0, and divides it at 1.
	windowsFactor = 3
)

// Rule applies the sensitivity and the threshold to a bundle's rule. Between the trained
// rule and either end, the threshold's log-odds and the logarithm of the evidence change
// in proportion to the sensitivity.
func (s LabelSettings) Rule(trained bundle.EventRule) bundle.EventRule {
	r := trained
	if s.Sensitivity != nil && *s.Sensitivity != TrainedSensitivity {
		shift := *s.Sensitivity/TrainedSensitivity - 1 // from -1 to 1
		end := min(laxestThreshold, r.Threshold)
		if shift < 0 {
			end = max(strictestThreshold, r.Threshold)
		}
		share := math.Abs(shift)
		odds := math.Pow(r.Threshold/(1-r.Threshold), 1-share) * math.Pow(end/(1-end), share)
		r.Threshold, r.Windows = odds/(1+odds), r.Windows*math.Pow(windowsFactor, -shift)
	}
	r.Threshold = cmp.Or(s.Threshold, r.Threshold)
	return r
}

// SettingsOf returns a label's settings, whatever the letter case of its name: they outlast
// a change to a bundle that spells it otherwise.
func SettingsOf(settings map[string]LabelSettings, label string) LabelSettings {
	if s, ok := settings[label]; ok {
		return s
	}
	for name, s := range settings {
		if strings.EqualFold(name, label) {
			return s
		}
	}
	return LabelSettings{}
}

// startRule says when the events of one label start. See [bundle.EventRule] and [LabelSettings].
type startRule struct {
	threshold, windows, minSeconds float64
}

func (s LabelSettings) rule(trained bundle.EventRule) startRule {
	r := s.Rule(trained)
	return startRule{r.Threshold, r.Windows, s.MinSeconds}
}
