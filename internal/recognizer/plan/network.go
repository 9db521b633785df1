package plan

import (
	"context"
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"

	"github.com/kinetrace/kinetrace/internal/cli"
	"github.com/kinetrace/kinetrace/internal/cli/logs"
	"github.com/kinetrace/kinetrace/model/bundle"
	"github.com/kinetrace/kinetrace/vision/pose"
	"github.com/kinetrace/kinetrace/vision/pose/modelfile"
)

// downloads returns where a download is announced. A log in JSON must hold no other lines.
func (q Request) downloads(log logs.Options) modelfile.Report {
	switch {
	case q.Downloads != nil:
		return q.Downloads
	case strings.EqualFold(log.Format, "json"):
		return modelfile.Log(logs.New(os.Stderr, log))
	}
	return cli.Download
}

// prepareBundles makes sure that each bundle that was read has the network that it needs.
func (p *Plan) prepareBundles(ctx context.Context) error {
	for _, path := range slices.Sorted(maps.Keys(p.Bundles)) {
		if err := pose.Prepare(ctx, p.Bundles[path].Features, p.downloads); err != nil {
			return fmt.Errorf("bundle %s: %w", path, err)
		}
	}
	return nil
}

// PrepareActivated makes sure that a bundle that was activated on the web page has the network that it needs.
func (p *Plan) PrepareActivated(ctx context.Context, active *bundle.Bundle) error {
	if err := pose.Prepare(ctx, active.Features, p.downloads); err != nil {
		return fmt.Errorf("bundle %s, which was activated on the web page: %w", active.ID, err)
	}
	return nil
}
