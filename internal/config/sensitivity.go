package config

import (
	"errors"
	"fmt"
	"strconv"
	"strings"

	"github.com/kinetrace/kinetrace/stream/detect"
	"github.com/kinetrace/kinetrace/stream/message"
)

// Sensitivities is the value of the flag --sensitivity, which may be repeated.
type Sensitivities []sensitivity

// sensitivity is for one label or, if that is empty, for all that have none of their own.
type sensitivity struct {
	label string
	value float64
}

// SensitivityUsage describes the flag.
const SensitivityUsage = "how readily a label raises events: from 0 to 1, where 0.5 is as trained; without LABEL, for all; may be repeated"

func checkSensitivity(value float64) error {
	if !(value >= 0 && value <= 1) {
		return errors.New("it must be a number from 0 to 1, where 0.5 is as trained")
	}
	return nil
}

// Set adds one use of the flag.
func (s *Sensitivities) Set(text string) error {
	at := strings.LastIndex(text, "=") // a label may have one too
	value, err := strconv.ParseFloat(strings.TrimSpace(text[at+1:]), 64)
	if err != nil || at == 0 {
		return errors.New("write a label and a number, as in falling=0.7, or a number alone")
	}
	*s = append(*s, sensitivity{text[:max(at, 0)], value})
	return checkSensitivity(value)
}

// String returns the flag's default, which is none.
func (*Sensitivities) String() string { return "" }

// Type names the flag's value.
func (*Sensitivities) Type() string { return "[LABEL=]N" }

// Check returns an error for each label that raises no event among the known ones.
func (s Sensitivities) Check(known []string) error {
	var problems []error
	for _, each := range s {
		if _, err := eventLabel(each.label, known); err != nil && each.label != "" {
			problems = append(problems, fmt.Errorf("--sensitivity of %q: %w", each.label, err))
		}
	}
	return errors.Join(problems...)
}

// Apply overrides the settings of the known labels. If one is given twice, the later counts.
func (s Sensitivities) Apply(settings map[string]detect.LabelSettings, known []string) {
	for _, each := range s {
		for _, label := range known {
			if each.label == "" && !message.IsReserved(label) {
				settings[label] = labelEntry{Sensitivity: &each.value}.over(settings[label])
			}
		}
	}
	for _, each := range s {
		labelSection{each.label: {Sensitivity: &each.value}}.apply(settings, known)
	}
}
