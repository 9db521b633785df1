package main

import (
	"os"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"github.com/kinetrace/kinetrace/internal/recognizer/demo"
)

func demoCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "demo",
		Short: "Train on rendered scenes, play another, and show the labels arriving over NATS and on the web page",
		Example: `  recognizer demo
  recognizer demo --fast`,
		Args: cobra.NoArgs,
	}
	fast := command.Flags().Bool("fast", false, "play as fast as possible, not in real time, and only once")
	command.RunE = func(command *cobra.Command, _ []string) error {
		return demo.Run(command.Context(), os.Stdout, demo.Options{Realtime: !*fast, Repeat: !*fast && term.IsTerminal(int(os.Stdout.Fd()))})
	}
	return command
}
