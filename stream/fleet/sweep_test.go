package fleet

import (
	"slices"
	"testing"
	"time"

	"github.com/kinetrace/kinetrace/stream/message"
	"github.com/kinetrace/kinetrace/stream/natstest"
)

// event returns a start, two updates and an end.
func event(camera string, lease message.Lease) []*message.Message {
	all := natstest.Event(camera, 2)
	for _, m := range all {
		m.Lease = lease
	}
	return all
}

func (s *testFleet) store(messages ...*message.Message) {
	for _, m := range messages {
		body, err := m.MarshalJSON()
		must(s.t, err)
		_, err = s.admin.js.Publish(s.t.Context(), m.Subject(message.DefaultPrefix), body)
		must(s.t, err)
	}
}

// ends returns the stored end messages of an event.
func (s *testFleet) ends(event []*message.Message) []*message.Message {
	return natstest.Where(natstest.Stored(s.t, s.options.NATS.URL), func(m *message.Message) bool { return m.ID == event[0].ID && m.Type == message.End })
}

// awaitCheckpoint waits until the sweeper has saved this position, with these events open.
func (s *testFleet) awaitCheckpoint(sequence uint64, open ...uint64) {
	s.t.Helper()
	natstest.Await(s.t, "the checkpoint to be saved", func() bool {
		v, err := s.admin.readSnapshot(s.t.Context())
		return err == nil && v.checkpoint.value.Sequence == sequence && slices.Equal(v.checkpoint.value.Open, open)
	})
}

// awaitHeartbeat waits until h sees the next heartbeat of the named node.
func (h *host) awaitHeartbeat(node string) {
	h.fleet.t.Helper()
	revision := func() uint64 {
		h.mu.Lock()
		defer h.mu.Unlock()
		return h.view.nodes[nodeKey(node)].revision
	}
	last := revision()
	natstest.Await(h.fleet.t, node+"'s next heartbeat", func() bool { return revision() > last })
}

func TestEventsOfLostLeasesGetOneEndWhoeverSweeps(t *testing.T) {
	s, server := setUp(t)
	natstest.CreateStream(t, server.URL(), 0)
	s.apply(Cameras{Each: cameras(2), Bundle: newBundle(t, 1)})
	a := s.join("a", 10)
	s.await(map[string]int{"a": 2})
	store, ends := s.store, s.ends
	awaitEnd := func(event []*message.Message, last int) {
		t.Helper()
		natstest.Await(t, "an end", func() bool { return len(ends(event)) > 0 })
		if end := ends(event)[0]; end.Seq != message.TakeoverSeq || end.Reason != message.Recovered || end.Offset != event[last].Offset || end.Lease != event[0].Lease {
			t.Errorf("the end is %+v", end)
		}
	}
	kept, removed := cameras(2)[0].Name, cameras(2)[1].Name
	keptLease, _ := a.Held(kept)
	removedLease, _ := a.Held(removed)
	alone, foreign := event(kept, message.Lease{}), event(kept, message.Lease{Fleet: "other", Node: "a", Epoch: 1})
	long, cut := event(kept, keptLease), event(removed, removedLease)
	store(alone[0], foreign[0], long[0], long[1], cut[0], cut[1])
	s.apply(Cameras{Each: cameras(1)})
	awaitEnd(cut, 1)

	// The next sweeper begins at a checkpoint, after which one start and one end are stored.
	s.awaitCheckpoint(7, 4)
	if len(ends(long)) > 0 {
		t.Error("an event was ended under a valid lease")
	}
	a.stop()
	late := event(removed, removedLease)
	store(cut[2], late[0])
	s.join("b", 10)
	awaitEnd(long, 1)
	awaitEnd(late, 0)
	if n := len(ends(cut)) + len(ends(alone)) + len(ends(foreign)); n != 1 {
		t.Errorf("an update after its end, or an event from outside the fleet, got %d ends", n-1)
	}
}

func TestAReconnectingNodeIsLeftToEndItsOwnEvents(t *testing.T) {
	s, server := setUp(t)
	natstest.CreateStream(t, server.URL(), 0)
	s.apply(Cameras{Each: cameras(1), Bundle: newBundle(t, 1)})
	sweeper := s.join("a", 10)
	s.await(map[string]int{"a": 1})
	lapsed := func(node string) []*message.Message {
		return event(cameras(1)[0].Name, message.Lease{Fleet: "site", Node: node, Epoch: 1, Lapsed: true})
	}
	// Node b joins with a backlog, and c stores a start and is not heard of again.
	b, slow, gone := s.newHost("b", 10), lapsed("b"), lapsed("c")
	b.outbox.Store(3)
	stored := time.Now()
	s.store(slow[0], gone[0])
	s.awaitCheckpoint(2, 1, 2)
	s.run("b", b)
	natstest.Await(t, "the end of c's event", func() bool { return len(s.ends(gone)) > 0 })
	if waited := time.Since(stored); waited < evictionTimeout {
		t.Errorf("an event was ended after %v, before its node had time to join", waited)
	}
	// b's grace period is over too. By b's second heartbeat, the sweeper has acted on the first.
	sweeper.awaitHeartbeat("b")
	sweeper.awaitHeartbeat("b")
	if len(s.ends(slow)) > 0 {
		t.Error("an event was ended while its node had a backlog")
	}
	b.outbox.Store(0)
	natstest.Await(t, "the end that b's outbox lacked", func() bool { return len(s.ends(slow)) > 0 })
}
