package bus_test

import (
	"errors"
	"slices"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/kinetrace/kinetrace/stream/bus"
	"github.com/kinetrace/kinetrace/stream/link"
	"github.com/kinetrace/kinetrace/stream/message"
	"github.com/kinetrace/kinetrace/stream/natstest"
	"github.com/kinetrace/kinetrace/stream/subscribe"
)

// epoch is that of every camera's lease, or 0 while none is held.
type epoch struct{ atomic.Uint64 }

func (e *epoch) Held(string) (message.Lease, bool) {
	now := e.Load()
	return message.Lease{Fleet: "site", Node: "a", Epoch: now}, now != 0
}

// takeOver ends an event as another node would, and returns that end if it was stored.
func takeOver(t *testing.T, url string, last *message.Message) *message.Message {
	js, end := natstest.Connect(t, url), last.RecoveredEnd()
	end.Seq = message.TakeoverSeq
	stream, err := link.FindStream(t.Context(), js, message.DefaultPrefix)
	stored := false
	if err == nil {
		stored, err = bus.StoreEnd(t.Context(), js, stream, end.Subject(message.DefaultPrefix), end, 0)
	}
	if err != nil {
		t.Error(err)
	}
	if !stored {
		return nil
	}
	return end
}

func TestOnlyMessagesPublishedUnderALeaseAreStoredLate(t *testing.T) {
	t.Parallel()
	s, lease := natstest.Run(t), new(epoch)
	natstest.CreateStream(t, s.URL(), shortMemory)
	proxy := natstest.NewProxy(t, s.Address())
	o := bus.Options{Options: at(proxy.URL()), StateDir: t.TempDir(), Leases: lease}
	b := open(t, o)
	lease.Store(7)
	ended, whole, cut := natstest.Event("door", 2), natstest.Event("door", 1), natstest.Event("door", 2)
	publish(t, b, ended[:2]...)
	awaitStored(t, b)
	proxy.Sever(true)
	publish(t, b, slices.Concat(ended[2:], whole, cut[:2])...)
	lease.Store(0)
	for _, m := range []*message.Message{cut[2], cut[3], natstest.Window("door")} {
		if err := b.Publish(m); !errors.Is(err, bus.ErrNotHeld) {
			t.Errorf("without the lease, a %s gave %v", m.Type, err)
		}
	}
	recovered, err := b.Recover()
	must(t, err)
	foreign := takeOver(t, s.URL(), ended[1])
	if err := b.Close(); !errors.Is(err, bus.ErrWaiting) {
		t.Fatal(err)
	}

	o.Options, o.Leases = at(s.URL()), nil // not even as a node, the next time
	awaitStored(t, open(t, o))
	stored := natstest.Stored(t, s.URL())
	natstest.Same(t, stored, slices.Concat(ended[:2], []*message.Message{foreign, ended[2]}, whole, cut[:2], recovered))
	if slices.ContainsFunc(stored, func(m *message.Message) bool { return m.Epoch != 7 }) {
		t.Error("a message lacks its epoch")
	}
}

func TestOnlyOneOfSeveralConcurrentEndsIsStored(t *testing.T) {
	t.Parallel()
	s, lease := natstest.Run(t), new(epoch)
	natstest.CreateStream(t, s.URL(), shortMemory)
	b := open(t, bus.Options{Options: at(s.URL()), StateDir: t.TempDir(), Leases: lease})
	const events = 20
	for round := range uint64(events) {
		lease.Store(round + 1)
		event := natstest.Event("door", 0)
		publish(t, b, event[0])
		awaitStored(t, b)
		var rivals sync.WaitGroup
		for range 3 {
			rivals.Go(func() { takeOver(t, s.URL(), event[0]) })
		}
		publish(t, b, event[1])
		rivals.Wait()
	}
	awaitStored(t, b)
	stored := natstest.Stored(t, s.URL())
	for i, m := range stored {
		if len(stored) != 2*events || m.ID != stored[i&^1].ID || (m.Type == message.End) != (i%2 == 1) {
			t.Fatalf("of %d messages, number %d is %+v", len(stored), i, m)
		}
	}
}

func TestANodeLeavesTheStateOfACameraThatItHasLostAlone(t *testing.T) {
	t.Parallel()
	s, old, next := natstest.Run(t), new(epoch), new(epoch)
	proxy := natstest.NewProxy(t, s.Address())
	first := open(t, bus.Options{Options: at(proxy.URL()), StateDir: t.TempDir(), Leases: old})
	old.Store(1)
	publish(t, first, natstest.Status("door", message.Online))
	under := func(epoch uint64) func(message.CameraState) bool {
		return func(s message.CameraState) bool { return s.Status.Epoch == epoch }
	}
	awaitState(t, s.URL(), "the first node's status", under(1))
	old.Store(0)
	next.Store(2)
	publish(t, open(t, bus.Options{Options: at(s.URL()), StateDir: t.TempDir(), Leases: next}), natstest.Status("door", message.Online))
	awaitState(t, s.URL(), "the second node's status", under(2))
	proxy.Cut() // on its next connection, a bus writes all that it has
	awaitDisconnected(t, first)
	awaitStored(t, first)
	must(t, first.Close())
	awaitState(t, s.URL(), "the second node's status to stay", under(2))
}

// lapsing is an epoch whose leases can lapse.
type lapsing struct {
	epoch
	lapsed atomic.Bool
}

func (l *lapsing) Held(camera string) (message.Lease, bool) {
	lease, held := l.epoch.Held(camera)
	lease.Lapsed = l.lapsed.Load()
	return lease, held
}

func TestAStateKeepsItsEventsAcrossALapseAndIsNotEndedUnderOne(t *testing.T) {
	t.Parallel()
	s, lease := natstest.Run(t), new(lapsing)
	b := open(t, bus.Options{Options: at(s.URL()), StateDir: t.TempDir(), Leases: lease})
	lease.Store(1)
	// door publishes a status of the door, and returns its state once that of a later camera has been written.
	door := func(state message.State, lapsed bool, later string) message.CameraState {
		lease.lapsed.Store(lapsed)
		publish(t, b, natstest.Status("door", state))
		lease.lapsed.Store(false)
		publish(t, b, natstest.Status(later, message.Online))
		all := map[string]message.CameraState{}
		natstest.Await(t, "the state of "+later, func() bool {
			states, _ := subscribe.States(t.Context(), at(s.URL()))
			for _, state := range states {
				all[state.Camera] = state
			}
			return all[later].Status != nil
		})
		return all["door"]
	}
	door(message.Connecting, false, "hall")
	publish(t, b, natstest.Event("door", 0)[0])
	door(message.Frozen, true, "yard")
	door(message.Online, false, "roof")
	if got := door(message.Ended, true, "gate"); got.Status.State != message.Online || len(got.Events) != 1 {
		t.Errorf("the door is %s, with %d open events", got.Status.State, len(got.Events))
	}
}
