package fleet

import (
	"strings"
	"testing"
	"time"

	"github.com/nats-io/nats-server/v2/server"

	"github.com/kinetrace/kinetrace/stream/natstest"
)

func setUp(t *testing.T) (*testFleet, *natstest.Server) {
	t.Parallel()
	server := natstest.Run(t)
	return newTestFleet(t, server.URL()), server
}

func (h *host) epochs() map[string]uint64 {
	epochs := map[string]uint64{}
	for name := range h.running() {
		lease, _ := h.Held(name)
		epochs[name] = lease.Epoch
	}
	return epochs
}

func TestNodesShareByCapacityAsTheyJoinAndLeave(t *testing.T) {
	s, _ := setUp(t)
	s.apply(Cameras{Each: cameras(12), Bundle: newBundle(t, 1)})
	a := s.join("a", 10)
	s.await(map[string]int{"a": 10})
	if stats := a.Stats(); stats != (Stats{Joined: true, Leases: 10, Unplaced: 2}) {
		t.Errorf("with too little room, the stats are %+v", stats)
	}
	first := a.epochs()
	b := s.join("b", 20)
	s.await(map[string]int{"a": 4, "b": 8})
	for name, epoch := range a.epochs() {
		if epoch != first[name] {
			t.Errorf("%s stayed with its node, but not under its lease", name)
		}
	}
	second := b.epochs()
	for name, epoch := range second {
		if epoch <= first[name] {
			t.Errorf("%s went from epoch %d to %d", name, first[name], epoch)
		}
	}
	s.join("c", 30)
	s.await(map[string]int{"a": 2, "b": 4, "c": 6})
	b.stop()
	status, err := s.admin.Status(t.Context())
	must(t, err)
	for _, c := range status.Cameras {
		if c.Node != "a" && c.Node != "c" || len(status.Nodes) != 2 {
			t.Errorf("b has stopped before handing over %+v", c)
		}
	}
	s.await(map[string]int{"a": 3, "c": 9})
	s.apply(Cameras{Each: cameras(4)})
	s.await(map[string]int{"a": 1, "c": 3})
}

// downloading reports whether a connected client is being sent an object.
func (s *testFleet) downloading() (found bool) {
	objects, err := s.admin.js.Stream(s.t.Context(), "OBJ_"+s.options.bucket())
	must(s.t, err)
	for reader := range objects.ListConsumers(s.t.Context()).Info() {
		found = found || reader.PushBound && reader.Delivered.Consumer > 0
	}
	return found
}

func TestASlowAndInterruptedBundleDownloadLosesNoLease(t *testing.T) {
	s, server := setUp(t)
	proxy := natstest.NewProxy(t, server.Address())
	first, second := newBundle(t, 1), newBundle(t, 2)
	s.apply(Cameras{Each: cameras(1), Bundle: first})
	a := s.join("a", 10, func(o *Options) { o.NATS.URL = proxy.URL() })
	a.awaitBundles(first.ID)
	b := s.join("b", 10)
	s.apply(Cameras{Each: cameras(2)})
	s.await(map[string]int{"a": 1, "b": 1})
	before := s.starts
	proxy.BytesPerSecond.Store(150 << 10)
	_, err := s.admin.Publish(t.Context(), second)
	must(t, err)
	b.stop()
	a.awaitBundles(first.ID, first.ID) // a takes b's camera while it is still downloading the second bundle
	natstest.Await(t, "a's download to be under way", s.downloading)
	proxy.Cut()
	a.awaitBundles(second.ID, second.ID)
	if starts := s.starts - before; starts != 1 {
		t.Errorf("one camera moved, and %d were started", starts)
	}
}

func TestASilentNodeIsReportedAsHavingMissedAnUpdate(t *testing.T) {
	s, server := setUp(t)
	proxy := natstest.NewProxy(t, server.Address())
	s.apply(Cameras{Each: cameras(1), Bundle: newBundle(t, 1)})
	s.join("a", 10, func(o *Options) { o.NATS.URL = proxy.URL() })
	s.await(map[string]int{"a": 1})
	second := newBundle(t, 2)
	proxy.Sever(true)
	update, err := s.admin.Publish(t.Context(), second)
	must(t, err)
	status, err := s.admin.Await(t.Context(), update)
	must(t, err)
	if node := status.Nodes[0]; !node.Silent() || !node.Missed(update) || node.Missed(Update{Revision: update.Revision, Made: time.Now().Add(time.Minute)}) {
		t.Errorf("the node is %+v", node)
	}
	proxy.Sever(false)
}

func TestLeasesSurviveARestartOfTheServer(t *testing.T) {
	s, server := setUp(t)
	s.apply(Cameras{Each: cameras(4), Bundle: newBundle(t, 1)})
	s.join("a", 10)
	s.await(map[string]int{"a": 4})
	server.Stop()
	server.Start()
	s.admin = s.dial(func(*Options) {})
	s.apply(Cameras{Each: cameras(5)})
	s.await(map[string]int{"a": 5})
	if s.starts != 5 {
		t.Errorf("5 cameras were started %d times", s.starts)
	}
}

func TestASecondNodeWithTheSameNameWaitsAndSaysWhy(t *testing.T) {
	s, _ := setUp(t)
	s.apply(Cameras{Each: cameras(2), Bundle: newBundle(t, 1)})
	first := s.join("a", 10)
	s.await(map[string]int{"a": 2})
	var log natstest.Log
	s.run("twin", s.newHost("a", 10, func(o *Options) { o.Logger = log.Logger() }))
	log.Await(t, "needs a fleet.node of its own")
	s.await(map[string]int{"a": 2})
	first.stop()
	s.await(map[string]int{"twin": 2})
}

func TestCamerasWhoseLeasesCannotBeTakenAreReported(t *testing.T) {
	t.Parallel()
	denied := &server.Permissions{Publish: &server.SubjectPermission{Deny: []string{"$KV.*.lease.>"}}}
	nats := natstest.Run(t, func(o *server.Options) {
		o.Users, o.NoAuthUser = []*server.User{{Username: "node", Permissions: denied}}, "node"
	})
	s := newTestFleet(t, nats.URL())
	s.apply(Cameras{Each: cameras(2), Bundle: newBundle(t, 1)})
	var log natstest.Log
	a := s.join("a", 10, logging(&log))
	log.Await(t, "no node watches 2 of the fleet's cameras")
	if stats := a.Stats(); stats != (Stats{Joined: true, Unplaced: 2}) {
		t.Errorf("the stats are %+v", stats)
	}
}

func TestANodeNeedsAFleetAServerAndAKey(t *testing.T) {
	for want, change := range map[string]func(*Options){
		"no fleet is named":      func(o *Options) { o.Name = "" },
		"letters, digits":        func(o *Options) { o.Name = "a.b" },
		"must be watch or stop":  func(o *Options) { o.WhenCutOff = "go" },
		"needs a NATS server":    func(o *Options) { o.NATS.URL = "" },
		KeyVariable:              func(o *Options) { o.Key = "" },
		"at least 16 characters": func(o *Options) { o.Key = "s3cr3t" },
	} {
		o := Options{Settings: Settings{Name: "site", Node: "a", Key: strings.Repeat("k", 16)}}
		o.NATS.URL = "nats.example"
		change(&o)
		if _, err := NewNode(o); err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "s3cr3t") {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}
