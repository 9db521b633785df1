package fleet

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/nats-io/nats.go/jetstream"
)

// beat writes the node's heartbeat if one is due: that begins its term, renews
// it or, when the node is leaving, ends it.
func (n *Node) beat(ctx context.Context, s store, host Host, heard func()) error {
	key := nodeKey(n.options.Node)
	n.mu.Lock()
	t, v, sent := n.term, n.view, time.Now()
	heartbeat, last, inTouch := n.heartbeat(), v.nodes[key], t.holds(sent)
	due, err := n.due(last.value, heartbeat, sent), n.checkName(last, sent)
	// A heartbeat whose answer was lost may have been accepted, and then the view has it.
	replaced := max(t.revision, last.revision)
	if t.revision != 0 && last.revision > t.revision && last.value.Term != t.id() {
		t.over, due = true, false // struck out
	}
	n.mu.Unlock()
	if !due || err != nil {
		return err
	}
	if heartbeat.Term != "" {
		heartbeat.Load = host.Load()
	}
	revision, err := write(ctx, s, key, heartbeat, replaced)
	if errors.Is(err, errOvertaken) && !inTouch && wentBack(ctx, s, key, replaced) {
		n.mu.Lock()
		defer n.mu.Unlock()
		if n.view == v {
			n.log.Warn("NATS has lost the fleet's latest records, so this node joins afresh")
			n.forget()
		}
		return nil
	}
	if err != nil {
		return err
	}
	heard()
	n.mu.Lock()
	defer n.mu.Unlock()
	if t.revision == 0 && heartbeat.Term != "" {
		n.log.Info("joined the fleet", "fleet", n.options.Name, "node", n.options.Node, "capacity", n.options.capacity())
	} else if !t.holds(time.Now()) && !t.over {
		n.log.Info("back in touch with the fleet, and with every lease", "after", time.Since(t.renewed).Round(time.Second))
	}
	t.renew(revision, sent, time.Now())
	v.setNode(key, known[Heartbeat]{heartbeat, revision, time.Now()})
	return nil
}

// wentBack reports whether a key lacks a revision that it once had, as after a
// server has lost power. No write that names that revision could ever succeed.
func wentBack(ctx context.Context, s store, key string, revision uint64) bool {
	bucket, err := s.bucket(ctx)
	if err != nil {
		return false
	}
	entry, err := bucket.Get(ctx, key)
	return errors.Is(err, jetstream.ErrKeyNotFound) && revision > 0 || err == nil && entry.Revision() < revision
}

// heartbeat returns what the node has to say, but for its load.
func (n *Node) heartbeat() Heartbeat {
	if n.leaving {
		return Heartbeat{}
	}
	d := n.duty
	h := Heartbeat{Node: n.options.Node, Term: n.term.id(), Release: n.options.Release, Orders: d.revision}
	if !d.loaded.IsZero() && !d.outdated {
		h.Capacity = n.options.capacity()
	}
	for _, p := range n.posts {
		if p.term != h.Term {
			h.Lapsed++
		}
	}
	if d.problem != nil {
		h.Problem = d.problem.Error()
	}
	if d.common != nil {
		h.Bundle = d.common.ID
	}
	return h
}

// due reports whether next should be written now. News does not wait for the interval.
func (n *Node) due(last, next Heartbeat, now time.Time) bool {
	t := n.term
	if n.leaving {
		return t.sameProcess(last.Term)
	}
	last.Load = next.Load
	return n.view.whole && !t.over && (last != next || now.Sub(t.renewed) >= beatInterval-tick/2)
}

// checkName refuses the node's key while another process may be using it.
func (n *Node) checkName(last known[Heartbeat], now time.Time) error {
	if last.value.Term == "" || n.term.sameProcess(last.value.Term) || now.Sub(last.seen) >= silenceTime {
		return nil
	}
	return fmt.Errorf("the name %q is taken: by an earlier run, for up to %v, or by another node, which then needs a fleet.node of its own", n.options.Node, silenceTime)
}
