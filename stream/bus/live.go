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

// This file is the relay's care of events that cannot be stored for now: live
// subscribers get them once, and they stay in the outbox for the stream.

// outagePatience is how long events are kept from live subscribers while an
// outside stream fails for no known reason. A cluster that is electing leaders or
// restarting looks that way, and storing an event later has it heard again.
const outagePatience = 30 * time.Second

// lasting reports whether a fault is not worth waiting out.
func (r *relay) lasting(f fault) bool {
	return f.err != nil && (link.IsSetting(f.err) || r.options.embedded() || time.Since(f.since) >= outagePatience)
}

// obstacle returns the lasting fault that keeps a camera's events from the stream, or nil.
func (r *relay) obstacle(camera string) error {
	if r.lasting(r.general) {
		return r.general.err
	}
	if h := r.holds[camera]; h != nil && r.lasting(h.fault) {
		return h.err
	}
	return nil
}

// announce publishes what waits behind a lasting fault and has not been heard.
func (r *relay) announce(ctx context.Context, way *route) error {
	refused := map[string]bool{}
	for {
		batch := r.front(func(camera string) uint64 {
			if r.obstacle(camera) == nil || refused[camera] || way.to == nil && r.general.err == nil {
				return outbox.Skip
			}
			return way.mark.Behind[camera].Heard + 1
		})
		if len(batch) == 0 {
			r.makeRoom(way)
			return nil
		}
		var heard bool
		var err error
		for _, entry := range batch {
			// Where only the answer is missing, the stream may as well store it at once.
			cause := r.obstacle(entry.Camera)
			_, denied := errors.AsType[link.Denial](cause)
			if err = way.announce(ctx, entry, denied || errors.Is(cause, errNoAck)); err != nil {
				if refused[entry.Camera] = true; link.IsSetting(err) {
					r.hold(entry.Camera).err, err = err, nil
					way.fallBehind(entry.Camera, 0)
					r.show()
				}
				break
			}
			heard = true
			way.fallBehind(entry.Camera, entry.Number)
		}
		if heard {
			r.commit(way, nil)
		}
		if err != nil {
			return err
		}
	}
}

// makeRoom drops the oldest messages that have been heard from an outbox that is
// nearly full. Otherwise it would refuse new ones, which then nobody would get.
func (r *relay) makeRoom(way *route) {
	for r.outbox.Status().Bytes > int64(r.options.OutboxMegabytes)<<20/8*7 {
		batch := slices.DeleteFunc(r.front(func(camera string) uint64 {
			if r.obstacle(camera) == nil || way.mark.Behind[camera].Heard == 0 {
				return outbox.Skip
			}
			return 0
		}), func(entry outbox.Entry) bool { return !way.heard(entry) })
		if len(batch) == 0 {
			return
		}
		for _, entry := range batch {
			id, _, _ := strings.Cut(entry.Key, ".")
			delete(way.mark.Unended, id)
		}
		dropped := r.dropped.Add(uint64(len(batch)))
		r.complaints.Do(func() {
			r.options.Logger.Error("the outbox is full, so its oldest events will never be stored; live subscribers have had them", "dropped", dropped)
		})
		r.commit(way, batch)
	}
}
