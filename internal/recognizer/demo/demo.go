// Package demo runs the main job on rendered scenes, with no camera, server or download.
package demo

import (
	"context"
	"errors"
	"fmt"
	"image"
	"io"
	"os"
	"path/filepath"

	"github.com/kinetrace/kinetrace/internal/cli"
	"github.com/kinetrace/kinetrace/internal/cli/logs"
	"github.com/kinetrace/kinetrace/internal/config"
	"github.com/kinetrace/kinetrace/internal/recognizer"
	"github.com/kinetrace/kinetrace/internal/recognizer/bundles"
	"github.com/kinetrace/kinetrace/internal/recognizer/run"
	"github.com/kinetrace/kinetrace/internal/scene"
	"github.com/kinetrace/kinetrace/internal/training/dataset"
	"github.com/kinetrace/kinetrace/internal/training/featurecache"
	"github.com/kinetrace/kinetrace/internal/training/train"
	"github.com/kinetrace/kinetrace/model/bundle"
	"github.com/kinetrace/kinetrace/stream/camera"
	"github.com/kinetrace/kinetrace/stream/message"
	"github.com/kinetrace/kinetrace/stream/subscribe"
	"github.com/kinetrace/kinetrace/stream/wait"
)

const (
	clipsEach = 24
	// The played scene has another seed than the training clips, so it shows other people in another place.
	trainingSeed, showSeed = 1, 2
)

var (
	actions = []scene.Action{scene.Walking, scene.Running, scene.Waving}
	// The played scene is larger than the training clips, since people look at it.
	size, showSize = image.Pt(160, 120), image.Pt(320, 240)
)

// Options says how the scene is played.
type Options struct {
	Realtime bool
	// Repeat plays it again and again, until the context ends.
	Repeat bool
}

// Run trains on rendered scenes and plays another. It writes what a subscriber
// to the embedded NATS server receives, and serves the web page meanwhile.
func Run(ctx context.Context, w io.Writer, o Options) error {
	dir, err := os.MkdirTemp("", "kinetrace-demo-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	fmt.Fprintf(w, "The scenes of this demo are rendered figures, not real video.\n\nTraining on %d clips each of %v.\n", clipsEach, actions)
	progress, done := cli.Progress("Learning")
	b, err := Teach(ctx, clipsEach, progress)
	if done(); err != nil {
		return err
	}
	show, path := scene.Show(append(actions, scene.Running, scene.Walking), showSeed, showSize), filepath.Join(dir, "show.y4m")
	if err := show.WriteVideo(path); err != nil {
		return err
	}
	fmt.Fprintln(w, "\nPlaying a scene that it has not seen. The truth:")
	for _, row := range show.Truth() {
		fmt.Fprintf(w, "%6.1f s to %4.1f s  %s\n", row.Start, row.End, row.Label)
	}
	c := camera.New(camera.Source{Name: "demo", Kind: camera.File, Address: path}, b)
	c.Record = o.Realtime
	return play(ctx, w, c, filepath.Join(dir, "state"), o)
}

// Teach trains a bundle on so many rendered clips each of walking, running and waving. It goes by motion
// alone, so that the demo downloads nothing.
func Teach(ctx context.Context, clipsEach int, progress featurecache.Progress) (*bundle.Bundle, error) {
	dir, err := os.MkdirTemp("", "kinetrace-clips-")
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(dir)
	clips, settings := filepath.Join(dir, "clips"), train.Default()
	if err := scene.WriteSet(clips, actions, clipsEach, trainingSeed, size); err != nil {
		return nil, err
	}
	set, err := dataset.Load(clips)
	if err != nil {
		return nil, err
	}
	f, err := featurecache.LoadVariants(ctx, set, settings.Features, settings.Variants(set), featurecache.Cache(filepath.Join(dir, "cache")), func(share float64) { progress(share / 2) })
	if err != nil {
		return nil, err
	}
	trained, err := train.Train(ctx, f.Segments, settings, func(share float64) { progress(0.5 + share/2) })
	if err != nil {
		return nil, err
	}
	return trained.Bundle, nil
}

// play starts a recognizer on one file, and prints what a subscriber receives.
func play(ctx context.Context, w io.Writer, c camera.Camera, stateDir string, o Options) (err error) {
	// The subscriber outlives a Ctrl-C, to show the end of an open event.
	watching, stop := context.WithCancelCause(context.WithoutCancel(ctx))
	defer stop(nil)
	announced := false // whether any message was published, in which case a last status will follow
	service, err := run.Start(ctx, run.Setup{HTTP: &config.HTTP{}, Options: recognizer.Options{
		StateDir: stateDir, Base: bundles.Base{Bundle: c.Bundle}, Log: logs.New(os.Stderr, logs.Options{Level: "warn"}),
		Published: func(*message.Message) { announced = true }, Failed: func(_ *message.Message, err error) { stop(err) },
	}})
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, service.Close()) }()
	fmt.Fprintf(w, "\nWatch it, and teach it, at %s while the demo runs. What you teach there ends with it.\n", service.Link)
	if o.Repeat {
		fmt.Fprintln(w, "The scene repeats until you press Ctrl-C.")
	}
	fmt.Fprintf(w, "\nWhat a subscriber to %s receives ('recognizer watch' shows it too):\n", service.NATS())
	ready, watched := wait.NewBell(), make(chan error, 1)
	options := subscribe.Options{Ready: ready.Ring}
	options.URL = service.NATS()
	go func() {
		watched <- subscribe.Watch(watching, options, func(r subscribe.Received) error {
			if r.Type == message.Start || r.Type == message.End {
				fmt.Fprintf(w, "%6.1f s  %-28s %-5s  confidence %.2f\n", r.Offset, r.Subject, r.Type, r.Confidence)
			} else if r.State == message.Ended {
				stop(nil)
			}
			return nil
		})
	}()
	select {
	case <-ready:
	case err := <-watched:
		return err
	}
	if err = service.PlayFiles(ctx, []camera.Camera{c}, recognizer.PlayOptions{Realtime: o.Realtime, Repeat: o.Repeat}); !announced {
		stop(nil)
	}
	err = errors.Join(err, <-watched)
	if cause := context.Cause(watching); !errors.Is(cause, context.Canceled) {
		err = errors.Join(err, cause)
	}
	return err
}
