package main

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"slices"
	"syscall"
	"time"

	"github.com/kinetrace/kinetrace/stream/message"
	"github.com/kinetrace/kinetrace/stream/wait"
)

// The limits for a camera's status to be right, and for it to be back.
const noticeLimit, recoveryLimit = 15 * time.Second, 10 * time.Second

// fault is one way to do harm, and the worst times that it has led to.
type fault struct {
	name string
	// inject does the harm, undoes it, and waits until all is well.
	inject func(ctx context.Context, f *feed) (noticed, recovered time.Duration, err error)
	// once faults are not repeated, and unlimited ones have no time limits.
	once, unlimited bool

	count              int
	noticed, recovered time.Duration
}

func (r *rig) allFaults() []*fault {
	signal := func(s syscall.Signal) func(*feed) error {
		return func(f *feed) error {
			_, workers, err := r.recognizer.Family()
			if worker, found := workers[f.name]; found {
				return syscall.Kill(worker.PID, s)
			}
			return errors.Join(err, fmt.Errorf("%s has no worker", f.name))
		}
	}
	kill := func(f *feed) error { f.stop(); return nil }
	restart := func(clip int) func(context.Context, *feed) error {
		return func(ctx context.Context, f *feed) error { return f.start(ctx, r.clips[clip], 0) }
	}
	freeze := func(f *feed) error { f.Frozen.Store(true); return nil }
	thaw := func(_ context.Context, f *feed) error { f.Frozen.Store(false); return nil }
	return []*fault{
		r.cameraFault("camera killed", message.Offline, kill, restart(0)),
		r.cameraFault("camera frozen", message.Frozen, freeze, thaw),
		r.cameraFault("back at another size", message.Offline, kill, restart(1)),
		r.cameraFault("decoder crashed", message.Offline, signal(syscall.SIGSEGV), nil),
		r.cameraFault("decoder hung", message.Frozen, signal(syscall.SIGSTOP), nil),
		{name: "config changed", inject: r.reload, unlimited: true},
		{name: "NATS down", inject: r.outage, unlimited: true},
		// Once, and early, so that the memory's figures are those of one long life.
		{name: "recognizer killed", inject: r.crash, once: true, unlimited: true},
	}
}

// cameraFault expects a state after begin, and online after end, which may be nil.
func (r *rig) cameraFault(name string, state message.State, begin func(*feed) error, end func(context.Context, *feed) error) *fault {
	return &fault{name: name, inject: func(ctx context.Context, f *feed) (noticed, recovered time.Duration, err error) {
		before := len(r.recognizer.Messages())
		if err := begin(f); err != nil {
			return 0, 0, err
		}
		noticed, err = await(ctx, f.name+" to be "+string(state), func() bool {
			return slices.ContainsFunc(r.recognizer.Messages()[before:], func(m *message.Message) bool { return m.Camera == f.name && m.State == state })
		})
		if err == nil && end != nil {
			wait.Sleep(ctx, rand.N(r.duration/120))
			err = end(ctx, f)
		}
		if err == nil {
			recovered, err = await(ctx, f.name+" to be back", func() bool { return r.recognizer.Status(f.name).State == message.Online })
		}
		return noticed, recovered, err
	}}
}

func (r *rig) awaitMetric(ctx context.Context, name string, holds func(float64) bool) (time.Duration, error) {
	return await(ctx, name, func() bool {
		metrics, err := r.recognizer.Metrics()
		return err == nil && holds(metrics[name])
	})
}

func (r *rig) reload(ctx context.Context, _ *feed) (noticed, recovered time.Duration, err error) {
	const name = "kinetrace_reloads_total"
	metrics, err := r.recognizer.Metrics()
	if err := errors.Join(err, r.writeConfig(1+rand.N(1000))); err != nil {
		return 0, 0, err
	}
	noticed, err = r.awaitMetric(ctx, name, func(n float64) bool { return n > metrics[name] })
	return noticed, 0, err
}

// outage lasts a minute, or less in a short soak. It is over when the outbox is empty.
func (r *rig) outage(ctx context.Context, _ *feed) (noticed, recovered time.Duration, err error) {
	err, r.nats = r.nats.Close(), nil
	if err != nil {
		return 0, 0, err
	}
	isZero := func(n float64) bool { return n == 0 }
	if noticed, err = r.awaitMetric(ctx, "kinetrace_nats_connected", isZero); err != nil {
		return 0, 0, err
	}
	wait.Sleep(ctx, min(time.Minute, r.duration/10))
	if err := r.startNATS(); err != nil {
		return 0, 0, err
	}
	recovered, err = r.awaitMetric(ctx, "kinetrace_outbox_messages", isZero)
	return noticed, recovered, err
}

func (r *rig) crash(ctx context.Context, _ *feed) (noticed, recovered time.Duration, err error) {
	if err := r.stopRecognizer(os.Kill); err != nil {
		return 0, 0, err
	}
	recovered, err = r.startRecognizer(ctx)
	return 0, recovered, err
}
