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
	"github.com/kinetrace/kinetrace/stream/message"
	"github.com/kinetrace/kinetrace/stream/natstest"
)

const fleetSection = "fleet: {name: site, key: s3cr3t-of-the-whole-fleet}\n"

// estate is a fleet of recognizers on a cluster, and all that they have printed.
type estate struct {
	t       *testing.T
	cluster *natstest.Cluster
	config  string
	cameras map[string]*rtspcamera.Camera
	nodes   map[string]*member
	runs    []running
}

// member is a node. It reaches each server through a proxy of its own.
type member struct {
	running
	dir     string
	program string // if not this one
	links   []*natstest.Proxy
}

func (m *member) sever(severed bool) {
	for _, proxy := range m.links {
		proxy.Sever(severed)
	}
}

// newEstate starts three nodes. The door and the hall have long events, and the yard shows a video.
func newEstate(t *testing.T, a *assets, yard video) *estate {
	e := &estate{t: t, cluster: natstest.RunCluster(t), config: filepath.Join(t.TempDir(), "fleet.yaml"), cameras: map[string]*rtspcamera.Camera{}, nodes: map[string]*member{}}
	text := fmt.Sprintf("%sbundle: %s\nnats: {url: '%s'}\nhttp: {listen: '127.0.0.1:0'}\ncameras:\n", fleetSection, a.bundle, e.cluster.URL())
	for name, v := range map[string]video{"door": a.waving, "hall": a.waving, "yard": yard} {
		e.cameras[name] = rtspcamera.NewCamera(t, v.clip, rtspcamera.Working)
		text += entry(name, e.cameras[name], "timeout: 1m")
	}
	must(t, os.WriteFile(e.config, []byte(text), 0o600))
	contains(t, e.admin("apply"), "Added: door, hall, yard.", "No node is running")
	for _, name := range []string{"a", "b", "c"} {
		m := &member{dir: t.TempDir()}
		for _, peer := range e.cluster {
			m.links = append(m.links, natstest.NewProxy(t, peer.Address))
		}
		e.nodes[name] = m
		e.start(name)
	}
	e.awaitCalm()
	return e
}

func (e *estate) admin(args ...string) string {
	e.t.Helper()
	status, out, log := execute(e.t, append([]string{"fleet", "--config", e.config}, args...)...)
	if status != 0 {
		e.t.Fatalf("fleet %v ended with %d: %s", args, status, log)
	}
	return out
}

func (e *estate) start(name string) {
	m := e.nodes[name]
	var urls []string
	for _, proxy := range m.links {
		urls = append(urls, proxy.URL())
	}
	m.running = startProgram(e.t, cmp.Or(m.program, program), "--config", e.config, "--node", name, "--state-dir", m.dir, "--nats", strings.Join(urls, ","))
	e.runs = append(e.runs, m.running)
}

func (e *estate) printed() (all []*message.Message) {
	for _, r := range e.runs {
		all = append(all, r.Messages()...)
	}
	return all
}

// latest returns each camera's last status under its highest epoch.
func (e *estate) latest() map[string]*message.Message {
	statuses := map[string]*message.Message{}
	for _, m := range e.printed() {
		if last := statuses[m.Camera]; m.Type == message.Status && (last == nil || m.Epoch >= last.Epoch) {
			statuses[m.Camera] = m
		}
	}
	return statuses
}

// awaitCalm waits until each node has a camera online and nothing in its outbox, and returns them by node.
func (e *estate) awaitCalm() (held map[string]*message.Message) {
	e.t.Helper()
	since := time.Now()
	natstest.Await(e.t, "each node to have a camera", func() bool {
		time.Sleep(100 * time.Millisecond)
		held = map[string]*message.Message{}
		for _, m := range e.latest() {
			fresh := func(w *message.Message) bool {
				return w.Type == message.Window && w.Epoch == m.Epoch && w.Time.After(since)
			}
			if r := e.nodes[m.Node]; m.State == message.Online && !m.Lapsed && slices.ContainsFunc(r.Messages(), fresh) && r.metric("kinetrace_outbox_messages") == 0 {
				held[m.Node] = m
			}
		}
		return len(held) == len(e.nodes)
	})
	return held
}

// audit stops the nodes, and checks what was stored.
func (e *estate) audit() []*message.Message {
	e.t.Helper()
	e.awaitCalm()
	for _, name := range slices.Sorted(maps.Keys(e.nodes)) {
		must(e.t, e.nodes[name].Signal(syscall.SIGTERM))
		must(e.t, e.nodes[name].Wait())
	}
	stored := natstest.Stored(e.t, e.cluster.URL())
	if flaws := blackbox.Audit(e.printed(), stored); flaws != (blackbox.Flaws{}) {
		e.t.Errorf("the stored events have %+v", flaws)
	}
	if slices.ContainsFunc(append(e.printed(), stored...), func(m *message.Message) bool { return m.Epoch == 0 || m.Fleet != "site" || m.Node == "" }) {
		e.t.Error("a message has no lease")
	}
	e.t.Logf("%d event messages were stored", len(stored))
	return stored
}
