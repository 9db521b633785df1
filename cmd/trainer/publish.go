package main

import (
	"os"

	"github.com/spf13/cobra"

	"github.com/kinetrace/kinetrace/internal/recognizer/admin"
)

func publishCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "publish BUNDLE",
		Short: "Send a bundle to a fleet, whose nodes verify it and switch to it",
		Long: `Send a bundle to a fleet, whose nodes verify it and switch to it.

'recognizer fleet rollback' returns to the previous bundle.`,
		Example: `  trainer publish actions.bundle --config cameras.yaml
  trainer publish actions.bundle --fleet site --nats nats.example:4222`,
		Args: cobra.ExactArgs(1),
	}
	target := admin.NewTarget(command)
	command.RunE = func(command *cobra.Command, args []string) error {
		return target.Publish(command.Context(), os.Stdout, args[0])
	}
	return command
}
