package main

import (
	"context"
	"errors"
	"log/slog"
	"os"
	"sync"

	"github.com/spf13/cobra"

	"github.com/kinetrace/kinetrace/internal/cli"
	"github.com/kinetrace/kinetrace/internal/printer"
	"github.com/kinetrace/kinetrace/model/bundle"
	"github.com/kinetrace/kinetrace/stream"
	"github.com/kinetrace/kinetrace/stream/bus"
	"github.com/kinetrace/kinetrace/stream/camera"
	"github.com/kinetrace/kinetrace/stream/message"
)

func runCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "run [SOURCE...]",
		Short: "Recognise actions, and publish them",
		Example: `  recognizer run --bundle actions.bundle hall.mp4
  recognizer run --bundle actions.bundle --format csv *.mp4 > events.csv`,
		Args: cobra.MinimumNArgs(1),
	}
	flags, format := command.Flags(), formatFlags(command)
	var options bus.Options
	bundlePath := flags.String("bundle", "", "`file` that the trainer wrote")
	flags.StringVar(&options.URL, "nats", "", "`URL` of a NATS server (default: an embedded one)")
	realtime := flags.Bool("realtime", false, "play files at their own speed")
	command.RunE = func(command *cobra.Command, args []string) error {
		sources, err := camera.ParseSources(args)
		if err != nil {
			return cli.Usagef("%w", err)
		}
		b, err := bundle.Load(*bundlePath)
		if err != nil {
			return err
		}
		out, err := printer.New(os.Stdout, format())
		if err != nil {
			return err
		}
		options.Logger = slog.Default()
		nats, err := bus.Open(command.Context(), options)
		if err != nil {
			return err
		}
		ctx, fail := context.WithCancelCause(command.Context())
		defer fail(nil)
		publish := func(m *message.Message) {
			if err := errors.Join(nats.Publish(m), out.Print(m)); err != nil {
				fail(err)
			}
		}
		var wg sync.WaitGroup
		errs := make([]error, len(sources))
		for i, source := range sources {
			wg.Go(func() {
				_, errs[i] = camera.PlayFile(ctx, camera.Camera{Source: source, Bundle: b, Zones: []stream.Zone{{}}}, *realtime, publish)
			})
		}
		wg.Wait()
		return errors.Join(append(errs, nats.Close())...)
	}
	return command
}
