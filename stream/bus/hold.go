package bus

import (
	"time"

	"github.com/kinetrace/kinetrace/stream/link"
)

// The waits before a message that subscribers have heard is tried again with no
// sign of a change. Each is four times the last.
const (
	unansweredWait = 30 * time.Second
	refusedWait    = 2 * time.Minute
)

// hold keeps a camera's messages from the stream while its oldest cannot be stored.
//
// An attempt that nobody hears, as on a denied subject, is made after each
// inspection. One that subscribers hear is made only when something has changed
// on the server, and otherwise at ever longer intervals.
type hold struct {
	fault
	due bool // the next attempt may be made

	loud    bool         // the last attempt was heard
	before  *destination // the first inspection after it
	wait    time.Duration
	retryAt time.Time
}

// fail takes note of an attempt.
func (h *hold) fail(err error, loud bool) {
	h.err, h.due, h.loud, h.before = err, false, loud, nil
	if !loud {
		return
	}
	if link.IsSetting(err) {
		h.wait = max(h.wait, refusedWait)
	}
	h.retryAt, h.wait = time.Now().Add(h.wait), max(4*h.wait, unansweredWait)
}

// review decides after an inspection whether to try again.
func (h *hold) review(now *destination) {
	if h.before == nil {
		h.before = now
	}
	h.due = !h.loud || !time.Now().Before(h.retryAt) || now.settings() != h.before.settings() || now.freedSince(h.before) ||
		!link.IsSetting(h.err) && now.streams[0].State.LastSeq > h.before.streams[0].State.LastSeq // it answers others
}

// freedSince reports whether the stream was purged, or the account has shrunk
// by more than its buckets do as their values change.
func (d *destination) freedSince(before *destination) bool {
	const jitterBytes = 4 << 10
	return d.account.Store+d.account.Memory+jitterBytes < before.account.Store+before.account.Memory ||
		d.streams[0].State.Msgs == 0 && before.streams[0].State.Msgs > 0
}
