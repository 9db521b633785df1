package main

import (
	"cmp"
	"net/http"
	"os"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/kinetrace/kinetrace/stream/message"
	"github.com/kinetrace/kinetrace/stream/natstest"
)

// reportTime is how soon a fault must be reported.
const reportTime = 15 * time.Second

// loseNATS makes every link drop its data silently, which is the failure that takes longest to
// notice.
func (f *testFleet) loseNATS() {
	for _, m := range f.nodes {
		m.sever(true)
	}
}

// regainNATS kills and restarts the servers, and restores the links before the servers have elected
// leaders.
func (f *testFleet) regainNATS() {
	for _, peer := range f.cluster {
		peer.Kill()
	}
	for _, peer := range f.cluster {
		peer.Start()
	}
	for _, m := range f.nodes {
		m.sever(false)
	}
}

func (r running) ready() bool {
	response, err := http.Get(r.URL() + "/readyz")
	must(r.t, err)
	must(r.t, response.Body.Close())
	return response.StatusCode == http.StatusOK
}

// awaitLapsed waits until a node has printed an event message that is marked as lapsed.
func (r running) awaitLapsed() {
	r.t.Helper()
	natstest.Await(r.t, "an event under a lapsed lease", func() bool {
		return slices.ContainsFunc(r.Messages(), func(m *message.Message) bool { return m.Type.IsEvent() && m.Lapsed })
	})
}

// watchOutage polls the nodes for the length of an outage. It returns the last time at which a node
// was still ready, and the last time at which one had not yet logged the outage.
func (f *testFleet) watchOutage(began time.Time, length time.Duration) (ready, unlogged time.Duration) {
	for ; time.Since(began) < length; time.Sleep(250 * time.Millisecond) {
		for _, m := range f.nodes {
			at := time.Since(began)
			if m.ready() {
				ready = at
			}
			if !strings.Contains(m.Log.String(), "under lapsed leases") {
				unlogged = at
			}
		}
	}
	return ready, unlogged
}

// longestGap returns the longest time without one of these messages.
func longestGap(all []*message.Message, from, to time.Time) (gap time.Duration) {
	for _, m := range all {
		if m.Time.After(from) && m.Time.Before(to) {
			gap, from = max(gap, m.Time.Sub(from)), m.Time
		}
	}
	return max(gap, to.Sub(from))
}

// With KINETRACE_SOAK set, NATS is away for KINETRACE_OUTAGE or else ten minutes.
func TestAFleetKeepsWatchingWhileNATSIsDown(t *testing.T) {
	length := reportTime + 2*time.Second
	if os.Getenv("KINETRACE_SOAK") != "" {
		asked, err := time.ParseDuration(cmp.Or(os.Getenv("KINETRACE_OUTAGE"), "10m"))
		must(t, err)
		length = max(length, asked)
	}
	a := setUp(t)
	f := newTestFleet(t, a, a.show)
	before, plays := f.awaitSettled(), map[string]int64{}
	for name, m := range before {
		plays[m.Camera] = f.cameras[m.Camera].Plays.Load()
		f.nodes[name].awaitEvent(m.Camera)
	}
	began := time.Now()
	f.loseNATS()
	ready, unlogged := f.watchOutage(began, length)
	if max(ready, unlogged) > reportTime {
		t.Errorf("a node was ready %v into the outage, and one had logged nothing after %v", ready, unlogged)
	}
	var waiting float64
	for _, m := range f.nodes {
		waiting += m.metric("kinetrace_outbox_messages")
	}
	back := time.Now()
	f.regainNATS()
	for _, m := range f.nodes {
		m.Log.Await(t, "back in touch")
	}
	rejoined := time.Since(back)
	f.awaitSettled()
	delivered := time.Since(back)
	f.checkLeases("after the outage", before, f.awaitHeartbeats(time.Now(), f.cluster[:]...))

	var gap time.Duration
	var dropped int64
	after, now := f.awaitSettled(), time.Now()
	for name, was := range before {
		node, is := f.nodes[name], after[name]
		node.awaitHTTP("/readyz", http.StatusOK)
		since := natstest.Where(node.Messages(), func(m *message.Message) bool { return m.Time.After(began) })
		opened := f.cameras[was.Camera].Plays.Load() - plays[was.Camera]
		if got := states(since, was.Camera); is.Epoch != was.Epoch || got != "online" || opened > 0 {
			t.Errorf("%s went from epoch %d to %d, was %q, and was opened %d more times", was.Camera, was.Epoch, is.Epoch, got, opened)
		}
		if dropped += is.Dropped - was.Dropped; was.Camera != "yard" { // the yard has still periods, which give no windows
			gap = max(gap, longestGap(of(since, was.Camera, message.Window), began, now))
		}
	}
	if gap > 5*time.Second {
		t.Errorf("a camera gave no window for %v", gap)
	}

	stored := f.audit()
	var events, marked int
	for _, m := range natstest.Where(stored, func(m *message.Message) bool { return m.Time.After(began) && m.Time.Before(now) }) {
		if m.Reason != "" && m.Reason != message.Finished {
			t.Errorf("an event was cut short: %+v", m)
		}
		if m.Type == message.Start {
			events++
		}
		if m.Lapsed {
			marked++
		}
	}
	if takenOver := slices.ContainsFunc(stored, func(m *message.Message) bool { return m.Seq == message.TakeoverSeq }); takenOver || marked == 0 || len(duplicates(stored)) > 0 {
		t.Errorf("%d messages are marked, %d events look like duplicates, and an event was ended by another node: %v", marked, len(duplicates(stored)), takenOver)
	}
	t.Logf("NATS away for %v: every node was unready after %.1f s, and had logged it after %.1f s", length, ready.Seconds(), unlogged.Seconds())
	t.Logf("%d events began, %.0f messages waited in the outboxes, and %d were marked as lapsed", events, waiting, marked)
	t.Logf("the longest time without a window was %.1f s, and %d frames were dropped", gap.Seconds(), dropped)
	t.Logf("the nodes were back in touch %.1f s after the servers started, and had delivered everything by %.1f s", rejoined.Seconds(), delivered.Seconds())
}

func TestNodesThatAreStoppedOrKilledWhileNATSIsDownLoseNoEvent(t *testing.T) {
	a := setUp(t)
	f := newTestFleet(t, a, a.waving)
	f.loseNATS()
	for name, signal := range map[string]syscall.Signal{"a": syscall.SIGKILL, "b": syscall.SIGTERM} {
		m := f.nodes[name]
		m.awaitLapsed()
		must(t, m.Signal(signal))
		if err := m.Wait(); signal == syscall.SIGTERM {
			must(t, err)
		}
	}
	f.start("a")
	f.nodes["a"].awaitLapsed() // from its state folder
	f.regainNATS()
	natstest.Await(t, "b's camera to be taken over", func() bool {
		time.Sleep(100 * time.Millisecond)
		for _, m := range f.latest() {
			if m.State != message.Online || m.Lapsed {
				return false
			}
		}
		return true
	})
	f.start("b")
	f.audit()
}

// KINETRACE_PREVIOUS is the path of an earlier release's recognizer.
func TestANodeOfAnEarlierReleaseRunsBesideTheseThroughOutages(t *testing.T) {
	previous := os.Getenv("KINETRACE_PREVIOUS")
	if previous == "" {
		t.Skip("needs KINETRACE_PREVIOUS")
	}
	a := setUp(t)
	f := newTestFleet(t, a, a.waving)
	f.nodes["a"].stop()
	f.nodes["a"].program = previous // a is the sweeper
	f.start("a")
	f.loseNode("c", "cut off", func(m *fleetNode) { m.sever(true) })
	f.rejoin("c")
	f.awaitSettled()
	f.loseNATS()
	f.nodes["b"].awaitLapsed()
	f.regainNATS()
	f.audit()
}
