package recognizer

import (
	"context"
	"errors"
	"fmt"
	"runtime"

	"golang.org/x/sync/errgroup"

	"github.com/kinetrace/kinetrace/internal/archive/annotate"
	"github.com/kinetrace/kinetrace/internal/training/dataset"
	"github.com/kinetrace/kinetrace/stream/camera"
	"github.com/kinetrace/kinetrace/stream/message"
)

// playFiles plays one file for each core at a time or, in real time, all at
// once. A file that fails does not stop the others. Its error lists all that
// makes the result incomplete.
func (r *run) playFiles(ctx context.Context, files []camera.Camera) error {
	var players errgroup.Group
	if !r.Realtime {
		players.SetLimit(runtime.GOMAXPROCS(0))
	}
	failures, ended := make([]error, len(files)), make([]bool, len(files))
	for i, file := range files {
		players.Go(func() error {
			if ctx.Err() == nil {
				ended[i], failures[i] = r.playFile(ctx, file)
			}
			return nil
		})
	}
	_ = players.Wait() // none fails
	return errors.Join(append(failures, r.interruption(files, ended))...)
}

// interruption is the error of a run that was stopped before its files ended. In
// real time, files stand in for cameras, which are meant to be stopped.
func (r *run) interruption(files []camera.Camera, ended []bool) error {
	var left []string
	for i, file := range files {
		if !ended[i] {
			left = append(left, file.Address)
		}
	}
	if len(left) == 0 {
		return nil
	}
	err := fmt.Errorf("interrupted, so the result is incomplete: %d of %d files were played to their end, and not %s", len(files)-len(left), len(files), dataset.Few(left))
	if r.Realtime {
		r.log.Warn(err.Error())
		return nil
	}
	return err
}

// playFile reports whether the file came to its end, which may be a failure.
func (r *run) playFile(ctx context.Context, file camera.Camera) (ended bool, err error) {
	played, err := r.play(ctx, file)
	if played.Blindness.Cause != "" {
		r.log.Warn("some or all of the file cannot be analysed", "camera", file.Name, "file", file.Address, "detail", played.Blindness.Detail)
	}
	if played.Stamped && file.FPS != 0 {
		r.log.Warn("the file has timestamps of its own, so the given fps is not used", "camera", file.Name, "file", file.Address)
	}
	if played.Damage != "" {
		err = errors.Join(err, fmt.Errorf("%s was played as far as it could be, so its result is incomplete: %s", file.Address, played.Damage))
	}
	if err != nil && (r.live || r.Realtime) { // the run's end may be far off
		r.log.Error("cannot play the whole file", "camera", file.Name, "error", err)
	}
	return !played.Interrupted, err
}

// play plays a file, and annotates it if that is asked for.
func (r *run) play(ctx context.Context, file camera.Camera) (played camera.Played, err error) {
	if r.Annotate == "" {
		return camera.PlayFile(ctx, file, r.Realtime, r.publish)
	}
	annotator, err := annotate.New(r.Annotate, file)
	if err != nil {
		return played, err
	}
	file.Viewer = annotator
	played, err = camera.PlayFile(ctx, file, r.Realtime, func(m *message.Message) {
		annotator.Hear(m)
		r.publish(m)
	})
	return played, errors.Join(err, annotator.Close())
}
