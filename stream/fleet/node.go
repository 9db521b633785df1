package fleet

import (
	"context"
	"crypto/rand"
	"errors"
	"log/slog"
	"sync"
	"time"

	"github.com/nats-io/nats.go/jetstream"

	"github.com/kinetrace/kinetrace/model/bundle"
	"github.com/kinetrace/kinetrace/stream/camera"
	"github.com/kinetrace/kinetrace/stream/link"
	"github.com/kinetrace/kinetrace/stream/message"
	"github.com/kinetrace/kinetrace/stream/wait"
)

// The names of the loops whose errors keep a node out of its fleet.
const (
	watching = "watch the fleet"
	beating  = "write this node's heartbeat"
)

// Host runs a node's cameras. Only Load may be called concurrently with the other methods.
type Host interface {
	// Apply makes these the running cameras, and returns once all others have stopped. The default
	// bundle may be nil.
	Apply(cameras []camera.Camera, defaultBundle *bundle.Bundle) error
	// Recover ends the events that are open although their cameras have stopped.
	Recover() error
	// Close stops every camera for good.
	Close()
	Load() Load
}

// Node is one recognizer's part in a fleet. It is safe for concurrent use.
//
// One goroutine reconciles the running cameras, and never waits for the network. Three others load
// the spec, save the assignments to disk and log faults. Each NATS connection has four more, which
// watch the bucket, send heartbeats, move leases and sweep.
type Node struct {
	options Options
	log     *slog.Logger
	seal    seal

	mu            sync.Mutex
	bucketCreated time.Time // the creation time of the bucket that view mirrors
	view          *view
	session       *session
	loaded        *loadedSpec
	plan          plan
	leaving       bool
	loopErrors    map[string]loopError // by loop

	assignments map[string]assignment // by camera
	// resumed holds the assignments that the previous run saved, until reconcile starts them.
	resumed    map[string]assignment
	reconciled reconciled
	// assignmentChanges counts the changes of assignments. hostErr is the result of the last
	// Host.Apply.
	assignmentChanges int
	hostErr           error
}

// NewNode returns a node that has not joined yet. The options must include the node's name.
func NewNode(o Options) (*Node, error) {
	if err := errors.Join(o.check(), message.CheckName(o.Node)); err != nil {
		return nil, err
	}
	seal, err := newSeal(o.Settings)
	if err != nil {
		return nil, err
	}
	return &Node{
		options: o, log: link.OrDiscard(o.Logger), seal: seal, loopErrors: map[string]loopError{},
		view: newView(), session: newSession(rand.Text(), 1, o.WhenCutOff == Stop), loaded: &loadedSpec{}, assignments: map[string]assignment{},
	}, nil
}

// Held returns a camera's lease, and whether the node may currently publish messages for the
// camera.
func (n *Node) Held(camera string) (message.Lease, bool) {
	n.mu.Lock()
	defer n.mu.Unlock()
	p, running := n.assignments[camera]
	lapsed := running && n.lapsed(p)
	return message.Lease{Fleet: n.options.Name, Node: n.options.Node, Epoch: p.epoch, Lapsed: lapsed}, running && (!lapsed || !n.session.strict)
}

// lapsed reports whether an assignment's lease has lapsed, so that another node may be running the
// camera too.
func (n *Node) lapsed(p assignment) bool {
	return p.session != n.session.id() || !n.session.active(time.Now())
}

// Run runs the node's share of the cameras on host until ctx ends. It then closes host and hands
// the cameras over to other nodes. It never gives up on reaching NATS.
func (n *Node) Run(ctx context.Context, host Host) {
	connected, disconnect := context.WithCancel(context.WithoutCancel(ctx))
	var linking, saving sync.WaitGroup
	defer linking.Wait()
	defer disconnect()
	linking.Go(func() {
		// Keep returns no error, because this dialer retries even when the server refuses it.
		_ = link.Dialer{Options: n.options.NATS, Logger: n.log}.Keep(connected, func(ctx context.Context, conn *link.Conn) error {
			return n.useConnection(ctx, conn, host)
		})
	})
	linking.Go(func() {
		n.repeat(ctx, "load the fleet's cameras and bundles", func() error { return n.refreshSpec(ctx) })
	})
	linking.Go(func() { n.logFaults(ctx) })
	saving.Go(func() { n.persistAssignments(ctx) })
	n.repeat(ctx, "run the node's cameras", func() error { return n.reconcile(host) })
	handedOver := n.leave(connected, host)
	if saving.Wait(); handedOver {
		n.discardAssignments()
	}
}

// repeat calls step at each tick until ctx ends.
func (n *Node) repeat(ctx context.Context, what string, step func() error) {
	for ; ctx.Err() == nil; wait.Sleep(ctx, tick) {
		if err := step(); err != nil && ctx.Err() == nil {
			n.recordError(what, err)
			wait.Sleep(ctx, 2*tick)
		}
	}
}

// useConnection runs the loops that need NATS, and returns when the bucket stops answering. The
// timeout is needed because a server that is cut off from its cluster keeps its clients'
// connections open but serves nothing.
func (n *Node) useConnection(ctx context.Context, conn *link.Conn, host Host) error {
	js, err := conn.JetStream()
	if err != nil {
		return err
	}
	ctx, giveUp := context.WithCancelCause(ctx)
	defer giveUp(nil)
	patience := link.ReplyTimeout
	if n.Stats().Joined {
		patience = beatInterval // short enough to try each server before the session lapses
	}
	silence := time.AfterFunc(patience, func() {
		giveUp(link.ErrUnserved)
		conn.Close() // some of the client's requests ignore their context
	})
	defer silence.Stop()
	s, heard := store{n.options, js}, func() { silence.Reset(steadyTime) }
	var loops sync.WaitGroup
	for what, step := range map[string]func() error{
		watching:                       func() error { return n.watch(ctx, s, heard) },
		beating:                        func() error { return n.sendHeartbeat(ctx, s, host, heard) },
		"move leases":                  func() error { return n.moveLeases(ctx, s) },
		"end the events of lost nodes": func() error { return n.sweep(ctx, s) },
	} {
		loops.Go(func() { n.repeat(ctx, what, step) })
	}
	loops.Wait()
	return context.Cause(ctx)
}

// watch keeps the view up to date.
func (n *Node) watch(ctx context.Context, s store, heard func()) error {
	bucket, err := s.ensureBucket(ctx)
	if err != nil {
		return err
	}
	info, err := streamInfo(ctx, bucket)
	if err != nil {
		return err
	}
	n.mu.Lock()
	// Detect a bucket that was created again, because its revisions restart at 1. The servers of a
	// cluster can report slightly different creation times for the same bucket.
	if apart := info.Created.Sub(n.bucketCreated).Abs(); !n.bucketCreated.IsZero() && apart > 0 && (apart > link.ReplyTimeout || info.State.LastSeq < n.session.revision) {
		n.log.Error(errBucketLost.Error())
		n.reset()
	}
	n.bucketCreated = info.Created
	v := n.view
	n.mu.Unlock()
	return watch(ctx, bucket, func(e jetstream.KeyValueEntry) bool {
		n.mu.Lock()
		defer n.mu.Unlock()
		// Only a new entry proves that the server works: one that is cut off from its cluster still
		// serves the old entries.
		if v.ingest(e, time.Now()); e != nil && e.Revision() > info.State.LastSeq {
			heard()
		}
		return n.view == v
	})
}

// reset discards the node's copy of the bucket, and ends its session.
func (n *Node) reset() {
	n.view, n.loaded, n.plan, n.session.ended = newView(), &loadedSpec{}, plan{}, true
}
