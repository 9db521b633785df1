package bus_test

import (
	"errors"
	"flag"
	"fmt"
	"math"
	"os"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/nats-io/nats-server/v2/server"
	"go.uber.org/goleak"
	"go.yaml.in/yaml/v3"

	"github.com/kinetrace/kinetrace/stream/bus"
	"github.com/kinetrace/kinetrace/stream/link"
	"github.com/kinetrace/kinetrace/stream/message"
	"github.com/kinetrace/kinetrace/stream/natstest"
	"github.com/kinetrace/kinetrace/stream/subscribe"
)

func TestMain(m *testing.M) {
	if dir := os.Getenv(childDir); dir != "" {
		fmt.Fprintln(os.Stderr, publishForEver(dir, os.Getenv(childURL)))
		os.Exit(1)
	}
	natstest.ServeIfAsked()
	// The tests mostly wait, so more can run than there are cores.
	if err := flag.Set("test.parallel", "16"); err != nil {
		panic(err)
	}
	// A server that is stopped as it creates a stream leaves that stream's goroutines behind.
	const inServer = "github.com/nats-io/nats-server/v2/server"
	goleak.VerifyTestMain(m, goleak.IgnoreTopFunction(inServer+".(*fileStore).flushStreamStateLoop"), goleak.IgnoreTopFunction(inServer+"/ats.Register.func1"))
}

const anyPort = "127.0.0.1:0"

var must = natstest.Must

func at(url string) link.Options { return link.Options{URL: url} }

func open(t testing.TB, o bus.Options) *bus.Bus {
	t.Helper()
	b, err := bus.Open(t.Context(), o)
	must(t, err)
	t.Cleanup(func() { must(t, b.Close()) })
	return b
}

func publish(t testing.TB, b *bus.Bus, messages ...*message.Message) []*message.Message {
	t.Helper()
	for _, m := range messages {
		must(t, b.Publish(m))
	}
	return messages
}

func watch(t *testing.T, url string) *natstest.Watcher {
	t.Helper()
	return natstest.Watch(t, subscribe.Options{Options: at(url)}).Subscribed(1)
}

func isEvent(m *message.Message) bool { return m.Type.IsEvent() }

func of(camera string) func(*message.Message) bool {
	return func(m *message.Message) bool { return m.Camera == camera }
}

// video returns the messages of a file with so many events.
func video(camera string, events int) []*message.Message {
	messages := []*message.Message{natstest.Status(camera, message.Online)}
	for range events {
		for _, m := range natstest.Event(camera, 2) {
			messages = append(messages, natstest.Window(camera), m)
		}
	}
	return append(messages, natstest.Status(camera, message.Ended))
}

func TestEmbeddedServerHandsOverAWholeRunBeforeItStops(t *testing.T) {
	t.Parallel()
	b := open(t, bus.Options{Listen: anyPort})
	watcher := watch(t, b.URL())
	videos := map[string][]*message.Message{"a": video("a", 500), "b.*": video("b.*", 500)}
	var cameras sync.WaitGroup
	for _, messages := range videos {
		cameras.Go(func() {
			for _, m := range messages {
				if err := b.Publish(m); err != nil {
					t.Error(err)
				}
			}
		})
	}
	cameras.Wait()
	must(t, b.Close())
	got := watcher.Received(2 * len(videos["a"]))
	for camera, want := range videos {
		natstest.Same(t, natstest.Where(got, of(camera)), want)
	}
	if err := b.Publish(natstest.Window("a")); !errors.Is(err, bus.ErrClosed) {
		t.Errorf("Publish after Close: %v", err)
	}
}

func TestFileRunStoresItsEventsOnAnOutsideServer(t *testing.T) {
	t.Parallel()
	// The server has less room than the stream would like.
	s := natstest.Run(t, func(o *server.Options) { o.JetStreamMaxStore = 16 << 20 })
	watcher := watch(t, s.URL())
	b := open(t, bus.Options{Options: at(s.URL())})
	if stats := b.Stats(); !stats.Connected || !stats.Storing {
		t.Errorf("stats: %+v", stats)
	}
	want := publish(t, b, video("clip", 150)...)
	must(t, b.Close())
	natstest.Same(t, watcher.Received(len(want)), want)
	natstest.Same(t, natstest.Stored(t, s.URL()), natstest.Where(want, isEvent))
}

func TestWithoutJetStreamEventsArePublishedAndTheLogSaysSo(t *testing.T) {
	t.Parallel()
	for name, stateDir := range map[string]string{"files": "", "cameras": t.TempDir()} {
		t.Run(name, func(t *testing.T) {
			s := natstest.Run(t, natstest.CoreOnly)
			watcher := watch(t, s.URL())
			var log natstest.Log
			b := open(t, bus.Options{Options: at(s.URL()), StateDir: stateDir, Logger: log.Logger()})
			log.Await(t, "cannot be replayed")
			want := publish(t, b, natstest.Event("door", 3)...)
			must(t, b.Close())
			natstest.Same(t, watcher.Received(len(want)), want)
			if n := strings.Count(log.String(), "\n"); n != 1 {
				t.Errorf("want one line of log, got\n%s", &log)
			}
		})
	}
}

func TestFileRunFailsWithoutItsServerAndShowsNoPassword(t *testing.T) {
	t.Parallel()
	address := natstest.New(t).Address()
	_, err := bus.Open(t.Context(), bus.Options{Options: at("nats://ann:hunter2@" + address)})
	if err == nil || !strings.Contains(err.Error(), address) || strings.Contains(err.Error(), "hunter2") {
		t.Errorf("got %v", err)
	}
}

func TestFileRunSaysWhenItLostItsServer(t *testing.T) {
	t.Parallel()
	s := natstest.Run(t)
	b := open(t, bus.Options{Options: at(s.URL())})
	s.Stop()
	natstest.Await(t, "Publish to fail", func() bool { return b.Publish(natstest.Window("clip")) != nil })
	if err := b.Close(); err == nil || !strings.Contains(err.Error(), "may lack") {
		t.Errorf("Close: %v", err)
	}
}

func TestFileRunSaysWhenItMayNotPublish(t *testing.T) {
	t.Parallel()
	s := natstest.Run(t, func(o *server.Options) {
		o.Users = []*server.User{{Username: "ann", Password: "pw", Permissions: &server.Permissions{
			Publish: &server.SubjectPermission{Allow: []string{"other.>"}},
		}}}
	})
	b := open(t, bus.Options{Options: at("ann:pw@" + s.Address()), CoreOnly: true})
	publish(t, b, natstest.Window("clip"))
	if err := b.Close(); err == nil || !strings.Contains(err.Error(), "actions.clip.window.waving") {
		t.Errorf("Close: %v", err)
	}
}

func TestMalformedMessageIsAnErrorAndHarmsNoOther(t *testing.T) {
	t.Parallel()
	b := open(t, bus.Options{Listen: anyPort})
	watcher := watch(t, b.URL())
	notANumber := natstest.Window("clip")
	notANumber.Confidence = math.NaN()
	for _, bad := range []*message.Message{notANumber, natstest.Window(""), natstest.Window(strings.Repeat("x", 256))} {
		if b.Publish(bad) == nil {
			t.Errorf("published %+v", bad)
		}
	}
	longest := natstest.Window(strings.Repeat(".", message.MaxNameBytes))
	longest.Label = longest.Camera
	want := publish(t, b, longest)
	natstest.Same(t, watcher.Received(1), want)
}

func TestOptionsReadFromYAML(t *testing.T) {
	t.Parallel()
	var got bus.Options
	must(t, yaml.Unmarshal([]byte("{url: 'tls://hub', nkey_file: k, tls: {ca_file: ca}, retention: 48h, outbox_megabytes: 8}"), &got))
	want := bus.Options{
		Options:   link.Options{URL: "tls://hub", NKeyFile: "k", TLS: link.TLS{CAFile: "ca"}},
		Retention: 48 * time.Hour, OutboxMegabytes: 8,
	}
	if got != want {
		t.Errorf("got %#v", got)
	}
}

func TestCheckRefusesOptionsThatCannotWork(t *testing.T) {
	t.Parallel()
	for want, o := range map[string]bus.Options{
		"prefix":            {Options: link.Options{Prefix: "a.*"}},
		"negative":          {OutboxMegabytes: -1},
		"outside cluster":   {Replicas: 3},
		"needs credentials": {Listen: "0.0.0.0:0"},
		"at least a minute": {Retention: 30},
	} {
		if err := o.Check(); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want an error about %s", err, want)
		}
	}
}

func BenchmarkOpenForFiles(b *testing.B) {
	for b.Loop() {
		opened := open(b, bus.Options{Listen: anyPort})
		b.StopTimer()
		must(b, opened.Close())
		b.StartTimer()
	}
}

func BenchmarkWindowOfAFile(b *testing.B) {
	opened, window := open(b, bus.Options{Listen: anyPort}), natstest.Window("clip")
	publish(b, opened, slices.Repeat([]*message.Message{window}, 2000)...) // outlasts the head start
	for b.Loop() {
		publish(b, opened, window)
	}
}

func BenchmarkEventOfACamera(b *testing.B) {
	opened := open(b, bus.Options{Listen: anyPort, StateDir: b.TempDir()})
	update := publish(b, opened, natstest.Event("door", 1)[:2]...)[1]
	for b.Loop() {
		update.Seq++
		publish(b, opened, update)
	}
}
