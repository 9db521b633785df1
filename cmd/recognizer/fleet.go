package main

import (
	"os"

	"github.com/spf13/cobra"

	"github.com/kinetrace/kinetrace/internal/cli"
	"github.com/kinetrace/kinetrace/internal/recognizer/admin"
)

func fleetCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "fleet",
		Short: "Give cameras to a fleet of recognizers, and see how it does",
		Long: `Give cameras to a fleet of recognizers, and see how it does.

'recognizer run --fleet NAME' starts a node, and 'trainer publish' changes the bundle.`,
		Example: `  recognizer fleet apply --config cameras.yaml
  recognizer fleet status --fleet site --nats nats.example:4222
  recognizer fleet rollback --config cameras.yaml`,
		Args: cobra.NoArgs,
		RunE: func(*cobra.Command, []string) error { return cli.Usagef("give one of apply, status and rollback") },
	}
	target := admin.NewTarget(command)
	command.AddCommand(applyCommand(target), statusCommand(target), &cobra.Command{
		Use:     "rollback",
		Short:   "Return the fleet to the bundle that it had before",
		Example: "  recognizer fleet rollback --config cameras.yaml",
		Args:    cobra.NoArgs,
		RunE:    func(command *cobra.Command, _ []string) error { return target.RollBack(command.Context(), os.Stdout) },
	})
	return command
}

func applyCommand(target *admin.Target) *cobra.Command {
	command := &cobra.Command{
		Use:     "apply --config FILE",
		Short:   "Make a config's cameras and bundles those of the whole fleet",
		Example: "  recognizer fleet apply --config cameras.yaml",
		Args:    cobra.NoArgs,
	}
	command.Flags().StringVar(&target.Bundle, "bundle", "", "`file` for the cameras that name none (default: the config's, or else the fleet's)")
	newKey := command.Flags().Bool("new-key", false, "replace cameras that were stored with another key")
	command.RunE = func(command *cobra.Command, _ []string) error {
		return target.Apply(command.Context(), os.Stdout, *newKey)
	}
	return command
}

func statusCommand(target *admin.Target) *cobra.Command {
	command := &cobra.Command{
		Use:     "status",
		Short:   "Show the fleet's nodes, cameras, load and bundles",
		Example: "  recognizer fleet status --config cameras.yaml",
		Args:    cobra.NoArgs,
	}
	asJSON := command.Flags().Bool("json", false, "print one JSON object")
	command.RunE = func(command *cobra.Command, _ []string) error {
		return target.Status(command.Context(), os.Stdout, *asJSON)
	}
	return command
}
