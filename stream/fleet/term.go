package fleet

import (
	"strconv"
	"strings"
	"time"
)

// term is one stay of a node in the fleet. Once it is over it stays so, and the
// node joins again with another: no lease is ever used after a doubt.
type term struct {
	process string
	number  int
	// revision is that of the last heartbeat that was accepted, and renewed is when it was sent.
	revision uint64
	renewed  time.Time
	// steady is since when heartbeats have been accepted without a break.
	steady time.Time
	over   bool

	// running has the epoch of each camera that the node decides for.
	running map[string]uint64
	// given has the epoch, by key, of each lease that it has stopped using and will give up.
	given  map[string]uint64
	tended tended
}

func newTerm(process string, number int) *term {
	return &term{process: process, number: number, running: map[string]uint64{}, given: map[string]uint64{}}
}

func (t *term) id() string { return t.process + "." + strconv.Itoa(t.number) }

// sameProcess reports whether id is that of this term or an earlier one of its process.
func (t *term) sameProcess(id string) bool { return strings.HasPrefix(id, t.process+".") }

// holds reports whether the term has begun and is not over.
func (t *term) holds(now time.Time) bool {
	if t.revision == 0 {
		return false
	}
	// The monotonic clock stands still while a machine sleeps, and the wall clock can be set back.
	t.over = t.over || max(now.Sub(t.renewed), now.Round(0).Sub(t.renewed)) >= holdTime
	return !t.over
}

// renew notes that a heartbeat which was sent at that time has been accepted.
func (t *term) renew(revision uint64, sent, now time.Time) {
	if !t.holds(now) || now.Sub(t.renewed) > steadyTime {
		t.steady = now
	}
	t.revision, t.renewed = revision, sent
}

// judges reports whether others' silence cannot be put down to a fault of NATS or of this node.
func (t *term) judges(now time.Time) bool {
	return t.holds(now) && now.Sub(t.renewed) < steadyTime && now.Sub(t.steady) >= steadyTime
}
