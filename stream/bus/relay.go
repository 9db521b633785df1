package bus

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"strings"
	"sync/atomic"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"
	"golang.org/x/time/rate"

	"github.com/kinetrace/kinetrace/stream/bus/broker"
	"github.com/kinetrace/kinetrace/stream/bus/outbox"
	"github.com/kinetrace/kinetrace/stream/link"
	"github.com/kinetrace/kinetrace/stream/message"
	"github.com/kinetrace/kinetrace/stream/wait"
)

const (
	// batchLength is how many sent messages share one write to the outbox.
	batchLength = 64
	// The streams' settings are read at these intervals, without and with a fault.
	healthyInterval = 5 * time.Second
	faultyInterval  = time.Second
	// redialInterval is how often the relay reconnects while max_payload is too small. A server
	// announces that limit only to a new connection.
	redialInterval = 10 * time.Second
)

// relay moves events from the outbox to the server.
//
// It sends one message, and waits for the stream's acknowledgement before it sends the next. So the
// stream always holds the front part of the queue. After a crash or a failed send, some stored
// messages may still be in the outbox. The relay therefore searches the stream for them, from the
// outbox's checkpoint on, before it sends anything. Unlike the server's deduplication, this works
// after an outage of any length.
//
// A camera whose oldest message cannot be stored is put on hold, and the others go on. Meanwhile
// its messages are published for live subscribers; see live.go.
type relay struct {
	options Options
	outbox  *outbox.Outbox
	broker  *broker.Broker // nil with an outside server
	wake    wait.Bell
	closing <-chan struct{}

	storing      atomic.Bool
	dropped      atomic.Uint64 // messages that were published live, but will never be stored
	sharedFaults atomic.Pointer[faults]

	general  fault // concerns all cameras
	holds    map[string]*hold
	warned   bool // the lack of JetStream has been logged
	errorLog rate.Sometimes
}

func newRelay(o Options, box *outbox.Outbox, embedded *broker.Broker, closing <-chan struct{}) *relay {
	r := &relay{options: o, outbox: box, broker: embedded, wake: wait.NewBell(), closing: closing, holds: map[string]*hold{}}
	r.errorLog.Interval = errorLogInterval
	r.shareFaults()
	return r
}

// add queues an event message. The outbox holds subjects without the prefix, so that waiting
// messages go to the new stream if the prefix is changed.
func (r *relay) add(m *message.Message, entry outbox.Entry) error {
	entry.Subject = strings.TrimPrefix(entry.Subject, r.options.Prefix)
	if err := r.outbox.Add(m, entry); err != nil {
		return err
	}
	r.wake.Ring()
	return nil
}

// run sends events on one connection. After closing, it sends what it can and returns nil. It
// returns an error when ctx ends, or to make the caller reconnect.
func (r *relay) run(ctx context.Context, conn *link.Conn) error {
	js, err := conn.JetStream()
	if err != nil {
		return err
	}
	out := &sender{options: r.options, broker: r.broker, conn: conn, js: js, checkpoint: r.outbox.Checkpoint(), maybeStored: true}
	defer r.storing.Store(false)
	var backoff wait.Backoff
	began, trying := time.Now(), time.Now()
	for {
		last := isClosed(r.closing)
		err := r.step(ctx, out)
		switch {
		case ctx.Err() != nil:
			if !conn.IsConnected() {
				r.reset()
			}
			return ctx.Err()
		case last && (err == nil || r.persistent(r.general)):
			return nil
		case r.tooLarge() && time.Since(began) > redialInterval:
			return link.Explain(nats.ErrMaxPayload)
		case err == nil || link.IsSetting(err):
			r.idle(ctx)
			backoff.Reset()
			trying = time.Now()
		case conn.ConnectedClusterName() != "" && time.Since(trying) >= link.ReplyTimeout:
			return err // this server may be cut off from the others
		case r.persistent(r.general):
			r.idle(ctx)
		default:
			backoff.Wait(ctx)
		}
	}
}

func isClosed(c <-chan struct{}) bool {
	select {
	case <-c:
		return true
	default:
		return false
	}
}

func (r *relay) interval() time.Duration {
	if r.general.err != nil || len(r.holds) > 0 {
		return faultyInterval
	}
	return healthyInterval
}

func (r *relay) idle(ctx context.Context) {
	select {
	case <-r.wake:
	case <-r.closing:
	case <-time.After(r.interval()):
	case <-ctx.Done():
	}
}

// reset forgets all faults after a lost connection. The loss may have caused them, and the server
// may come back with other settings.
func (r *relay) reset() {
	r.general = fault{}
	clear(r.holds)
	r.shareFaults()
}

func (r *relay) tooLarge() bool {
	for _, h := range r.holds {
		if errors.Is(h.err, nats.ErrMaxPayload) {
			return true
		}
	}
	return errors.Is(r.general.err, nats.ErrMaxPayload)
}

// step stores what can be stored, and publishes the rest for live subscribers. An error that it
// returns affects all cameras.
func (r *relay) step(ctx context.Context, out *sender) error {
	if r.persistent(r.general) && !link.IsSetting(r.general.err) { // first, since refreshStreams may take seconds to fail again
		if err := r.publishLive(ctx, out); err != nil {
			return err
		}
	}
	err := r.refreshStreams(ctx, out)
	if err == nil {
		r.storing.Store(out.dest != nil && len(r.holds) == 0)
		err = r.drain(ctx, out)
	}
	if err != nil && ctx.Err() != nil { // another loop has given up on this server
		r.general = fault{cmp.Or(r.general.err, link.ErrUnserved), cmp.Or(r.general.since, time.Now())}
		return err
	}
	if err == nil {
		r.general = fault{}
	} else {
		out.dest, out.maybeStored, err = nil, true, cmp.Or(storeFault(r.broker), err)
		r.general = fault{err, cmp.Or(r.general.since, time.Now())}
		// The embedded server reports a failed write itself. Restart it also if it stops answering
		// for another reason.
		timedOut := errors.Is(err, context.DeadlineExceeded) || errors.Is(err, jetstream.ErrAsyncPublishTimeout)
		if r.broker != nil && timedOut && time.Since(r.general.since) > link.ReplyTimeout {
			r.broker.Fail(err)
		}
	}
	r.storing.Store(out.dest != nil && len(r.holds) == 0)
	r.shareFaults()
	return cmp.Or(err, r.publishLive(ctx, out))
}

// refreshStreams updates out.dest. It leaves that nil if events are to be sent without JetStream.
func (r *relay) refreshStreams(ctx context.Context, out *sender) error {
	if err := storeFault(r.broker); err != nil {
		return err
	}
	if out.dest != nil {
		if time.Since(out.dest.seen) < r.interval() {
			return nil
		}
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, faultyInterval)
		defer cancel()
	}
	dest, err := ensureStreams(ctx, out.js, r.options)
	if err == nil {
		err = dest.fault()
	}
	switch {
	case errors.Is(err, link.ErrNoJetStream):
		if out.dest, err = nil, r.doWithoutJetStream(out); err == nil {
			r.retryHeld()
			return nil
		}
	case err != nil && out.dest != nil && !link.IsSetting(err):
		out.dest.seen = time.Now() // a cluster's API may be down while the stream works
		return nil
	}
	if err != nil {
		r.retryHeld()
		return err
	}
	if out.dest, r.warned = dest, false; out.adoptStream() {
		r.commit(out, nil)
	}
	for _, h := range r.holds {
		h.review(dest)
	}
	return nil
}

// storeFault says why the embedded server, if there is one, cannot store.
func storeFault(embedded *broker.Broker) error {
	if embedded == nil {
		return nil
	}
	return embedded.Fault()
}

// retryHeld lets each camera on hold try again as soon as sending is possible.
func (r *relay) retryHeld() {
	for _, h := range r.holds {
		h.published, h.due = false, true
	}
}

// doWithoutJetStream returns nil if events may be sent without being stored, and otherwise the
// fault to report.
func (r *relay) doWithoutJetStream(out *sender) error {
	switch o := r.options; {
	case o.CoreOnly:
	case o.embedded() || o.Leases != nil: // a fleet always has JetStream, except during an election
		return link.ErrNoJetStream
	case !out.checkpoint.Created.IsZero():
		return fmt.Errorf("%w any more: turn it on, or set nats.core_only to do without it", link.ErrNoJetStream)
	}
	if !r.warned {
		r.warned = true
		r.options.Logger.Warn(noJetStream)
	}
	return nil
}

// front returns a batch from the outbox, with the prefix added to its subjects.
func (r *relay) front(from func(camera string) uint64) []outbox.Entry {
	batch := r.outbox.Front(batchLength, from)
	for i := range batch {
		batch[i].Subject = r.options.Prefix + batch[i].Subject
	}
	return batch
}

// commit removes entries from the outbox, and saves the checkpoint.
func (r *relay) commit(out *sender, entries []outbox.Entry) {
	r.outbox.Remove(entries, out.checkpoint)
	out.checkpoint = r.outbox.Checkpoint()
	waiting := r.outbox.Status().Oldest
	maps.DeleteFunc(r.holds, func(camera string, _ *hold) bool { return waiting[camera].IsZero() })
	r.shareFaults()
}

// drain sends messages until only cameras on hold have any left. Under a steady flow it returns
// from time to time, so that the streams' settings are read again.
func (r *relay) drain(ctx context.Context, out *sender) error {
	for began := time.Now(); ; {
		batch := r.front(func(camera string) uint64 {
			if h := r.holds[camera]; h != nil && !h.due {
				return outbox.Skip
			}
			return 0
		})
		if len(batch) == 0 {
			out.maybeStored = false
			return nil
		}
		if time.Since(began) > r.interval() && !isClosed(r.closing) {
			r.wake.Ring()
			return nil
		}
		var err error
		var sent int
		for ; sent < len(batch); sent++ {
			if err = out.send(ctx, batch[sent]); err != nil {
				break
			}
			delete(r.holds, batch[sent].Camera)
			r.general = fault{}
		}
		if err != nil && out.conn.IsConnected() {
			err = r.putOnHold(out, batch[sent], err)
		}
		if r.commit(out, batch[:sent]); err != nil {
			return err
		}
	}
}

// putOnHold records that entry could not be stored. It returns the error if that may affect other
// cameras too.
func (r *relay) putOnHold(out *sender, entry outbox.Entry, err error) error {
	attempt, published := errors.AsType[publishedError](err)
	if !published && !link.IsSetting(err) {
		return err
	}
	var sentLive uint64
	if attempt.certain {
		sentLive = entry.Number
	}
	out.trackSeparately(entry.Camera, sentLive)
	if !link.IsSetting(err) {
		err = fmt.Errorf("the stream does not confirm that it has stored an event; the NATS server's log may say why, such as a full disk: %w", err)
	}
	r.hold(entry.Camera).fail(err, published && !r.options.embedded())
	if !link.IsSetting(err) {
		return err
	}
	if published {
		out.dest.seen = time.Time{} // the snapshot did not predict this, so take a new one
		r.wake.Ring()
	}
	return nil
}

func (r *relay) hold(camera string) *hold {
	if r.holds[camera] == nil {
		r.holds[camera] = &hold{fault: fault{since: time.Now()}}
	}
	return r.holds[camera]
}
