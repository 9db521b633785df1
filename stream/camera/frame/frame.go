// Package frame is what happens to each decoded frame. Files, live cameras and the
// trainer all go through [Step], so they cannot come to differ. Pacing a file and
// deciding that a camera's frame is too late are left to the callers.
package frame

import (
	"context"

	"github.com/kinetrace/kinetrace/vision"
	"github.com/kinetrace/kinetrace/vision/capture"
)

// Stage is the first step of an analysis.
type Stage struct {
	// Wants is asked once for every frame whether to analyse it. The others are never converted.
	Wants func(offset float64) bool
	// Push takes each frame that is wanted. The picture is valid only during the call.
	Push func(p *vision.Picture, offset float64)
}

// Step offers a stage the frame that the video has just decoded. A frame that is
// late is not analysed, and counts as dropped if the stage wanted it.
func Step(video *capture.Video, offset float64, late bool, stage Stage) (dropped bool, err error) {
	if wanted := stage.Wants(offset); !wanted || late {
		return wanted, nil
	}
	p, err := video.Picture()
	if err == nil {
		stage.Push(p, offset)
	}
	return false, err
}

// Play steps through a whole file as fast as it can. Its errors are those of [capture.Video.Each].
func Play(ctx context.Context, video *capture.Video, stage Stage) error {
	return video.Each(ctx, func(offset float64) error {
		_, err := Step(video, offset, false, stage)
		return err
	})
}
