package featurecache

import (
	"context"
	"errors"
	"fmt"

	"github.com/kinetrace/kinetrace/internal/training/dataset"
	"github.com/kinetrace/kinetrace/model"
	"github.com/kinetrace/kinetrace/vision/capture"
)

// Probe decodes the first frame of each video, and returns an error that lists those for which this
// fails.
func Probe(ctx context.Context, videos []dataset.Video) error {
	problems := make([]error, len(videos))
	// The only possible error is an interruption, which just leaves the list incomplete.
	_ = model.Parallel(ctx, len(videos), func(i int) error {
		if err := probe(videos[i]); err != nil {
			problems[i] = atFirstRow(videos[i], err)
		}
		return nil
	})
	return errors.Join(problems...)
}

func probe(v dataset.Video) error {
	video, err := Open(v.Path, v.FPS)
	if err != nil {
		return err
	}
	defer video.Close()
	if _, err := video.Probe(); err != nil {
		return fmt.Errorf("%s: %w", v.Path, err)
	}
	return nil
}

// Open opens a video of a data set. fps is the frame rate that the user gave for it, or 0.
func Open(path string, fps float64) (*capture.Video, error) {
	video, err := capture.OpenFile(path)
	if err == nil {
		video.Correct(capture.Corrections{FPS: fps})
	}
	return video, err
}

// atFirstRow prefixes an error about a video with the first manifest row that lists the video.
func atFirstRow(video dataset.Video, err error) error {
	if place := video.Rows[0].Place; place != video.Path {
		return fmt.Errorf("%s: %w", place, err)
	}
	return err
}
