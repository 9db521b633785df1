package admin

import (
	"strings"
	"testing"

	"github.com/kinetrace/kinetrace/stream/fleet"
	"github.com/kinetrace/kinetrace/stream/message"
)

func TestACameraThatIsBlindOrUndeliveredDoesNotLookWell(t *testing.T) {
	online := func(name string, m message.Message) fleet.CameraStatus {
		m.State = message.Online
		return fleet.CameraStatus{Camera: name, Node: "a", Epoch: 3, Status: &m}
	}
	var out strings.Builder
	err := printStatus(&out, &fleet.Status{
		Nodes: []fleet.NodeStatus{{Heartbeat: fleet.Heartbeat{Node: "a", Capacity: 4, Lapsed: 2}}},
		Cameras: []fleet.CameraStatus{
			online("cellar", message.Message{Blind: message.TooDark, Detail: "no light"}),
			online("door", message.Message{}),
			online("hall", message.Message{Undelivered: "the stream is full"}),
			{Camera: "yard"},
		},
	})
	if err != nil {
		t.Fatal(err)
	}
	for _, want := range []string{
		"Not analysed: cellar, yard.\n", "Not delivered: hall.\n", "  cameras under lapsed leases: 2\n",
		"  blind (too_dark): no light\n", "  online\n", "  undelivered: the stream is full; online\n", "  unwatched\n",
	} {
		if strings.Count(out.String(), want) != 1 {
			t.Errorf("%q is not once in:\n%s", want, &out)
		}
	}
}
