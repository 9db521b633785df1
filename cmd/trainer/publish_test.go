package main

import (
	"os/exec"
	"strings"
	"testing"

	"github.com/kinetrace/kinetrace/model/bundle"
	"github.com/kinetrace/kinetrace/stream/fleet"
	"github.com/kinetrace/kinetrace/stream/link"
	"github.com/kinetrace/kinetrace/stream/natstest"
)

func TestPublishSendsAFleetExactlyTheGivenBundle(t *testing.T) {
	const path = "../../internal/starter/testdata/format1-pullback.bundle"
	want, err := bundle.Load(path)
	natstest.Must(t, err)
	url := natstest.Run(t).URL()
	admin, err := fleet.Dial(t.Context(), fleet.Options{Settings: fleet.Settings{Name: "site", Key: "the key of the fleet"}, NATS: link.Options{URL: url}})
	natstest.Must(t, err)
	defer admin.Close()
	_, err = admin.Apply(t.Context(), fleet.Cameras{})
	natstest.Must(t, err)
	if out := string(trainer(t, "publish", path, "--fleet", "site", "--nats", url)); !strings.Contains(out, want.ID) || !strings.Contains(out, "No node is running") {
		t.Errorf("it printed %q", out)
	}
	for cause, args := range map[string][]string{
		"not a Kinetrace bundle": {"main.go", "--fleet", "site"}, `no such fleet as "stie"`: {path, "--fleet", "stie"}, "give --fleet": {path},
	} {
		out, err := exec.CommandContext(t.Context(), "trainer", append([]string{"publish", "--nats", url}, args...)...).CombinedOutput()
		if err == nil || !strings.Contains(string(out), cause) {
			t.Errorf("%v gave %v: %s", args, err, out)
		}
	}
	if got, err := admin.Bundle(t.Context()); err != nil || got.ID != want.ID {
		t.Errorf("the fleet's bundle is not %s: %v", want.ID, err)
	}
}
