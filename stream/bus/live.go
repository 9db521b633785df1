package bus

import (
	"context"
	"errors"
	"slices"
	"strings"
	"time"

	"github.com/kinetrace/kinetrace/stream/bus/outbox"
	"github.com/kinetrace/kinetrace/stream/link"
)

// This file handles events that cannot be stored at the moment. The relay publishes them once for
// live subscribers, and keeps them in the outbox until the stream takes them.

// outagePatience is how long the relay withholds events from live subscribers while an outside
// stream fails for no known reason, as it does while a cluster elects leaders or restarts. Waiting
// is better at first, because subscribers receive an event a second time when it is stored later.
const outagePatience = 30 * time.Second

// persistent reports whether a fault is unlikely to clear up soon by itself.
func (r *relay) persistent(f fault) bool {
	return f.err != nil && (link.IsSetting(f.err) || r.options.embedded() || time.Since(f.since) >= outagePatience)
}

// blockingFault returns the persistent fault that keeps a camera's events from the stream, or nil.
func (r *relay) blockingFault(camera string) error {
	if r.persistent(r.general) {
		return r.general.err
	}
	if h := r.holds[camera]; h != nil && r.persistent(h.fault) {
		return h.err
	}
	return nil
}

// publishLive sends live subscribers the messages that a persistent fault blocks, unless they
// already have them.
func (r *relay) publishLive(ctx context.Context, out *sender) error {
	refused := map[string]bool{}
	for {
		batch := r.front(func(camera string) uint64 {
			if r.blockingFault(camera) == nil || refused[camera] || out.dest == nil && r.general.err == nil {
				return outbox.Skip
			}
			return out.checkpoint.Behind[camera].SentLive + 1
		})
		if len(batch) == 0 {
			r.makeRoom(out)
			return nil
		}
		var sentLive bool
		var err error
		for _, entry := range batch {
			// If the fault only hides the acknowledgement, the stream may store the message right
			// away.
			cause := r.blockingFault(entry.Camera)
			_, denied := errors.AsType[link.Denial](cause)
			if err = out.publishLive(ctx, entry, denied || errors.Is(cause, errNoAck)); err != nil {
				if refused[entry.Camera] = true; link.IsSetting(err) {
					r.hold(entry.Camera).err, err = err, nil
					out.trackSeparately(entry.Camera, 0)
					r.shareFaults()
				}
				break
			}
			sentLive = true
			out.trackSeparately(entry.Camera, entry.Number)
		}
		if sentLive {
			r.commit(out, nil)
		}
		if err != nil {
			return err
		}
	}
}

// makeRoom drops the oldest messages from a nearly full outbox, if live subscribers have received
// them. Otherwise the outbox would refuse new messages, which nobody would then receive.
func (r *relay) makeRoom(out *sender) {
	for r.outbox.Status().Bytes > int64(r.options.OutboxMegabytes)<<20/8*7 {
		batch := slices.DeleteFunc(r.front(func(camera string) uint64 {
			if r.blockingFault(camera) == nil || out.checkpoint.Behind[camera].SentLive == 0 {
				return outbox.Skip
			}
			return 0
		}), func(entry outbox.Entry) bool { return !out.sentLive(entry) })
		if len(batch) == 0 {
			return
		}
		for _, entry := range batch {
			id, _, _ := strings.Cut(entry.Key, ".")
			delete(out.checkpoint.Unended, id)
		}
		dropped := r.dropped.Add(uint64(len(batch)))
		r.errorLog.Do(func() {
			r.options.Logger.Error("the outbox is full, so its oldest events will never be stored; live subscribers have received them", "dropped", dropped)
		})
		r.commit(out, batch)
	}
}
