package main

import (
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/nats-io/nats.go/jetstream"

	"github.com/kinetrace/kinetrace/internal/testkit/blackbox"
	"github.com/kinetrace/kinetrace/internal/testkit/rtspcamera"
	"github.com/kinetrace/kinetrace/stream/link"
	"github.com/kinetrace/kinetrace/stream/message"
	"github.com/kinetrace/kinetrace/stream/natstest"
	"github.com/kinetrace/kinetrace/stream/subscribe"
)

// awaitUndelivered waits until a subscriber has heard an event, and a status that gives a cause.
func awaitUndelivered(t *testing.T, watcher *natstest.Watcher, cause string) {
	t.Helper()
	natstest.Await(t, "an event, and a status that says "+cause, func() bool {
		heard := watcher.Received(0)
		return slices.ContainsFunc(heard, func(m *message.Message) bool { return m.Type == message.Start }) &&
			slices.ContainsFunc(heard, func(m *message.Message) bool { return strings.Contains(m.Undelivered, cause) })
	})
}

func TestAStreamThatNeverAnswersIsNamedAndDoesNotHoldUpTheExit(t *testing.T) {
	a := setUp(t)
	server := natstest.Run(t)
	_, err := natstest.Connect(t, server.URL()).CreateStream(t.Context(), jetstream.StreamConfig{Name: "SITE", Subjects: []string{"actions.*.event.*"}, NoAck: true})
	must(t, err)
	watcher := natstest.Watch(t, subscribe.Options{Options: link.Options{URL: server.URL()}}).Subscribed(1)
	s := newSite(t, a)
	s.nats = "url: '" + server.URL() + "'"
	s.write(entry("door", rtspcamera.NewCamera(t, a.waving.clip, rtspcamera.Working), "timeout: 1m"))
	r := s.start()
	awaitUndelivered(t, watcher, "no_ack")
	if status, out, _ := execute(t, "check", "--config", s.path); status == 0 || !strings.Contains(out, "no_ack") {
		t.Errorf("check ended with %d: %s", status, out)
	}
	printed := r.stop()
	if flaws := blackbox.Audit(printed, natstest.Stored(t, server.URL())); flaws != (blackbox.Flaws{}) {
		t.Errorf("the stored events have %+v", flaws)
	}
}

func TestARunOnAFullDiskWithADamagedOutboxWatchesAndCatchesUp(t *testing.T) {
	a := setUp(t)
	disk, address := natstest.NewDisk(t, 32), natstest.New(t).Address()
	s := newSite(t, a)
	s.nats = "listen: '" + address + "'"
	s.write(entry("door", rtspcamera.NewCamera(t, a.waving.clip, rtspcamera.Working), "timeout: 1m"))
	must(t, os.WriteFile(filepath.Join(disk.Dir, "outbox.db"), make([]byte, 16<<10), 0o600))
	disk.Fill()
	watcher := natstest.Watch(t, subscribe.Options{Options: link.Options{URL: address}})
	r := start(t, "--config", s.path, "--state-dir", disk.Dir)
	awaitUndelivered(t, watcher, "no space left on device")
	r.awaitHTTP("/readyz", http.StatusServiceUnavailable)

	disk.Free()
	natstest.Await(t, "the outbox to empty", func() bool {
		return r.metric("kinetrace_outbox_full") == 0 && r.metric("kinetrace_nats_storing") == 1 && r.metric("kinetrace_outbox_messages") == 0
	})
	first := of(r.Messages(), "door", message.Start)[0]
	if stored := natstest.Stored(t, address); stored[0].Key() != first.Key() {
		t.Errorf("the stream begins with %+v, and the run with %+v", stored[0], first)
	}
	r.stop()
	r.Log.Await(t, "the damaged outbox was set aside")
}
