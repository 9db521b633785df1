package fleet

import (
	"context"
	"errors"
	"time"
)

// movesPerTick bounds how long a node acts on one plan.
const movesPerTick = 64

// plan is the node's share, as of one view and one duty.
type plan struct {
	changes int
	duty    *duty
	// mine is nil while the node lacks the cameras that the others know.
	mine map[string]bool
	// unplaced has the cameras for which no node has room.
	unplaced map[string]bool
	// vacant counts those that had no lease, for whatever cause, when the plan was made.
	vacant int
	made   time.Time
}

// unwatched counts the cameras that have no place or, once no lease has moved for a while, no node.
func (p plan) unwatched() int {
	if time.Since(p.made) < handOverTime {
		return len(p.unplaced)
	}
	return max(len(p.unplaced), p.vacant)
}

// replan brings the plan up to date.
func (n *Node) replan() {
	v, d := n.view, n.duty
	if n.plan.changes == v.changes && n.plan.duty == d {
		return
	}
	before := n.plan.unplaced
	n.plan = plan{changes: v.changes, duty: d, unplaced: before, made: time.Now()}
	if d.roster != v.orders.value.Roster || v.nodes[nodeKey(n.options.Node)].value.Capacity == 0 {
		return
	}
	shares := v.shares(d.names)
	n.plan.mine, n.plan.unplaced = map[string]bool{}, map[string]bool{}
	for _, camera := range shares[n.options.Node] {
		n.plan.mine[camera] = true
	}
	for _, camera := range d.names {
		n.plan.unplaced[camera] = true
		if _, stands := v.lease(camera); !stands {
			n.plan.vacant++
		}
	}
	for _, cameras := range shares {
		for _, camera := range cameras {
			delete(n.plan.unplaced, camera)
		}
	}
	if len(n.plan.unplaced) > len(before) {
		n.log.Error("the fleet has no room for all its cameras: add a node, or raise fleet.capacity", "unwatched", len(n.plan.unplaced))
	}
}

// move strikes out silent nodes, gives up leases and takes free ones. To lose
// any of these to a rival is no error: the view will show what came of it.
func (n *Node) move(ctx context.Context, s store) error {
	n.mu.Lock()
	v := n.view
	silent, moves := n.moves(time.Now())
	n.mu.Unlock()
	for _, node := range silent {
		_, err := write(ctx, s, nodeKey(node.value.Node), Heartbeat{}, node.revision)
		if err == nil {
			n.log.Warn("a node has gone silent, so the others take its cameras", "node", node.value.Node)
		} else if !errors.Is(err, errOvertaken) {
			return err
		}
	}
	for key, move := range moves {
		revision, err := write(ctx, s, key, move.value, move.revision)
		if err == nil {
			n.mu.Lock()
			v.setLease(key, known[lease]{move.value, revision, time.Now()})
			n.mu.Unlock()
		} else if !errors.Is(err, errOvertaken) {
			return err
		}
	}
	return nil
}

// moves returns the nodes to strike out, and the leases to write, by key and
// with the revisions that they replace.
func (n *Node) moves(now time.Time) (silent []known[Heartbeat], moves map[string]known[lease]) {
	t, v := n.term, n.view
	if !t.holds(now) || n.leaving {
		return nil, nil
	}
	for _, node := range v.nodes {
		if node.value.Term != "" && now.Sub(node.seen) >= silenceTime && t.judges(now) {
			silent = append(silent, node)
		}
	}
	moves = map[string]known[lease]{}
	for key, epoch := range t.given {
		if v.leases[key].revision != epoch {
			delete(t.given, key)
		} else if len(moves) < movesPerTick {
			moves[key] = known[lease]{revision: epoch}
		}
	}
	n.replan()
	for camera := range n.plan.mine {
		if l, stands := v.lease(camera); !stands && len(moves) < movesPerTick {
			moves[leaseKey(camera)] = known[lease]{value: lease{n.options.Node, t.id(), t.revision}, revision: l.revision}
		}
	}
	return silent, moves
}
