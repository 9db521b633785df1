package bus

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"sync/atomic"
	"time"

	"github.com/nats-io/nats.go/jetstream"
	"golang.org/x/time/rate"

	"github.com/kinetrace/kinetrace/stream/link"
	"github.com/kinetrace/kinetrace/stream/message"
	"github.com/kinetrace/kinetrace/stream/outbox"
	"github.com/kinetrace/kinetrace/stream/wait"
)

const (
	// batchLength is how many sent messages share one write to the outbox.
	batchLength = 64
	// jetStreamPatience is how long events are held when a JetStream that has
	// stored some goes missing. A cluster that is restarting can look that way.
	jetStreamPatience = 30 * time.Second
)

// relay moves events from the outbox to the server.
//
// It sends one message, waits until the stream has it, and only then sends the
// next, so the stream holds a prefix of the queue. After a crash or a failed
// send, some of that prefix may still be in the outbox. The relay looks for it
// in the stream, behind the outbox's mark, before it sends anything. That works
// however long ago the server forgot the ids.
type relay struct {
	options Options
	outbox  *outbox.Outbox
	wake    wait.Bell
	closing <-chan struct{}
	storing atomic.Bool

	complaints   rate.Sometimes
	missingSince time.Time // when JetStream was first missed; zero while it is there
	warned       bool      // that there is no JetStream
}

func newRelay(o Options, box *outbox.Outbox, closing <-chan struct{}) *relay {
	return &relay{options: o, outbox: box, wake: wait.NewBell(), closing: closing, complaints: rate.Sometimes{Interval: complaintInterval}}
}

// add queues an event message. The outbox holds subjects without the prefix,
// so what waits there follows a change of prefix to the new stream.
func (r *relay) add(m *message.Message, entry outbox.Entry) error {
	entry.Subject = strings.TrimPrefix(entry.Subject, r.options.Prefix)
	if err := r.outbox.Add(m, entry); err != nil {
		return err
	}
	r.wake.Ring()
	return nil
}

func (r *relay) run(ctx context.Context, js jetstream.JetStream) error {
	defer r.storing.Store(false)
	var way *route
	return serve(ctx, js.Conn().ConnectedClusterName() != "", r.wake, r.closing, func() (err error) {
		// A route without a stream is checked each time: JetStream may have come up.
		if way == nil || way.stream == nil {
			if way, err = r.findRoute(ctx, js); err != nil {
				return err
			}
			r.storing.Store(way.stream != nil)
		}
		return r.drain(ctx, way)
	}, func(err error) {
		way = nil
		r.storing.Store(false)
		r.complaints.Do(func() {
			r.options.Logger.Error("cannot store events, so they wait in the outbox", "error", err, "waiting", r.outbox.Size().Messages)
		})
	})
}

func (r *relay) findRoute(ctx context.Context, js jetstream.JetStream) (*route, error) {
	mark, err := r.outbox.Mark()
	if err != nil {
		return nil, err
	}
	everStored := !mark.Created.IsZero()
	stream, err := ensureStream(ctx, js, r.options)
	if errors.Is(err, link.ErrNoJetStream) && r.options.Leases == nil { // a fleet has it, unless it is electing leaders
		return &route{js: js, mark: mark}, r.doWithoutJetStream(everStored)
	}
	if err != nil {
		return nil, err
	}
	r.missingSince, r.warned = time.Time{}, false
	way := &route{js: js, stream: stream, holds: r.options.holds, mark: mark, doubt: everStored}
	switch info := stream.CachedInfo(); {
	case !everStored:
		way.mark = outbox.Mark{Created: info.Created, Sequence: info.State.LastSeq}
	case !mark.Created.Equal(info.Created) || mark.Sequence > info.State.LastSeq:
		way.mark = outbox.Mark{Created: info.Created} // another stream: any of it may be ours
	default:
		return way, nil
	}
	return way, r.outbox.Remove(0, way.mark)
}

// doWithoutJetStream returns nil if events should now go over core NATS.
func (r *relay) doWithoutJetStream(everStored bool) error {
	if r.missingSince.IsZero() {
		r.missingSince = time.Now()
	}
	if everStored && !r.options.CoreOnly && time.Since(r.missingSince) < jetStreamPatience {
		return fmt.Errorf("%w any more; waiting %v for it", link.ErrNoJetStream, jetStreamPatience)
	}
	if !r.warned {
		r.warned = true
		r.options.Logger.Warn(noJetStream)
	}
	return nil
}

// drain sends until the outbox is empty.
func (r *relay) drain(ctx context.Context, way *route) error {
	for {
		batch, err := r.outbox.Front(batchLength)
		if err != nil {
			return err
		}
		if len(batch) == 0 {
			way.doubt = false
			return nil
		}
		for i := range batch {
			batch[i].Subject = r.options.Prefix + batch[i].Subject
		}
		sent, err := way.send(ctx, batch)
		if sent > 0 {
			err = errors.Join(err, r.outbox.Remove(sent, way.mark))
		}
		if err != nil {
			return err
		}
	}
}
