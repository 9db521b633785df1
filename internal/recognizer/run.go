package recognizer

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net/http"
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
	"github.com/kinetrace/kinetrace/internal/recognizer/monitor"
	"github.com/kinetrace/kinetrace/internal/starter"
	"github.com/kinetrace/kinetrace/internal/web"
	"github.com/kinetrace/kinetrace/stream/bus"
	"github.com/kinetrace/kinetrace/stream/bus/outbox"
	"github.com/kinetrace/kinetrace/stream/camera"
	"github.com/kinetrace/kinetrace/stream/fleet"
	"github.com/kinetrace/kinetrace/stream/message"
)

// Options configures [Run].
type Options struct {
	Request
	// Realtime plays files at their own speed.
	Realtime bool
	// Annotate, if set, is where to write the one file with its actions drawn on it.
	Annotate string
	// Messages are printed to Output in Format, and logs to Log.
	Format      printer.Format
	Output, Log io.Writer
}

// run is a recognizer at work.
type run struct {
	Options
	log     *slog.Logger
	live    bool        // whether it is a run on cameras
	node    *fleet.Node // nil outside a fleet
	bus     *bus.Bus
	printer *printer.Printer
	monitor *monitor.Monitor
	cameras *camera.Set
	page    *web.Page // or nil

	hangups chan os.Signal
	stop    context.CancelFunc
	failed  sync.Once
	failure error
}

// Run runs until ctx ends or, without live cameras, until the files do. However
// it stops, it ends the open events and delivers them.
func Run(ctx context.Context, o Options) error {
	// A closed output must be an error to act on, and not the death of the process.
	signal.Ignore(syscall.SIGPIPE)
	inputs := inputs{}
	plan, err := o.Plan(inputs.touch)
	if err != nil {
		return err
	}
	if len(plan.Files) == 0 && !plan.OnCameras() {
		return cli.Usagef("give a SOURCE, or a --config with cameras")
	}
	if o.Annotate != "" {
		if err := annotate.Check(o.Annotate, slices.Concat(plan.Files, plan.Live)); err != nil {
			return cli.Usagef("--annotate %w", err)
		}
	}
	logged := spool.Lossy(o.Log, func(error) {}) // there is nowhere left to tell
	defer logged.Close()
	r := &run{Options: o, log: logs.New(logged, plan.Log), live: plan.OnCameras()}
	if r.hangups = make(chan os.Signal, 1); r.live { // from here to the exit, a reload must not kill it
		signal.Notify(r.hangups, syscall.SIGHUP)
	}
	if err := r.newNode(plan); err != nil {
		return err
	}
	if plan.Starter {
		r.log.Info("no --bundle was given, so the starter bundle is used; one taught on your own camera is better", "knows", starter.Actions)
	}
	for _, s := range plan.Renamed {
		if s.Kind == camera.File {
			r.log.Info("the file's name is taken, so it has another", "camera", s.Name, "file", s.Address)
		}
	}
	ctx, r.stop = context.WithCancel(ctx)
	defer r.stop()
	err = r.serve(ctx, plan, inputs)
	r.failed.Do(func() {}) // a failure from now on is too late
	return errors.Join(r.failure, err)
}

// fail stops the run.
func (r *run) fail(err error) {
	r.failed.Do(func() { r.failure = err })
	r.stop()
}

func (r *run) serve(ctx context.Context, plan *Plan, inputs inputs) (err error) {
	var server *monitor.Server
	if r.live || plan.HTTP.Listen != "" {
		if server, err = monitor.Listen(plan.HTTP, r.log); err != nil {
			return err
		}
		defer server.Close()
	}
	output := r.spoolOutput(ctx)
	defer output.Close()
	if err := r.openBus(ctx, plan); err != nil {
		return err
	}
	defer func() { err = errors.Join(err, r.closeBus()) }()
	if r.printer, err = printer.New(output, r.Format); err != nil {
		return err
	}
	r.cameras = camera.NewSet(r.publish, r.log)
	subject := monitor.Subject{Cameras: r.cameras.Snapshots, Bus: r.bus.Stats, Storage: r.storageProblems, Unprinted: output.Dropped}
	if r.node != nil {
		subject.Fleet = r.node.Stats
	}
	r.monitor = monitor.New(subject)
	if err := r.openPage(plan, subject.Problems); err != nil {
		return err
	}
	defer r.closePage()
	if err := r.recover(); err != nil {
		return err
	}
	defer r.cameras.Close()
	if err := r.apply(plan); err != nil {
		return err
	}
	if server != nil {
		mux := http.NewServeMux()
		r.monitor.Route(mux)
		r.routePage(mux, server, plan)
		server.Serve(mux)
		r.log.Info("running", "cameras", len(plan.Live), "nats", r.bus.URL(), "http", server.URL())
	}
	if r.node != nil {
		r.node.Run(ctx, &host{run: r, plan: plan})
		return nil
	}
	var following sync.WaitGroup
	if r.live {
		following.Go(func() { r.follow(ctx, plan, inputs) })
	}
	defer following.Wait()
	return r.playFiles(ctx, r.adopt(plan.Files))
}

// spoolOutput makes files wait for a slow reader, and cameras leave lines out.
func (r *run) spoolOutput(ctx context.Context) *spool.Writer {
	failed := func(err error) {
		if r.live && !errors.Is(err, syscall.EPIPE) {
			r.log.Error("cannot print any more, but still publishing", "error", err)
			return
		}
		r.fail(fmt.Errorf("stopped, since the output is closed or full: %w", err))
	}
	if r.live {
		return spool.Lossy(r.Output, failed)
	}
	return spool.New(ctx, r.Output, failed)
}

func (r *run) openBus(ctx context.Context, plan *Plan) (err error) {
	options := plan.NATS
	if r.node != nil {
		options.Leases = r.node
	}
	if options.Logger = r.log; r.hasPage(plan) {
		if options.StateDir, err = plan.StateFolder(); err != nil {
			return err
		}
	}
	if r.bus, err = bus.Open(ctx, options); errors.Is(err, outbox.ErrLocked) {
		return fmt.Errorf("%w, with --state-dir", err)
	}
	return err
}

func (r *run) closeBus() error {
	err := r.bus.Close()
	if errors.Is(err, bus.ErrWaiting) {
		r.log.Warn("stopped before NATS had everything", "detail", err)
		return nil
	}
	return err
}

// recover ends the events that were left open.
func (r *run) recover() error {
	ends, err := r.bus.Recover()
	for _, end := range ends {
		r.show(end)
		r.print(end)
	}
	return err
}

func (r *run) publish(m *message.Message) {
	switch err := r.bus.Publish(m); {
	case err == nil:
		r.monitor.Published(m)
		r.show(m)
		r.print(m)
	case errors.Is(err, bus.ErrRefused): // the bus has logged it, and the page is the one place left for it
		r.show(m)
	case errors.Is(err, bus.ErrNotHeld): // the node is about to stop the camera
	case r.live:
		r.log.Error("a message was not published", "camera", m.Camera, "error", err)
	default:
		r.fail(err)
	}
}

func (r *run) print(m *message.Message) {
	_ = r.printer.Print(m) // the bus has encoded m, and a spool reports its own failure
}
