package model

import (
	"slices"

	"github.com/kinetrace/kinetrace/feature"
)

const (
	// SliceFrames is the length of a slice, and the step from a window to the next.
	SliceFrames = 5
	// WindowSlices is the length of a window: 30 frames.
	WindowSlices = 6
	// SliceSeconds is SliceFrames as a duration.
	SliceSeconds = float64(SliceFrames) / feature.FrameRate
)

// Slice is what the quantizer made of the trajectories that ended within
// [SliceFrames] frames. All its values are sums, so slices can be added.
type Slice struct {
	// Trajectories is the number of trajectories. If it is 0, all the sums are 0.
	Trajectories int
	// Counts holds how often each word was the nearest, one vocabulary after
	// the other. Each vocabulary's counts add up to Trajectories.
	Counts []float32
	// Residuals holds a vector for each word: the sum of the unit vectors from the word to
	// the descriptors that were nearest to it. It is empty unless [Vocabularies.Residuals]
	// is set.
	Residuals []float32
}

// Shape gives the sizes of the slices of one quantizer.
type Shape struct {
	// Words is the size of each vocabulary.
	Words []int
	// Residual is the length of one word's residual in each vocabulary, or 0.
	Residual []int
}

// Counts is the length of [Slice.Counts].
func (s Shape) Counts() int {
	n := 0
	for _, words := range s.Words {
		n += words
	}
	return n
}

// Residuals is the length of [Slice.Residuals].
func (s Shape) Residuals() int {
	n := 0
	for i, length := range s.Residual {
		n += s.Words[i] * length
	}
	return n
}

// NewSlice returns an empty slice of this shape.
func (s Shape) NewSlice() Slice {
	return Slice{Counts: make([]float32, s.Counts()), Residuals: make([]float32, s.Residuals())}
}

// Clear empties the slice and keeps its storage.
func (s *Slice) Clear() {
	if s.Trajectories > 0 {
		s.Trajectories = 0
		clear(s.Counts)
		clear(s.Residuals)
	}
}

// Clone returns a copy that shares nothing.
func (s *Slice) Clone() Slice {
	return Slice{s.Trajectories, slices.Clone(s.Counts), slices.Clone(s.Residuals)}
}
