package main

import (
	"context"
	"fmt"
	"os"

	"github.com/spf13/cobra"

	"github.com/kinetrace/kinetrace/internal/cli"
	"github.com/kinetrace/kinetrace/internal/cli/destination"
	"github.com/kinetrace/kinetrace/internal/config"
	"github.com/kinetrace/kinetrace/internal/starter"
	"github.com/kinetrace/kinetrace/internal/training/dataset"
	"github.com/kinetrace/kinetrace/internal/training/featurecache"
	"github.com/kinetrace/kinetrace/internal/training/report"
	"github.com/kinetrace/kinetrace/internal/training/train"
	"github.com/kinetrace/kinetrace/vision/pose"
)

// trainFlags are the flags of train.
type trainFlags struct {
	*dataFlags
	output, from string
}

func trainCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "train DATA -o BUNDLE",
		Short: "Learn a bundle from labelled video",
		Example: `  trainer train clips/ -o actions.bundle
  trainer train more-clips/ --from actions.bundle -o better.bundle
  trainer train labels.csv -o paper.bundle --config configs/paper.yaml`,
		Args: cobra.ExactArgs(1),
	}
	o, flags := &trainFlags{dataFlags: newDataFlags(command)}, command.Flags()
	flags.StringVarP(&o.output, "output", "o", "", "`file` to write the bundle to")
	flags.StringVar(&o.from, "from", "", "add DATA to what this `bundle` knows, without its clips; starter is the built-in one")
	cobra.CheckErr(command.MarkFlagRequired("output"))
	command.RunE = func(command *cobra.Command, args []string) error {
		switch {
		case !flags.Changed("from"):
			return o.trainAfresh(command.Context(), args[0])
		case o.from == "":
			return cli.Usagef("--from needs the name of a bundle")
		}
		return o.buildOn(command.Context(), args[0])
	}
	return command
}

func (o *trainFlags) trainAfresh(ctx context.Context, path string) error {
	settings, err := o.settings()
	if err != nil {
		return err
	}
	if err := destination.ForBundle(o.output); err != nil {
		return err
	}
	set, err := o.trainable(ctx, path)
	if err != nil {
		return err
	}
	if settings, err = prepare(ctx, settings); err != nil {
		return err
	}
	const caveat = "These scores are slightly too high, because the same folds chose the settings; 'trainer eval' is stricter."
	return o.learn(ctx, set, settings, caveat, func(segments []featurecache.Segment, progress featurecache.Progress) (*train.Trained, error) {
		return train.Train(ctx, segments, settings, progress)
	})
}

func (o *trainFlags) buildOn(ctx context.Context, path string) error {
	base, err := starter.Load(ctx, o.from)
	if err != nil {
		return err
	}
	if err := train.CheckBase(base); err != nil {
		return fmt.Errorf("bundle %s: %w", o.from, err)
	}
	settings, err := o.seeded(config.TrainerFrom(o.config, base))
	if err != nil {
		return err
	}
	if err := destination.ForBundle(o.output); err != nil {
		return err
	}
	set, err := o.load(ctx, path)
	if err != nil {
		return err
	}
	if err := pose.Prepare(ctx, base.Features, cli.Download); err != nil {
		return fmt.Errorf("bundle %s: %w", o.from, err)
	}
	const caveat = "These scores are of the new clips alone, and too high for a label that has only one; test the other labels with 'trainer eval --bundle'."
	return o.learn(ctx, set, settings, caveat, func(segments []featurecache.Segment, progress featurecache.Progress) (*train.Trained, error) {
		return train.From(ctx, base, segments, settings, progress)
	})
}

// learn decodes a set, saves the bundle that run makes of it, and prints its scores after the caveat.
func (o *trainFlags) learn(ctx context.Context, set *dataset.Set, settings train.Settings, caveat string,
	run func([]featurecache.Segment, featurecache.Progress) (*train.Trained, error)) error {
	return o.withFeatures(ctx, set, settings.Features, settings.Variants(set), func(f *featurecache.Set) error {
		cli.Notes(f.Notes)
		progress, done := cli.Progress("Learning")
		trained, err := run(f.Segments, progress)
		if done(); err != nil {
			return err
		}
		if err := trained.Bundle.Save(o.output); err != nil {
			return err
		}
		cli.Notes(trained.Notes)
		fmt.Printf("Wrote %s (bundle %s).\n\n%s\n\n", o.output, trained.Bundle.ID, caveat)
		return report.PrintResult(os.Stdout, trained.Validation)
	})
}

func inspectCommand() *cobra.Command {
	return &cobra.Command{
		Use:     "inspect BUNDLE",
		Short:   "Check a bundle, and show its labels and settings",
		Example: "  trainer inspect actions.bundle",
		Args:    cobra.ExactArgs(1),
		RunE: func(command *cobra.Command, args []string) error {
			b, err := starter.Load(command.Context(), args[0])
			if err != nil {
				return err
			}
			return report.PrintBundle(os.Stdout, b)
		},
	}
}
