package model

// Set is the labelled clips that a method learns from, divided into folds for
// cross-validation.
type Set struct {
	Shape Shape
	// Classes is the number of classes. Each has at least one clip, but not always one in
	// every fold: all its clips may be in the same fold.
	Classes int
	// Folds is at least 2, and each fold has a clip.
	Folds int
	Clips []TrainingClip
	// Variants show clips under other conditions, such as a tilted camera. A method may
	// learn from them, and must not validate on them. Trajectories and Read number them
	// after the clips.
	Variants []Variant
	Seed     uint64
	// Trajectories returns the number of trajectories in each of the Lead+Length slices of
	// the clip with this index. That is much cheaper than reading the slices.
	Trajectories func(clip int) []int
	// Read calls visit with each of a clip's slices from index from up to, but not
	// including, index to. If mirrored is true, they are those of the video flipped from
	// left to right. Visit must not keep them. They are quantized anew at each call, so
	// that memory does not grow with the set. Read and Trajectories are safe for
	// concurrent use.
	Read func(clip, from, to int, mirrored bool, visit func(*Slice)) error
}

// TrainingClip describes one example in a [Set]: at most 30 s of one class, in which
// something moves.
type TrainingClip struct {
	Class, Fold int
	// Lead is the number of slices that come before the clip's own. They give a scorer the
	// same past at the clip's first windows as it would have on a live camera.
	Lead int
	// Length counts the clip's own slices: at least 1.
	Length int
}

// Variant is a transformed copy of a clip, with that clip's class and fold. The two
// share the weight of one clip.
type Variant struct {
	TrainingClip
	// Of is the clip's index.
	Of int
}

// End is the index after the clip's last slice.
func (c TrainingClip) End() int { return c.Lead + c.Length }
