package plan

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/kinetrace/kinetrace/internal/training/dataset"
	"github.com/kinetrace/kinetrace/model/bundle"
	"github.com/kinetrace/kinetrace/stream/camera"
	"github.com/kinetrace/kinetrace/stream/detect"
)

// LabelWarning says that a label can hardly raise an event under its settings.
type LabelWarning struct {
	Label, Reason string
	// Cameras names the first few of the cameras that have those settings.
	Cameras string
}

func (w LabelWarning) String() string {
	return fmt.Sprintf("%q can hardly fire on %s: %s", w.Label, w.Cameras, w.Reason)
}

// LabelWarnings returns a warning for each setting that leaves a label few of its events.
func LabelWarnings(cameras []camera.Camera) []LabelWarning {
	affected := map[LabelWarning][]string{}
	for _, c := range cameras {
		for _, label := range c.Bundle.Labels {
			if reason := tooStrict(c.Bundle, label, detect.SettingsOf(c.Labels, label)); reason != "" {
				w := LabelWarning{Label: label, Reason: reason}
				affected[w] = append(affected[w], c.Name)
			}
		}
	}
	var warnings []LabelWarning
	for w := range maps.Keys(affected) {
		w.Cameras = dataset.Few(affected[w])
		warnings = append(warnings, w)
	}
	slices.SortFunc(warnings, func(a, b LabelWarning) int { return strings.Compare(a.String(), b.String()) })
	return warnings
}

// tooStrict says why a label can hardly fire under some settings, or returns "".
func tooStrict(b *bundle.Bundle, label string, s detect.LabelSettings) string {
	if s == (detect.LabelSettings{}) {
		return ""
	}
	usual, _ := b.Training.MostFound(label, b.Events, 0)
	if usual == 0 {
		return probablyTooStrict(s)
	}
	// A label can hardly fire if it keeps less than this share of its events.
	const keptShare = 1.0 / 3
	found, known := b.Training.MostFound(label, s.Rule(b.Events), s.MinSeconds)
	if !known || float64(found) >= keptShare*float64(usual) {
		return ""
	}
	reason := fmt.Sprintf("with %s, at most %d of its held-out examples raise an event, against %d as trained", describe(s), found, usual)
	if s.MinSeconds > 0 {
		reason += "; min_duration suits only an action that goes on for longer than that"
	}
	return reason
}

// probablyTooStrict judges the settings of a label about which the bundle has no trials.
func probablyTooStrict(s detect.LabelSettings) string {
	// Calibration seldom gives a higher probability, and a short action such as a fall is over
	// in less time.
	const rareThreshold, shortSeconds = 0.98, 1.5
	const unmeasured = "; the bundle does not record how its examples fare, so train it again to have this measured"
	switch {
	case s.Threshold >= rareThreshold:
		return fmt.Sprintf("few windows reach a threshold of %g", s.Threshold) + unmeasured
	case s.MinSeconds >= shortSeconds:
		return fmt.Sprintf("if it is a short action, such as a fall, it is over before a min_duration of %gs", s.MinSeconds) + unmeasured
	}
	return ""
}

// describe lists the settings by their keys in a config.
func describe(s detect.LabelSettings) string {
	var keys []string
	if s.Sensitivity != nil {
		keys = append(keys, fmt.Sprintf("sensitivity %g", *s.Sensitivity))
	}
	if s.Threshold != 0 {
		keys = append(keys, fmt.Sprintf("threshold %g", s.Threshold))
	}
	if s.MinSeconds != 0 {
		keys = append(keys, fmt.Sprintf("min_duration %gs", s.MinSeconds))
	}
	return strings.Join(keys, " and ")
}
