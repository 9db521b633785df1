package bus

import (
	"context"
	"time"

	"github.com/nats-io/nats.go/jetstream"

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
// the error of ctx. In a cluster it also returns the error of work that keeps
// failing, since this server may be cut off from the others.
func (b bell) serve(ctx context.Context, js jetstream.JetStream, closing <-chan struct{}, work func() error, failed func(error)) error {
	var backoff link.Backoff
	trying := time.Now()
	for last := false; ctx.Err() == nil; {
		if err := work(); err != nil {
			if ctx.Err() == nil {
				failed(err)
			}
			if js.Conn().ConnectedClusterName() != "" && time.Since(trying) >= link.ReplyTimeout {
				return err
			}
			backoff.Wait(ctx)
			continue
		}
		if last {
			return nil
		}
		select {
		case <-b:
		case <-closing:
			last = true
		case <-ctx.Done():
		}
		backoff.Reset()
		trying = time.Now()
	}
	return ctx.Err()
}
