package main

import (
	"log/slog"
	"os"

	"github.com/spf13/cobra"

	"github.com/kinetrace/kinetrace/internal/cli"
	"github.com/kinetrace/kinetrace/internal/printer"
	"github.com/kinetrace/kinetrace/stream/subscribe"
)

func watchCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "watch [SUBJECT]",
		Short: "Subscribe to a recognizer's messages, and print them",
		Example: `  recognizer watch
  recognizer watch --json 'actions.*.event.falling'`,
		Args: cobra.MaximumNArgs(1),
	}
	format, options := formatFlags(command), subscribe.Options{Logger: slog.Default()}
	command.Flags().StringVar(&options.URL, "nats", "", "`URL` of the NATS server (default: the embedded one)")
	command.RunE = func(command *cobra.Command, args []string) error {
		if len(args) > 0 {
			if err := subscribe.CheckSubject(args[0]); err != nil {
				return cli.Usagef("%w", err)
			}
			options.Subject = args[0]
		}
		out, err := printer.New(os.Stdout, format())
		if err != nil {
			return err
		}
		return subscribe.Watch(command.Context(), options, func(r subscribe.Received) error { return out.Print(r.Message) })
	}
	return command
}
