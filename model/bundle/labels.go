package bundle

import "slices"

// WithLabels returns a copy of the bundle that has these labels, among which must be all its own.
// The added ones have no evidence yet. The bundle's method must be pullback, or mute.
func (b *Bundle) WithLabels(labels []string) *Bundle {
	numbers := make([]int, len(b.Labels))
	for class, label := range b.Labels {
		numbers[class] = slices.Index(labels, label)
	}
	with := *b
	with.ID, with.Format, with.file, with.Labels = "", 0, nil, labels
	with.Training.Clips = renumber(b.Training.Clips, len(labels), numbers)
	with.Training.Correct = renumber(b.Training.Correct, len(labels), numbers)
	if b.Method.Pullback != nil {
		with.Method.Pullback = b.Method.Pullback.WithClasses(len(labels), numbers)
	}
	if b.Posture != nil {
		with.Posture = new(*b.Posture)
		with.Posture.Labels = renumber(b.Posture.Labels, len(labels), numbers)
		with.Posture.Classifier = b.Posture.Classifier.WithClasses(len(labels)+1, append(numbers, len(labels)))
	}
	return &with
}

// renumber returns a list of this length, with values[k] at index numbers[k].
func renumber[T any](values []T, length int, numbers []int) []T {
	moved := make([]T, length)
	for k, value := range values {
		moved[numbers[k]] = value
	}
	return moved
}
