package main

import (
	"fmt"
	"os"

	"github.com/spf13/cobra"

	"github.com/kinetrace/kinetrace/internal/config"
	"github.com/kinetrace/kinetrace/internal/recognizer"
	"github.com/kinetrace/kinetrace/internal/recognizer/job"
	"github.com/kinetrace/kinetrace/internal/recognizer/plan"
	"github.com/kinetrace/kinetrace/internal/recognizer/run"
	"github.com/kinetrace/kinetrace/stream/camera/worker"
	"github.com/kinetrace/kinetrace/stream/fleet"
)

func runCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "run [SOURCE...]",
		Short: "Recognise actions, and publish them",
		Long: `Recognise actions, and publish them.

A SOURCE is a file, a camera's number or device, or an RTSP, HTTP or RTMP URL, with
an optional name= in front. A run on files ends when they do. A run on cameras goes
on until it is stopped, and follows changes of its config and bundles.

With --fleet, it runs its share of that fleet's cameras; see 'recognizer fleet'.`,
		Example: `  recognizer run 0
  recognizer run --bundle actions.bundle --annotate out.mp4 hall.mp4
  recognizer run --bundle actions.bundle --format csv *.mp4 > events.csv
  recognizer run --bundle actions.bundle door=rtsp://door.example/stream
  recognizer run --bundle actions.bundle --sensitivity falling=0.7 hall.mp4
  recognizer run --config cameras.yaml
  recognizer run --fleet site --nats nats.example:4222`,
	}
	options, format := run.Options{Output: os.Stdout, Log: os.Stderr}, formatFlags(command)
	requestFlags(command, &options.Request)
	command.Flags().StringVar(&options.HTTP, "http", "", "`address` of the web page, metrics and health (default for cameras: "+config.DefaultHTTPAddress+")")
	command.Flags().BoolVar(&options.Record, "record", false, "keep a clip of each event of every camera, to play and correct on the web page")
	command.Flags().BoolVar(&options.Realtime, "realtime", false, "play files at their own speed")
	command.Flags().StringVar(&options.Annotate, "annotate", "", "MP4 `file` to write one video to, with boxes, labels and trajectories")
	command.RunE = func(command *cobra.Command, args []string) error {
		options.Sources, options.Format = args, format()
		return run.Run(command.Context(), options)
	}
	return command
}

// requestFlags adds the flags that run and check share.
func requestFlags(command *cobra.Command, q *plan.Request) {
	flags := command.Flags()
	flags.StringVar(&q.Config, "config", "", "YAML `file` with cameras and settings")
	flags.StringVar(&q.Bundle, "bundle", "", "`file` that the trainer wrote (default: the starter bundle)")
	flags.Var(&q.Sensitivities, "sensitivity", config.SensitivityUsage)
	flags.Float64Var(&q.Reading.FPS, "fps", 0, "`frames` a second of each SOURCE that is a raw video without timing, a webcam or a snapshot's URL")
	flags.IntVar(&q.Reading.Rotate, "rotate", 0, "`degrees` by which to turn each SOURCE clockwise: 90, 180 or 270")
	flags.StringVar(&q.Reading.CAFile, "ca-file", "", "PEM `file` with the authority, or the certificate itself, of each https or rtsps SOURCE")
	flags.StringVar(&q.Reading.Fingerprint, "fingerprint", "", "`SHA-256` of the certificate that an https or rtsps SOURCE must show")
	flags.StringVar(&q.NATS, "nats", "", "`URL` of a NATS server (default: an embedded one)")
	flags.StringVar(&q.StateDir, "state-dir", "", "`folder` for the events of a run on cameras (default: ~/.local/state/kinetrace)")
	flags.StringVar(&q.Fleet, "fleet", "", "`name` of a fleet to be a node of; its key comes from the config or "+fleet.KeyVariable)
	flags.StringVar(&q.Node, "node", "", "this node's `name` in the fleet (default: from the host's name and the state folder)")
	flags.IntVar(&q.Capacity, "capacity", 0, fmt.Sprintf("the most `cameras` that this node runs (default: %d a core)", fleet.CamerasPerCore))
}

// jobCommand is what the web page starts to train, and to convert video.
func jobCommand() *cobra.Command {
	return &cobra.Command{Use: job.Command, Hidden: true, Args: cobra.ExactArgs(1), RunE: func(command *cobra.Command, args []string) error {
		return job.Serve(command.Context(), args[0], recognizer.Jobs...)
	}}
}

// workerCommand is what a run starts for each live camera.
func workerCommand() *cobra.Command {
	return &cobra.Command{Use: worker.Command, Hidden: true, RunE: func(*cobra.Command, []string) error { return worker.Serve() }}
}
