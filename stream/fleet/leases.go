package fleet

import (
	"context"
	"errors"
	"time"
)

// movesPerTick limits the lease writes in one tick, so that a node does not act on an old plan for
// long.
const movesPerTick = 64

// plan is the set of cameras that the node should run, computed from one view and one loaded spec.
type plan struct {
	changes int
	loaded  *loadedSpec
	// mine is nil while the node has not loaded the current camera list.
	mine map[string]bool
	// unplaced has the cameras for which no node has room.
	unplaced map[string]bool
	// vacant counts the cameras that had no lease, for any reason, when the plan was made.
	vacant int
	made   time.Time
}

// unwatched counts the cameras for which there is no room. Once the plan has been stable for
// handOverTime, it counts all cameras without a lease.
func (p plan) unwatched() int {
	if time.Since(p.made) < handOverTime {
		return len(p.unplaced)
	}
	return max(len(p.unplaced), p.vacant)
}

// replan brings the plan up to date.
func (n *Node) replan() {
	v, d := n.view, n.loaded
	if n.plan.changes == v.changes && n.plan.loaded == d {
		return
	}
	before := n.plan.unplaced
	n.plan = plan{changes: v.changes, loaded: d, unplaced: before, made: time.Now()}
	if d.cameraList != v.spec.value.CameraList || v.nodes[nodeKey(n.options.Node)].value.Capacity == 0 {
		return
	}
	shares := v.shares(d.names)
	n.plan.mine, n.plan.unplaced = map[string]bool{}, map[string]bool{}
	for _, camera := range shares[n.options.Node] {
		n.plan.mine[camera] = true
	}
	for _, camera := range d.names {
		n.plan.unplaced[camera] = true
		if _, valid := v.lease(camera); !valid {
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

// moveLeases evicts silent nodes, releases leases and acquires free ones. Losing one of these
// writes to another node is not an error: the view will show the outcome.
func (n *Node) moveLeases(ctx context.Context, s store) error {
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
			v.setLease(key, versioned[lease]{move.value, revision, time.Now()})
			n.mu.Unlock()
		} else if !errors.Is(err, errOvertaken) {
			return err
		}
	}
	return nil
}

// moves returns the nodes to evict and the leases to write. Each lease is under its key, with the
// revision that it replaces.
func (n *Node) moves(now time.Time) (silent []versioned[Heartbeat], moves map[string]versioned[lease]) {
	t, v := n.session, n.view
	if !t.active(now) || n.leaving {
		return nil, nil
	}
	for _, node := range v.nodes {
		if node.value.Session != "" && now.Sub(node.seen) >= evictionTimeout && t.mayEvict(now) {
			silent = append(silent, node)
		}
	}
	moves = map[string]versioned[lease]{}
	for key, epoch := range t.releasing {
		if v.leases[key].revision != epoch {
			delete(t.releasing, key)
		} else if len(moves) < movesPerTick {
			moves[key] = versioned[lease]{revision: epoch}
		}
	}
	n.replan()
	for camera := range n.plan.mine {
		if l, valid := v.lease(camera); !valid && len(moves) < movesPerTick {
			moves[leaseKey(camera)] = versioned[lease]{value: lease{n.options.Node, t.id(), t.revision}, revision: l.revision}
		}
	}
	return silent, moves
}
