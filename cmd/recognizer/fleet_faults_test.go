package main

import (
	"encoding/json"
	"os"
	"slices"
	"syscall"
	"testing"
	"time"

	"github.com/kinetrace/kinetrace/stream/fleet"
	"github.com/kinetrace/kinetrace/stream/link"
	"github.com/kinetrace/kinetrace/stream/message"
	"github.com/kinetrace/kinetrace/stream/natstest"
	"github.com/kinetrace/kinetrace/stream/subscribe"
)

// loseNode applies a fault to a node in the middle of an event. It waits until another node runs
// the camera and the event has ended.
func (f *testFleet) loseNode(name, how string, fault func(*fleetNode)) {
	f.t.Helper()
	m, was := f.nodes[name], f.awaitSettled()[name]
	watcher := natstest.Watch(f.t, subscribe.Options{Options: link.Options{URL: f.cluster.URL()}}).Subscribed(1)
	var open string
	natstest.Await(f.t, "an update of an open event", func() bool {
		updates := of(watcher.Received(0), was.Camera, message.Start, message.Update, message.End)
		if n := len(updates); n > 0 && updates[n-1].Type == message.Update {
			open = updates[n-1].ID
		}
		return open != ""
	})
	began := time.Now()
	fault(m)
	var online, ended time.Duration
	natstest.Await(f.t, "another node to take "+was.Camera, func() bool {
		if now := f.latest()[was.Camera]; online == 0 && now.Node != name && now.State == message.Online {
			online = time.Since(began)
		}
		if ended == 0 && slices.ContainsFunc(of(watcher.Received(0), was.Camera, message.End), func(m *message.Message) bool { return m.ID == open }) {
			ended = time.Since(began)
		}
		return online != 0 && ended != 0
	})
	f.t.Logf("node %s: its camera was online elsewhere after %.1f s, and its event had ended after %.1f s", how, online.Seconds(), ended.Seconds())
}

// rejoin waits until a node that is cut off and another node have both reported the same action. It
// then restores the node's links, and waits until the node has released the camera.
func (f *testFleet) rejoin(name string) {
	f.t.Helper()
	m := f.nodes[name]
	var own *message.Message
	natstest.Await(f.t, "two nodes to report the same action", func() bool {
		time.Sleep(100 * time.Millisecond)
		found := natstest.Where(duplicates(f.printed()), func(d *message.Message) bool { return d.Node == name })
		if len(found) > 0 {
			own = found[0]
		}
		return own != nil
	})
	began := time.Now()
	m.sever(false)
	natstest.Await(f.t, "the node to give its camera up", func() bool {
		return slices.ContainsFunc(m.Messages(), func(s *message.Message) bool { return s.Epoch == own.Epoch && s.State == message.Ended })
	})
	f.t.Logf("node back: it gave its camera up after %.1f s", time.Since(began).Seconds())
}

// duplicates finds duplicate events by the rule in docs/fleet.md, and returns the last message of
// each one to drop.
func duplicates(all []*message.Message) (found []*message.Message) {
	last, lapsed := map[string]*message.Message{}, map[string]bool{}
	for _, m := range all {
		if m.Type.IsEvent() && (last[m.ID] == nil || m.Time.After(last[m.ID].Time)) {
			last[m.ID] = m
		}
		lapsed[m.ID] = lapsed[m.ID] || m.Lapsed
	}
	for id, m := range last {
		for _, other := range last {
			alike := other.Camera == m.Camera && other.Zone == m.Zone && other.Label == m.Label
			if lapsed[id] && alike && other.Epoch > m.Epoch && other.SinceTime.Before(m.Time) && m.SinceTime.Before(other.Time) {
				found = append(found, m)
				break
			}
		}
	}
	return found
}

// loseServer applies a fault to the server that leads the fleet's bucket. It checks that every node
// keeps its lease and delivers its events through the other two servers, and then repairs the
// fault.
func (f *testFleet) loseServer(how string, fault, repair func(*natstest.Peer)) {
	f.t.Helper()
	before, peer := f.awaitSettled(), f.cluster.Leader("KV_kinetrace-actions-fleet-site")
	fault(peer)
	const inFlight = time.Second // a heartbeat sent just before the fault may be stored just after it
	others := slices.DeleteFunc(slices.Clone(f.cluster[:]), func(p *natstest.Peer) bool { return p == peer })
	f.checkLeases("after a server was "+how, before, f.awaitHeartbeats(time.Now().Add(inFlight), others...))
	f.awaitSettled()
	repair(peer)
	f.cluster.AwaitWhole()
}

func TestAFleetSurvivesANodeThatIsKilledPausedCutOffOrStopped(t *testing.T) {
	a := setUp(t)
	f := newTestFleet(t, a, a.waving)
	var status fleet.Status
	must(t, json.Unmarshal([]byte(f.admin("status", "--json")), &status))
	if len(status.Nodes) != 3 || len(status.Cameras) != 3 || len(status.Bundles) != 1 || status.Replicas != 3 {
		t.Errorf("the status is %+v", status)
	}
	contains(t, f.admin("status"), "Nodes: 3. Cameras: 3.", "Bundle: "+status.Bundles[0], "1 of ", "door")

	f.loseNode("a", "killed", func(m *fleetNode) { must(t, m.Signal(syscall.SIGKILL)) }) // a is the sweeper
	f.start("a")
	f.loseNode("b", "paused", func(m *fleetNode) { must(t, m.Signal(syscall.SIGSTOP)) })
	must(t, f.nodes["b"].Signal(syscall.SIGCONT))
	f.loseNode("c", "cut off", func(m *fleetNode) { m.sever(true) })
	f.nodes["c"].awaitHTTP("/readyz", 503)
	f.rejoin("c")
	f.loseNode("b", "stopped", func(m *fleetNode) { must(t, m.Signal(syscall.SIGTERM)) })
	must(t, f.nodes["b"].Wait())
	f.start("b")

	takenOver, late := map[string]bool{}, 0
	stored := f.audit()
	for _, m := range stored {
		if takenOver[m.ID] {
			late++
		}
		takenOver[m.ID] = takenOver[m.ID] || m.Seq == message.TakeoverSeq
	}
	if late == 0 {
		t.Error("no message from the cut-off node was stored after another node had ended its event")
	}
	if !slices.ContainsFunc(duplicates(stored), func(m *message.Message) bool { return m.Node == "c" }) {
		t.Error("no event from the cut-off node is recognisable as a duplicate")
	}
}

func TestAFleetSurvivesAServerThatIsKilledPausedOrCutOff(t *testing.T) {
	a := setUp(t)
	f := newTestFleet(t, a, a.waving)
	signal := func(s os.Signal) func(*natstest.Peer) {
		return func(p *natstest.Peer) { must(t, p.Process.Signal(s)) }
	}
	f.loseServer("killed", (*natstest.Peer).Kill, (*natstest.Peer).Start)
	f.loseServer("paused", signal(syscall.SIGSTOP), signal(syscall.SIGCONT))
	f.loseServer("cut off", func(p *natstest.Peer) { p.Sever(true) }, func(p *natstest.Peer) { p.Sever(false) })
	f.audit()
}
