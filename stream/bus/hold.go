package bus

import (
	"time"

	"github.com/kinetrace/kinetrace/stream/link"
)

// These are the delays before the relay retries a message that subscribers have already received.
// Each further delay is four times as long, up to maxRetryDelay.
const (
	unansweredDelay = 30 * time.Second // the stream did not answer
	refusedDelay    = 2 * time.Minute  // the stream refused the message
	maxRetryDelay   = 24 * time.Hour
)

// retryTimer spaces out attempts. The zero value allows the first two at once.
type retryTimer struct {
	delay time.Duration
	next  time.Time
}

func (t *retryTimer) expired() bool { return !time.Now().Before(t.next) }

func (t *retryTimer) restart() {
	t.next, t.delay = time.Now().Add(t.delay), min(max(4*t.delay, unansweredDelay), maxRetryDelay)
}

// hold keeps a camera's messages from the stream while its oldest cannot be stored.
//
// An attempt that nobody hears, as on a denied subject, is made after each
// inspection. One that subscribers hear is made only when something has changed
// on the server, and otherwise at ever longer intervals.
type hold struct {
	fault
	due bool // the next attempt may be made

	loud   bool         // the last attempt was heard
	before *destination // the first inspection after it
	// blind paces the attempts that are made with no sign of a change. hinted paces those that
	// follow a weak sign, which other users of the server can cause over and over.
	blind, hinted retryTimer
}

// fail takes note of an attempt.
func (h *hold) fail(err error, loud bool) {
	h.err, h.due, h.loud, h.before = err, false, loud, nil
	if !loud {
		return
	}
	if link.IsSetting(err) {
		h.blind.delay = max(h.blind.delay, refusedDelay)
	}
	h.blind.restart()
}

// review decides after an inspection whether to try again.
func (h *hold) review(now *destination) {
	if h.before == nil {
		h.before = now
	}
	if h.due = h.due || !h.loud || h.blind.expired() || now.settings() != h.before.settings(); h.due {
		return
	}
	storesOthers := !link.IsSetting(h.err) && now.streams[0].State.LastSeq > h.before.streams[0].State.LastSeq
	if h.due = (storesOthers || now.freedSince(h.before)) && h.hinted.expired(); h.due {
		h.hinted.delay = max(h.hinted.delay, unansweredDelay)
		h.hinted.restart()
	}
}

// freedSince reports whether the stream was purged, or the account has shrunk
// by more than its buckets do as their values change.
func (d *destination) freedSince(before *destination) bool {
	const jitterBytes = 4 << 10
	return d.account.Store+d.account.Memory+jitterBytes < before.account.Store+before.account.Memory ||
		d.streams[0].State.Msgs == 0 && before.streams[0].State.Msgs > 0
}
