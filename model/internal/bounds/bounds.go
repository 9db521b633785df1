// Package bounds checks settings and stored numbers, with errors that name
// the value and what is allowed. NaN is outside every range.
package bounds

import (
	"fmt"
	"slices"
)

// Range reports a value outside low to high, both included.
func Range[T int | float32 | float64](name string, value, low, high T) error {
	if value >= low && value <= high {
		return nil
	}
	return fmt.Errorf("%s is %v, want %v to %v", name, value, low, high)
}

// Each reports a list that does not have this length, or has a value outside low to high.
func Each[T float32 | float64](name string, values []T, length int, low, high T) error {
	if len(values) != length {
		return fmt.Errorf("%s has %d values, want %d", name, len(values), length)
	}
	for _, value := range values {
		if value >= low && value <= high {
			continue
		}
		return Range("a value of "+name, value, low, high)
	}
	return nil
}

// OneOf reports a value that is not among the allowed ones.
func OneOf[T ~string](name string, value T, allowed ...T) error {
	if slices.Contains(allowed, value) {
		return nil
	}
	return fmt.Errorf("%s is %q, want one of %q", name, value, allowed)
}
