package dataset

// Label returns a label that a user typed as a data set would read it. One that
// differs from a known label only in its spelling becomes that label.
func Label(typed string, known []string) (string, error) {
	label, err := cleanLabel(typed)
	if err != nil {
		return "", err
	}
	for _, other := range known {
		if nameKey(other) == nameKey(label) {
			return other, nil
		}
	}
	return label, nil
}
