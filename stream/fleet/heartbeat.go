package fleet

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/nats-io/nats.go/jetstream"
)

// sendHeartbeat writes the node's heartbeat if one is due. The write begins the session, renews it
// or, when the node is leaving, ends it.
func (n *Node) sendHeartbeat(ctx context.Context, s store, host Host, heard func()) error {
	key := nodeKey(n.options.Node)
	n.mu.Lock()
	t, v, sent := n.session, n.view, time.Now()
	heartbeat, last, connected := n.heartbeat(), v.nodes[key], t.active(sent)
	due, err := n.due(last.value, heartbeat, sent), n.checkName(last, sent)
	// A heartbeat may have been accepted although its reply was lost. The view then has the newer
	// revision.
	replaced := max(t.revision, last.revision)
	if t.revision != 0 && last.revision > t.revision && last.value.Session != t.id() {
		t.ended, due = true, false // the node was evicted
	}
	n.mu.Unlock()
	if !due || err != nil {
		return err
	}
	if heartbeat.Session != "" {
		heartbeat.Load = host.Load()
	}
	revision, err := write(ctx, s, key, heartbeat, replaced)
	if errors.Is(err, errOvertaken) && !connected && revisionLost(ctx, s, key, replaced) {
		n.mu.Lock()
		defer n.mu.Unlock()
		if n.view == v {
			n.log.Warn("NATS has lost the fleet's latest records, so this node joins afresh")
			n.reset()
		}
		return nil
	}
	if err != nil {
		return err
	}
	heard()
	n.mu.Lock()
	defer n.mu.Unlock()
	if t.revision == 0 && heartbeat.Session != "" {
		n.log.Info("joined the fleet", "fleet", n.options.Name, "node", n.options.Node, "capacity", n.options.capacity())
	} else if !t.active(time.Now()) && !t.ended {
		n.log.Info("back in touch with the fleet, and with every lease", "after", time.Since(t.renewed).Round(time.Second))
	}
	t.renew(revision, sent, time.Now())
	v.setNode(key, versioned[Heartbeat]{heartbeat, revision, time.Now()})
	return nil
}

// revisionLost reports whether a key has gone back to before the given revision, as it can after a
// server loses power. A write that expects that revision could never succeed.
func revisionLost(ctx context.Context, s store, key string, revision uint64) bool {
	bucket, err := s.bucket(ctx)
	if err != nil {
		return false
	}
	entry, err := bucket.Get(ctx, key)
	return errors.Is(err, jetstream.ErrKeyNotFound) && revision > 0 || err == nil && entry.Revision() < revision
}

// heartbeat returns the node's next heartbeat, without its load.
func (n *Node) heartbeat() Heartbeat {
	if n.leaving {
		return Heartbeat{}
	}
	d := n.loaded
	h := Heartbeat{Node: n.options.Node, Session: n.session.id(), Release: n.options.Release, SpecRevision: d.revision}
	if !d.loadedAt.IsZero() && !d.outdated {
		h.Capacity = n.options.capacity()
	}
	for _, p := range n.assignments {
		if p.session != h.Session {
			h.Lapsed++
		}
	}
	if d.problem != nil {
		h.Problem = d.problem.Error()
	}
	if d.defaultBundle != nil {
		h.Bundle = d.defaultBundle.ID
	}
	return h
}

// due reports whether next should be written now. A changed heartbeat is written at once, without
// waiting for the interval.
func (n *Node) due(last, next Heartbeat, now time.Time) bool {
	t := n.session
	if n.leaving {
		return t.sameProcess(last.Session)
	}
	last.Load = next.Load
	return n.view.synced && !t.ended && (last != next || now.Sub(t.renewed) >= beatInterval-tick/2)
}

// checkName returns an error while another process may be using the node's name.
func (n *Node) checkName(last versioned[Heartbeat], now time.Time) error {
	if last.value.Session == "" || n.session.sameProcess(last.value.Session) || now.Sub(last.seen) >= evictionTimeout {
		return nil
	}
	return fmt.Errorf("the name %q is taken: by an earlier run, for up to %v, or by another node, which then needs a fleet.node of its own", n.options.Node, evictionTimeout)
}
