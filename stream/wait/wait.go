// Package wait has three ways for a loop to wait: for a fixed time, for longer after each failure,
// and until there is work.
package wait

import (
	"context"
	"time"
)

// Retries back off from firstRetry to lastRetry.
const (
	firstRetry = 50 * time.Millisecond
	lastRetry  = 2 * time.Second
)

// Sleep waits for d, or until ctx ends.
func Sleep(ctx context.Context, d time.Duration) {
	select {
	case <-time.After(d):
	case <-ctx.Done():
	}
}

// Backoff spaces out retries. The zero value is ready.
type Backoff struct{ last time.Duration }

// Wait sleeps twice as long as the last time, up to 2 s, or until ctx ends.
func (b *Backoff) Wait(ctx context.Context) {
	b.last = min(max(2*b.last, firstRetry), lastRetry)
	Sleep(ctx, b.last)
}

// Reset makes the next Wait short again.
func (b *Backoff) Reset() { b.last = 0 }

// Bell is a wake-up signal for a loop that receives from it. Several calls of Ring while the loop
// is busy wake it only once.
type Bell chan struct{}

// NewBell returns a bell that has not rung.
func NewBell() Bell { return make(Bell, 1) }

// Ring wakes the loop, and never blocks.
func (b Bell) Ring() {
	select {
	case b <- struct{}{}:
	default:
	}
}
