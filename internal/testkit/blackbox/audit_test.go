package blackbox

import (
	"slices"
	"testing"
	"time"

	"github.com/kinetrace/kinetrace/stream/message"
	"github.com/kinetrace/kinetrace/stream/natstest"
)

func TestAuditFindsEachFlaw(t *testing.T) {
	event := natstest.Event("door", 1)
	if got := Audit(event, event); got != (Flaws{}) {
		t.Errorf("a whole event has %+v", got)
	}
	stored := slices.Concat(event[:1], event[:1], natstest.Event("hall", 0)[1:])
	if got, want := Audit(event, stored), (Flaws{Lost: 2, Duplicated: 1, OutOfOrder: 1, Unended: 1}); got != want {
		t.Errorf("got %+v, want %+v", got, want)
	}
}

func TestAuditAcceptsOneEndFromEitherNodeOfAFleet(t *testing.T) {
	event := natstest.Event("door", 1)
	takeover := event[0].RecoveredEnd()
	takeover.Seq = message.TakeoverSeq
	late := []*message.Message{event[0], takeover, event[1]}
	if got := Audit(event, late); got != (Flaws{}) {
		t.Errorf("an update behind another node's end has %+v", got)
	}
	successor := natstest.Status("door", message.Connecting)
	successor.Epoch, event[1].Time = 2, successor.Time.Add(time.Second)
	if got, want := Audit([]*message.Message{successor}, append(late, event[2])), (Flaws{Duplicated: 1, Unmarked: 1}); got != want {
		t.Errorf("got %+v, want %+v", got, want)
	}
	event[1].Lapsed = true
	if got := Audit([]*message.Message{successor}, late); got != (Flaws{}) {
		t.Errorf("a message that is marked as lapsed has %+v", got)
	}
}
