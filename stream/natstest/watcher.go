package natstest

import (
	"context"
	"slices"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/kinetrace/kinetrace/stream/message"
	"github.com/kinetrace/kinetrace/stream/subscribe"
)

// Watcher collects what a subscriber receives, and checks it against the schema.
type Watcher struct {
	t        testing.TB
	sessions atomic.Int64
	mu       sync.Mutex
	received []*message.Message
}

// Watch starts a subscriber that stops with the test.
func Watch(t testing.TB, o subscribe.Options) *Watcher {
	w := &Watcher{t: t}
	o.Ready = func() { w.sessions.Add(1) }
	ctx, stop := context.WithCancel(context.Background())
	result := make(chan error)
	go func() {
		result <- subscribe.Watch(ctx, o, func(r subscribe.Received) error {
			if err := Validate(r.Body); err != nil {
				t.Errorf("%s: %v", r.Body, err)
			}
			w.mu.Lock()
			defer w.mu.Unlock()
			w.received = append(w.received, r.Message)
			return nil
		})
	}()
	t.Cleanup(func() {
		stop()
		Must(t, <-result)
	})
	return w
}

// Subscribed returns w once it has subscribed so many times.
func (w *Watcher) Subscribed(times int64) *Watcher {
	w.t.Helper()
	Await(w.t, "the subscription", func() bool { return w.sessions.Load() >= times })
	return w
}

// Received returns all messages so far, once there are at least n.
func (w *Watcher) Received(n int) (received []*message.Message) {
	w.t.Helper()
	Await(w.t, "the subscriber's messages", func() bool {
		w.mu.Lock()
		defer w.mu.Unlock()
		received = slices.Clone(w.received)
		return len(received) >= n
	})
	return received
}
