package fleet

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/kinetrace/kinetrace/stream/link"
	"github.com/kinetrace/kinetrace/stream/wait"
)

// complaintInterval spaces out the log lines of a lasting fault.
const complaintInterval = 30 * time.Second

var errBucketLost = errors.New("the fleet's bucket was lost, and its cameras with it: apply them again")

// Stats is a snapshot for metrics and readiness checks.
type Stats struct {
	// Joined is true while the node may hold leases. It is false within 11 s of
	// the last heartbeat that was accepted.
	Joined bool
	// OutOfTouch is set unless Joined is. It says why, and what the node watches meanwhile.
	OutOfTouch error
	// Leases counts the node's cameras, and Lapsed those of them that another node may have too.
	Leases, Lapsed int
	// Unplaced counts the fleet's cameras that no node has, as last known: there is no
	// room for them, or their leases have not been taken for some seconds.
	Unplaced int
	// Problem says where the node could not follow the orders, or that they are lost.
	Problem error
}

// Stats returns the current figures.
func (n *Node) Stats() Stats {
	n.mu.Lock()
	defer n.mu.Unlock()
	d := n.duty
	s := Stats{Joined: n.term.holds(time.Now()), Leases: len(n.posts), Unplaced: n.plan.unwatched(), Problem: errors.Join(d.problem, n.refusal)}
	for _, p := range n.posts {
		if n.lapsed(p) {
			s.Lapsed++
		}
	}
	if s.Problem == nil && s.Leases > 0 && !d.loaded.IsZero() && d.roster == "" {
		s.Problem = errBucketLost
	}
	if !s.Joined {
		s.OutOfTouch = fmt.Errorf("the node is out of touch with its fleet, and %s: %w", n.meanwhile(), n.hindrance())
	}
	return s
}

// meanwhile says what a node does that is out of touch.
func (n *Node) meanwhile() string {
	switch {
	case n.term.strict:
		return "watches no camera, since fleet.when_cut_off is stop"
	case len(n.posts) == 0:
		return "watches no camera"
	default:
		return fmt.Sprintf("watches its cameras (%d) under lapsed leases", len(n.posts))
	}
}

// hindrance returns what keeps the node out of its fleet.
func (n *Node) hindrance() error {
	for _, loop := range []string{watching, beating} {
		if c := n.complaints[loop]; time.Since(c.failed) < link.ReplyTimeout {
			return fmt.Errorf("cannot %s: %w", loop, c.err)
		}
	}
	return errors.New("no answer from NATS")
}

// report logs that the node is out of touch or that cameras have no node, at once
// and then at intervals, until ctx ends.
func (n *Node) report(ctx context.Context) {
	wait.Sleep(ctx, holdTime) // a node that starts gets as long to join as another to come back
	var logged time.Time
	var joined bool // at the last look
	for ; ctx.Err() == nil; wait.Sleep(ctx, beatInterval/2) {
		s := n.Stats()
		fault := s.OutOfTouch
		if fault == nil && s.Unplaced > 0 {
			fault = fmt.Errorf("no node watches %d of the fleet's cameras: see 'recognizer fleet status'", s.Unplaced)
		}
		if fault == nil || s.Joined != joined {
			logged, joined = time.Time{}, s.Joined
		}
		if fault != nil && time.Since(logged) >= complaintInterval {
			logged = time.Now()
			n.log.Error(fault.Error())
		}
	}
}

// complaint is a loop's latest error.
type complaint struct {
	err            error
	failed, logged time.Time
}

func (n *Node) complain(what string, err error) {
	n.mu.Lock()
	defer n.mu.Unlock()
	c := complaint{err, time.Now(), n.complaints[what].logged}
	if time.Since(c.logged) >= complaintInterval {
		c.logged = c.failed
		n.log.Warn("cannot "+what+" for now", "error", err)
	}
	n.complaints[what] = c
}
