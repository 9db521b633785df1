// Package bus publishes a recognizer's messages on NATS, through an outside server or an embedded
// one.
//
// There are two publishers, because files and cameras have opposite needs. A file can wait, so its
// messages go out in order on one connection, none is dropped, and a lost connection fails the run.
// A camera cannot wait, so its windows are dropped while the connection is down. Its events go
// through an outbox on disk, and a relay stores each of them in a JetStream stream, once and in
// order.
//
// A "live" subscriber is one that uses core NATS, and so gets a message when it is published,
// whether or not a stream stores it.
package bus

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"github.com/kinetrace/kinetrace/stream/bus/broker"
	"github.com/kinetrace/kinetrace/stream/bus/outbox"
	"github.com/kinetrace/kinetrace/stream/link"
	"github.com/kinetrace/kinetrace/stream/message"
)

var (
	// ErrRefused is returned by Publish, in a run on cameras, for an event message that it will
	// never send. The bus has logged and counted the message, and stays usable.
	ErrRefused = errors.New("event message refused")
	// ErrWaiting is returned by Close if events are safe in the outbox but have not reached the
	// server. The next run with the same state folder sends them.
	ErrWaiting = errors.New("events are waiting in the outbox for the next run")
	// ErrNotHeld is returned by Publish, on a node of a fleet, for a message about a camera whose
	// lease the node does not hold. The message is not sent.
	ErrNotHeld = errors.New("the camera's lease is not held")
	// ErrClosed is returned by Publish after Close.
	ErrClosed = errors.New("the bus is closed")
)

// Stats is a snapshot for metrics and readiness checks.
type Stats struct {
	Connected bool
	// LinkError is why the last connection, or attempt at one, failed. It is nil before any has.
	LinkError error
	// Storing is true while events reach a JetStream stream.
	Storing bool
	// Refusing is true while the outbox is too full for a new event, or its file
	// cannot be written, so that events wait only in memory.
	Refusing       bool
	OutboxDepth    int // messages
	OutboxBytes    int64
	DroppedWindows uint64
	RefusedEvents  uint64 // messages that a full outbox has refused or dropped
	// OldestWaiting is the age of the outbox's oldest message, or 0 if it is empty.
	OldestWaiting time.Duration
	// Undelivered says why events are late, refused or not stored, and names the setting at fault.
	// It is empty if there is no problem, and never contains a secret.
	Undelivered string
	// SetAside counts the messages that were found damaged on disk.
	SetAside uint64
}

// publisher is a filePublisher or a cameraPublisher.
type publisher interface {
	publish(m *message.Message, entry outbox.Entry) error
	recover() ([]*message.Message, error)
	stats() Stats
	undelivered(camera string) string
	close() error
}

// Bus publishes messages. It is safe for concurrent use.
type Bus struct {
	prefix    string
	url       string
	leases    Leases // nil outside a fleet
	publisher publisher
	broker    *broker.Broker // nil with an outside server
	outbox    *outbox.Outbox // nil in a run on files

	mu     sync.RWMutex // Close waits for each Publish under way
	closed bool
}

// Open starts a bus. ctx applies only to the opening. In a run on files, an unreachable server is
// an error, while a run on cameras keeps trying to connect. A run on cameras also locks its state
// folder (see outbox.ErrLocked), and must call Recover before Publish.
func Open(ctx context.Context, o Options) (*Bus, error) {
	if err := o.Check(); err != nil {
		return nil, err
	}
	o = o.withDefaults()
	b := &Bus{prefix: o.Prefix, url: o.String(), leases: o.Leases}
	if err := b.open(ctx, o); err != nil {
		return nil, errors.Join(err, b.release())
	}
	return b, nil
}

func (b *Bus) open(ctx context.Context, o Options) (err error) {
	if o.StateDir != "" {
		// The outbox comes first: its lock also guards the embedded server's files.
		if b.outbox, err = outbox.Open(o.StateDir, int64(o.OutboxMegabytes)<<20, o.Logger); err != nil {
			return err
		}
	}
	dialer := link.Dialer{Options: o.Options, Logger: o.Logger}
	if o.embedded() {
		if b.broker, err = broker.Start(o.broker()); err != nil {
			return err
		}
		b.url, dialer = b.broker.URL(), b.broker.Dialer()
	}
	if b.outbox != nil {
		b.publisher = startCameras(ctx, o, dialer, b.outbox, b.broker)
		return nil
	}
	b.publisher, err = startFiles(ctx, o, dialer)
	return err
}

// URL returns where subscribers connect, without credentials.
func (b *Bus) URL() string { return b.url }

// Recover publishes and returns an end for each event that was left open, either by an earlier run
// or because its camera's lease was lost. No camera may be running during the call.
func (b *Bus) Recover() ([]*message.Message, error) {
	ends, err := b.publisher.recover()
	if err != nil {
		err = fmt.Errorf("ending the events that were left open: %w", err)
	}
	return ends, err
}

// Stats returns the current figures.
func (b *Bus) Stats() Stats { return b.publisher.stats() }

// Publish sends m, which the caller may reuse afterwards.
//
// In a run on files it blocks while the server is behind, and after any error except that of a
// malformed m, all later calls fail. In a run on cameras it never waits for the network, but it
// does wait until an event message is on disk; see ErrRefused. It sets the Undelivered field of a
// status and, in a fleet, the lease of m; see ErrNotHeld.
func (b *Bus) Publish(m *message.Message) error {
	if b.leases != nil {
		var held bool
		if m.Lease, held = b.leases.Held(m.Camera); !held {
			return ErrNotHeld
		}
	}
	if m.Type == message.Status {
		m.Undelivered = b.publisher.undelivered(m.Camera)
	}
	entry, err := b.encode(m)
	if err != nil {
		return fmt.Errorf("cannot publish a %s of camera %.40q: %w", m.Type, m.Camera, err)
	}
	b.mu.RLock()
	defer b.mu.RUnlock()
	if b.closed {
		return ErrClosed
	}
	return b.publisher.publish(m, entry)
}

func (b *Bus) encode(m *message.Message) (entry outbox.Entry, err error) {
	if err := m.Check(); err != nil {
		return entry, err
	}
	if m.Type.IsEvent() {
		entry.Key = m.Key()
	}
	entry.Subject = m.Subject(b.prefix)
	entry.Body, err = m.MarshalJSON()
	return entry, err
}

// Close delivers what has been published, or returns an error that says what it could not deliver;
// see ErrWaiting. End the open events first. A second Close does nothing.
func (b *Bus) Close() error {
	b.mu.Lock()
	wasClosed := b.closed
	b.closed = true
	b.mu.Unlock()
	if wasClosed {
		return nil
	}
	return errors.Join(b.publisher.close(), b.release())
}

func (b *Bus) release() error {
	var err error
	if b.broker != nil {
		err = b.broker.Close()
	}
	if b.outbox != nil {
		err = errors.Join(err, b.outbox.Close())
	}
	return err
}
