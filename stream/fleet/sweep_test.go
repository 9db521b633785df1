package fleet

import (
	"slices"
	"testing"

	"github.com/kinetrace/kinetrace/stream/message"
	"github.com/kinetrace/kinetrace/stream/natstest"
)

func TestEventsOfLostLeasesGetOneEndWhoeverSweeps(t *testing.T) {
	s, server := setUp(t)
	natstest.CreateStream(t, server.URL(), 0)
	s.apply(Cameras{Each: cameras(2), Bundle: newBundle(t, 1)})
	a := s.join("a", 10)
	s.await(map[string]int{"a": 2})
	event := func(camera string, lease message.Lease) []*message.Message {
		all := natstest.Event(camera, 2)
		for _, m := range all {
			m.Lease = lease
		}
		return all
	}
	store := func(messages ...*message.Message) {
		for _, m := range messages {
			body, err := m.MarshalJSON()
			must(t, err)
			_, err = s.admin.js.Publish(t.Context(), m.Subject(message.DefaultPrefix), body)
			must(t, err)
		}
	}
	ends := func(event []*message.Message) []*message.Message {
		return natstest.Where(natstest.Stored(t, server.URL()), func(m *message.Message) bool { return m.ID == event[0].ID && m.Type == message.End })
	}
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

	// The next sweeper begins at a saved place, which is behind one start and one end.
	natstest.Await(t, "the place to be saved", func() bool {
		v, err := s.admin.survey(t.Context())
		return err == nil && v.swept.value.Sequence == 7 && slices.Equal(v.swept.value.Open, []uint64{4})
	})
	if len(ends(long)) > 0 {
		t.Error("an event was ended under a lease that stands")
	}
	a.stop()
	late := event(removed, removedLease)
	store(cut[2], late[0])
	s.join("b", 10)
	awaitEnd(long, 1)
	awaitEnd(late, 0)
	if n := len(ends(cut)) + len(ends(alone)) + len(ends(foreign)); n != 1 {
		t.Errorf("an update behind its end, or an event from outside the fleet, got %d ends", n-1)
	}
}
