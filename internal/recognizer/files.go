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

// PlayOptions say how files are played.
type PlayOptions struct {
	// Realtime plays them at their own speed. They are then listed among the cameras, too.
	Realtime bool
	// Repeat plays each again and again, until the context ends.
	Repeat bool
	// Annotate, if set, is where to write the one file with its actions drawn on it.
	Annotate string
}

// PlayFiles plays one file for each core at a time or, in real time, all at
// once. A file that fails does not stop the others. Its error lists all that
// makes the result incomplete.
func (s *Service) PlayFiles(ctx context.Context, files []camera.Camera, o PlayOptions) error {
	var players errgroup.Group
	if !o.Realtime {
		players.SetLimit(runtime.GOMAXPROCS(0))
	} else if s.events != nil {
		files = s.addFiles(files)
	}
	failures, ended := make([]error, len(files)), make([]bool, len(files))
	for i, file := range files {
		players.Go(func() error {
			if ctx.Err() == nil {
				ended[i], failures[i] = s.playFile(ctx, file, o)
			}
			return nil
		})
	}
	_ = players.Wait() // none fails
	return errors.Join(append(failures, s.interruption(files, ended, o))...)
}

// interruption is the error of a run that was stopped before its files ended. In
// real time, files stand in for cameras, which are meant to be stopped.
func (s *Service) interruption(files []camera.Camera, ended []bool, o PlayOptions) error {
	var left []string
	for i, file := range files {
		if !ended[i] {
			left = append(left, file.Address)
		}
	}
	if len(left) == 0 || o.Repeat {
		return nil
	}
	err := fmt.Errorf("interrupted, so the result is incomplete: %d of %d files were played to their end, and not %s", len(files)-len(left), len(files), dataset.Few(left))
	if o.Realtime {
		s.log.Warn(err.Error())
		return nil
	}
	return err
}

// playFile reports whether the file came to its end, which may be a failure.
func (s *Service) playFile(ctx context.Context, file camera.Camera, o PlayOptions) (ended bool, err error) {
	played, err := s.play(ctx, file, o)
	if played.Blindness.Cause != "" {
		s.log.Warn("some or all of the file cannot be analysed", "camera", file.Name, "file", file.Address, "detail", played.Blindness.Detail)
	}
	if played.Stamped && file.FPS != 0 {
		s.log.Warn("the file has timestamps of its own, so the given fps is not used", "camera", file.Name, "file", file.Address)
	}
	if played.Damage != "" {
		err = errors.Join(err, fmt.Errorf("%s was played as far as it could be, so its result is incomplete: %s", file.Address, played.Damage))
	}
	if err != nil && (s.events != nil || o.Realtime) { // log it now, since the run may go on for long
		s.log.Error("cannot play the whole file", "camera", file.Name, "error", err)
	}
	return !played.Interrupted, err
}

// play plays a file, and annotates it if that is asked for.
func (s *Service) play(ctx context.Context, file camera.Camera, o PlayOptions) (played camera.Played, err error) {
	if o.Repeat {
		return s.repeat(ctx, file, o.Realtime)
	} else if o.Annotate == "" {
		return camera.PlayFile(ctx, file, o.Realtime, s.publish)
	}
	annotator, err := annotate.New(o.Annotate, file)
	if err != nil {
		return played, err
	}
	file.Viewer = annotator
	played, err = camera.PlayFile(ctx, file, o.Realtime, func(m *message.Message) {
		annotator.Hear(m)
		s.publish(m)
	})
	return played, errors.Join(err, annotator.Close())
}

// repeat plays a file until ctx ends. Only the last round says that the camera has ended.
func (s *Service) repeat(ctx context.Context, file camera.Camera, realtime bool) (played camera.Played, err error) {
	var ended *message.Message
	for err == nil && ctx.Err() == nil {
		played, err = camera.PlayFile(ctx, file, realtime, func(m *message.Message) {
			if m.State == message.Ended {
				ended = new(*m)
			} else {
				s.publish(m)
			}
		})
	}
	if ended != nil {
		s.publish(ended)
	}
	return played, err
}
