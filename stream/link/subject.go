package link

import "strings"

// Overlap returns the pattern of the subjects that match both a and b, or "" if none does.
func Overlap(a, b string) string {
	x, y := strings.Split(a, "."), strings.Split(b, ".")
	for i := range min(len(x), len(y)) {
		switch {
		case x[i] == ">":
			return strings.Join(append(x[:i], y[i:]...), ".")
		case y[i] == ">":
			return strings.Join(x, ".")
		case x[i] == "*":
			x[i] = y[i]
		case y[i] != "*" && y[i] != x[i]:
			return ""
		}
	}
	if len(x) != len(y) {
		return ""
	}
	return strings.Join(x, ".")
}

// Covers reports whether pattern matches every subject that other does.
func Covers(pattern, other string) bool { return Overlap(pattern, other) == other }

// AnyCovers reports whether one of patterns Covers other.
func AnyCovers(patterns []string, other string) bool {
	for _, pattern := range patterns {
		if Covers(pattern, other) {
			return true
		}
	}
	return false
}
