package fleet

import (
	"errors"
	"maps"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/nats-io/nats-server/v2/server"

	"github.com/kinetrace/kinetrace/stream/natstest"
)

func through(proxy *natstest.Proxy) func(*Options) {
	return func(o *Options) { o.NATS.URL = proxy.URL() }
}

func logging(log *natstest.Log) func(*Options) {
	return func(o *Options) { o.Logger = log.Logger() }
}

// awaitLapsed waits until the node has the wanted number of lapsed leases, and its Joined status
// equals joined.
func (h *host) awaitLapsed(want int, joined bool) {
	h.fleet.t.Helper()
	natstest.Await(h.fleet.t, h.options.Node+"'s lapsed leases", func() bool {
		marked := 0
		for name := range h.running() {
			if lease, held := h.Held(name); held && lease.Lapsed {
				marked++
			}
		}
		stats := h.Stats()
		return marked == want && stats.Lapsed == want && stats.Joined == joined && (stats.OutOfTouch == nil) == joined
	})
}

func (s *testFleet) started() int {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.starts
}

func TestNodesKeepTheirCamerasAndLeasesHoweverLongNATSIsAway(t *testing.T) {
	s, server := setUp(t)
	proxy := natstest.NewProxy(t, server.Address())
	var log natstest.Log
	s.apply(Cameras{Each: cameras(4), Bundle: newBundle(t, 1)})
	a, b := s.join("a", 10, logging(&log)), s.join("b", 10, through(proxy))
	s.await(map[string]int{"a": 2, "b": 2})
	starts, epochsA, epochsB := s.started(), a.epochs(), b.epochs()
	proxy.Sever(true)
	server.Stop()
	a.awaitLapsed(2, false)
	b.awaitLapsed(2, false)
	log.Await(t, "out of touch with its fleet, and watches its cameras (2) under lapsed leases")
	server.Start()
	a.awaitLapsed(0, true)
	time.Sleep(steadyTime + beatInterval) // b's outage lasts longer than a's
	proxy.Sever(false)
	b.awaitLapsed(0, true)
	if s.started() != starts || !maps.Equal(a.epochs(), epochsA) || !maps.Equal(b.epochs(), epochsB) {
		t.Errorf("%d cameras were started again, and the epochs went from %v %v to %v %v", s.started()-starts, epochsA, epochsB, a.epochs(), b.epochs())
	}
}

func TestANodeThatIsCutOffWatchesUntilItLearnsWhoHasItsCameras(t *testing.T) {
	s, server := setUp(t)
	proxy := natstest.NewProxy(t, server.Address())
	s.apply(Cameras{Each: cameras(4), Bundle: newBundle(t, 1)})
	s.join("a", 3)
	b := s.join("b", 3, through(proxy))
	s.await(map[string]int{"a": 2, "b": 2})
	before := b.epochs()
	proxy.Sever(true)
	s.await(map[string]int{"a": 3, "b": 2}) // a has room for only one of b's cameras
	b.awaitLapsed(2, false)
	proxy.Sever(false)
	b.awaitLapsed(0, true)
	s.await(map[string]int{"a": 2, "b": 2})
	for name, epoch := range b.epochs() {
		if epoch <= before[name] {
			t.Errorf("%s runs under epoch %d, which had been invalidated", name, epoch)
		}
	}
}

func TestWithTheStopPolicyACameraStopsBeforeAnotherNodeStartsIt(t *testing.T) {
	s, server := setUp(t)
	proxy := natstest.NewProxy(t, server.Address())
	s.apply(Cameras{Each: cameras(4), Bundle: newBundle(t, 1)})
	s.join("a", 10)
	b := s.join("b", 10, through(proxy), func(o *Options) { o.WhenCutOff = Stop })
	s.await(map[string]int{"a": 2, "b": 2})
	proxy.Sever(true)
	s.await(map[string]int{"a": 4})
	if stats := b.Stats(); stats.Joined || stats.Leases > 0 || !strings.Contains(stats.OutOfTouch.Error(), "watches no camera, since fleet.when_cut_off") {
		t.Errorf("b's stats are %+v", stats)
	}
	proxy.Sever(false)
	s.await(map[string]int{"a": 2, "b": 2})
}

func TestAReconnectedNodeLoadsWhatWasAppliedMeanwhile(t *testing.T) {
	s, server := setUp(t)
	proxy := natstest.NewProxy(t, server.Address())
	s.apply(Cameras{Each: cameras(3), Bundle: newBundle(t, 1)})
	a := s.join("a", 10, through(proxy))
	s.await(map[string]int{"a": 3})
	proxy.Sever(true)
	next := cameras(2)
	next[1].Address += "/moved"
	s.apply(Cameras{Each: next})
	a.awaitLapsed(3, false)
	proxy.Sever(false)
	s.await(map[string]int{"a": 2})
	if got := a.running()[next[1].Name].Address; got != next[1].Address || s.started() != 3 {
		t.Errorf("the changed camera is at %s, and 3 cameras were started %d times", got, s.started())
	}
}

func TestNodesKeepTheirCamerasAndRecreateADeletedBucket(t *testing.T) {
	s, _ := setUp(t)
	s.apply(Cameras{Each: cameras(3), Bundle: newBundle(t, 1)})
	var log natstest.Log
	a := s.join("a", 10, logging(&log))
	s.await(map[string]int{"a": 3})
	must(t, s.admin.js.DeleteKeyValue(t.Context(), s.options.bucket()))
	log.Await(t, "apply them again")
	a.awaitLapsed(3, true)
	natstest.Await(t, "the problem", func() bool { return errors.Is(a.Stats().Problem, errBucketLost) })
	if s.started() != 3 {
		t.Errorf("3 cameras were started %d times", s.started())
	}
	s.apply(Cameras{Each: cameras(4)[2:], Bundle: newBundle(t, 1)})
	a.awaitLapsed(0, true)
	s.await(map[string]int{"a": 2})
	must(t, a.Stats().Problem)
}

func TestANodeJoinsAgainWhenTheServerHasLostItsLatestWrites(t *testing.T) {
	t.Parallel()
	current, earlier := t.TempDir(), t.TempDir()
	in := func(dir string) func(*server.Options) { return func(o *server.Options) { o.StoreDir = dir } }
	nats := natstest.Run(t, in(current))
	s := newTestFleet(t, nats.URL())
	s.apply(Cameras{Each: cameras(2), Bundle: newBundle(t, 1)})
	nats.Stop()
	must(t, os.CopyFS(earlier, os.DirFS(current)))
	nats.Start()
	a := s.join("a", 10)
	s.await(map[string]int{"a": 2})
	nats.Stop()
	nats.Start(in(earlier))
	natstest.Await(t, "the cameras to start under new leases", func() bool { return s.started() == 4 })
	a.awaitLapsed(0, true)
}

func TestANodeThatStartsWithoutNATSGoesBackToItsCameras(t *testing.T) {
	s, server := setUp(t)
	dir, b := t.TempDir(), newBundle(t, 1)
	proxy := natstest.NewProxy(t, server.Address())
	run := func(changes ...func(*Options)) *host {
		return s.join("a", 10, append(changes, through(proxy), func(o *Options) { o.StateDir = dir })...)
	}
	s.apply(Cameras{Each: cameras(3), Bundle: b})
	first := run()
	natstest.Await(t, "the cameras to be saved", func() bool { assignments, _ := first.loadAssignments(); return len(assignments) == 3 })
	epochs := first.epochs()
	proxy.Sever(true)
	first.stop()
	if list, err := os.ReadFile(first.savedPath(savedList)); err != nil || strings.Contains(string(list), "s3cr3t") || strings.Contains(string(list), "camera.example") {
		t.Errorf("the list is %s: %v", list, err)
	}

	second := run()
	second.awaitLapsed(3, false)
	if c := second.running()[cameras(1)[0].Name]; c.Address != cameras(1)[0].Address || c.Bundle.ID != b.ID || !maps.Equal(second.epochs(), epochs) {
		t.Errorf("it watches %s with bundle %s, and has the epochs %v for %v", c.Address, c.Bundle.ID, second.epochs(), epochs)
	}
	s.apply(Cameras{Each: cameras(2)})
	proxy.Sever(false)
	second.awaitLapsed(0, true)
	s.await(map[string]int{"a": 2})
	second.stop()
	if left, _ := os.ReadDir(dir); len(left) > 0 {
		t.Errorf("a node that has left its fleet keeps %v", left)
	}
}

func TestANodeThatStartsWithoutNATSOrItsCamerasSaysSo(t *testing.T) {
	s, server := setUp(t)
	s.apply(Cameras{Each: cameras(1), Bundle: newBundle(t, 1)})
	server.Stop()
	var log natstest.Log
	dir := t.TempDir()
	must(t, os.Mkdir(filepath.Join(dir, savedFolder), 0o700))
	must(t, os.WriteFile(filepath.Join(dir, savedFolder, savedList), []byte(`[{"name":`), 0o600))
	a := s.join("a", 10, logging(&log), func(o *Options) { o.StateDir = dir })
	log.Await(t, "cannot read the cameras that this node had")
	log.Await(t, "watches no camera: no answer from NATS")
	server.Start()
	natstest.Await(t, "the list to be replaced", func() bool { assignments, _ := a.loadAssignments(); return len(assignments) == 1 })
}
