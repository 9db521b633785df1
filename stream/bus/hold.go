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

// hold pauses the storing of one camera's messages while its oldest one cannot be stored.
//
// If the failed attempt reached no subscriber, as on a denied subject, it is repeated after each
// snapshot of the streams. If it did reach subscribers, they would get a duplicate, so it is
// repeated only when something has changed on the server, or else at growing intervals.
type hold struct {
	fault
	due bool // the next attempt may be made

	published bool         // the last attempt may have reached subscribers
	before    *destination // the first snapshot after that attempt
	// periodic paces the attempts that are made with no sign of a change. hinted paces those that
	// follow a weak sign, such as freed space, which other users of the server can cause over and
	// over.
	periodic, hinted retryTimer
}

// fail records a failed attempt.
func (h *hold) fail(err error, published bool) {
	h.err, h.due, h.published, h.before = err, false, published, nil
	if !published {
		return
	}
	if link.IsSetting(err) {
		h.periodic.delay = max(h.periodic.delay, refusedDelay)
	}
	h.periodic.restart()
}

// review decides from a new snapshot whether to try again.
func (h *hold) review(now *destination) {
	if h.before == nil {
		h.before = now
	}
	if h.due = h.due || !h.published || h.periodic.expired() || now.settings() != h.before.settings(); h.due {
		return
	}
	storesOthers := !link.IsSetting(h.err) && now.streams[0].State.LastSeq > h.before.streams[0].State.LastSeq
	if h.due = (storesOthers || now.freedSince(h.before)) && h.hinted.expired(); h.due {
		h.hinted.delay = max(h.hinted.delay, unansweredDelay)
		h.hinted.restart()
	}
}

// freedSince reports whether the stream was purged, or the account's usage has dropped by more than
// it does when values in buckets change.
func (d *destination) freedSince(before *destination) bool {
	const jitterBytes = 4 << 10
	return d.account.Store+d.account.Memory+jitterBytes < before.account.Store+before.account.Memory ||
		d.streams[0].State.Msgs == 0 && before.streams[0].State.Msgs > 0
}
