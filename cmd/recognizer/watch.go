package main

import (
	"os"
	"time"

	"github.com/spf13/cobra"

	"github.com/kinetrace/kinetrace/internal/cli"
	"github.com/kinetrace/kinetrace/internal/cli/logs"
	"github.com/kinetrace/kinetrace/internal/cli/printer"
	"github.com/kinetrace/kinetrace/internal/recognizer/plan"
	"github.com/kinetrace/kinetrace/stream/subscribe"
)

func watchCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "watch [SUBJECT]",
		Short: "Subscribe to a recognizer's messages, and print them",
		Example: `  recognizer watch
  recognizer watch --json 'actions.*.event.falling'
  recognizer watch --config cameras.yaml --since 2h`,
		Args: cobra.MaximumNArgs(1),
	}
	var request plan.Request
	flags, format := command.Flags(), formatFlags(command)
	flags.StringVar(&request.NATS, "nats", "", "`URL` of the NATS server (default: the embedded one)")
	flags.StringVar(&request.Config, "config", "", "a recognizer's YAML `file`, for its server, login and prefix")
	since := flags.String("since", "", "first replay the events stored since this `time`, such as 2h or 2030-01-31T08:00:00Z")
	command.RunE = func(command *cobra.Command, args []string) (err error) {
		var options subscribe.Options
		if len(args) > 0 {
			options.Subject, err = args[0], subscribe.CheckSubject(args[0])
		}
		if err == nil && *since != "" {
			options.Since, err = subscribe.ParseSince(*since, time.Now())
		}
		if err != nil {
			return cli.Usagef("%w", err)
		}
		config, err := request.ReadConfig(func(string) {})
		if err != nil {
			return err
		}
		options.Options, options.Logger = config.NATS.Subscriber(), logs.New(os.Stderr, config.Log)
		out, err := printer.New(os.Stdout, format())
		if err != nil {
			return err
		}
		return subscribe.Watch(command.Context(), options, func(r subscribe.Received) error { return out.Print(r.Message) })
	}
	return command
}
