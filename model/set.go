package model

// Set is the labelled footage that a method learns from.
type Set struct {
	Shape Shape
	// Classes counts the classes. Each has a clip, though not in every fold,
	// and a class may have all its clips in one.
	Classes int
	// Folds is at least 2, and each fold has a clip.
	Folds int
	Clips []TrainingClip
	Seed  uint64
	// Trajectories counts those in each of the Lead+Length slices of the clip
	// with this index, which is much cheaper than reading them.
	Trajectories func(clip int) []int
	// Read hands on a clip's slices from and up to these indexes, optionally as
	// seen in a mirror. Visit must not keep them. They are quantized anew at each
	// call, so that memory does not grow with the set. Both functions are safe
	// for concurrent use.
	Read func(clip, from, to int, mirrored bool, visit func(*Slice)) error
}

// TrainingClip is a stretch of one class in which something moves, of 30 s at the most.
type TrainingClip struct {
	Class, Fold int
	// Lead counts the slices before the clip that come with it, so that a
	// scorer can look back from its first windows as it would live.
	Lead int
	// Length counts the clip's own slices: at least 1.
	Length int
}

// End is the index after the clip's last slice.
func (c TrainingClip) End() int { return c.Lead + c.Length }
