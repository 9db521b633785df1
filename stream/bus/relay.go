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
	// The streams' settings are read this often while all is well, and while it is not.
	calmInterval     = 5 * time.Second
	troubledInterval = time.Second
	// redialInterval is how often a connection is replaced whose max_payload is too
	// small. A server tells its limit only to a new one.
	redialInterval = 10 * time.Second
)

// relay moves events from the outbox to the server.
//
// It sends one message, waits until the stream has it, and only then sends the
// next, so the stream holds a prefix of the queue. After a crash or a failed
// send, some of that prefix may still be in the outbox. The relay looks for it
// in the stream, behind the outbox's mark, before it sends anything. That works
// however long ago the server forgot the ids.
//
// A camera whose oldest message cannot be stored is put on hold, and the others
// go on. What waits is published for live subscribers meanwhile; see live.go.
type relay struct {
	options Options
	outbox  *outbox.Outbox
	broker  *broker.Broker // nil with an outside server
	wake    wait.Bell
	closing <-chan struct{}

	storing atomic.Bool
	dropped atomic.Uint64 // messages that were heard, and will never be stored
	shown   atomic.Pointer[faults]

	general    fault // concerns all cameras
	holds      map[string]*hold
	warned     bool // that there is no JetStream
	complaints rate.Sometimes
}

func newRelay(o Options, box *outbox.Outbox, embedded *broker.Broker, closing <-chan struct{}) *relay {
	r := &relay{options: o, outbox: box, broker: embedded, wake: wait.NewBell(), closing: closing, holds: map[string]*hold{}}
	r.complaints.Interval = complaintInterval
	r.show()
	return r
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

// run returns nil once it has done what can be done after closing. Otherwise it
// returns when ctx ends, or to have another connection tried.
func (r *relay) run(ctx context.Context, conn *link.Conn) error {
	js, err := conn.JetStream()
	if err != nil {
		return err
	}
	way := &route{options: r.options, broker: r.broker, conn: conn, js: js, mark: r.outbox.Mark(), doubt: true}
	defer r.storing.Store(false)
	var backoff wait.Backoff
	began, trying := time.Now(), time.Now()
	for {
		last := isClosed(r.closing)
		err := r.step(ctx, way)
		switch {
		case ctx.Err() != nil:
			if !conn.IsConnected() {
				r.reset()
			}
			return ctx.Err()
		case last && (err == nil || r.lasting(r.general)):
			return nil
		case r.tooLarge() && time.Since(began) > redialInterval:
			return link.Explain(nats.ErrMaxPayload)
		case err == nil || link.IsSetting(err):
			r.idle(ctx)
			backoff.Reset()
			trying = time.Now()
		case conn.ConnectedClusterName() != "" && time.Since(trying) >= link.ReplyTimeout:
			return err // this server may be cut off from the others
		case r.lasting(r.general):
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
		return troubledInterval
	}
	return calmInterval
}

func (r *relay) idle(ctx context.Context) {
	select {
	case <-r.wake:
	case <-r.closing:
	case <-time.After(r.interval()):
	case <-ctx.Done():
	}
}

// reset follows a lost connection. What failed may have failed of that, and the server may come back changed.
func (r *relay) reset() {
	r.general = fault{}
	clear(r.holds)
	r.show()
}

func (r *relay) tooLarge() bool {
	for _, h := range r.holds {
		if errors.Is(h.err, nats.ErrMaxPayload) {
			return true
		}
	}
	return errors.Is(r.general.err, nats.ErrMaxPayload)
}

// step stores what can be stored, and announces the rest. Its error concerns all cameras.
func (r *relay) step(ctx context.Context, way *route) error {
	if r.lasting(r.general) && !link.IsSetting(r.general.err) { // the survey may take seconds to fail again
		if err := r.announce(ctx, way); err != nil {
			return err
		}
	}
	err := r.survey(ctx, way)
	if err == nil {
		r.storing.Store(way.to != nil && len(r.holds) == 0)
		err = r.drain(ctx, way)
	}
	if err != nil && ctx.Err() != nil { // another loop has given up on this server
		r.general = fault{cmp.Or(r.general.err, link.ErrUnserved), cmp.Or(r.general.since, time.Now())}
		return err
	}
	if err == nil {
		r.general = fault{}
	} else {
		way.to, way.doubt, err = nil, true, cmp.Or(storeFault(r.broker), err)
		r.general = fault{err, cmp.Or(r.general.since, time.Now())}
		// The server reports a failed write. This is for any other way of falling silent.
		timedOut := errors.Is(err, context.DeadlineExceeded) || errors.Is(err, jetstream.ErrAsyncPublishTimeout)
		if r.broker != nil && timedOut && time.Since(r.general.since) > link.ReplyTimeout {
			r.broker.Fail(err)
		}
	}
	r.storing.Store(way.to != nil && len(r.holds) == 0)
	r.show()
	return cmp.Or(err, r.announce(ctx, way))
}

// survey brings way.to up to date. It leaves it nil if events are to go over core NATS.
func (r *relay) survey(ctx context.Context, way *route) error {
	if err := storeFault(r.broker); err != nil {
		return err
	}
	if way.to != nil {
		if time.Since(way.to.seen) < r.interval() {
			return nil
		}
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, troubledInterval)
		defer cancel()
	}
	to, err := ensureStreams(ctx, way.js, r.options)
	if err == nil {
		err = to.fault()
	}
	switch {
	case errors.Is(err, link.ErrNoJetStream):
		if way.to, err = nil, r.doWithoutJetStream(way); err == nil {
			r.release()
			return nil
		}
	case err != nil && way.to != nil && !link.IsSetting(err):
		way.to.seen = time.Now() // a cluster's API may be down while the stream works
		return nil
	}
	if err != nil {
		r.release()
		return err
	}
	if way.to, r.warned = to, false; way.adopt() {
		r.commit(way, nil)
	}
	for _, h := range r.holds {
		h.review(to)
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

// release lets each camera on hold try again, as soon as there is a way.
func (r *relay) release() {
	for _, h := range r.holds {
		h.loud, h.due = false, true
	}
}

// doWithoutJetStream returns nil if events are not meant to be stored.
func (r *relay) doWithoutJetStream(way *route) error {
	switch o := r.options; {
	case o.CoreOnly:
	case o.embedded() || o.Leases != nil: // a fleet has it, unless it is electing leaders
		return link.ErrNoJetStream
	case !way.mark.Created.IsZero():
		return fmt.Errorf("%w any more: turn it on, or set nats.core_only to do without it", link.ErrNoJetStream)
	}
	if !r.warned {
		r.warned = true
		r.options.Logger.Warn(noJetStream)
	}
	return nil
}

// front returns a batch from the outbox, with whole subjects.
func (r *relay) front(from func(camera string) uint64) []outbox.Entry {
	batch := r.outbox.Front(batchLength, from)
	for i := range batch {
		batch[i].Subject = r.options.Prefix + batch[i].Subject
	}
	return batch
}

// commit removes entries from the outbox, and saves the mark.
func (r *relay) commit(way *route, entries []outbox.Entry) {
	r.outbox.Remove(entries, way.mark)
	way.mark = r.outbox.Mark()
	waiting := r.outbox.Status().Oldest
	maps.DeleteFunc(r.holds, func(camera string, _ *hold) bool { return waiting[camera].IsZero() })
	r.show()
}

// drain sends until all that is left is on hold. Under a steady flow it pauses for each survey.
func (r *relay) drain(ctx context.Context, way *route) error {
	for began := time.Now(); ; {
		batch := r.front(func(camera string) uint64 {
			if h := r.holds[camera]; h != nil && !h.due {
				return outbox.Skip
			}
			return 0
		})
		if len(batch) == 0 {
			way.doubt = false
			return nil
		}
		if time.Since(began) > r.interval() && !isClosed(r.closing) {
			r.wake.Ring()
			return nil
		}
		var err error
		var sent int
		for ; sent < len(batch); sent++ {
			if err = way.send(ctx, batch[sent]); err != nil {
				break
			}
			delete(r.holds, batch[sent].Camera)
			r.general = fault{}
		}
		if err != nil && way.conn.IsConnected() {
			err = r.putOnHold(way, batch[sent], err)
		}
		if r.commit(way, batch[:sent]); err != nil {
			return err
		}
	}
}

// putOnHold takes note of an entry's failure, and returns it if it may concern other cameras too.
func (r *relay) putOnHold(way *route, entry outbox.Entry, err error) error {
	attempt, wasLoud := errors.AsType[loud](err)
	if !wasLoud && !link.IsSetting(err) {
		return err
	}
	var heard uint64
	if attempt.surely {
		heard = entry.Number
	}
	way.fallBehind(entry.Camera, heard)
	if !link.IsSetting(err) {
		err = fmt.Errorf("the stream does not confirm that it has stored an event: %w", err)
	}
	r.hold(entry.Camera).fail(err, wasLoud && !r.options.embedded())
	if !link.IsSetting(err) {
		return err
	}
	if wasLoud {
		way.to.seen = time.Time{} // what it said is out of date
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
