package model

import (
	"cmp"

	"github.com/kinetrace/kinetrace/feature"
	"github.com/kinetrace/kinetrace/model/internal/bounds"
)

// CheckFeatures reports a feature setting that is out of range.
func CheckFeatures(f feature.Settings) error {
	return cmp.Or(
		bounds.Range("pixels", f.Pixels, 64*48, 1280*720),
		bounds.Range("step_frames", f.StepFrames, 1, SliceFrames),
		bounds.Range("steps", f.Steps, 3, 30),
		bounds.Range("seeds", f.Seeds, 8, 1024),
		bounds.Tagged("tuning", f.Tuning),
	)
}
