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

// post is a camera that the node watches, and the lease under which it began to.
// A camera never changes its lease as it runs, so all of an event has one epoch.
type post struct {
	camera.Camera
	epoch uint64
	term  string
}

// tended is what the cameras were last found to match.
type tended struct {
	changes int
	duty    *duty
	term    *term
	holds   bool
}

// tend has the host run the cameras that the node should watch. A camera starts
// only under its lease, and has stopped before that is given up.
func (n *Node) tend(host Host) error {
	n.mu.Lock()
	t, d := n.term, n.duty
	now := tended{n.view.changes, d, t, t.holds(time.Now())}
	if t.over {
		n.mu.Unlock()
		return n.endTerm(host, t, d)
	}
	if n.resumed != nil && len(n.posts) == 0 {
		n.posts, n.tended = n.resumed, tended{}
	}
	if n.resumed = nil; n.tended == now {
		n.mu.Unlock()
		return nil
	}
	wanted, surplus := n.sortLeases(now.holds)
	changed := n.tended.duty != d || !maps.EqualFunc(wanted, n.posts, func(a, b post) bool { return a.epoch == b.epoch })
	maps.Copy(n.posts, wanted)
	n.mu.Unlock()
	var err error
	if changed {
		var cameras []camera.Camera
		for _, name := range slices.Sorted(maps.Keys(wanted)) {
			cameras = append(cameras, wanted[name].Camera)
		}
		err = host.Apply(cameras, d.common)
	}
	n.mu.Lock()
	defer n.mu.Unlock()
	if n.refusal = err; err != nil {
		n.tended = tended{}
		return err
	}
	if n.posts, n.tended = wanted, now; changed {
		n.tended.term = nil // look again: a camera that has stopped may start under a new lease
		n.postings++
	}
	maps.Copy(t.given, surplus)
	return nil
}

// sortLeases returns the cameras to run, and the epochs of the keys to give up.
func (n *Node) sortLeases(holds bool) (wanted map[string]post, surplus map[string]uint64) {
	wanted, surplus = map[string]post{}, map[string]uint64{}
	if holds {
		n.replan()
	}
	t, id, planned := n.term, n.term.id(), holds && n.plan.mine != nil
	if planned {
		for key, l := range n.view.leases {
			if l.value.Term == id {
				surplus[key] = l.revision
			}
		}
		for name := range n.plan.mine {
			key := leaseKey(name)
			p, running := n.posts[name]
			switch epoch := surplus[key]; {
			case epoch == 0 || t.given[key] == epoch:
			case running && p.term != id:
				delete(surplus, key) // it stops under its old lease first
			case !running || p.epoch == epoch:
				wanted[name] = post{n.duty.camera(name), epoch, id}
				delete(surplus, key)
			}
		}
	}
	for name, p := range n.posts {
		if (p.term != id || !planned) && n.stays(p, planned) && len(wanted) < camera.MaxCameras {
			if _, known := n.duty.cameras[name]; known {
				p.Camera = n.duty.camera(name)
			}
			wanted[name] = p
		}
	}
	return wanted, surplus
}

// stays reports whether to go on with a camera that the plan does not decide:
// yes, unless it is known to be removed, in other hands or without a place.
func (n *Node) stays(p post, planned bool) bool {
	_, listed := n.duty.cameras[p.Name]
	l, stands := n.view.lease(p.Name)
	return (listed || n.duty.roster == "") && (!stands || l.value.Term == p.term) && (!planned || !n.plan.unplaced[p.Name])
}

// endTerm makes way for the next term. After a strict one, no camera runs.
func (n *Node) endTerm(host Host, t *term, d *duty) (err error) {
	if t.strict {
		if err := host.Apply(nil, d.common); err != nil {
			return err
		}
		err = host.Recover()
	}
	n.mu.Lock()
	defer n.mu.Unlock()
	if t.strict {
		clear(n.posts)
	} else if len(n.posts) > 0 {
		n.log.Warn("this node's leases are void, so it watches each of its cameras only until that has a new one", "cameras", len(n.posts))
	}
	n.term = newTerm(t.process, t.number+1, t.strict)
	return err
}

// leave stops the cameras, ends the term, and waits a while for others to take
// over. It reports whether the fleet is known to do without the node.
func (n *Node) leave(ctx context.Context, host Host) bool {
	host.Close()
	n.mu.Lock()
	t := n.term
	cameras, inTouch := slices.Collect(maps.Keys(n.posts)), t.holds(time.Now())
	n.leaving, t.over = true, true
	clear(n.posts)
	n.mu.Unlock()
	err := host.Recover() // finds events only if a strict term ran out just now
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
	return inTouch && err == nil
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
