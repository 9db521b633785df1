package bus

import (
	"context"
	"fmt"
	"log/slog"
	"maps"
	"slices"
	"sync/atomic"
	"time"

	"github.com/kinetrace/kinetrace/stream/bus/outbox"
	"github.com/kinetrace/kinetrace/stream/link"
	"github.com/kinetrace/kinetrace/stream/wait"
)

const (
	// lateAfter is how long a message may wait, or JetStream fail, before that is reported.
	lateAfter = 5 * time.Second
	// healthInterval is how often the outbox is flushed to its file, and a changed cause is logged.
	healthInterval = 500 * time.Millisecond
)

// fault is a failure to store. The zero value is none.
type fault struct {
	err   error
	since time.Time
}

// faults is a snapshot of the relay's faults.
type faults struct {
	general fault
	cameras map[string]fault
}

// shareFaults lets other goroutines see the relay's faults.
func (r *relay) shareFaults() {
	f := faults{general: r.general, cameras: make(map[string]fault, len(r.holds))}
	for camera, h := range r.holds {
		f.cameras[camera] = h.fault
	}
	r.sharedFaults.Store(&f)
}

// health says why events are not delivered. It goes by how long they have waited, so it also
// reports unforeseen faults. Its texts contain no changing numbers, so that each cause is logged
// once.
type health struct {
	log       *slog.Logger
	server    link.Options
	outbox    *outbox.Outbox
	faults    *atomic.Pointer[faults]
	connected *atomic.Bool
	linkError atomic.Pointer[error]
}

func longestWait(box outbox.Status) (longest time.Duration) {
	for _, oldest := range box.Oldest {
		longest = max(longest, time.Since(oldest))
	}
	return longest
}

func (h *health) lastLinkError() error {
	if err := h.linkError.Load(); err != nil {
		return *err
	}
	return nil
}

// of returns why a camera's events are not delivered, or "" if they are.
func (h *health) of(camera string) string { return h.cause(h.outbox.Status(), camera) }

func (h *health) cause(box outbox.Status, camera string) string {
	oldest, waiting := box.Oldest[camera]
	late := waiting && (box.Full || time.Since(oldest) > lateAfter)
	known := h.faults.Load()
	for _, f := range []fault{known.cameras[camera], known.general} {
		if f.err != nil && link.IsSetting(f.err) {
			return f.err.Error()
		}
	}
	for _, f := range []fault{known.general, known.cameras[camera]} {
		if f.err != nil && (late || time.Since(f.since) > lateAfter) {
			return f.err.Error()
		}
	}
	switch err := h.lastLinkError(); {
	case !late:
		return ""
	case h.connected.Load():
		return "events wait in the outbox, because NATS has not yet accepted earlier ones"
	case err != nil:
		return fmt.Sprint("events wait in the outbox: ", err)
	}
	return fmt.Sprint("events wait in the outbox: there is no connection to NATS at ", h.server)
}

// overall returns the cause for the camera that has waited longest, followed by any fault of the
// outbox. The camera "" stands for one with no waiting message.
func (h *health) overall(box outbox.Status) string {
	var cause string
	cameras := slices.SortedFunc(maps.Keys(box.Oldest), func(a, b string) int { return box.Oldest[a].Compare(box.Oldest[b]) })
	for _, camera := range append(cameras, "") {
		if cause = h.cause(box, camera); cause != "" {
			break
		}
	}
	and := func(more string) {
		if cause != "" {
			more = "; " + more
		}
		cause += more
	}
	if box.Full {
		and("the outbox is full at nats.outbox_megabytes, so new events are refused")
	}
	if box.Unwritable != nil {
		and(fmt.Sprint("the outbox cannot be written, so events wait only in memory: ", box.Unwritable))
	}
	return cause
}

// watch flushes the outbox periodically, and logs each new cause and the recovery.
func (h *health) watch(ctx context.Context) {
	wait.Sleep(ctx, time.Second) // an earlier run's backlog counts as late at once, but is usually sent by then
	for logged := ""; ctx.Err() == nil; wait.Sleep(ctx, healthInterval) {
		h.outbox.Flush()
		box := h.outbox.Status()
		switch cause := h.overall(box); cause {
		case logged:
		case "":
			h.log.Info("events are being delivered again")
			logged = ""
		default:
			h.log.Error("events are not being delivered", "cause", cause, "waiting", box.Messages)
			logged = cause
		}
	}
}
