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

// handOverTime is how long a node that is stopped waits for others to take its cameras.
const handOverTime = 5 * time.Second

// tended is what the cameras were last made to match.
type tended struct {
	changes int
	duty    *duty
}

// tend has the host run the cameras whose leases the node holds and should keep.
// A camera starts only under its lease, and has stopped before that is given up.
func (n *Node) tend(host Host) error {
	n.mu.Lock()
	t, d := n.term, n.duty
	holds, over, now := t.holds(time.Now()), t.over, tended{n.view.changes, d}
	if !holds || t.tended == now {
		n.mu.Unlock()
		if over {
			return n.abandon(host, t, d)
		}
		return nil
	}
	wanted, surplus := n.sortLeases()
	changed := t.tended.duty != d || !maps.Equal(wanted, t.running)
	maps.Copy(t.running, wanted)
	n.mu.Unlock()
	if changed {
		var cameras []camera.Camera
		for _, name := range slices.Sorted(maps.Keys(wanted)) {
			cameras = append(cameras, d.camera(name))
		}
		if err := host.Apply(cameras, d.common); err != nil {
			return err
		}
	}
	n.mu.Lock()
	defer n.mu.Unlock()
	t.running, t.tended = wanted, now
	maps.Copy(t.given, surplus)
	return nil
}

// sortLeases parts the term's leases into the epochs of the cameras to run, and
// those of the keys to give up.
func (n *Node) sortLeases() (wanted, surplus map[string]uint64) {
	n.replan()
	t, id := n.term, n.term.id()
	wanted, surplus = map[string]uint64{}, map[string]uint64{}
	if n.plan.mine == nil {
		return maps.Clone(t.running), surplus
	}
	for key, l := range n.view.leases {
		if l.value.Term == id {
			surplus[key] = l.revision
		}
	}
	for name := range n.plan.mine {
		// A camera never changes its epoch as it runs.
		key, running := leaseKey(name), t.running[name]
		if epoch := surplus[key]; epoch != 0 && t.given[key] != epoch && (running == 0 || running == epoch) {
			wanted[name] = epoch
			delete(surplus, key)
		}
	}
	return wanted, surplus
}

// abandon stops the cameras of a term that is over, and makes way for the next.
func (n *Node) abandon(host Host, t *term, d *duty) error {
	n.log.Error("out of touch with the fleet for too long, so this node's cameras are stopped until it has joined again", "cameras", len(t.running))
	if err := host.Apply(nil, d.common); err != nil {
		return err
	}
	err := host.Recover()
	n.mu.Lock()
	defer n.mu.Unlock()
	n.term = newTerm(t.process, t.number+1)
	return err
}

// leave stops the cameras, ends the term, and waits a while for others to take over.
func (n *Node) leave(ctx context.Context, host Host) {
	host.Close()
	n.mu.Lock()
	t := n.term
	cameras, inTouch := slices.Collect(maps.Keys(t.running)), t.holds(time.Now())
	n.leaving, t.over = true, true
	n.mu.Unlock()
	err := host.Recover() // finds events only if the term ran out just now
	ctx, cancel := context.WithTimeout(ctx, handOverTime)
	defer cancel()
	for inTouch && !n.handedOver(cameras) && ctx.Err() == nil {
		wait.Sleep(ctx, tick/2)
	}
	if err = errors.Join(err, ctx.Err()); err != nil {
		n.log.Warn("the handover was not completed, so the others will notice by themselves", "error", err)
	} else if inTouch {
		n.log.Info("left the fleet", "cameras", len(cameras))
	}
}

// handedOver reports whether the node has left, and each of these cameras has a
// new holder or no node has room for it.
func (n *Node) handedOver(cameras []string) bool {
	n.mu.Lock()
	defer n.mu.Unlock()
	if n.term.sameProcess(n.view.nodes[nodeKey(n.options.Node)].value.Term) {
		return false
	}
	for _, share := range n.view.shares(n.duty.names) {
		for _, name := range share {
			if _, stands := n.view.lease(name); !stands && slices.Contains(cameras, name) {
				return false
			}
		}
	}
	return true
}
