package bus

import (
	"context"
	"time"

	"github.com/kinetrace/kinetrace/stream/link"
	"github.com/kinetrace/kinetrace/stream/wait"
)

// retryLoop calls work at once and whenever bell rings, and retries a failed call after a pause. It
// returns nil once a call that began after closing has succeeded, and otherwise the error of ctx.
// If mayLeave is set, it also returns the error of work that keeps failing, so that the caller can
// try another server: this one may be cut off from its cluster.
func retryLoop(ctx context.Context, mayLeave bool, bell wait.Bell, closing <-chan struct{}, work func() error, failed func(error)) error {
	var backoff wait.Backoff
	trying := time.Now()
	for last := false; ctx.Err() == nil; {
		if err := work(); err != nil {
			if ctx.Err() == nil {
				failed(err)
			}
			if link.IsSetting(err) { // neither another server nor a last try would help
				if trying = time.Now(); isClosed(closing) {
					return nil
				}
			}
			if mayLeave && time.Since(trying) >= link.ReplyTimeout {
				return err
			}
			backoff.Wait(ctx)
			continue
		}
		if last {
			return nil
		}
		select {
		case <-bell:
		case <-closing:
			last = true
		case <-ctx.Done():
		}
		backoff.Reset()
		trying = time.Now()
	}
	return ctx.Err()
}
