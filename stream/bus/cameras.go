package bus

import (
	"context"
	"fmt"
	"log/slog"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"
	"golang.org/x/time/rate"

	"github.com/kinetrace/kinetrace/stream/link"
	"github.com/kinetrace/kinetrace/stream/message"
	"github.com/kinetrace/kinetrace/stream/outbox"
	"github.com/kinetrace/kinetrace/stream/wait"
)

const (
	// connectWait is how long Open waits for a first connection, so that the
	// first statuses are not dropped when the server is there.
	connectWait = 250 * time.Millisecond
	// complaintInterval spaces out the log lines of a lasting fault.
	complaintInterval = 30 * time.Second
)

// cameras publishes a run on cameras. publish only queues; a session on each
// connection runs three loops that send windows and statuses, events, and
// cameras' states. They are apart so that a stuck stream delays no window.
type cameras struct {
	log    *slog.Logger
	outbox *outbox.Outbox
	queue  chan transient
	events *relay
	states *states

	connected        atomic.Bool
	dropped, refused atomic.Uint64
	complaints       rate.Sometimes

	closing chan struct{} // closed to have the loops finish their work and return
	stop    context.CancelFunc
	done    chan struct{}
}

// transient is a window or a status: a message that is soon out of date.
type transient struct {
	outbox.Entry
	window bool
}

func startCameras(ctx context.Context, o Options, dialer link.Dialer, box *outbox.Outbox) *cameras {
	closing := make(chan struct{})
	c := &cameras{
		log: o.Logger, outbox: box, queue: make(chan transient, queueLength),
		events: newRelay(o, box, closing), states: newStates(o, closing),
		complaints: rate.Sometimes{Interval: complaintInterval},
		closing:    closing, done: make(chan struct{}),
	}
	running, stop := context.WithCancel(context.WithoutCancel(ctx))
	c.stop = stop
	waiting, connected := context.WithCancel(ctx)
	defer connected()
	go func() {
		defer close(c.done)
		// Keep returns no error, since this dialer does not fail on a refusal.
		_ = dialer.Keep(running, func(ctx context.Context, conn *link.Conn) error {
			c.connected.Store(true)
			defer c.disconnect()
			connected()
			wait.Sleep(ctx, o.headStart())
			return c.session(ctx, conn)
		})
	}()
	if o.embedded() {
		wait.Sleep(waiting, link.ReplyTimeout)
	} else {
		wait.Sleep(waiting, connectWait)
	}
	return c
}

// session returns when the connection fails or, at Close, when all is sent.
func (c *cameras) session(ctx context.Context, conn *link.Conn) error {
	js, err := conn.JetStream()
	if err != nil {
		return err
	}
	loops, ctx := errgroup.WithContext(ctx)
	loops.Go(func() error { return c.sendTransients(ctx, conn) })
	loops.Go(func() error { return c.events.run(ctx, js) })
	loops.Go(func() error { return c.states.run(ctx, js) })
	if err := loops.Wait(); err != nil {
		return err
	}
	c.stop()
	return nil
}

func (c *cameras) sendTransients(ctx context.Context, conn *link.Conn) error {
	for {
		select {
		case t := <-c.queue:
			if err := conn.Publish(t.Subject, t.Body); err != nil {
				c.drop(t)
				return err
			}
		case <-c.closing:
			if len(c.queue) == 0 {
				return conn.FlushTimeout(link.ReplyTimeout)
			}
		case <-ctx.Done():
			return ctx.Err()
		}
	}
}

// disconnect drops what is queued, which would be stale on the next connection.
func (c *cameras) disconnect() {
	c.connected.Store(false)
	for len(c.queue) > 0 {
		c.drop(<-c.queue)
	}
}

func (c *cameras) drop(t transient) {
	if t.window {
		c.dropped.Add(1)
	}
}

func (c *cameras) publish(m *message.Message, entry outbox.Entry) error {
	if m.Type.IsEvent() {
		return c.publishEvent(m, entry)
	}
	t := transient{Entry: entry, window: m.Type == message.Window}
	if !t.window {
		c.states.note(m)
	}
	if c.connected.Load() {
		select {
		case c.queue <- t:
			return nil
		default:
		}
	}
	c.drop(t)
	return nil
}

func (c *cameras) publishEvent(m *message.Message, entry outbox.Entry) error {
	if err := c.events.add(m, entry); err != nil {
		refused := c.refused.Add(1)
		c.complaints.Do(func() {
			c.log.Error("events are being lost", "error", err, "camera", m.Camera, "label", m.Label, "refused", refused)
		})
		return fmt.Errorf("%w: %w", ErrRefused, err)
	}
	c.states.note(m)
	return nil
}

func (c *cameras) recover() ([]*message.Message, error) {
	ends, err := c.outbox.Recover()
	if len(ends) > 0 {
		c.log.Warn("ending the events that were left open", "events", len(ends))
	}
	for _, end := range ends {
		c.states.note(end)
	}
	c.events.wake.Ring()
	return ends, err
}

func (c *cameras) stats() Stats {
	size, connected := c.outbox.Size(), c.connected.Load()
	stats := Stats{
		Connected: connected, Storing: connected && c.events.storing.Load(), Refusing: c.outbox.Full(),
		OutboxDepth: size.Messages, OutboxBytes: size.Bytes,
		DroppedWindows: c.dropped.Load(), RefusedEvents: c.refused.Load(),
	}
	if front, err := c.outbox.Front(1); err == nil && len(front) > 0 {
		if m, err := message.Decode(front[0].Body); err == nil {
			stats.OldestWaiting = max(0, time.Since(m.Time))
		}
	}
	switch {
	case stats.Refusing:
		stats.Undelivered = outbox.ErrFull.Error()
	case stats.OldestWaiting > link.ReplyTimeout:
		stats.Undelivered = "NATS does not take events, so they wait in the outbox"
	}
	return stats
}

// close lets the session finish, for as long as the outbox keeps shrinking.
func (c *cameras) close() error {
	close(c.closing)
	patience := time.Second // enough for a connection that is about to succeed
	if c.connected.Load() {
		patience = link.ReplyTimeout
	} else if c.outbox.Size().Messages == 0 {
		patience = 0
	}
	for finished := false; !finished; {
		before := c.outbox.Size()
		select {
		case <-c.done:
			finished = true
		case <-time.After(patience):
			finished = c.outbox.Size() == before
		}
	}
	c.stop()
	<-c.done
	if waiting := c.outbox.Size().Messages; waiting > 0 {
		return fmt.Errorf("%w: %d messages did not reach NATS", ErrWaiting, waiting)
	}
	return nil
}
