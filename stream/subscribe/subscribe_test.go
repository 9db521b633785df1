package subscribe_test

import (
	"errors"
	"slices"
	"testing"
	"time"

	"github.com/nats-io/nats-server/v2/server"
	"github.com/nats-io/nats.go"
	"go.uber.org/goleak"

	"github.com/kinetrace/kinetrace/stream/bus"
	"github.com/kinetrace/kinetrace/stream/link"
	"github.com/kinetrace/kinetrace/stream/message"
	"github.com/kinetrace/kinetrace/stream/natstest"
	"github.com/kinetrace/kinetrace/stream/subscribe"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

var must = natstest.Must

func at(url string) link.Options { return link.Options{URL: url} }

// run publishes messages as a run on files does.
func run(t *testing.T, o link.Options, messages ...*message.Message) []*message.Message {
	t.Helper()
	b, err := bus.Open(t.Context(), bus.Options{Options: o})
	must(t, err)
	for _, m := range messages {
		must(t, b.Publish(m))
	}
	must(t, b.Close())
	return messages
}

func TestWatchWaitsForTheServerAndOutlastsItsRestarts(t *testing.T) {
	t.Parallel()
	s := natstest.New(t, natstest.CoreOnly)
	var log natstest.Log
	watcher := natstest.Watch(t, subscribe.Options{Options: at(s.URL()), Logger: log.Logger()})
	log.Await(t, "waiting for NATS")
	var want []*message.Message
	for round := range int64(3) {
		s.Start()
		watcher.Subscribed(round + 1)
		want = append(want, run(t, at(s.URL()), natstest.Event("clip", 2)...)...)
		natstest.Same(t, watcher.Received(len(want)), want)
		s.Stop()
	}
}

func TestWatchTakesItsSubjectAndSkipsForeignBodies(t *testing.T) {
	t.Parallel()
	s := natstest.Run(t, natstest.CoreOnly)
	site := link.Options{URL: s.URL(), Prefix: "site.a"}
	all := natstest.Watch(t, subscribe.Options{Options: site}).Subscribed(1)
	statuses := natstest.Watch(t, subscribe.Options{Options: site, Subject: "site.a.*.status"}).Subscribed(1)
	conn := natstest.Connect(t, s.URL()).Conn()
	must(t, errors.Join(conn.Publish("site.a.door.status", []byte("hello")), conn.Flush()))
	run(t, at(s.URL()), natstest.Window("elsewhere"))
	want := run(t, site, natstest.Window("door"), natstest.Status("door", message.Ended))
	natstest.Same(t, all.Received(2), want)
	natstest.Same(t, statuses.Received(1), want[1:])
}

func TestReplayJoinsLiveEventsWithNoGapOrDouble(t *testing.T) {
	t.Parallel()
	s := natstest.Run(t)
	proxy := natstest.NewProxy(t, s.Address())
	run(t, at(s.URL()), natstest.Event("too early", 1)...)
	since := time.Now()
	want := run(t, at(s.URL()), natstest.Event("door", 300)...)
	watcher := natstest.Watch(t, subscribe.Options{Options: at(proxy.URL()), Since: since})
	for round := range 6 {
		want = append(want, run(t, at(s.URL()), natstest.Event("door", 50)...)...)
		watcher.Received(len(want) - 50)
		if proxy.Cut(); round == 3 {
			s.Stop()
			s.Start()
		}
	}
	want = append(want, run(t, at(s.URL()), natstest.Event("door", 0)...)...)
	watcher.Received(len(want))
	want = append(want, run(t, at(s.URL()), natstest.Window("door"), natstest.Status("door", message.Ended))...)
	natstest.Same(t, watcher.Received(len(want)), want)
}

func TestReplayKeepsToItsSubject(t *testing.T) {
	t.Parallel()
	s := natstest.Run(t)
	since := time.Now()
	early := natstest.Watch(t, subscribe.Options{Options: at(s.URL()), Since: since}).Subscribed(1) // before there is a stream
	gate, door := natstest.Event("gate", 0), natstest.Event("door", 0)
	all := run(t, at(s.URL()), slices.Concat(gate, door)...)
	natstest.Same(t, early.Received(4), all)
	for subject, want := range map[string][]*message.Message{">": all, "actions.door.>": door, "*.door.*.waving": door, "actions.*.event.*": all} {
		watcher := natstest.Watch(t, subscribe.Options{Options: at(s.URL()), Subject: subject, Since: since})
		natstest.Same(t, watcher.Received(len(want)), want)
	}
}

func TestReplaySaysWhenThereIsNothingToReplay(t *testing.T) {
	t.Parallel()
	for subject, s := range map[string]*natstest.Server{"actions.>": natstest.Run(t, natstest.CoreOnly), "actions.*.status": natstest.Run(t)} {
		var log natstest.Log
		watcher := natstest.Watch(t, subscribe.Options{Options: at(s.URL()), Subject: subject, Since: time.Now(), Logger: log.Logger()}).Subscribed(1)
		log.Await(t, "nothing to replay")
		want := run(t, at(s.URL()), natstest.Status("door", message.Online))
		natstest.Same(t, watcher.Received(1), want)
	}
}

func TestWatchReturnsPermanentErrors(t *testing.T) {
	t.Parallel()
	s := natstest.Run(t, func(o *server.Options) { o.Authorization = "s3cret" })
	errHandler := errors.New("output is closed")
	handle := func(subscribe.Received) error { return errHandler }
	if err := subscribe.Watch(t.Context(), subscribe.Options{Options: at(s.URL())}, handle); !errors.Is(err, nats.ErrAuthorization) {
		t.Errorf("without the token: %v", err)
	}
	o := subscribe.Options{Options: link.Options{URL: s.URL(), Token: "s3cret"}, Since: time.Now()}
	run(t, o.Options, natstest.Event("door", 5)...)
	if err := subscribe.Watch(t.Context(), o, handle); !errors.Is(err, errHandler) {
		t.Errorf("with a failing handler: %v", err)
	}
	for _, o.Subject = range []string{"a..b", "a.>.b", "a b"} {
		if err := subscribe.Watch(t.Context(), o, handle); err == nil {
			t.Errorf("accepted %q", o.Subject)
		}
	}
}

func TestParseSince(t *testing.T) {
	t.Parallel()
	now := time.Date(2030, 1, 31, 12, 0, 0, 0, time.FixedZone("", 3600))
	for text, ago := range map[string]time.Duration{
		"90m": 90 * time.Minute, "2030-01-31T10:00:00Z": time.Hour, "2030-01-31 10:00": 2 * time.Hour, "2030-01-31": 12 * time.Hour,
	} {
		if got, err := subscribe.ParseSince(text, now); now.Sub(got) != ago {
			t.Errorf("%s: %v, %v", text, got, err)
		}
	}
	for _, text := range []string{"", "-1h", "yesterday", "10"} {
		if got, err := subscribe.ParseSince(text, now); err == nil {
			t.Errorf("%q: %v", text, got)
		}
	}
}
