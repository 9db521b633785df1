package main

import (
	"fmt"
	"io"
	"maps"
	"math/rand/v2"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/kinetrace/kinetrace/internal/testkit/blackbox"
	"github.com/kinetrace/kinetrace/internal/testkit/fixture"
	"github.com/kinetrace/kinetrace/internal/testkit/rtspcamera"
	"github.com/kinetrace/kinetrace/stream/message"
	"github.com/kinetrace/kinetrace/stream/natstest"
)

func (r running) awaitHTTP(path string, status int) {
	r.t.Helper()
	natstest.Await(r.t, fmt.Sprintf("%s to be %d", path, status), func() bool {
		response, err := http.Get(r.URL() + path)
		return err == nil && response.Body.Close() == nil && response.StatusCode == status
	})
}

// get returns the body of an answer that must have a status. It is signed in.
func (r running) get(path string, status int) string {
	r.t.Helper()
	request, err := http.NewRequest(http.MethodGet, r.URL()+path, nil)
	must(r.t, err)
	request.Header.Set("Authorization", "Bearer "+r.Token())
	response, err := http.DefaultClient.Do(request)
	must(r.t, err)
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	if must(r.t, err); response.StatusCode != status {
		r.t.Errorf("%s gave %d, want %d: %s", path, response.StatusCode, status, body)
	}
	return string(body)
}

func TestEventsAreStoredOnceAcrossKillsAndOutages(t *testing.T) {
	a := setUp(t)
	server := natstest.Run(t)
	s := newSite(t, a)
	s.nats = "url: '" + server.URL() + "'"
	var cameras []string
	for i := range 2 {
		cameras = append(cameras, entry(fmt.Sprint("c", i), rtspcamera.NewCamera(t, a.waving.clip, rtspcamera.Working), "timeout: 1m"))
	}
	s.write(cameras...)
	var printed []*message.Message
	for kill := range 20 {
		r := s.start()
		if kill%2 == 0 {
			r.awaitEvent("c0")
		}
		switch kill % 8 {
		case 2:
			server.Stop()
		case 6:
			server.Start()
		}
		time.Sleep(rand.N(time.Second))
		must(t, r.Signal(syscall.SIGKILL))
		_ = r.Wait() // it was killed
		printed = append(printed, r.Messages()...)
	}
	r := s.start()
	r.awaitEvent("c0")
	r.awaitHTTP("/healthz", http.StatusOK)
	r.awaitHTTP("/readyz", http.StatusServiceUnavailable)
	natstest.Await(t, "/readyz to give the cause", func() bool {
		return strings.Contains(r.get("/readyz", http.StatusServiceUnavailable), "NATS is not connected: ")
	})
	if status, _, log := execute(t, "run", "--config", s.path); status != 1 {
		t.Errorf("a second run on the state folder ended with %d: %s", status, log)
	}
	server.Start()
	r.awaitHTTP("/readyz", http.StatusOK)
	natstest.Await(t, "the outbox to empty", func() bool { return r.metric("kinetrace_outbox_messages") == 0 })
	r.awaitEvent("c0")
	printed = append(printed, r.stop()...)

	stored := natstest.Stored(t, server.URL())
	if flaws := blackbox.Audit(printed, stored); flaws != (blackbox.Flaws{}) {
		t.Errorf("the stored events have %+v", flaws)
	}
	recovered := natstest.Where(printed, func(m *message.Message) bool { return m.Reason == message.Recovered })
	if t.Logf("%d messages stored, %d events recovered", len(stored), len(recovered)); len(recovered) == 0 {
		t.Error("no recovered end was printed")
	}

	watch, err := blackbox.Start(t.Context(), func(*message.Message) bool { return true }, program, "watch", "--json", "--config", s.path, "--since", "1h")
	must(t, err)
	natstest.Await(t, "the replay", func() bool { return len(watch.Messages()) >= len(stored) })
	must(t, watch.Signal(os.Interrupt))
	must(t, watch.Wait())
	natstest.Same(t, watch.Messages(), stored)
}

func TestChangesApplyWithoutDisturbingOtherCameras(t *testing.T) {
	a := setUp(t)
	cameras := map[string]*rtspcamera.Camera{}
	line := func(name string, more ...string) string {
		if cameras[name] == nil {
			cameras[name] = rtspcamera.NewCamera(t, a.waving.clip, rtspcamera.Working)
		}
		return entry(name, cameras[name], append(more, "timeout: 1m")...)
	}
	b, err := fixture.Bundle()
	must(t, err)
	own := filepath.Join(t.TempDir(), "own.bundle")
	must(t, b.Save(own))
	steady, swapped := line("steady"), line("swapped", "bundle: "+own)
	s := newSite(t, a, steady, swapped, line("zoned"), line("removed"))
	r := s.start()
	for name := range cameras {
		r.awaitEvent(name)
	}
	awaitValid := func(valid float64) {
		natstest.Await(t, "the reload", func() bool { return r.metric("kinetrace_config_valid") == valid })
	}

	s.write(steady, line("zoned", "zonez: []"))
	awaitValid(0)
	r.Log.Await(t, `line 7: unknown key \"zonez\"`)
	r.awaitEvent("removed")
	r.awaitEvent("zoned")
	s.write(steady, swapped, line("zoned", "zones: [{name: all, polygon: [[0,0],[1,0],[1,1],[0,1]]}]"), line("added"))
	awaitValid(1)
	r.awaitEnd("removed", message.Reconfigured)
	r.awaitEnd("zoned", message.Reconfigured)
	r.awaitState("removed", message.Ended)

	must(t, os.WriteFile(own, []byte("half a bundle"), 0o600))
	awaitValid(0)
	r.awaitEvent("swapped")
	b.Training.Seed++
	must(t, b.Save(own))
	r.awaitEnd("swapped", message.Reconfigured)
	r.awaitEvent("added")
	natstest.Await(t, "events of the new bundle and in the new zone", func() bool {
		all := r.Messages()
		return slices.ContainsFunc(of(all, "swapped", message.Start), func(m *message.Message) bool { return m.Bundle == b.ID }) &&
			slices.ContainsFunc(of(all, "zoned", message.Start), func(m *message.Message) bool { return m.Zone == "all" })
	})

	all := r.stop()
	for name, c := range cameras {
		if got := states(all, name); got != "connecting online ended" || c.Plays.Load() != 1 {
			t.Errorf("%s was %q on %d connections", name, got, c.Plays.Load())
		}
	}
	if slices.ContainsFunc(of(all, "steady", message.End), func(m *message.Message) bool { return m.Reason == message.Reconfigured }) {
		t.Error("an event of the untouched camera was ended")
	}
}

func TestReconnectsAndReloadsLeakNothing(t *testing.T) {
	a := setUp(t)
	const cameras, reconnects, reloads, warmUp = 10, 200, 50, 4
	camera, spare := rtspcamera.NewCamera(t, a.waving.clip, rtspcamera.Working), rtspcamera.NewCamera(t, a.waving.clip, rtspcamera.Working)
	config := func(version int) (lines []string) {
		for i := range cameras {
			lines = append(lines, entry(fmt.Sprint("c", i), camera, fmt.Sprintf("timeout: 1m, labels: {waving: {min_duration: %dms}}", version)))
		}
		return append(lines, entry(fmt.Sprint("spare", version), spare, "timeout: 1m"))
	}
	s := newSite(t, a, config(0)...)
	r := s.start()
	version := 0
	awaitOnline := func(after time.Time) {
		for i := range cameras {
			natstest.Await(t, "a reconnect", func() bool {
				all := of(r.Messages(), fmt.Sprint("c", i), message.Status)
				n := len(all)
				for n > 0 && all[n-1].State == message.Online {
					n--
				}
				return n < len(all) && all[n].Time.After(after)
			})
		}
	}
	rounds := func(n int) (parent, workers blackbox.Usage, goroutines float64) {
		for round := range n {
			cut := time.Now()
			camera.Change(a.waving.clip, rtspcamera.Working)
			for range 2 + round%2 {
				version++
				before := r.metric("kinetrace_reloads_total")
				s.write(config(version)...)
				natstest.Await(t, "the reload", func() bool { return r.metric("kinetrace_reloads_total") > before })
			}
			awaitOnline(cut)
		}
		r.awaitState(fmt.Sprint("spare", version), message.Online)
		top, children := r.family()
		parent, err := blackbox.Measure(top)
		must(t, err)
		workers, err = blackbox.Measure(slices.Collect(maps.Values(children))...)
		must(t, err)
		if len(children) != cameras+1 {
			t.Errorf("there are %d workers", len(children))
		}
		return parent, workers, r.metric("go_goroutines")
	}
	awaitOnline(time.Time{})
	parent, workers, goroutines := rounds(warmUp)
	parentAfter, workersAfter, goroutinesAfter := rounds(reconnects / cameras)
	t.Logf("parent %+v, then %+v; workers %+v, then %+v; goroutines %v, then %v", parent, parentAfter, workers, workersAfter, goroutines, goroutinesAfter)
	if got := r.metric("kinetrace_reconnects_total"); got < reconnects || version < reloads {
		t.Errorf("there were only %v reconnects and %d reloads", got, version)
	}
	if goroutinesAfter > goroutines+10 || parentAfter.Descriptors > parent.Descriptors+5 || workersAfter.Descriptors > workers.Descriptors+5 ||
		workersAfter.Own > 1.25*workers.Own || parentAfter.Own > 2*parent.Own {
		t.Error("the usage grew")
	}
	r.stop()
}

func TestCheckNamesWhatIsWrong(t *testing.T) {
	a := setUp(t)
	server := natstest.Run(t)
	s := newSite(t, a)
	s.nats = "url: '" + server.URL() + "'"
	s.write(entry("door", rtspcamera.NewCamera(t, a.still.clip, rtspcamera.Working), "timeout: 1m"), entry("hall", rtspcamera.NewCamera(t, a.still.clip, rtspcamera.Refusing)))
	status, out, _ := execute(t, "check", "--config", s.path, "file="+a.still.path)
	contains(t, out, "ok    bundle", "with JetStream", "ok    file file: 160x120", "ok    camera door: 160x120", "FAIL  camera hall: offline", "401", "machine: it can")
	sound, _, _ := execute(t, "check", "--bundle", a.bundle, "--nats", server.URL(), a.still.path)
	server.Stop()
	down, out, _ := execute(t, "check", "--nats", server.URL())
	contains(t, out, "FAIL  NATS")
	if status != 1 || sound != 0 || down != 1 {
		t.Errorf("the statuses were %d, %d and %d, want 1, 0 and 1", status, sound, down)
	}
}
