package main

import (
	"cmp"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/kinetrace/kinetrace/internal/testkit/blackbox"
	"github.com/kinetrace/kinetrace/internal/testkit/rtspcamera"
	"github.com/kinetrace/kinetrace/stream/fleet"
	"github.com/kinetrace/kinetrace/stream/link"
	"github.com/kinetrace/kinetrace/stream/message"
	"github.com/kinetrace/kinetrace/stream/natstest"
)

const fleetSection = "fleet: {name: site, key: s3cr3t-of-the-whole-fleet}\n"

// testFleet is three recognizer processes on a NATS cluster, with everything that they have
// printed.
type testFleet struct {
	t       *testing.T
	cluster *natstest.Cluster
	config  string
	cameras map[string]*rtspcamera.Camera
	nodes   map[string]*fleetNode
	runs    []running
}

// fleetNode is one recognizer of the fleet. It reaches each server through its own proxy.
type fleetNode struct {
	running
	dir     string
	program string // the executable, if it is not the one under test
	links   []*natstest.Proxy
}

func (m *fleetNode) sever(severed bool) {
	for _, proxy := range m.links {
		proxy.Sever(severed)
	}
}

// newTestFleet starts three nodes. The door and hall cameras show long events, and the yard camera
// shows the given video.
func newTestFleet(t *testing.T, a *assets, yard video) *testFleet {
	f := &testFleet{t: t, cluster: natstest.RunCluster(t), config: filepath.Join(t.TempDir(), "fleet.yaml"), cameras: map[string]*rtspcamera.Camera{}, nodes: map[string]*fleetNode{}}
	text := fmt.Sprintf("%sbundle: %s\nnats: {url: '%s'}\nhttp: {listen: '127.0.0.1:0'}\ncameras:\n", fleetSection, a.bundle, f.cluster.URL())
	for name, v := range map[string]video{"door": a.waving, "hall": a.waving, "yard": yard} {
		f.cameras[name] = rtspcamera.NewCamera(t, v.clip, rtspcamera.Working)
		text += entry(name, f.cameras[name], "timeout: 1m")
	}
	must(t, os.WriteFile(f.config, []byte(text), 0o600))
	contains(t, f.admin("apply"), "Added: door, hall, yard.", "No node is running")
	for _, name := range []string{"a", "b", "c"} {
		m := &fleetNode{dir: t.TempDir()}
		for _, peer := range f.cluster {
			m.links = append(m.links, natstest.NewProxy(t, peer.Address))
		}
		f.nodes[name] = m
		f.start(name)
	}
	f.awaitSettled()
	return f
}

func (f *testFleet) admin(args ...string) string {
	f.t.Helper()
	status, out, log := execute(f.t, append([]string{"fleet", "--config", f.config}, args...)...)
	if status != 0 {
		f.t.Fatalf("fleet %v ended with %d: %s", args, status, log)
	}
	return out
}

func (f *testFleet) start(name string) {
	m := f.nodes[name]
	var urls []string
	for _, proxy := range m.links {
		urls = append(urls, proxy.URL())
	}
	m.running = startProgram(f.t, cmp.Or(m.program, program), "--config", f.config, "--node", name, "--state-dir", m.dir, "--nats", strings.Join(urls, ","))
	f.runs = append(f.runs, m.running)
}

func (f *testFleet) printed() (all []*message.Message) {
	for _, r := range f.runs {
		all = append(all, r.Messages()...)
	}
	return all
}

// latest returns each camera's last status under its highest epoch.
func (f *testFleet) latest() map[string]*message.Message {
	statuses := map[string]*message.Message{}
	for _, m := range f.printed() {
		if last := statuses[m.Camera]; m.Type == message.Status && (last == nil || m.Epoch >= last.Epoch) {
			statuses[m.Camera] = m
		}
	}
	return statuses
}

// awaitSettled waits until each node has a camera online and an empty outbox. It returns each
// node's latest status message.
func (f *testFleet) awaitSettled() (held map[string]*message.Message) {
	f.t.Helper()
	since := time.Now()
	natstest.Await(f.t, "each node to have a camera", func() bool {
		time.Sleep(100 * time.Millisecond)
		held = map[string]*message.Message{}
		for _, m := range f.latest() {
			fresh := func(w *message.Message) bool {
				return w.Type == message.Window && w.Epoch == m.Epoch && w.Time.After(since)
			}
			if r := f.nodes[m.Node]; m.State == message.Online && !m.Lapsed && slices.ContainsFunc(r.Messages(), fresh) && r.metric("kinetrace_outbox_messages") == 0 {
				held[m.Node] = m
			}
		}
		return len(held) == len(f.nodes)
	})
	return held
}

// awaitHeartbeats waits until NATS has stored a heartbeat of every node later than since, and
// returns the fleet's status. An eviction replaces the last heartbeat that the evicting node saw,
// so from then on no node can be evicted for its silence before that time.
func (f *testFleet) awaitHeartbeats(since time.Time, servers ...*natstest.Peer) (status *fleet.Status) {
	f.t.Helper()
	var addresses []string
	for _, server := range servers {
		addresses = append(addresses, server.Address)
	}
	options := fleet.Options{Settings: fleet.Settings{Name: "site"}, NATS: link.Options{URL: strings.Join(addresses, ",")}}
	natstest.Await(f.t, "a new heartbeat of every node", func() bool {
		time.Sleep(100 * time.Millisecond)
		// Both calls can fail while JetStream elects leaders.
		admin, err := fleet.Dial(f.t.Context(), options)
		if err != nil {
			return false
		}
		defer admin.Close()
		elapsed := time.Since(since).Seconds()
		status, err = admin.Status(f.t.Context())
		return err == nil && len(status.Nodes) == len(f.nodes) && !slices.ContainsFunc(status.Nodes, func(n fleet.NodeStatus) bool { return n.Age >= elapsed })
	})
	return status
}

// checkLeases fails the test unless the status has the leases that the nodes held before.
func (f *testFleet) checkLeases(when string, before map[string]*message.Message, status *fleet.Status) {
	f.t.Helper()
	for node, was := range before {
		if !slices.ContainsFunc(status.Cameras, func(c fleet.CameraStatus) bool {
			return c.Camera == was.Camera && c.Node == node && c.Epoch == was.Epoch
		}) {
			f.t.Errorf("%s, node %s lost its lease of %s, epoch %d: %+v", when, node, was.Camera, was.Epoch, status.Cameras)
		}
	}
}

// audit stops the nodes, and checks that the stored events match the printed ones.
func (f *testFleet) audit() []*message.Message {
	f.t.Helper()
	f.awaitSettled()
	for _, name := range slices.Sorted(maps.Keys(f.nodes)) {
		must(f.t, f.nodes[name].Signal(syscall.SIGTERM))
		must(f.t, f.nodes[name].Wait())
	}
	stored := natstest.Stored(f.t, f.cluster.URL())
	if flaws := blackbox.Audit(f.printed(), stored); flaws != (blackbox.Flaws{}) {
		f.t.Errorf("the stored events have %+v", flaws)
	}
	if slices.ContainsFunc(append(f.printed(), stored...), func(m *message.Message) bool { return m.Epoch == 0 || m.Fleet != "site" || m.Node == "" }) {
		f.t.Error("a message has no lease")
	}
	f.t.Logf("%d event messages were stored", len(stored))
	return stored
}
