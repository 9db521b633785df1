// Package check implements "recognizer check". It tries everything that a
// run needs, and publishes nothing.
package check

import (
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/kinetrace/kinetrace/internal/cli"
	"github.com/kinetrace/kinetrace/internal/recognizer/bundles"
	"github.com/kinetrace/kinetrace/internal/recognizer/plan"
	"github.com/kinetrace/kinetrace/internal/starter"
	"github.com/kinetrace/kinetrace/model/bundle"
	"github.com/kinetrace/kinetrace/stream/bus"
	"github.com/kinetrace/kinetrace/stream/camera"
	"github.com/kinetrace/kinetrace/stream/fleet"
	"github.com/kinetrace/kinetrace/vision/capture"
)

// report prints a line for each finding.
type report struct {
	w      io.Writer
	failed int
}

func (r *report) add(what, found string, err error) {
	verdict := "ok"
	if err != nil {
		verdict, found = "FAIL", err.Error()
		r.failed++
	}
	fmt.Fprintf(r.w, "%-4s  %s: %s\n", verdict, what, found)
}

// Run writes its findings to w, and returns an error if any is bad.
func Run(ctx context.Context, q plan.Request, w io.Writer) error {
	p, err := q.Plan(ctx, func(string) {})
	if err != nil {
		return err
	}
	r := &report{w: w}
	if p.Fleet.Name == "" {
		r.add("config", fmt.Sprintf("%d live cameras and %d files", len(p.Live), len(p.Files)), nil)
	} else {
		found, err := member(ctx, p)
		r.add("fleet "+p.Fleet.Name, found, err)
	}
	r.add("FFmpeg hooks", capture.HooksStatus(), nil)
	r.bundles(ctx, p)
	for _, warning := range plan.LabelWarnings(slices.Concat(p.Live, p.Files)) {
		fmt.Fprintf(w, "WARN  label: %s\n", warning)
	}
	found, err := server(ctx, p)
	r.add("NATS", found, err)
	for _, file := range p.Files {
		found, err := decode(file)
		r.add("file "+file.Name, found, err)
	}
	if p.OnCameras() {
		found, err := stateFolder(p)
		r.add("state folder", found, err)
	}
	if len(p.Live) > 0 {
		if err := r.cameras(ctx, p.Live); err != nil {
			return err
		}
	}
	if r.failed > 0 {
		return fmt.Errorf("%d of the checks failed", r.failed)
	}
	return nil
}

// bundles lists those that a run would use. One that was activated on the web page replaces the common one.
func (r *report) bundles(ctx context.Context, p *plan.Plan) {
	var active *bundle.Bundle
	if len(p.Live) > 0 {
		var err error
		if active, err = activate(ctx, p); err != nil {
			r.add("bundles of the web page", "", err)
		}
	}
	describe := func(b *bundle.Bundle) string {
		text := fmt.Sprintf("id %s, labels %s", b.ID, strings.Join(b.Labels, ", "))
		if b.Features.Network != "" {
			text += "; it uses the pose network"
		}
		return text
	}
	named := maps.Clone(p.Bundles)
	if p.Starter {
		named["starter"] = p.Common
	}
	if p.NoPosture != nil {
		cli.Notes([]string{fmt.Sprintf("%s: %v", starter.NoPostureWarning, p.NoPosture)})
	}
	for _, name := range slices.Sorted(maps.Keys(named)) {
		if b := named[name]; active != nil && b == p.Common {
			r.add("bundle", describe(active)+"; it was activated on the web page, and runs in place of "+name, nil)
		} else {
			r.add("bundle "+name, describe(b), nil)
		}
	}
}

// activate gives the plan's cameras the bundle that was activated on the web page,
// as a run does, and returns it, or nil if there is none. It writes nothing in the state
// folder. An error names stored files that a run would pass over, or a network that it would lack.
func activate(ctx context.Context, p *plan.Plan) (*bundle.Bundle, error) {
	base, err := p.Base()
	if err != nil {
		return nil, err
	}
	dir, err := p.StateFolder()
	if err != nil {
		return nil, err
	}
	active, err := bundles.Peek(dir, base)
	if active.ID == base.ID {
		return nil, err
	}
	for i := range p.Live {
		if p.Live[i].Bundle.ID == base.ID {
			p.Live[i].Bundle = active
		}
	}
	return active, errors.Join(err, p.PrepareActivated(ctx, active))
}

// server checks NATS and, for a run on cameras, the outbox.
func server(ctx context.Context, p *plan.Plan) (found string, err error) {
	o := p.NATS
	if p.OnCameras() {
		if o.StateDir, err = p.StateFolder(); err != nil {
			return "", err
		}
	}
	var names []string
	for _, c := range slices.Concat(p.Live, p.Files) {
		names = append(names, c.Name)
	}
	return bus.Check(ctx, o, names...)
}

// member loads the fleet's cameras and bundles as a node would, without joining the fleet.
func member(ctx context.Context, p *plan.Plan) (string, error) {
	admin, err := fleet.Dial(ctx, plan.FleetOptions(p.Service))
	if err != nil {
		return "", err
	}
	defer admin.Close()
	cameras, err := admin.DryRun(ctx)
	if errors.Is(err, fleet.ErrNoFleet) {
		return "there is none yet, so a run creates it", nil
	}
	return fmt.Sprintf("node %s can load its %d cameras and their bundles", p.Fleet.Node, cameras), err
}

func decode(file camera.Camera) (string, error) {
	video, err := capture.OpenFile(file.Address)
	if err != nil {
		return "", err
	}
	defer video.Close()
	video.Correct(file.Corrections)
	shape, err := video.Probe()
	if err != nil {
		return "", fmt.Errorf("%s: %w", file.Address, err)
	}
	if video.Truncated() {
		return "", fmt.Errorf("%s is shorter than its header says, and may be truncated", file.Address)
	}
	width, height := shape.Upright()
	return fmt.Sprintf("%dx%d", width, height), nil
}

// stateFolder tries to write in the folder or, if a run has yet to make it, above it.
func stateFolder(p *plan.Plan) (string, error) {
	folder, err := p.StateFolder()
	if err != nil {
		return "", err
	}
	for dir := folder; ; dir = filepath.Dir(dir) {
		trial, err := os.MkdirTemp(dir, ".check")
		if err == nil {
			return folder, os.Remove(trial)
		}
		if !errors.Is(err, os.ErrNotExist) || dir == filepath.Dir(dir) {
			return "", fmt.Errorf("cannot write in %s: %w", folder, err)
		}
	}
}
