package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"net/http"
	"os"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/kinetrace/kinetrace/internal/testkit/rtspcamera"
	"github.com/kinetrace/kinetrace/stream/message"
	"github.com/kinetrace/kinetrace/stream/wait"
)

// The time limits for a fault to be reported, and for recovery after the fault ends.
const noticeLimit, recoveryLimit = 15 * time.Second, 10 * time.Second

// fault is one kind of injected failure, with the worst times measured for it.
type fault struct {
	name string
	// inject causes the fault, ends it, and waits for recovery.
	inject func(ctx context.Context, f *feed) (noticed, recovered time.Duration, err error)
	// camera, if set, is the camera that gets the fault. Otherwise the feeds take turns.
	camera string
	// once means that the fault is not repeated, and unlimited that it has no time limits.
	once, unlimited bool

	count              int
	noticed, recovered time.Duration
}

// step is the beginning or the end of a camera's fault.
type step func(context.Context, *feed) error

func (r *rig) allFaults() []*fault {
	signal := func(s syscall.Signal) step {
		return func(_ context.Context, f *feed) error {
			_, workers, err := r.recognizer.Family()
			if worker, found := workers[f.name]; found {
				return syscall.Kill(worker.PID, s)
			}
			return errors.Join(err, fmt.Errorf("%s has no worker", f.name))
		}
	}
	kill := func(_ context.Context, f *feed) error { f.stop(); return nil }
	play := func(video *rtspcamera.H264Video) step {
		return func(ctx context.Context, f *feed) error { f.stop(); return f.start(ctx, video, 0) }
	}
	freeze := func(frozen bool) step {
		return func(_ context.Context, f *feed) error { f.Frozen.Store(frozen); return nil }
	}
	offline, frozen := message.Message{State: message.Offline}, message.Message{State: message.Frozen}
	faults := []*fault{
		r.cameraFault("camera killed", offline, kill, play(r.videos[0])),
		r.cameraFault("camera frozen", frozen, freeze(true), freeze(false)),
		r.cameraFault("back at another size", offline, kill, play(r.videos[1])),
		r.cameraFault("camera down to 2 fps", message.Message{State: message.Online, Blind: message.TooSlow}, play(r.tooSlow), play(r.videos[0])),
		r.cameraFault("decoder crashed", offline, signal(syscall.SIGSEGV), nil),
		r.cameraFault("decoder hung", frozen, signal(syscall.SIGSTOP), nil),
		{name: "config changed", inject: r.reload, unlimited: true},
		{name: "NATS down", inject: r.outage},
		{name: "disk full", inject: r.fillDisk},
		// Only once, and early, so that the memory figures come from one long-running process.
		{name: "recognizer killed", inject: r.crash, once: true, unlimited: true},
	}
	for _, c := range r.web {
		set := func(down bool) step {
			return func(context.Context, *feed) error {
				c.down.Store(down)
				c.CloseClientConnections()
				return nil
			}
		}
		f := r.cameraFault(c.name+" camera killed", offline, set(true), set(false))
		f.camera, faults = c.name, append(faults, f)
	}
	return faults
}

// cameraFault returns a fault that expects a status like want after begin, and a working camera
// after end. If end is set, the fault lasts until then, so /readyz must name the camera too.
func (r *rig) cameraFault(name string, want message.Message, begin, end step) *fault {
	return &fault{name: name, inject: func(ctx context.Context, f *feed) (noticed, recovered time.Duration, err error) {
		before := len(r.recognizer.Messages())
		if err := begin(ctx, f); err != nil {
			return 0, 0, err
		}
		noticed, err = await(ctx, f.name+" to be reported", func() bool {
			return slices.ContainsFunc(r.recognizer.Messages()[before:], func(m *message.Message) bool {
				return m.Camera == f.name && m.State == want.State && m.Blind == want.Blind
			}) && (end == nil || strings.Contains(r.readiness(), `"`+f.name+`"`))
		})
		if err == nil && end != nil {
			wait.Sleep(ctx, rand.N(r.duration/120))
			err = end(ctx, f)
		}
		if err == nil {
			recovered, err = await(ctx, f.name+" to be back", func() bool { return analysed(r.recognizer.Status(f.name)) })
		}
		return noticed, recovered, err
	}}
}

func analysed(status *message.Message) bool {
	return status.State == message.Online && status.Blind == ""
}

// readiness returns the answer of /readyz, or "".
func (r *rig) readiness() string {
	response, err := http.Get(r.recognizer.URL() + "/readyz")
	if err != nil {
		return ""
	}
	defer response.Body.Close()
	body, _ := io.ReadAll(response.Body) // a partial body is good enough
	return string(body)
}

// holdFault waits until /readyz names the cause, and lets the fault last for 70 s, or less in a
// short soak. It then ends the fault, and waits until /readyz is ok and the outbox is empty.
func (r *rig) holdFault(ctx context.Context, cause string, end func() error) (noticed, recovered time.Duration, err error) {
	if noticed, err = await(ctx, "/readyz to say "+cause, func() bool { return strings.Contains(r.readiness(), cause) }); err != nil {
		return 0, 0, err
	}
	wait.Sleep(ctx, min(70*time.Second, r.duration/10))
	if err := end(); err != nil {
		return 0, 0, err
	}
	recovered, err = await(ctx, "recovery", func() bool {
		metrics, err := r.recognizer.Metrics()
		return err == nil && metrics["kinetrace_outbox_messages"] == 0 && r.readiness() == "ok\n"
	})
	return noticed, recovered, err
}

func (r *rig) reload(ctx context.Context, _ *feed) (noticed, recovered time.Duration, err error) {
	const name = "kinetrace_reloads_total"
	before, err := r.recognizer.Metrics()
	if err := errors.Join(err, r.writeConfig(1+rand.N(1000))); err != nil {
		return 0, 0, err
	}
	noticed, err = await(ctx, "the reload", func() bool {
		metrics, err := r.recognizer.Metrics()
		return err == nil && metrics[name] > before[name]
	})
	return noticed, 0, err
}

func (r *rig) outage(ctx context.Context, _ *feed) (noticed, recovered time.Duration, err error) {
	if err, r.nats = r.nats.Close(), nil; err != nil {
		return 0, 0, err
	}
	return r.holdFault(ctx, "NATS is not connected", r.startNATS)
}

// fillDisk uses up all free space on the state folder's disk.
func (r *rig) fillDisk(ctx context.Context, _ *feed) (noticed, recovered time.Duration, err error) {
	ballast := r.path("state/ballast")
	if err := os.WriteFile(ballast, make([]byte, diskMegabytes<<20), 0o600); !errors.Is(err, syscall.ENOSPC) {
		return 0, 0, errors.Join(errors.New("the disk did not fill"), err)
	}
	return r.holdFault(ctx, "no space left", func() error { return os.Remove(ballast) })
}

func (r *rig) crash(ctx context.Context, _ *feed) (noticed, recovered time.Duration, err error) {
	if err := r.stopRecognizer(os.Kill); err != nil {
		return 0, 0, err
	}
	recovered, err = r.startRecognizer(ctx)
	return 0, recovered, err
}
