package trial

import (
	"slices"
	"testing"

	"github.com/kinetrace/kinetrace/stream/natstest"
)

func TestAuditFindsEachFlaw(t *testing.T) {
	event := natstest.Event("door", 1)
	if got := Audit(event, event); got != (Flaws{}) {
		t.Errorf("a whole event has %+v", got)
	}
	stored := slices.Concat(event[:1], event[:1], natstest.Event("hall", 0)[1:])
	if got, want := Audit(event, stored), (Flaws{Lost: 2, Doubled: 1, Disordered: 1, Unended: 1}); got != want {
		t.Errorf("got %+v, want %+v", got, want)
	}
}
