package main

import (
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/kinetrace/kinetrace/internal/rtsptest"
	"github.com/kinetrace/kinetrace/internal/trial"
	"github.com/kinetrace/kinetrace/stream/fleet"
	"github.com/kinetrace/kinetrace/stream/link"
	"github.com/kinetrace/kinetrace/stream/message"
	"github.com/kinetrace/kinetrace/stream/natstest"
	"github.com/kinetrace/kinetrace/stream/subscribe"
)

const fleetSection = "fleet: {name: site, key: s3cr3t-of-the-whole-fleet}\n"

// estate is a fleet of recognizers on a cluster, and all that they have printed.
type estate struct {
	t       *testing.T
	cluster *natstest.Cluster
	config  string
	cameras []string
	nodes   map[string]*member
	runs    []running
}

// member is a node. It reaches each server through a proxy of its own.
type member struct {
	running
	dir   string
	links []*natstest.Proxy
}

func (m *member) sever(severed bool) {
	for _, proxy := range m.links {
		proxy.Sever(severed)
	}
}

func newEstate(t *testing.T, a *assets) *estate {
	e := &estate{t: t, cluster: natstest.RunCluster(t), config: filepath.Join(t.TempDir(), "fleet.yaml"), cameras: []string{"door", "hall", "yard"}, nodes: map[string]*member{}}
	text := fmt.Sprintf("%sbundle: %s\nnats: {url: '%s'}\nhttp: {listen: '127.0.0.1:0'}\ncameras:\n", fleetSection, a.bundle, e.cluster.URL())
	for _, name := range e.cameras {
		text += entry(name, rtsptest.NewCamera(t, a.waving.clip, rtsptest.Working), "timeout: 1m")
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
	m.running = start(e.t, "--config", e.config, "--node", name, "--state-dir", m.dir, "--nats", strings.Join(urls, ","))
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
			if r := e.nodes[m.Node]; m.State == message.Online && slices.ContainsFunc(r.Messages(), fresh) && r.metric("kinetrace_outbox_messages") == 0 {
				held[m.Node] = m
			}
		}
		return len(held) == len(e.nodes)
	})
	return held
}

// loseNode does something to a node in the middle of an event, and waits until the others have made up for it.
func (e *estate) loseNode(name, how string, fault func(*member)) {
	e.t.Helper()
	m, was := e.nodes[name], e.awaitCalm()[name]
	watcher := natstest.Watch(e.t, subscribe.Options{Options: link.Options{URL: e.cluster.URL()}}).Subscribed(1)
	var open string
	natstest.Await(e.t, "an update of an open event", func() bool {
		updates := of(watcher.Received(0), was.Camera, message.Start, message.Update, message.End)
		if n := len(updates); n > 0 && updates[n-1].Type == message.Update {
			open = updates[n-1].ID
		}
		return open != ""
	})
	began := time.Now()
	fault(m)
	var online, ended time.Duration
	natstest.Await(e.t, "another node to take "+was.Camera, func() bool {
		if now := e.latest()[was.Camera]; online == 0 && now.Node != name && now.State == message.Online {
			online = time.Since(began)
		}
		if ended == 0 && slices.ContainsFunc(of(watcher.Received(0), was.Camera, message.End), func(m *message.Message) bool { return m.ID == open }) {
			ended = time.Since(began)
		}
		return online != 0 && ended != 0
	})
	e.t.Logf("node %s: its camera was online elsewhere after %.1f s, and its event had ended after %.1f s", how, online.Seconds(), ended.Seconds())
}

// loseServer does something to the server that leads the fleet's bucket, and waits until the other two store events.
func (e *estate) loseServer(how string, fault, mend func(*natstest.Peer)) {
	e.t.Helper()
	before, peer := e.awaitCalm(), e.cluster.Leader("KV_kinetrace-actions-fleet-site")
	fault(peer)
	time.Sleep(13 * time.Second) // any lease that cannot be kept is over by then
	moved, after := 0, e.awaitCalm()
	for name, m := range after {
		if m.Epoch != before[name].Epoch {
			moved++
		}
	}
	e.t.Logf("server %s: %d of %d leases were lost", how, moved, len(after))
	mend(peer)
	e.cluster.AwaitWhole()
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
	if flaws := trial.Audit(e.printed(), stored); flaws != (trial.Flaws{}) {
		e.t.Errorf("the stored events have %+v", flaws)
	}
	if slices.ContainsFunc(append(e.printed(), stored...), func(m *message.Message) bool { return m.Epoch == 0 || m.Fleet != "site" || m.Node == "" }) {
		e.t.Error("a message has no lease")
	}
	e.t.Logf("%d event messages were stored", len(stored))
	return stored
}

func TestAFleetOutlastsANodeThatIsKilledPausedCutOffOrStopped(t *testing.T) {
	e := newEstate(t, setUp(t))
	var status fleet.Status
	must(t, json.Unmarshal([]byte(e.admin("status", "--json")), &status))
	if len(status.Nodes) != 3 || len(status.Cameras) != 3 || len(status.Bundles) != 1 || status.Replicas != 3 {
		t.Errorf("the status is %+v", status)
	}
	contains(t, e.admin("status"), "Nodes: 3. Cameras: 3.", "Bundle: "+status.Bundles[0], "1 of ", "door")

	e.loseNode("a", "killed", func(m *member) { must(t, m.Signal(syscall.SIGKILL)) }) // the one that sweeps
	e.start("a")
	e.loseNode("b", "paused", func(m *member) { must(t, m.Signal(syscall.SIGSTOP)) })
	must(t, e.nodes["b"].Signal(syscall.SIGCONT))
	e.loseNode("c", "cut off", func(m *member) { m.sever(true) })
	e.nodes["c"].awaitHTTP("/readyz", 503)
	e.nodes["c"].sever(false)
	e.loseNode("b", "stopped", func(m *member) { must(t, m.Signal(syscall.SIGTERM)) })
	must(t, e.nodes["b"].Wait())
	e.start("b")

	takenOver, late := map[string]bool{}, 0
	for _, m := range e.audit() {
		if takenOver[m.ID] {
			late++
		}
		takenOver[m.ID] = takenOver[m.ID] || m.Seq == message.TakeoverSeq
	}
	if late == 0 {
		t.Error("nothing that the node decided while it was cut off was stored behind another node's end")
	}
}

func TestAFleetOutlastsAServerThatIsKilledPausedOrCutOff(t *testing.T) {
	e := newEstate(t, setUp(t))
	signal := func(s os.Signal) func(*natstest.Peer) {
		return func(p *natstest.Peer) { must(t, p.Process.Signal(s)) }
	}
	e.loseServer("killed", (*natstest.Peer).Kill, (*natstest.Peer).Start)
	e.loseServer("paused", signal(syscall.SIGSTOP), signal(syscall.SIGCONT))
	e.loseServer("cut off", func(p *natstest.Peer) { p.Sever(true) }, func(p *natstest.Peer) { p.Sever(false) })
	e.audit()
}
