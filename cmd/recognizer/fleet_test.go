package main

import (
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/kinetrace/kinetrace/internal/testkit/fixture"
	"github.com/kinetrace/kinetrace/internal/testkit/rtspcamera"
	"github.com/kinetrace/kinetrace/stream/message"
	"github.com/kinetrace/kinetrace/stream/natstest"
)

func TestAFleetsCamerasAndBundleChangeWithOneCommand(t *testing.T) {
	a := setUp(t)
	server, camera := natstest.Run(t), rtspcamera.NewCamera(t, a.waving.clip, rtspcamera.Working)
	s := newSite(t, a)
	s.nats = "url: '" + server.URL() + "'"
	write := func(cameras ...string) { s.write(append(cameras, fleetSection)...) }
	run := func(want int, args ...string) string {
		t.Helper()
		status, out, log := execute(t, append(args, "--config", s.path)...)
		if status != want {
			t.Errorf("%v ended with %d: %s", args, status, log)
		}
		return out + log
	}
	door, hall := entry("door", camera, "timeout: 1m"), entry("\"hall\\e[2J\"", camera, "timeout: 1m", "bundle: "+a.bundle)
	write()
	contains(t, run(1, "fleet", "status"), `no such fleet as "site"`)
	contains(t, run(2, "fleet", "apply"), "lists the fleet's cameras")
	contains(t, run(2, "run", a.show.path), "takes no SOURCE")
	write("  - {source: '" + a.show.path + "'}\n")
	contains(t, run(1, "fleet", "apply"), "a file or a device")

	write(door)
	r := start(t, "--config", s.path, "--capacity", "1")
	r.Log.Await(t, "joined the fleet")
	must(t, r.Signal(syscall.SIGHUP))
	contains(t, run(0, "fleet", "apply"), "Added: door.", "followed: 1 of 1")
	r.awaitEvent("door")
	contains(t, run(0, "check"), "can load its 1 cameras")

	b, err := fixture.Bundle()
	must(t, err)
	first, second := b.ID, filepath.Join(t.TempDir(), "second.bundle")
	b.Training.Seed++
	must(t, b.Save(second))
	awaitBundle := func(id string) {
		seen := len(r.Messages())
		natstest.Await(t, "a window of bundle "+id, func() bool {
			return slices.ContainsFunc(r.Messages()[seen:], func(m *message.Message) bool { return m.Type == message.Window && m.Bundle == id })
		})
	}
	write(door, hall)
	run(0, "fleet", "apply")
	if out := run(0, "fleet", "apply", "--bundle", second); strings.Contains(out, "Changed") {
		t.Errorf("a camera whose own bundle is the same file as the default was treated as using the default bundle:\n%s", out)
	}
	run(0, "fleet", "rollback")
	run(0, "fleet", "apply")
	contains(t, run(0, "fleet", "apply", "--bundle", second), fmt.Sprintf("is %s, in place of %s", b.ID, first), "room for only 1 of the 2 cameras")
	awaitBundle(b.ID)
	contains(t, run(0, "fleet", "status"), "hall\uFFFD[2J", first+"  unwatched", "Before it: "+first)
	if n := r.metric("kinetrace_fleet_unplaced_cameras"); n != 1 {
		t.Errorf("%v cameras are unplaced", n)
	}
	run(0, "fleet", "rollback")
	awaitBundle(first)
	status, err := post(r.URL()+"/api/bundles/"+b.ID+"/activate", r.Token(), "")
	must(t, err)
	if status != http.StatusConflict || camera.Plays.Load() != 1 {
		t.Errorf("activating on one node gave %d, and the camera was opened %d times", status, camera.Plays.Load())
	}

	text, err := os.ReadFile(s.path)
	must(t, err)
	must(t, os.WriteFile(s.path, append(text[:len(text)-len("}\n")], "-2}\n"...), 0o600))
	contains(t, run(1, "fleet", "apply"), "another key", "--new-key")
	contains(t, run(1, "fleet", "apply", "--new-key"), "keeps what it had")
	r.awaitEvent("door")
	r.stop()
}
