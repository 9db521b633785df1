package fleet

import (
	"context"
	"flag"
	"maps"
	"os"
	"slices"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/kinetrace/kinetrace/model/bundle"
	"github.com/kinetrace/kinetrace/stream/camera"
	"github.com/kinetrace/kinetrace/stream/link"
	"github.com/kinetrace/kinetrace/stream/natstest"
)

func TestMain(m *testing.M) {
	natstest.ServeIfAsked()
	// The tests mostly wait for leases to lapse, so more of them can run in parallel than there are
	// cores.
	if err := flag.Set("test.parallel", "16"); err != nil {
		panic(err)
	}
	os.Exit(m.Run())
}

var must = natstest.Must

// testFleet is a fleet whose nodes only record which cameras they are told to run. It fails the
// test if a node starts a camera for which another node still holds a lease that has not lapsed.
type testFleet struct {
	t       testing.TB
	options Options
	admin   *Admin

	mu    sync.Mutex
	hosts map[string]*host
	// starts counts the cameras that were started.
	starts int
}

type host struct {
	*Node
	fleet   *testFleet
	stop    func()
	cameras map[string]camera.Camera
	outbox  atomic.Int64
}

func newTestFleet(t testing.TB, url string) *testFleet {
	s := &testFleet{t: t, options: Options{Settings: Settings{Name: "site", Key: "the key of the fleet"}, NATS: link.Options{URL: url}}, hosts: map[string]*host{}}
	s.admin = s.dial(func(*Options) {})
	return s
}

func (s *testFleet) dial(change func(*Options)) *Admin {
	o := s.options
	change(&o)
	admin, err := Dial(s.t.Context(), o)
	must(s.t, err)
	s.t.Cleanup(admin.Close)
	return admin
}

func (s *testFleet) newHost(name string, capacity int, changes ...func(*Options)) *host {
	o := s.options
	o.Node, o.Capacity = name, capacity
	for _, change := range changes {
		change(&o)
	}
	node, err := NewNode(o)
	must(s.t, err)
	return &host{Node: node, fleet: s}
}

// run starts a host, and registers it under this name.
func (s *testFleet) run(name string, h *host) *host {
	s.mu.Lock()
	defer s.mu.Unlock()
	ctx, cancel := context.WithCancel(context.Background())
	var running sync.WaitGroup
	running.Go(func() { h.Run(ctx, h) })
	h.stop, s.hosts[name] = func() { cancel(); running.Wait() }, h
	s.t.Cleanup(running.Wait)
	context.AfterFunc(s.t.Context(), cancel)
	return h
}

func (s *testFleet) join(name string, capacity int, changes ...func(*Options)) *host {
	return s.run(name, s.newHost(name, capacity, changes...))
}

func (h *host) Apply(cameras []camera.Camera, _ *bundle.Bundle) error {
	s := h.fleet
	s.mu.Lock()
	defer s.mu.Unlock()
	next := map[string]camera.Camera{}
	for _, c := range cameras {
		if next[c.Name] = c; h.cameras[c.Name].Name != "" {
			continue
		}
		s.starts++
		for name, other := range s.hosts {
			if lease, held := other.Held(c.Name); held && !lease.Lapsed && other != h {
				s.t.Errorf("%s starts %s, which %s holds", h.options.Node, c.Name, name)
			}
		}
	}
	h.cameras = next
	return nil
}

func (*host) Recover() error { return nil }
func (h *host) Close()       { _ = h.Apply(nil, nil) }
func (h *host) Load() Load   { return Load{Outbox: int(h.outbox.Load())} }

// running returns a host's cameras.
func (h *host) running() map[string]camera.Camera {
	h.fleet.mu.Lock()
	defer h.fleet.mu.Unlock()
	return maps.Clone(h.cameras)
}

// await waits until each named host runs the wanted number of cameras, and all other hosts run
// none.
func (s *testFleet) await(want map[string]int) {
	s.t.Helper()
	got := map[string]int{}
	defer func() {
		if !maps.Equal(got, want) {
			s.t.Logf("the nodes run %v, want %v", got, want)
		}
	}()
	natstest.Await(s.t, "the shares", func() bool {
		s.mu.Lock()
		defer s.mu.Unlock()
		clear(got)
		for name, h := range s.hosts {
			if len(h.cameras) > 0 {
				got[name] = len(h.cameras)
			}
		}
		return maps.Equal(got, want)
	})
}

func (s *testFleet) apply(c Cameras) Applied {
	s.t.Helper()
	done, err := s.admin.Apply(s.t.Context(), c)
	must(s.t, err)
	return done
}

// awaitProblems waits for the nodes to acknowledge an update, and returns the problems that they
// report.
func (s *testFleet) awaitProblems(o Update) (problems []string) {
	s.t.Helper()
	status, err := s.admin.Await(s.t.Context(), o)
	must(s.t, err)
	for _, node := range status.Nodes {
		if node.SpecRevision < o.Revision {
			s.t.Errorf("%s has not acknowledged the update", node.Node)
		}
		problems = append(problems, node.Problem)
	}
	return slices.DeleteFunc(problems, func(p string) bool { return p == "" })
}

// cameras returns n cameras that use the fleet's default bundle.
func cameras(n int) (all []camera.Camera) {
	for _, name := range names("door ", n) {
		all = append(all, camera.New(camera.Source{Name: name, Kind: camera.URL, Address: "rtsp://viewer:s3cr3t@camera.example/" + name[5:]}, nil))
	}
	return all
}

// newBundle returns a real bundle, with another id for each seed.
func newBundle(t testing.TB, seed uint64) *bundle.Bundle {
	b, err := bundle.Load("../../internal/starter/motion.bundle")
	must(t, err)
	b.Training.Seed = seed
	_, err = b.Encode()
	must(t, err)
	return b
}
