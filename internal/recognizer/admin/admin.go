// Package admin implements the commands that manage a fleet: "recognizer fleet"
// and "trainer publish".
package admin

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/spf13/cobra"

	"github.com/kinetrace/kinetrace/feature"
	"github.com/kinetrace/kinetrace/internal/cli"
	"github.com/kinetrace/kinetrace/internal/cli/printer"
	"github.com/kinetrace/kinetrace/internal/config"
	"github.com/kinetrace/kinetrace/internal/recognizer/plan"
	"github.com/kinetrace/kinetrace/internal/starter"
	"github.com/kinetrace/kinetrace/internal/training/dataset"
	"github.com/kinetrace/kinetrace/model/bundle"
	"github.com/kinetrace/kinetrace/stream/camera"
	"github.com/kinetrace/kinetrace/stream/fleet"
	"github.com/kinetrace/kinetrace/vision/pose/modelfile"
)

// Target is the fleet that a command line names.
type Target struct{ plan.Request }

// NewTarget adds the flags that name a fleet to a command and those under it.
func NewTarget(command *cobra.Command) *Target {
	t, flags := &Target{}, command.PersistentFlags()
	flags.StringVar(&t.Config, "config", "", "a recognizer's YAML `file`, for its fleet, server and login")
	flags.StringVar(&t.Fleet, "fleet", "", "the fleet's `name`")
	flags.StringVar(&t.NATS, "nats", "", "`URL` of the fleet's NATS server")
	return t
}

func (t *Target) read() (*config.Recognizer, error) {
	c, err := t.ReadConfig(func(string) {})
	if err == nil && (c.Fleet.Name == "" || c.NATS.URL == "") {
		err = cli.Usagef("give --fleet and --nats, or a --config with fleet.name and nats.url")
	}
	return c, err
}

func (t *Target) dial(ctx context.Context) (*fleet.Admin, error) {
	c, err := t.read()
	if err != nil {
		return nil, err
	}
	return fleet.Dial(ctx, plan.FleetOptions(c.Service))
}

// Publish gives the fleet a bundle.
func (t *Target) Publish(ctx context.Context, w io.Writer, path string) error {
	b, err := starter.Load(ctx, path)
	if err != nil {
		return err
	}
	return t.swap(ctx, w, func(a *fleet.Admin) (fleet.Update, error) {
		fetchNetwork(ctx, b)
		return a.Publish(ctx, b)
	})
}

// fetchNetwork downloads the pose network if a bundle needs it, so that the fleet's store can take
// it to the nodes. A failure stops nothing: a node may have its own copy, and says so if it has not.
func fetchNetwork(ctx context.Context, bundles ...*bundle.Bundle) {
	if !slices.ContainsFunc(bundles, func(b *bundle.Bundle) bool { return b != nil && b.Features.Network == feature.PoseNetwork }) {
		return
	}
	if _, err := modelfile.Ensure(ctx, cli.Download); err != nil && ctx.Err() == nil {
		cli.Notes([]string{fmt.Sprintf("this machine cannot pass the pose network on to nodes that lack it: %v", err)})
	}
}

// RollBack returns the fleet to its previous bundle.
func (t *Target) RollBack(ctx context.Context, w io.Writer) error {
	return t.swap(ctx, w, func(a *fleet.Admin) (fleet.Update, error) { return a.RollBack(ctx) })
}

func (t *Target) swap(ctx context.Context, w io.Writer, change func(*fleet.Admin) (fleet.Update, error)) error {
	admin, err := t.dial(ctx)
	if err != nil {
		return err
	}
	defer admin.Close()
	order, err := change(admin)
	if err != nil {
		return err
	}
	return confirm(ctx, w, admin, order)
}

// Apply makes the config's cameras those of the fleet.
func (t *Target) Apply(ctx context.Context, w io.Writer, newKey bool) error {
	c, err := t.read()
	if err != nil {
		return err
	}
	if !c.HasCameras() {
		return cli.Usagef("give a --config that lists the fleet's cameras; one with 'cameras: []' removes them all")
	}
	if err := c.ReadFleetKey(); err != nil {
		return err
	}
	admin, err := fleet.Dial(ctx, plan.FleetOptions(c.Service))
	if err != nil {
		return err
	}
	defer admin.Close()
	wanted, err := cameras(ctx, admin, c)
	if err != nil {
		return err
	}
	used := []*bundle.Bundle{wanted.Bundle}
	for _, each := range wanted.Each {
		used = append(used, each.Bundle)
	}
	fetchNetwork(ctx, used...)
	wanted.NewKey = newKey
	done, err := admin.Apply(ctx, wanted)
	if errors.Is(err, fleet.ErrWrongKey) {
		return fmt.Errorf("%w, and nothing was changed; to change the key, add --new-key", err)
	}
	if err != nil {
		return err
	}
	fmt.Fprintf(w, "Cameras: %d.\n", len(wanted.Each))
	list(w, "Added", done.Added)
	list(w, "Changed", done.Changed)
	list(w, "Removed", done.Removed)
	if b := wanted.Bundle; b != nil && b.ID != done.Bundle {
		fmt.Fprintf(w, "Bundle %s was applied before and has been replaced since; 'trainer publish' brings it back.\n", b.ID)
	}
	return confirm(ctx, w, admin, done.Update)
}

// cameras reads a config's cameras. If the config names no common bundle, their labels are checked against
// the fleet's bundle.
func cameras(ctx context.Context, admin *fleet.Admin, c *config.Recognizer) (wanted fleet.Cameras, err error) {
	load := plan.Bundles{}.Loader(func(string) {})
	var common *bundle.Bundle
	if c.Bundle != "" {
		common, err = load(c.Bundle)
		wanted.Bundle = common
	} else {
		common, err = admin.Bundle(ctx)
	}
	if err != nil {
		return wanted, err
	}
	if common != nil {
		common = new(*common) // a copy, to tell it from the same file when a camera names that as its own
	}
	if wanted.Each, err = c.Cameras(common, load); err != nil {
		return wanted, err
	}
	if _, err = camera.Name(wanted.Each); err != nil {
		return wanted, err
	}
	if err := c.CheckLabels(wanted.Each); err != nil {
		return wanted, err
	}
	for _, warning := range plan.LabelWarnings(wanted.Each) {
		cli.Notes([]string{warning.String()})
	}
	for i := range wanted.Each {
		if wanted.Each[i].Bundle == common {
			wanted.Each[i].Bundle = nil
		}
	}
	return wanted, nil
}

func list(w io.Writer, what string, names []string) {
	if len(names) > 0 {
		fmt.Fprintf(w, "%s: %s.\n", what, printer.Plain(dataset.Few(names)))
	}
}

// confirm waits for the nodes' answers to an order, and fails if one has not followed it.
func confirm(ctx context.Context, w io.Writer, admin *fleet.Admin, order fleet.Update) error {
	switch {
	case order.Bundle == "":
	case order.Before == "" || order.Before == order.Bundle:
		fmt.Fprintf(w, "The fleet's bundle is %s.\n", order.Bundle)
	default:
		fmt.Fprintf(w, "The fleet's bundle is %s, in place of %s.\n", order.Bundle, order.Before)
	}
	status, err := admin.Await(ctx, order)
	if err != nil {
		return fmt.Errorf("the change was made, but the nodes' answers are not known: %w", err)
	}
	var following int
	var problems []error
	for _, node := range status.Nodes {
		switch {
		case node.Missed(order):
			problems = append(problems, fmt.Errorf("the change was made, but node %q has not answered", node.Node))
		case node.Silent():
		case node.Problem != "":
			problems = append(problems, fmt.Errorf("node %q could not load all of it, and keeps what it had for the rest: %s", node.Node, printer.Plain(node.Problem)))
		default:
			following++
		}
	}
	if len(status.Nodes) > 0 {
		fmt.Fprintf(w, "Nodes that have followed: %d of %d.\n", following, len(status.Nodes))
	}
	warn(w, status)
	return errors.Join(problems...)
}
