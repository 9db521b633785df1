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

	"github.com/kinetrace/kinetrace/feature"
	"github.com/kinetrace/kinetrace/internal/cli"
	"github.com/kinetrace/kinetrace/internal/cli/destination"
	"github.com/kinetrace/kinetrace/internal/config"
	"github.com/kinetrace/kinetrace/internal/starter"
	"github.com/kinetrace/kinetrace/internal/training/augment"
	"github.com/kinetrace/kinetrace/internal/training/dataset"
	"github.com/kinetrace/kinetrace/internal/training/evaluate"
	"github.com/kinetrace/kinetrace/internal/training/featurecache"
	"github.com/kinetrace/kinetrace/internal/training/report"
	"github.com/kinetrace/kinetrace/stream/detect"
	"github.com/kinetrace/kinetrace/vision/pose"
)

// evalFlags are the flags of eval.
type evalFlags struct {
	*dataFlags
	folds          *foldCount
	bundle, report string
	sensitivities  config.Sensitivities
	json           bool
	noDisturbances bool
}

func evalCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "eval DATA",
		Short: "Cross-validate by group, or test a bundle",
		Example: `  trainer eval clips/
  trainer eval labels.csv --folds all --json
  trainer eval test.csv --bundle actions.bundle --sensitivity falling=0.7 --report report.html`,
		Args: cobra.ExactArgs(1),
	}
	o, flags := &evalFlags{dataFlags: newDataFlags(command), folds: foldsFlag(command)}, command.Flags()
	flags.StringVar(&o.bundle, "bundle", "", "test this `bundle`, a file or starter, instead of cross-validating")
	flags.BoolVar(&o.json, "json", false, "print the result as one JSON object")
	flags.StringVar(&o.report, "report", "", "also write a self-contained HTML report to this `file`")
	flags.Var(&o.sensitivities, "sensitivity", config.SensitivityUsage)
	flags.BoolVar(&o.noDisturbances, "no-disturbances", false, "do not test a sample of the video again, dark, tilted and so on")
	for _, training := range []string{"folds", "config", "seed"} {
		command.MarkFlagsMutuallyExclusive("bundle", training)
	}
	command.RunE = func(command *cobra.Command, args []string) error {
		if flags.Changed("report") {
			if o.report == "" {
				return cli.Usagef("--report needs the name of a file")
			}
			if err := destination.ForPage(o.report); err != nil {
				return err
			}
		}
		if flags.Changed("bundle") {
			return o.testBundle(command.Context(), args[0])
		}
		return o.crossValidate(command.Context(), args[0])
	}
	return command
}

func (o *evalFlags) testBundle(ctx context.Context, path string) error {
	b, err := starter.Load(ctx, o.bundle)
	if err != nil {
		return err
	}
	if err := o.sensitivities.Check(b.Labels); err != nil {
		return err
	}
	set, err := o.load(ctx, path)
	if err != nil {
		return err
	}
	if err := pose.Prepare(ctx, b.Features, cli.Download); err != nil {
		return fmt.Errorf("bundle %s: %w", o.bundle, err)
	}
	return o.evaluate(ctx, path, set, b.Features, nil, func(f *featurecache.Set) (*evaluate.Evaluation, error) {
		return evaluate.Test(ctx, f, b)
	})
}

func (o *evalFlags) crossValidate(ctx context.Context, path string) error {
	settings, err := o.settings()
	if err != nil {
		return err
	}
	set, err := o.trainable(ctx, path)
	if err != nil {
		return err
	}
	if settings, err = prepare(ctx, settings); err != nil {
		return err
	}
	if err := o.sensitivities.Check(set.Labels); err != nil {
		return err
	}
	return o.evaluate(ctx, path, set, settings.Features, settings.Variants(set), func(f *featurecache.Set) (*evaluate.Evaluation, error) {
		progress, done := cli.Progress("Cross-validating")
		defer done()
		return evaluate.CrossValidate(ctx, f, evaluate.Plan{Settings: settings, Folds: int(*o.folds), Base: true}, progress)
	})
}

// evaluate decodes a set and measures it, adds the sensitivities and the disturbances, and shows the result.
func (o *evalFlags) evaluate(ctx context.Context, title string, set *dataset.Set, features feature.Settings, variants augment.Plan,
	measure func(*featurecache.Set) (*evaluate.Evaluation, error)) error {
	return o.withCache(func(cache featurecache.Cache) error {
		f, err := decode(ctx, set, features, variants, cache)
		if err != nil {
			return err
		}
		e, err := measure(f)
		if err != nil {
			return err
		}
		settings := map[string]detect.LabelSettings{}
		o.sensitivities.Apply(settings, e.Taught())
		if err = e.Tune(ctx, settings); err == nil && !o.noDisturbances {
			err = e.Disturb(ctx, func(sample *dataset.Set, disturbed augment.Plan) (*featurecache.Set, error) {
				progress, done := cli.Progress(fmt.Sprintf("Disturbing %d videos", len(sample.Videos)))
				defer done()
				return featurecache.LoadVariants(ctx, sample, f.Features, disturbed, cache, progress)
			})
		}
		if err != nil {
			return err
		}
		return o.show(ctx, title, e)
	})
}

func (o *evalFlags) show(ctx context.Context, title string, e *evaluate.Evaluation) (err error) {
	cli.Notes(e.Notes)
	if o.json {
		cli.Notes(e.Cautions)
		err = json.NewEncoder(os.Stdout).Encode(e)
	} else {
		err = report.PrintEvaluation(os.Stdout, e)
	}
	if err != nil || o.report == "" {
		return err
	}
	if err := report.Save(ctx, o.report, title, e); err != nil {
		return err
	}
	fmt.Fprintf(os.Stderr, "Wrote %s.\n", o.report)
	return nil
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
