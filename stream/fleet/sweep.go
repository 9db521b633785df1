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
	// graceTime lets a node that has given up a lease store its own ends, which say
	// more than the sweeper's can.
	graceTime = time.Second
	// saveInterval bounds how much of the stream the next sweeper reads again.
	saveInterval = 5 * time.Second
	// clockSlack covers the difference between the clocks of a cluster's servers.
	clockSlack = time.Minute
)

// errRelieved stops a sweeper whose turn is over.
var errRelieved = errors.New("another node sweeps")

// sweeper follows the stored events, and ends those whose lease is lost. It reads
// the stream itself, so it also sees a start that was stored late, and one of a
// camera that has since been removed. One node does this at a time, but two would
// do no harm.
type sweeper struct {
	node   *Node
	store  store
	stream jetstream.Stream

	// saved is the place that it began at or last saved, and sequence the one that it has reached.
	saved    known[swept]
	sequence uint64
	open     map[string]*openEvent // by id
	// graces has, by node, until when it is left to end the events of its lost leases.
	graces map[string]time.Time
}

// openEvent is the latest stored message of an event that has no end.
type openEvent struct {
	*message.Message
	subject  string
	sequence uint64
	orphaned bool
}

// sweeps reports whether this node is the one to: the first by name.
func (n *Node) sweeps() bool {
	n.mu.Lock()
	defer n.mu.Unlock()
	for _, node := range n.view.nodes {
		if node.value.Term != "" && node.value.Node < n.options.Node {
			return false
		}
	}
	return n.term.holds(time.Now())
}

func (n *Node) lost(m *message.Message) bool {
	n.mu.Lock()
	defer n.mu.Unlock()
	return n.view.lost(m.Camera, m.Epoch)
}

// mayEnd reports whether a node is a member that may yet end its events itself.
// It will not once it says, after a time, that it has no lapsed camera and an empty outbox.
func (n *Node) mayEnd(name string, after time.Time) bool {
	n.mu.Lock()
	defer n.mu.Unlock()
	node := n.view.nodes[nodeKey(name)]
	return node.value.Term != "" && (node.seen.Before(after) || node.value.Lapsed > 0 || node.value.Outbox > 0)
}

// sweep goes on for as long as it is this node's turn.
func (n *Node) sweep(ctx context.Context, s store) (err error) {
	if !n.sweeps() {
		return nil
	}
	w := &sweeper{node: n, store: s, open: map[string]*openEvent{}, graces: map[string]time.Time{}}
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
			m, _ := message.Decode(msg.Data()) // nil for another program's
			select {
			case stored <- &openEvent{Message: m, subject: msg.Subject(), sequence: sequence}:
			case <-ctx.Done():
			}
		})
	})
	both.Go(func() error { return w.run(ctx, stored) })
	if err := both.Wait(); !errors.Is(err, errRelieved) {
		return err
	}
	return nil
}

// resume returns where to read on: at the saved place or, if this stream has
// none, at the fleet's founding.
func (w *sweeper) resume() jetstream.OrderedConsumerConfig {
	w.node.mu.Lock()
	defer w.node.mu.Unlock()
	from := jetstream.OrderedConsumerConfig{FilterSubjects: []string{message.EventSubjects(w.node.options.NATS.SubjectPrefix())}}
	w.saved = w.node.view.swept
	if place, created := w.saved.value, w.stream.CachedInfo().Created.UnixNano(); place.Stream == created {
		from.DeliverPolicy, from.OptStartSeq = jetstream.DeliverByStartSequencePolicy, slices.Min(slices.Concat(place.Open, []uint64{place.Sequence + 1}))
	} else {
		from.DeliverPolicy, from.OptStartTime = jetstream.DeliverByStartTimePolicy, new(w.node.founded.Add(-clockSlack))
		w.saved.value = swept{Stream: created}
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
				w.take(e)
			}
		case <-ticks.C:
			if !w.node.sweeps() {
				return errRelieved
			}
			if err := errors.Join(w.endOrphans(ctx), w.save(ctx)); err != nil {
				return err
			}
		case <-ctx.Done():
			return ctx.Err()
		}
	}
}

// take follows one message. An update opens nothing: it may have come after its event's end.
func (w *sweeper) take(e *openEvent) {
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

// extendGrace notes that a node has lost the lease of an event, or has just stored
// a message under a lost one. Such a late message, like a lapsed one, shows that
// the node is alive and on its way back, so it gets time to join and speak for itself.
func (w *sweeper) extendGrace(e *openEvent, late bool) {
	until := time.Now().Add(graceTime)
	if late || e.Lapsed {
		until = time.Now().Add(silenceTime)
	}
	if until.After(w.graces[e.Node]) {
		w.graces[e.Node] = until
	}
}

func (w *sweeper) endOrphans(ctx context.Context) error {
	for id, e := range w.open {
		if !e.orphaned && w.node.lost(e.Message) {
			e.orphaned = true
			w.extendGrace(e, false)
		}
		if until := w.graces[e.Node]; !e.orphaned || time.Now().Before(until) || w.node.mayEnd(e.Node, until) {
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
	place := swept{Stream: w.saved.value.Stream, Sequence: w.sequence}
	for _, e := range w.open {
		place.Open = append(place.Open, e.sequence)
	}
	slices.Sort(place.Open)
	revision, err := write(ctx, w.store, sweptKey, place, w.saved.revision)
	if w.saved = (known[swept]{place, revision, time.Now()}); errors.Is(err, errOvertaken) {
		return errRelieved // if not, it goes on from the other's place
	}
	return err
}
