package bus

import (
	"context"

	"github.com/kinetrace/kinetrace/stream/link"
)

// bell wakes a loop. Rings that come while it is busy count as one.
type bell chan struct{}

func newBell() bell { return make(bell, 1) }

func (b bell) ring() {
	select {
	case b <- struct{}{}:
	default:
	}
}

// serve calls work now and after each ring, and again after a pause when it
// fails. It returns nil once a call that began after closing has succeeded, or
// the error of ctx.
func (b bell) serve(ctx context.Context, closing <-chan struct{}, work func() error, failed func(error)) error {
	var backoff link.Backoff
	for last := false; ctx.Err() == nil; {
		if err := work(); err != nil {
			if ctx.Err() == nil {
				failed(err)
			}
			backoff.Wait(ctx)
			continue
		}
		if last {
			return nil
		}
		backoff.Reset()
		select {
		case <-b:
		case <-closing:
			last = true
		case <-ctx.Done():
		}
	}
	return ctx.Err()
}
