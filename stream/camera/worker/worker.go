package worker

import (
	"context"
	"errors"
	"fmt"
	"os"
	"runtime"
	"sync"
	"sync/atomic"
	"time"

	"github.com/kinetrace/kinetrace/model/bundle"
	"github.com/kinetrace/kinetrace/stream/camera/preview"
	"github.com/kinetrace/kinetrace/stream/camera/relay"
	"github.com/kinetrace/kinetrace/stream/child"
	"github.com/kinetrace/kinetrace/stream/message"
	"github.com/kinetrace/kinetrace/stream/observe"
	"github.com/kinetrace/kinetrace/stream/wait"
)

const (
	// attemptSlack is what an attempt to connect may take beyond its time-out:
	// the back-off before it, and a busy machine.
	attemptSlack = 5 * time.Second
	// readSlack gives a child time to notice a stall by itself, which saves restarting it.
	readSlack = 2 * time.Second
	// steadyRun is how long a child must have lived for its successor to start without a back-off.
	steadyRun = 5 * time.Second
)

// starting bounds the children that are loading their libraries. That takes a
// quarter second of a core each, and must not starve the running cameras.
var starting = make(chan struct{}, runtime.GOMAXPROCS(0))

// lowFootprint keeps a child to one working thread, one malloc arena and a small heap.
var lowFootprint = []string{"GOMAXPROCS=1", "GOGC=10", "MALLOC_ARENA_MAX=1", "OMP_NUM_THREADS=1", "OPENBLAS_NUM_THREADS=1"}

type process = child.Process[order, Report]

// Analysis is what a worker looks for.
type Analysis struct {
	// Generation comes back with the windows, and tells them from an earlier analysis's.
	Generation int
	Bundle     *bundle.Bundle
	Zones      []observe.Zone
}

// Worker keeps a child process running on one input.
type Worker struct {
	name     string
	input    Input
	analysis atomic.Pointer[Analysis]
	preview  atomic.Pointer[preview.Request]
	changed  wait.Bell
	retry    wait.Bell
	refusals refusals // used only by the goroutine in keep
	reports  chan Report
	stop     context.CancelFunc
	running  sync.WaitGroup
}

// Start returns a running worker. The name shows in the list of processes.
func Start(name string, input Input, analysis Analysis) *Worker {
	ctx, stop := context.WithCancel(context.Background())
	w := &Worker{name: name, input: input, changed: wait.NewBell(), retry: wait.NewBell(), reports: make(chan Report), stop: stop}
	w.analysis.Store(&analysis)
	w.preview.Store(&preview.Request{})
	w.running.Go(func() { w.keep(ctx) })
	return w
}

// Reports delivers the reports. While they are not taken, pictures are dropped.
func (w *Worker) Reports() <-chan Report { return w.reports }

// Analyse replaces the analysis, and keeps the connection. It does not wait.
func (w *Worker) Analyse(analysis Analysis) {
	w.analysis.Store(&analysis)
	w.changed.Ring()
}

// Preview says what images the reports are to bring. It does not wait.
func (w *Worker) Preview(request preview.Request) {
	if *w.preview.Load() != request {
		w.preview.Store(new(request))
		w.changed.Ring()
	}
}

// Retry has a login that was refused tried again as soon as that is safe. It does not wait.
func (w *Worker) Retry() { w.retry.Ring() }

// Stop ends the child, and waits for that.
func (w *Worker) Stop() {
	w.stop()
	w.running.Wait()
}

func (w *Worker) keep(ctx context.Context) {
	var backoff wait.Backoff
	for ctx.Err() == nil {
		began := time.Now()
		end := w.runChild(ctx)
		if end.Kind == Refused {
			w.awaitRetry(ctx, end)
			continue
		}
		if w.deliver(ctx, end); time.Since(began) > steadyRun {
			backoff.Reset()
		}
		backoff.Wait(ctx)
	}
}

// awaitRetry reports a refused login, and waits until it may be tried again.
func (w *Worker) awaitRetry(ctx context.Context, r Report) {
	select {
	case <-w.retry: // the try that has just failed counts as the one that was asked for
	default:
	}
	next, soonest := w.refusals.note(time.Now())
	r.Detail += fmt.Sprintf("; the next try is after %v, or after a reload", time.Until(next).Round(time.Second))
	w.deliver(ctx, r)
	select {
	case <-w.retry:
		wait.Sleep(ctx, time.Until(soonest))
	case <-time.After(time.Until(next)):
	case <-ctx.Done():
	}
}

func (w *Worker) deliver(ctx context.Context, r Report) {
	select {
	case w.reports <- r:
	case <-ctx.Done():
	}
}

// runChild hands on one child's reports, and returns the report of its end.
func (w *Worker) runChild(ctx context.Context) Report {
	var ordering sync.WaitGroup
	defer ordering.Wait()
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	p, err := w.startChild(ctx)
	if err != nil {
		return Report{Kind: Lost, Detail: "cannot start the capture process: " + err.Error()}
	}
	first := order{Input: &w.input, Refusals: w.refusals.total}
	ordering.Go(func() { w.sendOrders(ctx, p, first) })
	for connected := false; ; {
		limit := w.input.Timeout + attemptSlack
		if connected {
			limit = w.input.Timeout + readSlack
		}
		r, err := p.Receive(time.Now().Add(limit))
		if err != nil {
			return w.explain(err, p.End(), connected)
		}
		switch r.Kind {
		case Refused:
			p.End()
			return r
		case Pictures:
			w.refusals.inARow = 0
		}
		if connected = r.Kind == opened || r.Kind == Pictures; r.Kind != opened {
			w.deliver(ctx, r)
		}
	}
}

func (w *Worker) startChild(ctx context.Context) (*process, error) {
	select {
	case starting <- struct{}{}:
		defer func() { <-starting }()
	case <-ctx.Done():
		return nil, ctx.Err()
	}
	return child.Start[order, Report](ctx, child.Options{Args: []string{Command, "--", message.Token(w.name)}, Env: lowFootprint})
}

func (w *Worker) explain(err error, exit string, connected bool) Report {
	switch {
	case !errors.Is(err, os.ErrDeadlineExceeded):
		return Report{Kind: Lost, Detail: "the capture process died: " + exit}
	case connected:
		return failure(errStalled)
	}
	return failure(relay.NoAnswer(w.input.Timeout))
}

// failure is the report of a connection that ended with this error.
func failure(err error) Report {
	switch {
	case errors.Is(err, errStalled):
		return Report{Kind: Stalled, Detail: err.Error()}
	case errors.Is(err, relay.ErrRefused):
		return Report{Kind: Refused, Detail: err.Error()}
	}
	return Report{Kind: Lost, Detail: err.Error()}
}

// sendOrders gives a child its input, and then each change. If an order cannot be sent, it closes the
// pipe, and the child exits.
func (w *Worker) sendOrders(ctx context.Context, p *process, first order) {
	defer p.Dismiss()
	var sent *Analysis
	for o := first; ; o = (order{}) {
		o.Preview = *w.preview.Load()
		if a := w.analysis.Load(); a != sent {
			file, _, err := a.Bundle.File()
			if err != nil {
				return
			}
			o.Analysis, sent = &encodedAnalysis{a.Generation, file, a.Zones}, a
		}
		if p.Send(o) != nil {
			return
		}
		select {
		case <-w.changed:
		case <-ctx.Done():
			return
		}
	}
}
