package main

import (
	"os"

	"github.com/spf13/cobra"

	"github.com/kinetrace/kinetrace/internal/demo"
)

func demoCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "demo",
		Short: "Train on rendered scenes, play another, and show the labels arriving over NATS",
		Example: `  recognizer demo
  recognizer demo --fast`,
		Args: cobra.NoArgs,
	}
	fast := command.Flags().Bool("fast", false, "play as fast as possible, not in real time")
	command.RunE = func(command *cobra.Command, _ []string) error { return demo.Run(command.Context(), os.Stdout, !*fast) }
	return command
}
