package fleet

import (
	"strconv"
	"strings"
	"time"
)

// term is one stay of a node in the fleet. Once it is over it stays so, and the
// node joins again with another.
type term struct {
	process string
	number  int
	// strict is true if a lapse ends the term.
	strict bool
	// revision is that of the last heartbeat that was accepted, and renewed is when it was sent.
	revision uint64
	renewed  time.Time
	// judgesFrom is when the node will have been back for long enough to judge others.
	judgesFrom time.Time
	over       bool

	// given has the epoch, by key, of each lease that it has stopped using and will give up.
	given map[string]uint64
}

func newTerm(process string, number int, strict bool) *term {
	return &term{process: process, number: number, strict: strict, given: map[string]uint64{}}
}

func (t *term) id() string { return t.process + "." + strconv.Itoa(t.number) }

// sameProcess reports whether id is that of this term or an earlier one of its process.
func (t *term) sameProcess(id string) bool { return strings.HasPrefix(id, t.process+".") }

// holds reports whether the term has begun, has not lapsed and is not over.
func (t *term) holds(now time.Time) bool {
	if t.revision == 0 {
		return false
	}
	// The monotonic clock stands still while a machine sleeps, and the wall clock can be set back.
	lapsed := max(now.Sub(t.renewed), now.Round(0).Sub(t.renewed)) >= holdTime
	t.over = t.over || lapsed && t.strict
	return !t.over && !lapsed
}

// renew notes that a heartbeat which was sent at that time has been accepted.
func (t *term) renew(revision uint64, sent, now time.Time) {
	first := t.revision == 0 && t.number == 1
	if !t.holds(now) && !first {
		// The others may have been away for as long, so their silence counts from here.
		t.judgesFrom = now.Add(silenceTime)
	} else if steady := now.Add(steadyTime); now.Sub(t.renewed) > steadyTime && steady.After(t.judgesFrom) {
		t.judgesFrom = steady
	}
	t.revision, t.renewed = revision, sent
}

// judges reports whether others' silence cannot be put down to a fault of NATS or of this node.
func (t *term) judges(now time.Time) bool {
	return t.holds(now) && now.Sub(t.renewed) < steadyTime && !now.Before(t.judgesFrom)
}
