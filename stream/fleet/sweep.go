package fleet

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/nats-io/nats.go/jetstream"
	"golang.org/x/sync/errgroup"

	"github.com/kinetrace/kinetrace/stream/bus"
	"github.com/kinetrace/kinetrace/stream/link"
	"github.com/kinetrace/kinetrace/stream/message"
	"github.com/kinetrace/kinetrace/stream/wait"
)

const (
	// graceTime gives a node that has released a lease time to store its own end messages, which
	// are more accurate than the sweeper's.
	graceTime = time.Second
	// saveInterval bounds how much of the stream the next sweeper reads again.
	saveInterval = 5 * time.Second
	// clockSlack covers the difference between the clocks of a cluster's servers.
	clockSlack = time.Minute
)

// errNotSweeper stops a sweeper when another node has taken over the role.
var errNotSweeper = errors.New("another node sweeps")

// sweeper reads the stored events, and writes an end for each open event whose lease is lost.
// Because it reads the stream itself, it also sees a start that was stored late, or that belongs to
// a camera that has since been removed. One node sweeps at a time, but two would do no harm.
type sweeper struct {
	node   *Node
	store  store
	stream jetstream.Stream

	// saved is the checkpoint that the sweeper began at or last saved. sequence is its current
	// position.
	saved    versioned[checkpoint]
	sequence uint64
	open     map[string]*openEvent // by id
	// graceUntil has, for each node, the time until which the node may end the events of its lost
	// leases itself.
	graceUntil map[string]time.Time
}

// openEvent is the latest stored message of an event that has no end.
type openEvent struct {
	*message.Message
	subject  string
	sequence uint64
	orphaned bool
}

// isSweeper reports whether this node should sweep. The sweeper is the member whose name sorts
// first.
func (n *Node) isSweeper() bool {
	n.mu.Lock()
	defer n.mu.Unlock()
	for _, node := range n.view.nodes {
		if node.value.Session != "" && node.value.Node < n.options.Node {
			return false
		}
	}
	return n.session.active(time.Now())
}

func (n *Node) lost(m *message.Message) bool {
	n.mu.Lock()
	defer n.mu.Unlock()
	return n.view.lost(m.Camera, m.Epoch)
}

// mayEnd reports whether the named node is a member that may still end its events itself. That is
// ruled out once a heartbeat later than after shows no lapsed camera and an empty outbox.
func (n *Node) mayEnd(name string, after time.Time) bool {
	n.mu.Lock()
	defer n.mu.Unlock()
	node := n.view.nodes[nodeKey(name)]
	return node.value.Session != "" && (node.seen.Before(after) || node.value.Lapsed > 0 || node.value.Outbox > 0)
}

// sweep runs for as long as this node is the sweeper.
func (n *Node) sweep(ctx context.Context, s store) (err error) {
	if !n.isSweeper() {
		return nil
	}
	w := &sweeper{node: n, store: s, open: map[string]*openEvent{}, graceUntil: map[string]time.Time{}}
	if w.stream, err = link.FindStream(ctx, s.js, n.options.NATS.SubjectPrefix()); errors.Is(err, jetstream.ErrStreamNotFound) {
		wait.Sleep(ctx, beatInterval) // a node's bus is about to create it
		return nil
	} else if err != nil {
		return err
	}
	from, stored := w.resume(), make(chan *openEvent)
	both, ctx := errgroup.WithContext(ctx)
	both.Go(func() error {
		return link.Follow(ctx, w.stream, from, func(msg jetstream.Msg, sequence uint64) {
			m, _ := message.Decode(msg.Data()) // nil if another program wrote the message
			select {
			case stored <- &openEvent{Message: m, subject: msg.Subject(), sequence: sequence}:
			case <-ctx.Done():
			}
		})
	})
	both.Go(func() error { return w.run(ctx, stored) })
	if err := both.Wait(); !errors.Is(err, errNotSweeper) {
		return err
	}
	return nil
}

// resume returns where to start reading: at the saved checkpoint or, if this stream has none, at
// the time when the fleet was created.
func (w *sweeper) resume() jetstream.OrderedConsumerConfig {
	w.node.mu.Lock()
	defer w.node.mu.Unlock()
	from := jetstream.OrderedConsumerConfig{FilterSubjects: []string{message.EventSubjects(w.node.options.NATS.SubjectPrefix())}}
	w.saved = w.node.view.checkpoint
	if position, created := w.saved.value, w.stream.CachedInfo().Created.UnixNano(); position.Stream == created {
		from.DeliverPolicy, from.OptStartSeq = jetstream.DeliverByStartSequencePolicy, slices.Min(slices.Concat(position.Open, []uint64{position.Sequence + 1}))
	} else {
		from.DeliverPolicy, from.OptStartTime = jetstream.DeliverByStartTimePolicy, new(w.node.bucketCreated.Add(-clockSlack))
		w.saved.value = checkpoint{Stream: created}
	}
	return from
}

func (w *sweeper) run(ctx context.Context, stored <-chan *openEvent) error {
	ticks := time.NewTicker(tick)
	defer ticks.Stop()
	for {
		select {
		case e := <-stored:
			if w.sequence = e.sequence; e.Message != nil && e.Fleet == w.node.options.Name {
				w.ingest(e)
			}
		case <-ticks.C:
			if !w.node.isSweeper() {
				return errNotSweeper
			}
			if err := errors.Join(w.endOrphans(ctx), w.save(ctx)); err != nil {
				return err
			}
		case <-ctx.Done():
			return ctx.Err()
		}
	}
}

// ingest processes one stored message. An update never opens an event, because it may have been
// stored after the event's end.
func (w *sweeper) ingest(e *openEvent) {
	if e.sequence <= w.saved.value.Sequence {
		if _, wasOpen := slices.BinarySearch(w.saved.value.Open, e.sequence); wasOpen {
			w.open[e.ID] = e
		}
		return
	}
	if e.orphaned = w.node.lost(e.Message); e.orphaned && e.Seq != message.TakeoverSeq {
		w.extendGrace(e, e.sequence > w.stream.CachedInfo().State.LastSeq)
	}
	if e.Type == message.End {
		delete(w.open, e.ID)
	} else if e.Type == message.Start || w.open[e.ID] != nil {
		w.open[e.ID] = e
	}
}

// extendGrace postpones the ending of a node's events. It is called when the node has lost an
// event's lease, or has just stored a message under a lost lease. A late or lapsed message shows
// that the node is alive and reconnecting, so it gets long enough to rejoin and end its events
// itself.
func (w *sweeper) extendGrace(e *openEvent, late bool) {
	until := time.Now().Add(graceTime)
	if late || e.Lapsed {
		until = time.Now().Add(evictionTimeout)
	}
	if until.After(w.graceUntil[e.Node]) {
		w.graceUntil[e.Node] = until
	}
}

func (w *sweeper) endOrphans(ctx context.Context) error {
	for id, e := range w.open {
		if !e.orphaned && w.node.lost(e.Message) {
			e.orphaned = true
			w.extendGrace(e, false)
		}
		if until := w.graceUntil[e.Node]; !e.orphaned || time.Now().Before(until) || w.node.mayEnd(e.Node, until) {
			continue
		}
		end := e.RecoveredEnd()
		end.Seq = message.TakeoverSeq
		stored, err := bus.StoreEnd(ctx, w.store.js, w.stream, e.subject, end, e.sequence)
		if err != nil {
			return err
		}
		if delete(w.open, id); stored {
			w.node.log.Info("ended an event that another node left open", "camera", e.Camera, "label", e.Label, "node", e.Node)
		}
	}
	return nil
}

func (w *sweeper) save(ctx context.Context) error {
	if w.sequence <= w.saved.value.Sequence || time.Since(w.saved.seen) < saveInterval {
		return nil
	}
	position := checkpoint{Stream: w.saved.value.Stream, Sequence: w.sequence}
	for _, e := range w.open {
		position.Open = append(position.Open, e.sequence)
	}
	slices.Sort(position.Open)
	revision, err := write(ctx, w.store, checkpointKey, position, w.saved.revision)
	if w.saved = (versioned[checkpoint]{position, revision, time.Now()}); errors.Is(err, errOvertaken) {
		return errNotSweeper // if this node is still the sweeper, it restarts from the other's checkpoint
	}
	return err
}
