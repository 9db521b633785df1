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

func TestPublishGivesAFleetTheVeryBundleAndNothingElse(t *testing.T) {
	const path = "../../internal/starter/testdata/format1-pullback.bundle"
	want, err := bundle.Load(path)
	natstest.Must(t, err)
	url := natstest.Run(t).URL()
	if out := string(trainer(t, "publish", path, "--fleet", "site", "--nats", url)); !strings.Contains(out, want.ID) || !strings.Contains(out, "No node is running") {
		t.Errorf("it printed %q", out)
	}
	for status, args := range map[int][]string{1: {"publish", "main.go", "--fleet", "site", "--nats", url}, 2: {"publish", path, "--nats", url}} {
		if out, err := exec.CommandContext(t.Context(), "trainer", args...).CombinedOutput(); exitStatus(err) != status {
			t.Errorf("%v gave %v: %s", args, err, out)
		}
	}
	admin, err := fleet.Dial(t.Context(), fleet.Options{Settings: fleet.Settings{Name: "site"}, NATS: link.Options{URL: url}})
	natstest.Must(t, err)
	defer admin.Close()
	if got, err := admin.Bundle(t.Context()); err != nil || got.ID != want.ID {
		t.Errorf("the fleet's bundle is not %s: %v", want.ID, err)
	}
}
