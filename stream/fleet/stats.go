package fleet

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/kinetrace/kinetrace/stream/link"
	"github.com/kinetrace/kinetrace/stream/wait"
)

// faultLogInterval is the time between repeated log lines about the same fault.
const faultLogInterval = 30 * time.Second

var errBucketLost = errors.New("the fleet's bucket was lost, and its cameras with it: apply them again")

// Stats is a snapshot for metrics and readiness checks.
type Stats struct {
	// Joined is true while the node may hold leases. It is false within 11 s of
	// the last heartbeat that was accepted.
	Joined bool
	// OutOfTouch is nil while Joined is true. Otherwise it says why the node has no contact with
	// its fleet, and which cameras it runs meanwhile.
	OutOfTouch error
	// Leases counts the node's cameras. Lapsed counts those of them that another node may be
	// running too.
	Leases, Lapsed int
	// Unplaced is the last known number of the fleet's cameras that no node runs, either because
	// there is no room for them or because their leases have been free for some seconds.
	Unplaced int
	// Problem says which part of the spec the node could not load or run, or that the spec was
	// lost.
	Problem error
}

// Stats returns the current figures.
func (n *Node) Stats() Stats {
	n.mu.Lock()
	defer n.mu.Unlock()
	d := n.loaded
	s := Stats{Joined: n.session.active(time.Now()), Leases: len(n.assignments), Unplaced: n.plan.unwatched(), Problem: errors.Join(d.problem, n.hostErr)}
	for _, p := range n.assignments {
		if n.lapsed(p) {
			s.Lapsed++
		}
	}
	if s.Problem == nil && s.Leases > 0 && !d.loadedAt.IsZero() && d.cameraList == "" {
		s.Problem = errBucketLost
	}
	if !s.Joined {
		s.OutOfTouch = fmt.Errorf("the node is out of touch with its fleet, and %s: %w", n.describeFallback(), n.disconnectCause())
	}
	return s
}

// describeFallback says what the node does while it has no contact with its fleet.
func (n *Node) describeFallback() string {
	switch {
	case n.session.strict:
		return "watches no camera, since fleet.when_cut_off is stop"
	case len(n.assignments) == 0:
		return "watches no camera"
	default:
		return fmt.Sprintf("watches its cameras (%d) under lapsed leases", len(n.assignments))
	}
}

// disconnectCause returns the error that keeps the node out of its fleet.
func (n *Node) disconnectCause() error {
	for _, loop := range []string{watching, beating} {
		if c := n.loopErrors[loop]; time.Since(c.failed) < link.ReplyTimeout {
			return fmt.Errorf("cannot %s: %w", loop, c.err)
		}
	}
	return errors.New("no answer from NATS")
}

// logFaults logs that the node has no contact with its fleet, or that cameras have no node. It logs
// each fault at once and then at intervals, until ctx ends.
func (n *Node) logFaults(ctx context.Context) {
	wait.Sleep(ctx, sessionTimeout) // give a starting node as long to join as a running one has to reconnect
	var logged time.Time
	var joined bool // at the previous check
	for ; ctx.Err() == nil; wait.Sleep(ctx, beatInterval/2) {
		s := n.Stats()
		fault := s.OutOfTouch
		if fault == nil && s.Unplaced > 0 {
			fault = fmt.Errorf("no node watches %d of the fleet's cameras: see 'recognizer fleet status'", s.Unplaced)
		}
		if fault == nil || s.Joined != joined {
			logged, joined = time.Time{}, s.Joined
		}
		if fault != nil && time.Since(logged) >= faultLogInterval {
			logged = time.Now()
			n.log.Error(fault.Error())
		}
	}
}

// loopError is a loop's latest error.
type loopError struct {
	err            error
	failed, logged time.Time
}

func (n *Node) recordError(what string, err error) {
	n.mu.Lock()
	defer n.mu.Unlock()
	c := loopError{err, time.Now(), n.loopErrors[what].logged}
	if time.Since(c.logged) >= faultLogInterval {
		c.logged = c.failed
		n.log.Warn("cannot "+what+" for now", "error", err)
	}
	n.loopErrors[what] = c
}
