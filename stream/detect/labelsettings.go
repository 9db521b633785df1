package detect

import "github.com/kinetrace/kinetrace/model/bundle"

// LabelSettings override when the events of one label start. The zero value keeps the
// bundle's behaviour.
type LabelSettings struct {
	// Threshold is the probability above which a window is evidence for the label. It must
	// be below 1.
	Threshold float64 `json:"threshold"`
	// MinSeconds is how long the action must have lasted before its event starts.
	MinSeconds float64 `json:"min_seconds"`
}

// startRule says when the events of one label start. See [bundle.EventRule] and [LabelSettings].
type startRule struct {
	threshold, windows, minSeconds float64
}

// rule applies the settings to the bundle's rule.
func (s LabelSettings) rule(own bundle.EventRule) startRule {
	r := startRule{own.Threshold, own.Windows, s.MinSeconds}
	if s.Threshold != 0 {
		r.threshold = s.Threshold
	}
	return r
}
