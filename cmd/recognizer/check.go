package main

import (
	"os"

	"github.com/spf13/cobra"

	"github.com/kinetrace/kinetrace/internal/recognizer/check"
	"github.com/kinetrace/kinetrace/internal/recognizer/plan"
)

func checkCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "check [SOURCE...]",
		Short: "Try the config, the cameras, the bundles and NATS, and say whether this machine can keep up",
		Example: `  recognizer check --config cameras.yaml
  recognizer check --bundle actions.bundle rtsp://door.example/stream`,
	}
	var request plan.Request
	requestFlags(command, &request)
	command.RunE = func(command *cobra.Command, args []string) error {
		request.Sources = args
		return check.Run(command.Context(), request, os.Stdout)
	}
	return command
}
