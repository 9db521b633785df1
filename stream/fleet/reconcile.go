package fleet

import (
	"context"
	"errors"
	"maps"
	"slices"
	"time"

	"github.com/kinetrace/kinetrace/stream/camera"
	"github.com/kinetrace/kinetrace/stream/wait"
)

// handOverTime is how long a stopping node waits for other nodes to take its cameras.
const handOverTime = 5 * time.Second

// assignment is a camera that the node runs, with the lease under which it started. A running
// camera never changes its lease, so all messages of an event have the same epoch.
type assignment struct {
	camera.Camera
	epoch   uint64
	session string
}

// reconciled is the state that the last reconcile acted on. While it is unchanged, reconcile has
// nothing to do.
type reconciled struct {
	changes int
	loaded  *loadedSpec
	session *session
	active  bool
}

// reconcile tells the host which cameras to run. A camera starts only after its lease is acquired,
// and stops before its lease is released.
func (n *Node) reconcile(host Host) error {
	n.mu.Lock()
	t, d := n.session, n.loaded
	now := reconciled{n.view.changes, d, t, t.active(time.Now())}
	if t.ended {
		n.mu.Unlock()
		return n.endSession(host, t, d)
	}
	if n.resumed != nil && len(n.assignments) == 0 {
		n.assignments, n.reconciled = n.resumed, reconciled{}
	}
	if n.resumed = nil; n.reconciled == now {
		n.mu.Unlock()
		return nil
	}
	wanted, surplus := n.sortLeases(now.active)
	changed := n.reconciled.loaded != d || !maps.EqualFunc(wanted, n.assignments, func(a, b assignment) bool { return a.epoch == b.epoch })
	maps.Copy(n.assignments, wanted)
	n.mu.Unlock()
	var err error
	if changed {
		var cameras []camera.Camera
		for _, name := range slices.Sorted(maps.Keys(wanted)) {
			cameras = append(cameras, wanted[name].Camera)
		}
		err = host.Apply(cameras, d.defaultBundle)
	}
	n.mu.Lock()
	defer n.mu.Unlock()
	if n.hostErr = err; err != nil {
		n.reconciled = reconciled{}
		return err
	}
	if n.assignments, n.reconciled = wanted, now; changed {
		n.reconciled.session = nil // run again: a camera that has stopped may start under a new lease
		n.assignmentChanges++
	}
	maps.Copy(t.releasing, surplus)
	return nil
}

// sortLeases returns the cameras to run, and the leases to release as epochs by key.
func (n *Node) sortLeases(active bool) (wanted map[string]assignment, surplus map[string]uint64) {
	wanted, surplus = map[string]assignment{}, map[string]uint64{}
	if active {
		n.replan()
	}
	t, id, planned := n.session, n.session.id(), active && n.plan.mine != nil
	if planned {
		for key, l := range n.view.leases {
			if l.value.Session == id {
				surplus[key] = l.revision
			}
		}
		for name := range n.plan.mine {
			key := leaseKey(name)
			p, running := n.assignments[name]
			switch epoch := surplus[key]; {
			case epoch == 0 || t.releasing[key] == epoch:
			case running && p.session != id:
				delete(surplus, key) // the camera must first stop under its old lease
			case !running || p.epoch == epoch:
				wanted[name] = assignment{n.loaded.camera(name), epoch, id}
				delete(surplus, key)
			}
		}
	}
	for name, p := range n.assignments {
		if (p.session != id || !planned) && n.keepsRunning(p, planned) && len(wanted) < camera.MaxCameras {
			if _, listed := n.loaded.cameras[name]; listed {
				p.Camera = n.loaded.camera(name)
			}
			wanted[name] = p
		}
	}
	return wanted, surplus
}

// keepsRunning reports whether to keep running a camera that the current plan does not cover. The
// camera keeps running unless the node knows that it was removed, that another node holds it, or
// that the fleet has no room for it.
func (n *Node) keepsRunning(p assignment, planned bool) bool {
	_, listed := n.loaded.cameras[p.Name]
	l, valid := n.view.lease(p.Name)
	return (listed || n.loaded.cameraList == "") && (!valid || l.value.Session == p.session) && (!planned || !n.plan.unplaced[p.Name])
}

// endSession replaces an ended session with the next one. If the session was strict, it first stops
// all cameras.
func (n *Node) endSession(host Host, t *session, d *loadedSpec) (err error) {
	if t.strict {
		if err := host.Apply(nil, d.defaultBundle); err != nil {
			return err
		}
		err = host.Recover()
	}
	n.mu.Lock()
	defer n.mu.Unlock()
	if t.strict {
		clear(n.assignments)
	} else if len(n.assignments) > 0 {
		n.log.Warn("this node's leases are void, so it watches each of its cameras only until that has a new one", "cameras", len(n.assignments))
	}
	n.session = newSession(t.process, t.number+1, t.strict)
	return err
}

// leave stops the cameras, ends the session, and waits up to handOverTime for other nodes to take
// the cameras. It reports whether the handover is known to be complete.
func (n *Node) leave(ctx context.Context, host Host) bool {
	host.Close()
	n.mu.Lock()
	t := n.session
	cameras, connected := slices.Collect(maps.Keys(n.assignments)), t.active(time.Now())
	n.leaving, t.ended = true, true
	clear(n.assignments)
	n.mu.Unlock()
	err := host.Recover() // finds open events only if a strict session has just lapsed
	ctx, cancel := context.WithTimeout(ctx, handOverTime)
	defer cancel()
	for connected && !n.handedOver(cameras) && ctx.Err() == nil {
		wait.Sleep(ctx, tick/2)
	}
	if err = errors.Join(err, ctx.Err()); err != nil {
		n.log.Warn("the handover was not completed, so the others will notice by themselves", "error", err)
	} else if connected {
		n.log.Info("left the fleet", "cameras", len(cameras))
	}
	return connected && err == nil
}

// handedOver reports whether the node's departure is recorded, and each of these cameras either has
// a new holder or fits on no node.
func (n *Node) handedOver(cameras []string) bool {
	n.mu.Lock()
	defer n.mu.Unlock()
	if n.session.sameProcess(n.view.nodes[nodeKey(n.options.Node)].value.Session) {
		return false
	}
	for _, share := range n.view.shares(n.loaded.names) {
		for _, name := range share {
			if _, valid := n.view.lease(name); !valid && slices.Contains(cameras, name) {
				return false
			}
		}
	}
	return true
}
