package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"slices"

	"github.com/spf13/cobra"

	"github.com/kinetrace/kinetrace/internal/cli"
	"github.com/kinetrace/kinetrace/internal/config"
	"github.com/kinetrace/kinetrace/internal/training/dataset"
	"github.com/kinetrace/kinetrace/internal/training/evaluate"
	"github.com/kinetrace/kinetrace/internal/training/featurecache"
	"github.com/kinetrace/kinetrace/internal/training/report"
)

func compareCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "compare DATA",
		Short: "Cross-validate several methods on the same folds",
		Long: `Cross-validate several methods on the same folds.

  default              the default method, with the settings of --config
  default-base         its distance before the pullback
  default-pooled       its features, pooled in place of the HMM
  pooled-counts        word counts alone, with no HMM
  paper-base           the first paper's base distance
  paper-grid           its pullback, exactly as in configs/paper.yaml
  EMBEDDING-MAP        the second paper: fisher, state, marginalized or
                       transition, with linear or power

--all adds the first paper's other distances, its nonlinear stretch and its
volume objectives, and the second paper's logarithm and logistic maps.`,
		Example: `  trainer compare labels.csv --folds all
  trainer compare clips/ --methods default,pooled-counts --json
  trainer compare clips/ --methods 'paper-*'`,
		Args: cobra.ExactArgs(1),
	}
	data, flags := newDataFlags(command), command.Flags()
	folds := foldsFlag(command)
	asJSON := flags.Bool("json", false, "print the result as one JSON object")
	patterns := flags.StringSlice("methods", nil, "compare only the methods with these `names`, in which * matches any text")
	all := flags.Bool("all", false, "compare the further variants as well")
	command.MarkFlagsMutuallyExclusive("methods", "all")
	command.RunE = func(command *cobra.Command, args []string) error {
		settings, err := data.settings()
		if err != nil {
			return err
		}
		paper, err := config.Paper()
		if err != nil {
			return err
		}
		methods := evaluate.Methods(settings, paper, *all || len(*patterns) > 0)
		if methods, err = evaluate.Pick(methods, *patterns); err != nil {
			return cli.Usagef("--methods: %w", err)
		}
		set, err := data.trainable(command.Context(), args[0])
		if err != nil {
			return err
		}
		return data.withCache(func(cache featurecache.Cache) error {
			c, err := runComparison(command.Context(), set, cache, methods, int(*folds))
			if err != nil {
				return err
			}
			if cli.Notes(c.Notes); *asJSON {
				return errors.Join(json.NewEncoder(os.Stdout).Encode(c), c.Err())
			}
			return errors.Join(report.PrintComparison(os.Stdout, c), c.Err())
		})
	}
	return command
}

func runComparison(ctx context.Context, set *dataset.Set, cache featurecache.Cache, methods []evaluate.Method, folds int) (*evaluate.Comparison, error) {
	var notes []string
	for i, m := range methods {
		s, more, err := m.Settings.Prepare(ctx, cli.Download)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", m.Name, err)
		}
		methods[i].Settings, notes = s, append(notes, more...)
	}
	cli.Notes(slices.Compact(notes))
	decoded := evaluate.Sets{}
	for _, m := range methods {
		if features := m.Settings.Features; decoded[features] == nil {
			f, err := decode(ctx, set, features, m.Settings.Variants(set), cache)
			if err != nil {
				return nil, err
			}
			decoded[features] = f
		}
	}
	progress, done := cli.Progress(fmt.Sprintf("Comparing %d methods", len(methods)))
	defer done()
	return evaluate.Compare(ctx, decoded, methods, folds, progress)
}
