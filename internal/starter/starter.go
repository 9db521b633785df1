// Package starter embeds the bundle that the recognizer uses when none is named. `make starter`
// trains it with the settings in train.yaml, only on the scenes that the trainingset command
// renders.
package starter

import (
	"cmp"
	"context"
	_ "embed"
	"fmt"
	"slices"
	"strings"

	"github.com/kinetrace/kinetrace/feature"
	"github.com/kinetrace/kinetrace/model/bundle"
	"github.com/kinetrace/kinetrace/stream/message"
	"github.com/kinetrace/kinetrace/vision/pose"
	"github.com/kinetrace/kinetrace/vision/pose/modelfile"
)

// NoPostureWarning is what a user is told, beside the cause, if [Choice.NoPosture] is set.
const NoPostureWarning = "POSTURE IS OFF: the starter bundle runs on motion alone, so it knows fewer actions and makes more mistakes"

// Actions lists a bundle's actions, for messages to the user.
func Actions(b *bundle.Bundle) string {
	return strings.Join(slices.DeleteFunc(slices.Clone(b.Labels), message.IsReserved), ", ")
}

var (
	//go:embed starter.bundle
	withPosture []byte
	//go:embed motion.bundle
	motionOnly []byte
)

// Choice is the starter bundle that can run on this machine.
type Choice struct {
	*bundle.Bundle
	// NoPosture, if set, is why this is the bundle that uses motion alone. The user must be told.
	NoPosture error
}

// Choose returns the bundle with posture, and downloads its network if that is missing. If the
// network cannot be had, it returns the bundle that uses motion alone.
func Choose(ctx context.Context, report modelfile.Report) (Choice, error) {
	c, err := choose(withPosture, motionOnly, func(s feature.Settings) error { return pose.Prepare(ctx, s, report) })
	return c, cmp.Or(ctx.Err(), err)
}

// Bundle returns the bundle that [Choose] would if it could download nothing.
func Bundle() (*bundle.Bundle, error) {
	c, err := choose(withPosture, motionOnly, func(s feature.Settings) error {
		_, err := pose.For(s)
		return err
	})
	return c.Bundle, err
}

func choose(withPosture, motionOnly []byte, prepare func(feature.Settings) error) (c Choice, err error) {
	if c.Bundle, err = bundle.Decode(withPosture); err == nil {
		if c.NoPosture = prepare(c.Features); c.NoPosture != nil {
			c.Bundle, err = bundle.Decode(motionOnly)
		}
	}
	if err != nil {
		return Choice{}, fmt.Errorf("the starter bundle does not fit this build; give --bundle, or run 'make starter' and build again: %w", err)
	}
	return c, nil
}
