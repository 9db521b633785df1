package bus_test

import (
	"errors"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/kinetrace/kinetrace/stream/bus"
	"github.com/kinetrace/kinetrace/stream/bus/outbox"
	"github.com/kinetrace/kinetrace/stream/message"
	"github.com/kinetrace/kinetrace/stream/natstest"
	"github.com/kinetrace/kinetrace/stream/subscribe"
)

// shortMemory is a deduplication window that every outage here outlasts.
const shortMemory = 100 * time.Millisecond

func awaitStored(t *testing.T, b *bus.Bus) {
	t.Helper()
	natstest.Await(t, "an empty outbox", func() bool { s := b.Stats(); return s.Storing && s.OutboxDepth == 0 })
}

func awaitDisconnected(t *testing.T, b *bus.Bus) {
	t.Helper()
	natstest.Await(t, "the link to be seen down", func() bool { return !b.Stats().Connected })
}

func TestRecognizersShareAStreamAndSubscribersSeeEachEventOnce(t *testing.T) {
	t.Parallel()
	s := natstest.Run(t)
	watcher := watch(t, s.URL())
	var buses [3]*bus.Bus
	for i := range buses {
		buses[i] = open(t, bus.Options{Options: at(s.URL()), StateDir: t.TempDir()})
	}
	events := [...][]*message.Message{natstest.Event("camera1", 20), natstest.Event("camera1", 20), natstest.Event("camera1", 20)}
	for seq := range events[0] {
		for i, b := range buses {
			publish(t, b, events[i][seq])
		}
	}
	for _, b := range buses {
		awaitStored(t, b)
	}
	publish(t, buses[0], natstest.Window("last")) // whatever was repeated comes before it
	seen, stored := watcher.Received(3*22+1), natstest.Stored(t, s.URL())
	for _, want := range events {
		same := func(m *message.Message) bool { return m.ID == want[0].ID }
		natstest.Same(t, natstest.Where(seen, same), want)
		natstest.Same(t, natstest.Where(stored, same), want)
	}
}

func TestOutageDropsWindowsAndKeepsEvents(t *testing.T) {
	t.Parallel()
	outage := 3 * shortMemory
	if os.Getenv("KINETRACE_SOAK") != "" {
		outage = time.Minute
	}
	s := natstest.Run(t)
	natstest.CreateStream(t, s.URL(), shortMemory)
	b := open(t, bus.Options{Options: at(s.URL()), StateDir: t.TempDir()})
	want := publish(t, b, natstest.Event("door", 30)...)
	s.Stop() // with some of them under way
	awaitDisconnected(t, b)
	var windows uint64
	for end := time.Now().Add(outage); windows == 0 || time.Now().Before(end); time.Sleep(50 * time.Millisecond) {
		want = append(want, publish(t, b, natstest.Event("door", 1)...)...)
		publish(t, b, natstest.Window("door"))
		windows++
	}
	if stats := b.Stats(); stats.DroppedWindows != windows || stats.OutboxDepth < 3*int(windows) || stats.Storing {
		t.Errorf("after %d windows: %+v", windows, stats)
	}
	s.Start()
	awaitStored(t, b)
	natstest.Same(t, natstest.Stored(t, s.URL()), want)
	t.Logf("%d messages were stored once and in order across an outage of %v", len(want), outage)
}

func TestEventWhoseAcknowledgementWasLostIsNotStoredAgain(t *testing.T) {
	t.Parallel()
	s := natstest.Run(t)
	natstest.CreateStream(t, s.URL(), shortMemory)
	watcher := watch(t, s.URL())
	proxy := natstest.NewProxy(t, s.Address())
	b := open(t, bus.Options{Options: at(proxy.URL()), StateDir: t.TempDir()})
	awaitStored(t, b)

	// Another recognizer writes to the same subject before and after.
	other := open(t, bus.Options{Options: at(s.URL()), StateDir: t.TempDir()})
	ours, theirs := natstest.Event("door", 0), natstest.Event("door", 0)
	publish(t, other, theirs[0])
	watcher.Received(1)
	proxy.LoseReplies.Store(true)
	publish(t, b, ours...)
	watcher.Received(2)
	publish(t, other, theirs[1])
	awaitStored(t, other)

	awaitDisconnected(t, b) // by unanswered pings alone, long after the server forgot the id
	proxy.LoseReplies.Store(false)
	awaitStored(t, b)
	want := []*message.Message{theirs[0], ours[0], theirs[1], ours[1]}
	natstest.Same(t, natstest.Stored(t, s.URL()), want)
	natstest.Same(t, watcher.Received(4), want)
}

func TestEventThatNeverArrivedIsSentAgain(t *testing.T) {
	t.Parallel()
	s := natstest.Run(t)
	proxy := natstest.NewProxy(t, s.Address())
	b := open(t, bus.Options{Options: at(proxy.URL()), StateDir: t.TempDir()})
	awaitStored(t, b)
	proxy.LoseRequests.Store(true)
	want := publish(t, b, natstest.Event("door", 5)...)
	proxy.Cut()
	proxy.LoseRequests.Store(false)
	awaitStored(t, b)
	natstest.Same(t, natstest.Stored(t, s.URL()), want)
}

func TestEventsWaitForAJetStreamThatHasGoneMissing(t *testing.T) {
	t.Parallel()
	s := natstest.Run(t)
	var log natstest.Log
	b := open(t, bus.Options{Options: at(s.URL()), StateDir: t.TempDir(), Logger: log.Logger()})
	awaitStored(t, b)
	s.Stop()
	awaitDisconnected(t, b)
	want := publish(t, b, natstest.Event("door", 1)...)
	s.Start(natstest.CoreOnly)
	log.Await(t, "no JetStream any more")
	s.Stop()
	s.Start()
	awaitStored(t, b)
	natstest.Same(t, natstest.Stored(t, s.URL()), want)
}

func TestEventsGoLiveWhenJetStreamStaysMissingAndAreStillStored(t *testing.T) {
	t.Parallel()
	s := natstest.Run(t)
	b := open(t, bus.Options{Options: at(s.URL()), StateDir: t.TempDir()})
	awaitStored(t, b)
	s.Stop()
	awaitDisconnected(t, b)
	s.Start(natstest.CoreOnly)
	watcher := watch(t, s.URL())
	want := publish(t, b, natstest.Event("door", 1)...)
	natstest.Same(t, watcher.Received(len(want)), want)
	awaitCause(t, b, "nats.core_only")
	s.Stop()
	s.Start()
	awaitStored(t, b)
	natstest.Same(t, natstest.Stored(t, s.URL()), want)
}

func TestDeletedStreamIsMadeAgain(t *testing.T) {
	t.Parallel()
	s := natstest.Run(t)
	b := open(t, bus.Options{Options: at(s.URL()), StateDir: t.TempDir()})
	publish(t, b, natstest.Event("door", 5)...)
	awaitStored(t, b)
	must(t, natstest.Connect(t, s.URL()).DeleteStream(t.Context(), "kinetrace-actions"))
	want := publish(t, b, natstest.Event("door", 1)...)
	awaitStored(t, b)
	natstest.Same(t, natstest.Stored(t, s.URL()), want)
}

func TestCameraRunStartsWithoutItsServerAndTheNextRunSendsWhatWaited(t *testing.T) {
	t.Parallel()
	s := natstest.New(t)
	var log natstest.Log
	o := bus.Options{Options: at("nats://s3cret@" + s.Address()), StateDir: t.TempDir(), Logger: log.Logger()}
	earlier := o
	earlier.Prefix = "renamed.since"
	b := open(t, earlier)
	want := publish(t, b, natstest.Event("door", 1)...)
	log.Await(t, "waiting for NATS")
	err := b.Close()
	if !errors.Is(err, bus.ErrWaiting) || !strings.Contains(err.Error(), "3 messages") {
		t.Errorf("Close: %v", err)
	}
	b = open(t, o)
	s.Start()
	awaitStored(t, b)
	natstest.Same(t, natstest.Stored(t, s.URL()), want)
	if strings.Contains(log.String()+b.URL(), "s3cret") {
		t.Errorf("the token shows in %s or\n%s", b.URL(), &log)
	}
}

func TestEmbeddedServerKeepsEventsInTheLockedStateFolder(t *testing.T) {
	t.Parallel()
	o := bus.Options{Listen: anyPort, StateDir: t.TempDir()}
	b := open(t, o)
	if _, err := bus.Open(t.Context(), o); !errors.Is(err, outbox.ErrLocked) {
		t.Errorf("second Open: %v", err)
	}
	unended := natstest.Event("door", 1)[:2]
	want := publish(t, b, append(natstest.Event("door", 1), unended...)...)
	must(t, b.Close())

	b = open(t, o)
	ends, err := b.Recover()
	must(t, err)
	if len(ends) != 1 || ends[0].Reason != message.Recovered || ends[0].Key() != unended[0].ID+".2" {
		t.Fatalf("recovered %+v", ends)
	}
	awaitStored(t, b)
	natstest.Same(t, natstest.Stored(t, b.URL()), append(want, ends...))
	awaitState(t, b.URL(), "no open event", func(s message.CameraState) bool { return len(s.Events) == 0 })
}

func TestFullOutboxIsReportedAndStillEndsOpenEvents(t *testing.T) {
	t.Parallel()
	s := natstest.New(t)
	var log natstest.Log
	b := open(t, bus.Options{Options: at(s.URL()), StateDir: t.TempDir(), OutboxMegabytes: 1, Logger: log.Logger()})
	began, late := natstest.Event("door", 100), natstest.Event("door", 1)
	for _, m := range append(late, began...) {
		m.Bundle = strings.Repeat("b", 50<<10)
	}
	var want []*message.Message
	for _, m := range began[:101] {
		if b.Publish(m) == nil {
			want = append(want, m)
		}
	}
	for _, m := range late {
		if err := b.Publish(m); !errors.Is(err, bus.ErrRefused) {
			t.Errorf("%s of a late event: %v", m.Type, err)
		}
	}
	want = append(want, publish(t, b, began[101])...)
	if stats := b.Stats(); !stats.Refusing || stats.OutboxDepth != 21 || stats.RefusedEvents != 81+3 {
		t.Errorf("stats: %+v", stats)
	}
	log.Await(t, `level=ERROR msg="events are being lost" error="the outbox is full`)

	s.Start()
	awaitStored(t, b)
	natstest.Await(t, "the bus to be ready again", func() bool { return !b.Stats().Refusing })
	want = append(want, publish(t, b, natstest.Event("door", 0)...)...)
	must(t, b.Close())
	natstest.Same(t, natstest.Stored(t, s.URL()), want)
}

func awaitState(t *testing.T, url, what string, holds func(message.CameraState) bool) {
	t.Helper()
	natstest.Await(t, "a state with "+what, func() bool {
		states, err := subscribe.States(t.Context(), at(url))
		return err == nil && len(states) == 1 && holds(states[0])
	})
}

func TestLateSubscriberFindsEachCamerasState(t *testing.T) {
	t.Parallel()
	const camera = "front door.*"
	s := natstest.Run(t)
	b := open(t, bus.Options{Options: at(s.URL()), StateDir: t.TempDir()})
	event := natstest.Event(camera, 0)
	publish(t, b, natstest.Status(camera, message.Online), event[0])
	awaitState(t, s.URL(), "an open event", func(s message.CameraState) bool {
		return s.Camera == camera && len(s.Events) == 1 && s.Events[0].ID == event[0].ID && s.Status.State == message.Online
	})
	s.Stop()
	publish(t, b, event[1], natstest.Status(camera, message.Offline))
	s.Start()
	awaitState(t, s.URL(), "what changed in the outage", func(s message.CameraState) bool {
		return len(s.Events) == 0 && s.Status.State == message.Offline
	})
}

func TestCloseDeliversTheLastMessagesOfACameraRun(t *testing.T) {
	t.Parallel()
	b := open(t, bus.Options{Listen: anyPort, StateDir: t.TempDir()})
	watcher := watch(t, b.URL())
	want := publish(t, b, video("door", 5)...)
	must(t, b.Close())
	got := watcher.Received(len(want))
	for _, kind := range []func(*message.Message) bool{isEvent, func(m *message.Message) bool { return !isEvent(m) }} {
		natstest.Same(t, natstest.Where(got, kind), natstest.Where(want, kind))
	}
}

// The check for leaked goroutines in TestMain covers these reconnects too.
func TestManyCutsLoseAndRepeatNothing(t *testing.T) {
	t.Parallel()
	s := natstest.Run(t)
	proxy := natstest.NewProxy(t, s.Address())
	b := open(t, bus.Options{Options: at(proxy.URL()), StateDir: t.TempDir()})
	var want []*message.Message
	for range 50 {
		awaitStored(t, b)
		want = append(want, publish(t, b, natstest.Event("door", 1)...)...)
		proxy.Cut()
	}
	awaitStored(t, b)
	natstest.Same(t, natstest.Stored(t, s.URL()), want)
}
