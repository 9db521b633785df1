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

// rejoin mends the links of a node that was cut off, once it and another node have
// both decided for its camera, and waits until it has let go.
func (e *estate) rejoin(name string) {
	e.t.Helper()
	m := e.nodes[name]
	var own *message.Message
	natstest.Await(e.t, "two nodes to decide for one camera", func() bool {
		time.Sleep(100 * time.Millisecond)
		found := natstest.Where(doubles(e.printed()), func(d *message.Message) bool { return d.Node == name })
		if len(found) > 0 {
			own = found[0]
		}
		return own != nil
	})
	began := time.Now()
	m.sever(false)
	natstest.Await(e.t, "the node to give its camera up", func() bool {
		return slices.ContainsFunc(m.Messages(), func(s *message.Message) bool { return s.Epoch == own.Epoch && s.State == message.Ended })
	})
	e.t.Logf("node back: it gave its camera up after %.1f s", time.Since(began).Seconds())
}

// doubles follows the recipe of docs/fleet.md, and returns the last message of each event to drop.
func doubles(all []*message.Message) (found []*message.Message) {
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

func TestAFleetOutlastsANodeThatIsKilledPausedCutOffOrStopped(t *testing.T) {
	a := setUp(t)
	e := newEstate(t, a, a.waving)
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
	e.rejoin("c")
	e.loseNode("b", "stopped", func(m *member) { must(t, m.Signal(syscall.SIGTERM)) })
	must(t, e.nodes["b"].Wait())
	e.start("b")

	takenOver, late := map[string]bool{}, 0
	stored := e.audit()
	for _, m := range stored {
		if takenOver[m.ID] {
			late++
		}
		takenOver[m.ID] = takenOver[m.ID] || m.Seq == message.TakeoverSeq
	}
	if late == 0 {
		t.Error("nothing that the node decided while it was cut off was stored behind another node's end")
	}
	if !slices.ContainsFunc(doubles(stored), func(m *message.Message) bool { return m.Node == "c" }) {
		t.Error("nothing that the node decided while it was cut off can be told as a double")
	}
}

func TestAFleetOutlastsAServerThatIsKilledPausedOrCutOff(t *testing.T) {
	a := setUp(t)
	e := newEstate(t, a, a.waving)
	signal := func(s os.Signal) func(*natstest.Peer) {
		return func(p *natstest.Peer) { must(t, p.Process.Signal(s)) }
	}
	e.loseServer("killed", (*natstest.Peer).Kill, (*natstest.Peer).Start)
	e.loseServer("paused", signal(syscall.SIGSTOP), signal(syscall.SIGCONT))
	e.loseServer("cut off", func(p *natstest.Peer) { p.Sever(true) }, func(p *natstest.Peer) { p.Sever(false) })
	e.audit()
}
