package config

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/kinetrace/kinetrace/internal/training/dataset"
	"github.com/kinetrace/kinetrace/model/bundle"
	"github.com/kinetrace/kinetrace/stream/camera"
	"github.com/kinetrace/kinetrace/stream/detect"
	"github.com/kinetrace/kinetrace/stream/message"
)

// labelSection is a "labels" section, at the top of the file or under a camera. Its keys are
// labels as the user typed them.
type labelSection map[string]labelEntry

type labelEntry struct {
	Sensitivity *float64       `yaml:"sensitivity"`
	Threshold   *float64       `yaml:"threshold"`
	MinDuration *time.Duration `yaml:"min_duration"`
}

// LabelSettings returns the settings of a camera that has this bundle and no section of its own.
func (r *Recognizer) LabelSettings(b *bundle.Bundle) map[string]detect.LabelSettings {
	settings := map[string]detect.LabelSettings{}
	r.labels.apply(settings, b.Labels)
	r.Sensitivities.Apply(settings, b.Labels)
	return settings
}

// CheckLabels returns what is wrong with the settings that are for all cameras. Each of their
// labels must be in the bundle of at least one camera.
func (r *Recognizer) CheckLabels(cameras []camera.Camera) error {
	if len(cameras) == 0 {
		return nil
	}
	labels := map[string]bool{}
	for _, c := range cameras {
		for _, label := range c.Bundle.Labels {
			labels[label] = true
		}
	}
	known := slices.Sorted(maps.Keys(labels))
	return errors.Join(r.labels.check(known, r.document.at), r.Sensitivities.Check(known))
}

// eventLabel returns the known label that a user means, if that label raises events.
func eventLabel(typed string, known []string) (string, error) {
	label := typed
	if !slices.Contains(known, typed) {
		label, _ = dataset.Label(typed, known) // an error leaves no label, which is reported below
	}
	if message.IsReserved(label) || !slices.Contains(known, label) {
		return "", fmt.Errorf("the bundle raises no such event; it has %q", slices.DeleteFunc(slices.Clone(known), message.IsReserved))
	}
	return label, nil
}

func (s labelSection) check(known []string, at locate) error {
	var problems []error
	listed := map[string]bool{}
	for _, typed := range slices.Sorted(maps.Keys(s)) {
		add := func(err error, key ...string) {
			problems = append(problems, at(err, append([]string{"labels", typed}, key...)...))
		}
		label, err := eventLabel(typed, known)
		if err == nil && listed[label] {
			err = fmt.Errorf("%q is listed twice", label)
		}
		listed[label] = true
		add(err)
		e := s[typed]
		if e.Sensitivity != nil {
			add(checkSensitivity(*e.Sensitivity), "sensitivity")
		}
		if e.Threshold != nil && !(*e.Threshold > 0 && *e.Threshold < 1) {
			add(errors.New("it must be above 0 and below 1"), "threshold")
		}
		if e.MinDuration != nil {
			add(between(*e.MinDuration, 0, 24*time.Hour), "min_duration")
		}
	}
	return errors.Join(problems...)
}

// apply overrides the settings of the known labels.
func (s labelSection) apply(settings map[string]detect.LabelSettings, known []string) {
	for typed, e := range s {
		if label, err := eventLabel(typed, known); err == nil {
			settings[label] = e.over(settings[label])
		}
	}
}

// over returns the settings with the entry's keys in place of theirs. A sensitivity also removes
// their threshold, which would undo it.
func (e labelEntry) over(s detect.LabelSettings) detect.LabelSettings {
	if e.Sensitivity != nil {
		s.Sensitivity, s.Threshold = e.Sensitivity, 0
	}
	if e.Threshold != nil {
		s.Threshold = *e.Threshold
	}
	if e.MinDuration != nil {
		s.MinSeconds = e.MinDuration.Seconds()
	}
	return s
}
