package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"runtime"

	"github.com/spf13/cobra"

	"github.com/kinetrace/kinetrace/feature"
	"github.com/kinetrace/kinetrace/internal/cli"
	"github.com/kinetrace/kinetrace/internal/config"
	"github.com/kinetrace/kinetrace/internal/training/augment"
	"github.com/kinetrace/kinetrace/internal/training/dataset"
	"github.com/kinetrace/kinetrace/internal/training/featurecache"
	"github.com/kinetrace/kinetrace/internal/training/train"
	"github.com/kinetrace/kinetrace/vision/capture"
)

// dataFlags are the flags of every command that reads DATA.
type dataFlags struct {
	command *cobra.Command
	config  string
	seed    uint64
	cache   string
	noCache bool
	fps     float64
}

func newDataFlags(command *cobra.Command) *dataFlags {
	d, flags := &dataFlags{command: command}, command.Flags()
	flags.StringVar(&d.config, "config", "", "YAML `file` of settings, like configs/train.yaml")
	flags.Uint64Var(&d.seed, "seed", train.Default().Seed, "random seed, overriding the config's")
	flags.StringVar(&d.cache, "cache", "", "`folder` of cached features (default: kinetrace in the user's cache folder)")
	flags.BoolVar(&d.noCache, "no-cache", false, "decode every video, and keep no features")
	flags.Float64Var(&d.fps, "fps", 0, "`frames` a second for raw video streams that have no timing; other videos keep their own rate")
	command.MarkFlagsMutuallyExclusive("cache", "no-cache")
	return d
}

func (d *dataFlags) settings() (train.Settings, error) { return d.seeded(config.Trainer(d.config)) }

// seeded applies --seed to the result of reading a config.
func (d *dataFlags) seeded(s train.Settings, err error) (train.Settings, error) {
	if d.command.Flags().Changed("seed") {
		s.Seed = d.seed
	}
	return s, err
}

// prepare gets what training with these settings needs. See [train.Settings.Prepare].
func prepare(ctx context.Context, s train.Settings) (train.Settings, error) {
	s, notes, err := s.Prepare(ctx, cli.Download)
	cli.Notes(notes)
	return s, err
}

// load reads DATA. If there are bad rows, the error also lists the videos that cannot be decoded,
// so that one run shows everything that needs fixing.
func (d *dataFlags) load(ctx context.Context, path string) (*dataset.Set, error) {
	if err := capture.CheckRate(d.fps); err != nil {
		return nil, cli.Usagef("--fps: %w", err)
	}
	timed := func(videos []dataset.Video) []dataset.Video {
		for i := range videos {
			videos[i].FPS = d.fps
		}
		return videos
	}
	set, err := dataset.Load(path)
	if bad, ok := errors.AsType[*dataset.RowsError](err); ok {
		return nil, errors.Join(err, featurecache.Probe(ctx, timed(bad.Videos)))
	} else if err == nil {
		set.Videos = timed(set.Videos)
	}
	return set, err
}

// trainable reads DATA, and checks that it has enough clips for training.
func (d *dataFlags) trainable(ctx context.Context, path string) (*dataset.Set, error) {
	set, err := d.load(ctx, path)
	if err != nil {
		return nil, err
	}
	return set, set.CheckTrainable()
}

// withCache calls use with the feature cache. With --no-cache, that is a temporary folder which is
// deleted afterwards.
func (d *dataFlags) withCache(use func(featurecache.Cache) error) error {
	if !d.noCache {
		return use(cmp.Or(featurecache.Cache(d.cache), featurecache.DefaultCache()))
	}
	dir, err := os.MkdirTemp("", "kinetrace-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	return use(featurecache.Cache(dir))
}

// withFeatures decodes a set, and keeps its features for as long as use runs.
func (d *dataFlags) withFeatures(ctx context.Context, set *dataset.Set, features feature.Settings, variants augment.Plan, use func(*featurecache.Set) error) error {
	return d.withCache(func(cache featurecache.Cache) error {
		f, err := decode(ctx, set, features, variants, cache)
		if err != nil {
			return err
		}
		return use(f)
	})
}

func decode(ctx context.Context, set *dataset.Set, features feature.Settings, variants augment.Plan, cache featurecache.Cache) (*featurecache.Set, error) {
	progress, done := cli.Progress(fmt.Sprintf("Reading %d videos", len(set.Videos)))
	defer done()
	// Keep some of Go's processors (Ps) idle. If none is, the scheduler takes the P away from each
	// cgo call into the decoder and wakes a thread for it, which costs a tenth of the time when
	// every core is busy. There is still only one job for each core.
	if cores := runtime.NumCPU(); runtime.GOMAXPROCS(0) == cores {
		defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(2 * cores))
	}
	return featurecache.LoadVariants(ctx, set, features, variants, cache, progress)
}
