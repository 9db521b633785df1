package starter

import (
	"context"
	"fmt"

	"github.com/kinetrace/kinetrace/internal/cli"
	"github.com/kinetrace/kinetrace/model/bundle"
)

// Name stands for the starter bundle where a command takes a bundle. A file of that name is ./starter.
const Name = "starter"

// Load returns the bundle that a command line names: a file or, for [Name], that of [Choose].
func Load(ctx context.Context, name string) (*bundle.Bundle, error) {
	if name != Name {
		return bundle.Load(name)
	}
	c, err := Choose(ctx, cli.Download)
	if err == nil && c.NoPosture != nil {
		cli.Notes([]string{fmt.Sprintf("%s: %v", NoPostureWarning, c.NoPosture)})
	}
	return c.Bundle, err
}
