// Package run implements "recognizer run". It starts the service that a plan
// describes, serves it over HTTP, prints its messages, and reloads its config.
package run

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"os"
	"os/signal"
	"slices"
	"sync"
	"syscall"

	"github.com/kinetrace/kinetrace/internal/archive/annotate"
	"github.com/kinetrace/kinetrace/internal/cli"
	"github.com/kinetrace/kinetrace/internal/cli/logs"
	"github.com/kinetrace/kinetrace/internal/cli/printer"
	"github.com/kinetrace/kinetrace/internal/cli/spool"
	"github.com/kinetrace/kinetrace/internal/recognizer"
	"github.com/kinetrace/kinetrace/internal/recognizer/bundles"
	"github.com/kinetrace/kinetrace/internal/recognizer/plan"
	"github.com/kinetrace/kinetrace/internal/starter"
	"github.com/kinetrace/kinetrace/stream/camera"
	"github.com/kinetrace/kinetrace/stream/fleet"
	"github.com/kinetrace/kinetrace/stream/message"
	"github.com/kinetrace/kinetrace/vision/pose/modelfile"
)

// Options configures [Run].
type Options struct {
	plan.Request
	recognizer.PlayOptions
	// Messages are printed to Output in Format, and logs to Log.
	Format      printer.Format
	Output, Log io.Writer
}

// run is the command at work.
type run struct {
	Options
	first   *plan.Plan // the plan that it started with
	log     *slog.Logger
	service *Running
	// printer is made after the service has opened, so that a failed start prints no header.
	printer func() (*printer.Printer, error)

	hangups chan os.Signal
	stop    context.CancelFunc
	failed  sync.Once
	failure error
}

// Run runs until ctx ends or, without live cameras, until the files do. However
// it stops, it ends the open events and delivers them.
func Run(ctx context.Context, o Options) error {
	// A closed output must give an error that can be handled, and not kill the process.
	signal.Ignore(syscall.SIGPIPE)
	inputs := inputs{}
	p, err := o.Plan(ctx, inputs.touch)
	if err != nil {
		return err
	}
	if len(p.Files) == 0 && !p.OnCameras() {
		return cli.Usagef("give a SOURCE, or a --config with cameras")
	}
	if o.Annotate != "" {
		if err := annotate.Check(o.Annotate, slices.Concat(p.Files, p.Live)); err != nil {
			return cli.Usagef("--annotate %w", err)
		}
	}
	logged := spool.Lossy(o.Log, func(error) {}) // a failure to log cannot be logged
	defer logged.Close()
	r := &run{Options: o, first: p, log: logs.New(logged, p.Log), hangups: make(chan os.Signal, 1)}
	if p.OnCameras() { // from here to the exit, SIGHUP must not kill the process
		signal.Notify(r.hangups, syscall.SIGHUP)
	}
	r.Downloads = modelfile.Log(r.log)
	r.logPlan()
	ctx, r.stop = context.WithCancel(ctx)
	defer r.stop()
	err = r.serve(ctx, inputs)
	r.failed.Do(func() {}) // a failure from now on is too late
	return errors.Join(r.failure, err)
}

// logPlan tells what was assumed.
func (r *run) logPlan() {
	if r.first.Unused {
		r.log.Info("a node runs its fleet's cameras: those in its config count once 'recognizer fleet apply' is given it")
	}
	if r.first.Starter {
		r.log.Info("no --bundle was given, so the starter bundle is used; one taught on your own camera is better", "knows", starter.Actions(r.first.Common))
	}
	r.warnOfNoPosture(r.first)
	r.warnOfLabels(r.first)
	for _, s := range r.first.Renamed {
		if s.Kind == camera.File {
			r.log.Info("the file's name is taken, so it has another", "camera", s.Name, "file", s.Address)
		}
	}
}

func (r *run) warnOfNoPosture(p *plan.Plan) {
	if p.NoPosture != nil {
		r.log.Warn(starter.NoPostureWarning, "cause", p.NoPosture)
	}
}

func (r *run) warnOfLabels(p *plan.Plan) {
	for _, w := range plan.LabelWarnings(slices.Concat(p.Live, p.Files)) {
		r.log.Warn("a label can hardly fire", "label", w.Label, "cameras", w.Cameras, "reason", w.Reason)
	}
}

// fail stops the run.
func (r *run) fail(err error) {
	r.failed.Do(func() { r.failure = err })
	r.stop()
}

func (r *run) serve(ctx context.Context, inputs inputs) (err error) {
	output := r.spoolOutput(ctx)
	defer output.Close()
	r.printer = sync.OnceValues(func() (*printer.Printer, error) { return printer.New(output, r.Format) })
	setup, err := r.setup(ctx)
	if err != nil {
		return err
	}
	setup.Unprinted = output.Dropped
	if r.service, err = Start(ctx, setup); err != nil {
		return err
	}
	defer func() { err = errors.Join(err, r.service.Close()) }()
	if _, err := r.printer(); err != nil {
		return err
	}
	if r.service.URL != "" {
		r.log.Info("running", "cameras", len(r.first.Live), "nats", r.service.NATS(), "http", r.service.URL)
	}
	if setup.Node != nil {
		r.service.RunNode(ctx, r.Record)
		return nil
	}
	var reloading sync.WaitGroup
	if r.first.OnCameras() {
		reloading.Go(func() { r.follow(ctx, inputs) })
	}
	defer reloading.Wait()
	return r.service.PlayFiles(ctx, r.first.Files, r.PlayOptions)
}

// setup decides what the plan needs. Cameras get a state folder and the page, and so do
// files that are played in real time with an HTTP address.
func (r *run) setup(ctx context.Context) (s Setup, err error) {
	p := r.first
	s = Setup{Options: recognizer.Options{NATS: p.NATS, Log: r.log, Published: r.print, Failed: r.notPublished}, Live: p.Live, Web: p.Web}
	if p.OnCameras() || p.HTTP.Listen != "" {
		s.HTTP = &p.HTTP
	}
	if s.HTTP == nil || !p.OnCameras() && !r.Realtime {
		return s, nil
	}
	if s.StateDir, err = p.StateFolder(); err != nil {
		return s, err
	}
	s.NATS.StateDir = s.StateDir
	if s.Base, err = r.base(ctx, p); err == nil && p.Fleet.Name != "" {
		o := plan.FleetOptions(p.Service)
		o.Logger, o.StateDir = r.log, s.StateDir
		s.Node, err = fleet.NewNode(o)
	}
	return s, err
}

// base returns a plan's base bundle, once the bundle that is active over it has its network.
func (r *run) base(ctx context.Context, p *plan.Plan) (bundles.Base, error) {
	base, err := p.Base()
	if err != nil {
		return base, err
	}
	dir, err := r.first.StateFolder()
	if err != nil {
		return base, err
	}
	active, _ := bundles.Peek(dir, base) // the service logs the files that cannot be read
	return base, p.PrepareActivated(ctx, active)
}

// spoolOutput buffers the output. Files wait for a slow reader, and cameras leave lines out.
func (r *run) spoolOutput(ctx context.Context) *spool.Writer {
	live := r.first.OnCameras()
	failed := func(err error) {
		if live && !errors.Is(err, syscall.EPIPE) {
			r.log.Error("cannot print any more, but still publishing", "error", err)
			return
		}
		r.fail(fmt.Errorf("stopped, since the output is closed or full: %w", err))
	}
	if live {
		return spool.Lossy(r.Output, failed)
	}
	return spool.New(ctx, r.Output, failed)
}

func (r *run) print(m *message.Message) {
	if p, err := r.printer(); err == nil {
		_ = p.Print(m) // the bus has encoded m, and the spool reports its own failure
	}
}

// notPublished stops a run on files, whose result would be incomplete. Cameras go on.
func (r *run) notPublished(m *message.Message, err error) {
	if r.first.OnCameras() {
		r.log.Error("a message was not published", "camera", m.Camera, "error", err)
	} else {
		r.fail(err)
	}
}
