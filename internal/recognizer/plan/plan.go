// Package plan reads what a command line and a config ask of a recognizer, with all
// the bundles and secrets that they name, and checks it. It starts nothing.
package plan

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/kinetrace/kinetrace/internal/cli"
	"github.com/kinetrace/kinetrace/internal/config"
	"github.com/kinetrace/kinetrace/internal/recognizer/bundles"
	"github.com/kinetrace/kinetrace/internal/starter"
	"github.com/kinetrace/kinetrace/model/bundle"
	"github.com/kinetrace/kinetrace/stream/camera"
	"github.com/kinetrace/kinetrace/vision/pose/modelfile"
)

// TokenVariable is the environment variable that gives the web page its token where no config does.
const TokenVariable = "KINETRACE_WEB_TOKEN"

// Request is what the command line says. What it sets overrides the config.
type Request struct {
	Config, Bundle       string
	NATS, StateDir, HTTP string
	// Fleet, Node and Capacity are as in fleet.Settings.
	Fleet, Node string
	Capacity    int
	Sources     []string
	// Reading is for the Sources.
	Reading config.Reading
	// Sensitivities are for every camera that has none of its own.
	Sensitivities config.Sensitivities
	// Record has every camera keep clips of its events.
	Record bool
	// Downloads, if set, is told of a network's download, in place of standard error.
	Downloads modelfile.Report
}

// Plan is all that a run is to do. Everything in it has been read and checked.
type Plan struct {
	config.Service
	Files, Live []camera.Camera
	Bundles     Bundles
	// Common is the bundle of the cameras that name none, or nil.
	Common *bundle.Bundle
	// Starter says that the command line's sources have the starter bundle, since none is named.
	Starter bool
	// NoPosture is why the starter bundle is the one that uses motion alone, or nil.
	NoPosture error
	// Unused says that the run is a node of a fleet, and leaves the config's cameras to 'fleet apply'.
	Unused bool
	// Renamed are the sources whose usual name was taken.
	Renamed []camera.Source

	downloads modelfile.Report
}

// Bundles holds the bundles that have been read, by path.
type Bundles map[string]*bundle.Bundle

// Loader returns a function that reads each bundle only once, and calls touch with its path first.
func (read Bundles) Loader(touch func(path string)) config.LoadBundle {
	return func(path string) (b *bundle.Bundle, err error) {
		if b = read[path]; b == nil {
			touch(path)
			b, err = bundle.Load(path)
			read[path] = b
		}
		return b, err
	}
}

// ReadConfig reads the config, and applies the request's flags. Touch is told of
// each file before it is read.
func (q Request) ReadConfig(touch func(path string)) (*config.Recognizer, error) {
	c, err := config.ReadRecognizer(q.Config, touch)
	if err != nil {
		return nil, err
	}
	c.Bundle, c.StateDir = cmp.Or(q.Bundle, c.Bundle), cmp.Or(q.StateDir, c.StateDir)
	c.Sensitivities = q.Sensitivities
	c.NATS.URL, c.HTTP.Listen = cmp.Or(q.NATS, c.NATS.URL), cmp.Or(q.HTTP, c.HTTP.Listen)
	c.Web.Token = cmp.Or(c.Web.Token, os.Getenv(TokenVariable))
	c.Fleet.Name, c.Fleet.Node, c.Fleet.Capacity = cmp.Or(q.Fleet, c.Fleet.Name), cmp.Or(q.Node, c.Fleet.Node), cmp.Or(q.Capacity, c.Fleet.Capacity)
	if err := errors.Join(c.NATS.Check(), c.HTTP.Check(), c.Web.Check(), c.Fleet.Check()); err != nil {
		return nil, cli.Usagef("%w", err) // the config's own values have passed, so a flag is at fault
	}
	return c, nil
}

// Plan reads all that the request names, and downloads a network that a bundle lacks.
// Touch is told of each file whose change would change the plan, before it is read.
func (q Request) Plan(ctx context.Context, touch func(path string)) (*Plan, error) {
	sources, err := camera.ParseSources(q.Sources)
	if err != nil {
		return nil, cli.Usagef("%w", err)
	}
	if len(sources) == 0 && q.Reading != (config.Reading{}) {
		return nil, cli.Usagef("--fps, --rotate, --ca-file and --fingerprint are for a SOURCE; a camera in a config has keys of those names")
	}
	c, err := q.ReadConfig(touch)
	if err != nil {
		return nil, err
	}
	if c.Fleet.Name != "" {
		return q.planNode(c)
	}
	if q.Node != "" || q.Capacity != 0 {
		return nil, cli.Usagef("--node and --capacity need --fleet")
	}
	p := &Plan{Service: c.Service, Bundles: Bundles{}, downloads: q.downloads(c.Log)}
	var common *bundle.Bundle
	if c.Bundle != "" {
		common, err = p.Bundles.Loader(touch)(c.Bundle)
	} else if p.Starter = len(sources) > 0; p.Starter {
		var chosen starter.Choice
		chosen, err = starter.Choose(ctx, p.downloads)
		common, p.NoPosture = chosen.Bundle, chosen.NoPosture
	}
	if err != nil {
		return nil, err
	}
	configured := common
	if p.Starter {
		configured = nil // a camera in a config must be given its bundle
	}
	cameras, err := c.Cameras(configured, p.Bundles.Loader(touch))
	for _, s := range sources {
		options, wrong := q.Reading.Options(s, touch, flagError)
		if wrong != nil {
			return nil, wrong
		}
		err = errors.Join(err, s.CheckFile())
		next := camera.New(s, common)
		next.Options, next.Labels = options, c.LabelSettings(common)
		cameras = append(cameras, next)
	}
	if err == nil {
		err = c.CheckLabels(cameras)
	}
	if err != nil {
		return nil, err
	}
	for i := range cameras {
		cameras[i].Record = cameras[i].Record || q.Record
	}
	p.Common = common
	if err := p.assign(cameras); err != nil {
		return nil, err
	}
	return p, p.prepareBundles(ctx)
}

// flagError names the flag that stands for a camera's key.
func flagError(err error, key string) error {
	if err == nil {
		return nil
	}
	return cli.Usagef("--%s: %w", strings.ReplaceAll(key, "_", "-"), err)
}

// assign names the cameras, and separates the files from the live ones.
func (p *Plan) assign(cameras []camera.Camera) (err error) {
	if p.Renamed, err = camera.Name(cameras); err != nil {
		return cli.Usagef("%w", err)
	}
	p.Files = slices.DeleteFunc(slices.Clone(cameras), func(c camera.Camera) bool { return c.Kind != camera.File })
	p.Live = slices.DeleteFunc(cameras, func(c camera.Camera) bool { return c.Kind == camera.File })
	return camera.CheckLive(p.Live)
}

// OnCameras reports whether the run goes on until it is stopped.
func (p *Plan) OnCameras() bool { return len(p.Live) > 0 || p.Fleet.Name != "" }

// Base returns the bundle that an activation on the web page replaces.
func (p *Plan) Base() (base bundles.Base, err error) {
	if base.Bundle = p.Common; p.Common == nil {
		base.Bundle, err = starter.Bundle()
	}
	switch {
	case p.Fleet.Name != "":
		base.Origin = bundles.Fleet
	case p.Common == nil || p.Starter:
		base.Origin = bundles.BuiltIn
	}
	return base, err
}

// StateFolder returns the folder in which a run on cameras keeps its state.
func (p *Plan) StateFolder() (string, error) {
	if dir := cmp.Or(p.StateDir, os.Getenv("STATE_DIRECTORY")); dir != "" {
		return dir, nil
	}
	if dir := os.Getenv("XDG_STATE_HOME"); dir != "" {
		return filepath.Join(dir, "kinetrace"), nil
	}
	home, err := os.UserHomeDir()
	if err != nil {
		return "", fmt.Errorf("give --state-dir, since there is no home folder: %w", err)
	}
	return filepath.Join(home, ".local", "state", "kinetrace"), nil
}
