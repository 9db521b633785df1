package main

import (
	"fmt"
	"os"

	"github.com/spf13/cobra"

	"github.com/kinetrace/kinetrace/internal/cli"
	"github.com/kinetrace/kinetrace/internal/cli/destination"
	"github.com/kinetrace/kinetrace/internal/training/featurecache"
	"github.com/kinetrace/kinetrace/internal/training/report"
	"github.com/kinetrace/kinetrace/internal/training/train"
	"github.com/kinetrace/kinetrace/model/bundle"
)

func trainCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "train DATA -o BUNDLE",
		Short: "Learn a bundle from labelled video",
		Example: `  trainer train clips/ -o actions.bundle
  trainer train labels.csv -o paper.bundle --config configs/paper.yaml`,
		Args: cobra.ExactArgs(1),
	}
	data := newDataFlags(command)
	output := command.Flags().StringP("output", "o", "", "`file` to write the bundle to")
	cobra.CheckErr(command.MarkFlagRequired("output"))
	command.RunE = func(command *cobra.Command, args []string) error {
		settings, err := data.settings()
		if err != nil {
			return err
		}
		if err := destination.ForBundle(*output); err != nil {
			return err
		}
		set, err := data.trainable(command.Context(), args[0])
		if err != nil {
			return err
		}
		if settings, err = prepare(command.Context(), settings); err != nil {
			return err
		}
		return data.withFeatures(command.Context(), set, settings.Features, settings.Variants(set), func(f *featurecache.Set) error {
			cli.Notes(f.Notes)
			progress, done := cli.Progress("Learning")
			trained, err := train.Train(command.Context(), f.Segments, settings, progress)
			if done(); err != nil {
				return err
			}
			if err := trained.Bundle.Save(*output); err != nil {
				return err
			}
			cli.Notes(trained.Notes)
			fmt.Printf("Wrote %s (bundle %s).\n\nThese scores are slightly too high, because the same folds chose the settings; 'trainer eval' is stricter.\n\n", *output, trained.Bundle.ID)
			return report.PrintResult(os.Stdout, trained.Validation)
		})
	}
	return command
}

func inspectCommand() *cobra.Command {
	return &cobra.Command{
		Use:     "inspect BUNDLE",
		Short:   "Check a bundle, and show its labels and settings",
		Example: "  trainer inspect actions.bundle",
		Args:    cobra.ExactArgs(1),
		RunE: func(_ *cobra.Command, args []string) error {
			b, err := bundle.Load(args[0])
			if err != nil {
				return err
			}
			return report.PrintBundle(os.Stdout, b)
		},
	}
}
