package modeltest

import "gonum.org/v1/gonum/floats"

// Failer is what a test of package testing and one of package rapid have in common.
type Failer interface {
	Helper()
	Fatalf(format string, args ...any)
}

// Near fails the test unless each value is within an absolute or relative tolerance of the one wanted.
func Near(t Failer, what string, got, want []float64, tolerance float64) {
	t.Helper()
	if floats.HasNaN(got) || !floats.EqualApprox(got, want, tolerance) {
		t.Fatalf("%s: got %v, want %v", what, got, want)
	}
}

// Widen converts values to float64.
func Widen(x []float32) []float64 {
	wide := make([]float64, len(x))
	for i, v := range x {
		wide[i] = float64(v)
	}
	return wide
}
