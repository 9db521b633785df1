package fleet

import (
	"strconv"
	"strings"
	"time"
)

// session is one period of a node's membership. An ended session never resumes: the node joins
// again with a new one.
type session struct {
	process string
	number  int
	// strict is true if a lapse ends the session, as the Stop policy requires.
	strict bool
	// revision is that of the last accepted heartbeat. renewed is when that heartbeat was sent.
	revision uint64
	renewed  time.Time
	// mayEvictFrom is when the node will have been connected for long enough to evict others.
	mayEvictFrom time.Time
	ended        bool

	// releasing has the epoch, by key, of each lease that the node no longer uses and has yet to
	// release.
	releasing map[string]uint64
}

func newSession(process string, number int, strict bool) *session {
	return &session{process: process, number: number, strict: strict, releasing: map[string]uint64{}}
}

func (t *session) id() string { return t.process + "." + strconv.Itoa(t.number) }

// sameProcess reports whether id identifies this session, or an earlier session of the same
// process.
func (t *session) sameProcess(id string) bool { return strings.HasPrefix(id, t.process+".") }

// active reports whether the session has begun, and has neither lapsed nor ended.
func (t *session) active(now time.Time) bool {
	if t.revision == 0 {
		return false
	}
	// Check both clocks: the monotonic clock stops while a machine sleeps, and the wall clock can
	// be set back.
	lapsed := max(now.Sub(t.renewed), now.Round(0).Sub(t.renewed)) >= sessionTimeout
	t.ended = t.ended || lapsed && t.strict
	return !t.ended && !lapsed
}

// renew records that the heartbeat sent at the given time was accepted.
func (t *session) renew(revision uint64, sent, now time.Time) {
	first := t.revision == 0 && t.number == 1
	if !t.active(now) && !first {
		// The same outage may have hit the other nodes, so count their silence from now.
		t.mayEvictFrom = now.Add(evictionTimeout)
	} else if steady := now.Add(steadyTime); now.Sub(t.renewed) > steadyTime && steady.After(t.mayEvictFrom) {
		t.mayEvictFrom = steady
	}
	t.revision, t.renewed = revision, sent
}

// mayEvict reports whether the node may evict silent nodes. It may not while their silence could be
// due to a fault of NATS or of this node.
func (t *session) mayEvict(now time.Time) bool {
	return t.active(now) && now.Sub(t.renewed) < steadyTime && !now.Before(t.mayEvictFrom)
}
