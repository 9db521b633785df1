package main

import (
	"context"
	"encoding/json"
	"fmt"
	"math"
	"os"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"github.com/kinetrace/kinetrace/internal/cli"
	"github.com/kinetrace/kinetrace/internal/cli/destination"
	"github.com/kinetrace/kinetrace/internal/training/evaluate"
	"github.com/kinetrace/kinetrace/internal/training/featurecache"
	"github.com/kinetrace/kinetrace/internal/training/report"
	"github.com/kinetrace/kinetrace/model/bundle"
	"github.com/kinetrace/kinetrace/vision/pose"
)

func evalCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "eval DATA",
		Short: "Cross-validate by group, or test a bundle",
		Example: `  trainer eval clips/
  trainer eval labels.csv --folds all --json
  trainer eval test.csv --bundle actions.bundle --report report.html`,
		Args: cobra.ExactArgs(1),
	}
	data, flags := newDataFlags(command), command.Flags()
	folds := foldsFlag(command)
	bundlePath := flags.String("bundle", "", "test this bundle `file` instead of cross-validating")
	asJSON := flags.Bool("json", false, "print the result as one JSON object")
	reportPath := flags.String("report", "", "also write a self-contained HTML report to this `file`")
	for _, training := range []string{"folds", "config", "seed"} {
		command.MarkFlagsMutuallyExclusive("bundle", training)
	}
	command.RunE = func(command *cobra.Command, args []string) error {
		if flags.Changed("report") {
			if *reportPath == "" {
				return cli.Usagef("--report needs the name of a file")
			}
			if err := destination.ForPage(*reportPath); err != nil {
				return err
			}
		}
		show := func(e *evaluate.Evaluation) error {
			if err := printEvaluation(e, *asJSON); err != nil || *reportPath == "" {
				return err
			}
			if err := report.Save(command.Context(), *reportPath, args[0], e); err != nil {
				return err
			}
			fmt.Fprintf(os.Stderr, "Wrote %s.\n", *reportPath)
			return nil
		}
		if flags.Changed("bundle") {
			return testBundle(command.Context(), data, args[0], *bundlePath, show)
		}
		return crossValidate(command.Context(), data, args[0], int(*folds), show)
	}
	return command
}

func printEvaluation(e *evaluate.Evaluation, asJSON bool) error {
	cli.Notes(e.Notes)
	if asJSON {
		return json.NewEncoder(os.Stdout).Encode(e)
	}
	return report.PrintResult(os.Stdout, e.Result)
}

func testBundle(ctx context.Context, data *dataFlags, path, bundlePath string, show func(*evaluate.Evaluation) error) error {
	b, err := bundle.Load(bundlePath)
	if err != nil {
		return err
	}
	set, err := data.load(ctx, path)
	if err != nil {
		return err
	}
	if err := pose.Prepare(ctx, b.Features, cli.Download); err != nil {
		return fmt.Errorf("bundle %s: %w", bundlePath, err)
	}
	return data.withFeatures(ctx, set, b.Features, nil, func(f *featurecache.Set) error {
		e, err := evaluate.Test(ctx, f, b)
		if err != nil {
			return err
		}
		return show(e)
	})
}

func crossValidate(ctx context.Context, data *dataFlags, path string, folds int, show func(*evaluate.Evaluation) error) error {
	settings, err := data.settings()
	if err != nil {
		return err
	}
	set, err := data.trainable(ctx, path)
	if err != nil {
		return err
	}
	return data.withFeatures(ctx, set, settings.Features, settings.Variants(set), func(f *featurecache.Set) error {
		progress, done := cli.Progress("Cross-validating")
		e, err := evaluate.CrossValidate(ctx, f, evaluate.Plan{Settings: settings, Folds: folds, Base: true}, progress)
		if done(); err != nil {
			return err
		}
		return show(e)
	})
}

// foldCount is the value of --folds.
type foldCount int

func foldsFlag(command *cobra.Command) *foldCount {
	folds := foldCount(5)
	command.Flags().Var(&folds, "folds", "number of folds, or all for one fold for each group")
	return &folds
}

func (f *foldCount) String() string { return strconv.Itoa(int(*f)) }
func (f *foldCount) Type() string   { return "N|all" }

func (f *foldCount) Set(text string) error {
	n, err := strconv.Atoi(text)
	if strings.EqualFold(text, "all") {
		n = math.MaxInt
	} else if err != nil || n < 2 {
		return cli.Usagef("it must be 2 or more, or all")
	}
	*f = foldCount(n)
	return nil
}
