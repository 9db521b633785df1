package recognizer

import (
	"context"
	"errors"
	"runtime"

	"golang.org/x/sync/errgroup"

	"github.com/kinetrace/kinetrace/internal/annotate"
	"github.com/kinetrace/kinetrace/stream/camera"
	"github.com/kinetrace/kinetrace/stream/message"
)

// playFiles plays one file for each core at a time or, in real time, all at
// once. A file that fails does not stop the others.
func (r *run) playFiles(ctx context.Context, files []camera.Camera) error {
	var players errgroup.Group
	if !r.Realtime {
		players.SetLimit(runtime.GOMAXPROCS(0))
	}
	failures := make([]error, len(files))
	for i, file := range files {
		players.Go(func() error {
			failures[i] = r.playFile(ctx, file)
			return nil
		})
	}
	return errors.Join(append(failures, players.Wait())...)
}

func (r *run) playFile(ctx context.Context, file camera.Camera) error {
	select {
	case <-ctx.Done():
		return nil
	default:
	}
	damage, err := r.play(ctx, file)
	if damage != "" {
		r.log.Warn("the file was played, but is not whole", "camera", file.Name, "file", file.Address, "damage", damage)
	}
	if err != nil && (r.live || r.Realtime) { // the run's end may be far off
		r.log.Error("cannot play the file", "camera", file.Name, "error", err)
	}
	return err
}

// play plays a file, and annotates it if that is asked for.
func (r *run) play(ctx context.Context, file camera.Camera) (damage string, err error) {
	if r.Annotate == "" {
		return camera.PlayFile(ctx, file, r.Realtime, r.publish)
	}
	annotator, err := annotate.New(r.Annotate, file)
	if err != nil {
		return "", err
	}
	file.Viewer = annotator
	damage, err = camera.PlayFile(ctx, file, r.Realtime, func(m *message.Message) {
		annotator.Hear(m)
		r.publish(m)
	})
	return damage, errors.Join(err, annotator.Close())
}
