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

// The loops whose errors keep a node out of its fleet.
const (
	watching = "watch the fleet"
	beating  = "write this node's heartbeat"
)

// Host runs a node's cameras. Only Load is called while another method is.
type Host interface {
	// Apply makes these the running cameras, and returns once the others have
	// stopped. Common is the fleet's bundle, or nil.
	Apply(cameras []camera.Camera, common *bundle.Bundle) error
	// Recover ends the events that are open although their cameras have stopped.
	Recover() error
	// Close stops every camera for good.
	Close()
	Load() Load
}

// Node is one recognizer's part in a fleet. It is safe for concurrent use.
//
// One goroutine tends the cameras and never waits for the network, one loads the
// orders, one saves the cameras and one logs what is amiss. On each connection,
// others watch the bucket, beat, move leases and sweep.
type Node struct {
	options Options
	log     *slog.Logger
	seal    seal

	mu         sync.Mutex
	founded    time.Time // when the bucket that view copies was created
	view       *view
	term       *term
	duty       *duty
	plan       plan
	leaving    bool
	complaints map[string]complaint // by loop

	posts map[string]post // by camera
	// resumed has the posts of the last run, until tend takes them up.
	resumed map[string]post
	tended  tended
	// postings counts the changes of posts, and refusal is the host's error at the last attempt.
	postings int
	refusal  error
}

// NewNode returns a node that has not joined yet. Its settings must name it.
func NewNode(o Options) (*Node, error) {
	if err := errors.Join(o.check(), message.CheckName(o.Node)); err != nil {
		return nil, err
	}
	seal, err := newSeal(o.Settings)
	if err != nil {
		return nil, err
	}
	return &Node{
		options: o, log: link.OrDiscard(o.Logger), seal: seal, complaints: map[string]complaint{},
		view: newView(), term: newTerm(rand.Text(), 1, o.WhenCutOff == Stop), duty: &duty{}, posts: map[string]post{},
	}, nil
}

// Held returns a camera's lease, if the node may decide for it at this moment.
func (n *Node) Held(camera string) (message.Lease, bool) {
	n.mu.Lock()
	defer n.mu.Unlock()
	p, running := n.posts[camera]
	lapsed := running && n.lapsed(p)
	return message.Lease{Fleet: n.options.Name, Node: n.options.Node, Epoch: p.epoch, Lapsed: lapsed}, running && (!lapsed || !n.term.strict)
}

// lapsed reports whether another node may have a camera too.
func (n *Node) lapsed(p post) bool { return p.term != n.term.id() || !n.term.holds(time.Now()) }

// Run runs the node's share of the cameras on host until ctx ends, and then
// closes host and hands them over. It waits for NATS for ever.
func (n *Node) Run(ctx context.Context, host Host) {
	connected, disconnect := context.WithCancel(context.WithoutCancel(ctx))
	var linking, saving sync.WaitGroup
	defer linking.Wait()
	defer disconnect()
	linking.Go(func() {
		// Keep returns no error, since this dialer does not fail on a refusal.
		_ = link.Dialer{Options: n.options.NATS, Logger: n.log}.Keep(connected, func(ctx context.Context, conn *link.Conn) error {
			return n.session(ctx, conn, host)
		})
	})
	linking.Go(func() { n.repeat(ctx, "load the fleet's orders", func() error { return n.follow(ctx) }) })
	linking.Go(func() { n.report(ctx) })
	saving.Go(func() { n.keepPosts(ctx) })
	n.repeat(ctx, "run the node's cameras", func() error { return n.tend(host) })
	handedOver := n.leave(connected, host)
	if saving.Wait(); handedOver {
		n.discardPosts()
	}
}

// repeat calls step at each tick until ctx ends.
func (n *Node) repeat(ctx context.Context, what string, step func() error) {
	for ; ctx.Err() == nil; wait.Sleep(ctx, tick) {
		if err := step(); err != nil && ctx.Err() == nil {
			n.complain(what, err)
			wait.Sleep(ctx, 2*tick)
		}
	}
}

// session lasts as long as the bucket is heard from. A server that is cut off
// from its cluster keeps its clients' connections open, and serves them nothing.
func (n *Node) session(ctx context.Context, conn *link.Conn, host Host) error {
	js, err := conn.JetStream()
	if err != nil {
		return err
	}
	ctx, giveUp := context.WithCancelCause(ctx)
	defer giveUp(nil)
	patience := link.ReplyTimeout
	if n.Stats().Joined {
		patience = beatInterval // there is time to try each server before the term runs out
	}
	silence := time.AfterFunc(patience, func() {
		giveUp(link.ErrUnserved)
		conn.Close() // some of the client's requests heed no context
	})
	defer silence.Stop()
	s, heard := store{n.options, js}, func() { silence.Reset(steadyTime) }
	var loops sync.WaitGroup
	for what, step := range map[string]func() error{
		watching:                       func() error { return n.watch(ctx, s, heard) },
		beating:                        func() error { return n.beat(ctx, s, host, heard) },
		"move leases":                  func() error { return n.move(ctx, s) },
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
	// In another bucket, revisions count from 1 again. The servers of a cluster can differ a little on when one was made.
	if apart := info.Created.Sub(n.founded).Abs(); !n.founded.IsZero() && apart > 0 && (apart > link.ReplyTimeout || info.State.LastSeq < n.term.revision) {
		n.log.Error(errBucketLost.Error())
		n.forget()
	}
	n.founded = info.Created
	v := n.view
	n.mu.Unlock()
	return watch(ctx, bucket, func(e jetstream.KeyValueEntry) bool {
		n.mu.Lock()
		defer n.mu.Unlock()
		// What was there before says nothing of now: a server that is cut off has that too.
		if v.take(e, time.Now()); e != nil && e.Revision() > info.State.LastSeq {
			heard()
		}
		return n.view == v
	})
}

// forget drops what the node knew of the bucket, and ends its term.
func (n *Node) forget() {
	n.view, n.duty, n.plan, n.term.over = newView(), &duty{}, plan{}, true
}
