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

// loseNATS makes every link go silent, which is the slowest loss to notice.
func (e *estate) loseNATS() {
	for _, m := range e.nodes {
		m.sever(true)
	}
}

// regainNATS mends the links to servers that have just been killed and started, and have no leaders yet.
func (e *estate) regainNATS() {
	for _, peer := range e.cluster {
		peer.Kill()
	}
	for _, peer := range e.cluster {
		peer.Start()
	}
	for _, m := range e.nodes {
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

// watchOutage lets an outage last, and returns the latest times in it at which a
// node was ready, and at which one had not yet logged that it is out of touch.
func (e *estate) watchOutage(began time.Time, length time.Duration) (ready, unlogged time.Duration) {
	for ; time.Since(began) < length; time.Sleep(250 * time.Millisecond) {
		for _, m := range e.nodes {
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
func TestAFleetWatchesOnWhileNATSIsAway(t *testing.T) {
	length := reportTime + 2*time.Second
	if os.Getenv("KINETRACE_SOAK") != "" {
		asked, err := time.ParseDuration(cmp.Or(os.Getenv("KINETRACE_OUTAGE"), "10m"))
		must(t, err)
		length = max(length, asked)
	}
	a := setUp(t)
	e := newEstate(t, a, a.show)
	before, plays := e.awaitCalm(), map[string]int64{}
	for name, m := range before {
		plays[m.Camera] = e.cameras[m.Camera].Plays.Load()
		e.nodes[name].awaitEvent(m.Camera)
	}
	began := time.Now()
	e.loseNATS()
	ready, unlogged := e.watchOutage(began, length)
	if max(ready, unlogged) > reportTime {
		t.Errorf("a node was ready %v into the outage, and one had logged nothing after %v", ready, unlogged)
	}
	var waiting float64
	for _, m := range e.nodes {
		waiting += m.metric("kinetrace_outbox_messages")
	}
	back := time.Now()
	e.regainNATS()
	for _, m := range e.nodes {
		m.Log.Await(t, "back in touch")
	}
	rejoined := time.Since(back)
	e.awaitCalm()
	delivered := time.Since(back)
	time.Sleep(time.Until(back.Add(rejoined + 13*time.Second))) // any node that is to be struck out has been by then

	var gap time.Duration
	var dropped int64
	after, now := e.awaitCalm(), time.Now()
	for name, was := range before {
		node, is := e.nodes[name], after[name]
		node.awaitHTTP("/readyz", http.StatusOK)
		since := natstest.Where(node.Messages(), func(m *message.Message) bool { return m.Time.After(began) })
		opened := e.cameras[was.Camera].Plays.Load() - plays[was.Camera]
		if got := states(since, was.Camera); is.Epoch != was.Epoch || got != "online" || opened > 0 {
			t.Errorf("%s went from epoch %d to %d, was %q, and was opened %d more times", was.Camera, was.Epoch, is.Epoch, got, opened)
		}
		if dropped += is.Dropped - was.Dropped; was.Camera != "yard" { // where nothing moves, there are no windows
			gap = max(gap, longestGap(of(since, was.Camera, message.Window), began, now))
		}
	}
	if gap > 5*time.Second {
		t.Errorf("a camera gave no window for %v", gap)
	}

	stored := e.audit()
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
	if takenOver := slices.ContainsFunc(stored, func(m *message.Message) bool { return m.Seq == message.TakeoverSeq }); takenOver || marked == 0 || len(doubles(stored)) > 0 {
		t.Errorf("%d messages are marked, %d events look doubled, and that one was ended for its node is %v", marked, len(doubles(stored)), takenOver)
	}
	t.Logf("NATS away for %v: every node was unready after %.1f s, and had logged it after %.1f s", length, ready.Seconds(), unlogged.Seconds())
	t.Logf("%d events began, %.0f messages waited in the outboxes, and %d were marked as lapsed", events, waiting, marked)
	t.Logf("the longest time without a window was %.1f s, and %d frames were dropped", gap.Seconds(), dropped)
	t.Logf("the nodes were back in touch %.1f s after the servers started, and had delivered everything by %.1f s", rejoined.Seconds(), delivered.Seconds())
}

func TestNodesThatAreStoppedOrKilledWhileNATSIsAwayLoseNoEvent(t *testing.T) {
	a := setUp(t)
	e := newEstate(t, a, a.waving)
	e.loseNATS()
	for name, signal := range map[string]syscall.Signal{"a": syscall.SIGKILL, "b": syscall.SIGTERM} {
		m := e.nodes[name]
		m.awaitLapsed()
		must(t, m.Signal(signal))
		if err := m.Wait(); signal == syscall.SIGTERM {
			must(t, err)
		}
	}
	e.start("a")
	e.nodes["a"].awaitLapsed() // from its state folder
	e.regainNATS()
	natstest.Await(t, "b's camera to be taken over", func() bool {
		time.Sleep(100 * time.Millisecond)
		for _, m := range e.latest() {
			if m.State != message.Online || m.Lapsed {
				return false
			}
		}
		return true
	})
	e.start("b")
	e.audit()
}

// KINETRACE_PREVIOUS is the path of an earlier release's recognizer.
func TestANodeOfAnEarlierReleaseRunsBesideTheseThroughOutages(t *testing.T) {
	previous := os.Getenv("KINETRACE_PREVIOUS")
	if previous == "" {
		t.Skip("needs KINETRACE_PREVIOUS")
	}
	a := setUp(t)
	e := newEstate(t, a, a.waving)
	e.nodes["a"].stop()
	e.nodes["a"].program = previous // the one that sweeps
	e.start("a")
	e.loseNode("c", "cut off", func(m *member) { m.sever(true) })
	e.rejoin("c")
	e.awaitCalm()
	e.loseNATS()
	e.nodes["b"].awaitLapsed()
	e.regainNATS()
	e.audit()
}
