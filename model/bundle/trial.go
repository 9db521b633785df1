package bundle

// Trial says how many of the held-out actions raised their event under one rule.
type Trial struct {
	// Threshold and Windows are as in [EventRule]. MinSeconds is how long an action had to
	// last before its event started.
	Threshold  float64 `cbor:"threshold"`
	Windows    float64 `cbor:"windows"`
	MinSeconds float64 `cbor:"min_seconds"`
	// Found has the count for each label, unless that is 0.
	Found map[string]int `cbor:"found"`
}

// MostFound returns an upper bound on a label's held-out actions that raise their event under
// a rule: the lowest count among the trials that were no stricter. It reports false if there
// was no such trial.
func (t *Training) MostFound(label string, rule EventRule, minSeconds float64) (most int, known bool) {
	const rounding = 1e-9 // processors differ in the last bits of a power
	for _, trial := range t.Trials {
		laxer := trial.Threshold <= rule.Threshold+rounding && trial.Windows <= rule.Windows+rounding && trial.MinSeconds <= minSeconds
		if laxer && (!known || trial.Found[label] < most) {
			most, known = trial.Found[label], true
		}
	}
	return most, known
}
