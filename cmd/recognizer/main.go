// Command recognizer recognises actions in cameras and files, and publishes them on NATS.
package main

import (
	"os"

	"github.com/spf13/cobra"

	"github.com/kinetrace/kinetrace/internal/cli"
	"github.com/kinetrace/kinetrace/internal/cli/printer"
)

func main() {
	root := &cobra.Command{
		Use:   "recognizer",
		Short: "Recognise actions in cameras and files, and publish them on NATS",
		Example: `  recognizer demo
  recognizer run --bundle actions.bundle hall.mp4
  recognizer watch`,
	}
	root.AddCommand(runCommand(), watchCommand(), checkCommand(), demoCommand(), fleetCommand(), modelsCommand(), workerCommand(), jobCommand())
	os.Exit(cli.Run(root))
}

// formatFlags adds --format and --json. The function that it returns gives the chosen format.
func formatFlags(command *cobra.Command) func() printer.Format {
	format := printer.Text
	command.Flags().Var(&format, "format", "text for people, json for every message, csv for a row an event")
	asJSON := command.Flags().Bool("json", false, "the same as --format json")
	command.MarkFlagsMutuallyExclusive("format", "json")
	return func() printer.Format {
		if *asJSON {
			return printer.JSON
		}
		return format
	}
}
