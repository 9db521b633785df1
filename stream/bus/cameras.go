package bus

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"sync"
	"sync/atomic"
	"time"

	"github.com/nats-io/nats.go"
	"golang.org/x/sync/errgroup"
	"golang.org/x/time/rate"

	"github.com/kinetrace/kinetrace/stream/bus/broker"
	"github.com/kinetrace/kinetrace/stream/bus/outbox"
	"github.com/kinetrace/kinetrace/stream/link"
	"github.com/kinetrace/kinetrace/stream/message"
	"github.com/kinetrace/kinetrace/stream/wait"
)

const (
	// connectWait is how long Open waits for a first connection, so that the
	// first statuses are not dropped when the server is there.
	connectWait = 250 * time.Millisecond
	// rejoinTime is longer than the 2 s that NATS clients wait before they reconnect.
	rejoinTime = 3 * time.Second
	// errorLogInterval is the least time between two log lines about the same fault.
	errorLogInterval = 30 * time.Second
)

// cameraPublisher publishes a run on cameras. Its publish method only queues. On each connection,
// three loops send the windows and statuses, the events, and the cameras' states. They are separate
// so that a stuck stream does not delay windows.
type cameraPublisher struct {
	log    *slog.Logger
	health *health
	outbox *outbox.Outbox
	queue  chan transient
	events *relay
	states *states

	connected        atomic.Bool
	dropped, refused atomic.Uint64
	errorLog         rate.Sometimes
	oversizeLog      rate.Sometimes

	closing chan struct{} // closed to have the loops finish their work and return
	stop    context.CancelFunc
	done    chan struct{}
}

// transient is a window or a status: a message that is soon out of date.
type transient struct {
	outbox.Entry
	window bool
}

func startCameras(ctx context.Context, o Options, dialer link.Dialer, box *outbox.Outbox, embedded *broker.Broker) *cameraPublisher {
	closing := make(chan struct{})
	c := &cameraPublisher{
		log: o.Logger, outbox: box, queue: make(chan transient, queueLength),
		events: newRelay(o, box, embedded, closing), states: newStates(o, embedded, closing),
		errorLog: rate.Sometimes{Interval: errorLogInterval}, oversizeLog: rate.Sometimes{Interval: errorLogInterval},
		closing: closing, done: make(chan struct{}),
	}
	c.health = &health{log: o.Logger, server: dialer.Options, outbox: box, faults: &c.events.sharedFaults, connected: &c.connected}
	dialer.Failed = func(err error) { c.health.linkError.Store(&err) }
	running, stop := context.WithCancel(context.WithoutCancel(ctx))
	c.stop = stop
	waiting, connected := context.WithCancel(ctx)
	defer connected()
	go func() {
		defer close(c.done)
		var watching sync.WaitGroup
		defer watching.Wait()
		watching.Go(func() { c.health.watch(running) })
		headStart := o.headStart()
		// Keep returns no error, because FailOnRefusal is not set.
		_ = dialer.Keep(running, func(ctx context.Context, conn *link.Conn) error {
			c.connected.Store(true)
			defer c.disconnect()
			connected()
			if wait.Sleep(ctx, headStart); o.embedded() {
				headStart = rejoinTime // a later connection is to a server that was restarted
			}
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
func (c *cameraPublisher) session(ctx context.Context, conn *link.Conn) error {
	loops, ctx := errgroup.WithContext(ctx)
	loops.Go(func() error { return c.sendTransients(ctx, conn) })
	loops.Go(func() error { return c.events.run(ctx, conn) })
	loops.Go(func() error { return c.states.run(ctx, conn) })
	if err := loops.Wait(); err != nil {
		return err
	}
	c.stop()
	return nil
}

func (c *cameraPublisher) sendTransients(ctx context.Context, conn *link.Conn) error {
	for {
		select {
		case t := <-c.queue:
			err := conn.Publish(t.Subject, t.Body)
			if err != nil {
				c.drop(t)
			}
			if errors.Is(err, nats.ErrMaxPayload) {
				c.oversizeLog.Do(func() { c.log.Error("windows or statuses are being dropped", "error", link.Explain(err)) })
			} else if err != nil {
				return err
			}
		case <-c.closing:
			if len(c.queue) == 0 {
				return conn.Settle(ctx)
			}
		case <-ctx.Done():
			return ctx.Err()
		}
	}
}

// disconnect drops what is queued, which would be stale on the next connection.
func (c *cameraPublisher) disconnect() {
	c.connected.Store(false)
	for len(c.queue) > 0 {
		c.drop(<-c.queue)
	}
}

func (c *cameraPublisher) drop(t transient) {
	if t.window {
		c.dropped.Add(1)
	}
}

func (c *cameraPublisher) publish(m *message.Message, entry outbox.Entry) error {
	if m.Type.IsEvent() {
		return c.publishEvent(m, entry)
	}
	t := transient{Entry: entry, window: m.Type == message.Window}
	if !t.window {
		c.states.record(m)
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

func (c *cameraPublisher) publishEvent(m *message.Message, entry outbox.Entry) error {
	if err := c.events.add(m, entry); err != nil {
		refused := c.refused.Add(1)
		c.errorLog.Do(func() {
			c.log.Error("events are being lost", "error", err, "camera", m.Camera, "label", m.Label, "refused", refused)
		})
		return fmt.Errorf("%w: %w", ErrRefused, err)
	}
	c.states.record(m)
	return nil
}

func (c *cameraPublisher) recover() ([]*message.Message, error) {
	ends, err := c.outbox.Recover()
	if len(ends) > 0 {
		c.log.Warn("ending the events that were left open", "events", len(ends))
	}
	for _, end := range ends {
		c.states.record(end)
	}
	c.events.wake.Ring()
	return ends, err
}

func (c *cameraPublisher) stats() Stats {
	box, connected := c.outbox.Status(), c.connected.Load()
	return Stats{
		Connected: connected, LinkError: c.health.lastLinkError(),
		Storing: connected && c.events.storing.Load(), Refusing: box.Full || box.Unwritable != nil,
		OutboxDepth: box.Messages, OutboxBytes: box.Bytes, OldestWaiting: longestWait(box), Undelivered: c.health.overall(box),
		DroppedWindows: c.dropped.Load(), RefusedEvents: c.refused.Load() + c.events.dropped.Load(), SetAside: uint64(box.SetAside),
	}
}

func (c *cameraPublisher) undelivered(camera string) string { return c.health.of(camera) }

// close lets the session finish, for as long as the outbox keeps shrinking.
func (c *cameraPublisher) close() error {
	close(c.closing)
	timeout := time.Second // enough for a connection that is about to succeed
	if c.connected.Load() {
		timeout = link.ReplyTimeout
	} else if c.outbox.Status().Messages == 0 {
		timeout = 0
	}
	for finished := false; !finished; {
		before := c.outbox.Status().Messages
		select {
		case <-c.done:
			finished = true
		case <-time.After(timeout):
			finished = c.outbox.Status().Messages == before
		}
	}
	c.stop()
	<-c.done
	if waiting := c.outbox.Status().Messages; waiting > 0 {
		return fmt.Errorf("%w: %d messages did not reach NATS", ErrWaiting, waiting)
	}
	return nil
}
