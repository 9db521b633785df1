package bus_test

import (
	"cmp"
	"errors"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/nats-io/nats.go/jetstream"

	"github.com/kinetrace/kinetrace/stream/bus"
	"github.com/kinetrace/kinetrace/stream/message"
	"github.com/kinetrace/kinetrace/stream/natstest"
	"github.com/kinetrace/kinetrace/stream/subscribe"
)

var events = []string{"actions.*.event.*"}

// obstacle describes a server that cannot store the events of the camera "gate".
type obstacle struct {
	setup  natstest.Setup
	stream *jetstream.StreamConfig // the operator's, named SITE
	// fill is how many bytes another program has stored in the account.
	fill     int
	coreOnly bool

	names   string // what an error must say
	door    bool   // the events of "door" are still stored
	unheard bool   // the events of "gate" cannot even be published
}

var obstacles = map[string]obstacle{
	"max_msgs":         {stream: &jetstream.StreamConfig{MaxMsgs: 1, Discard: jetstream.DiscardNew}, fill: 1, names: "max_msgs"},
	"max_bytes":        {stream: &jetstream.StreamConfig{MaxBytes: 2200, Discard: jetstream.DiscardNew}, fill: 2000, names: "max_bytes"},
	"max_msg_size":     {stream: &jetstream.StreamConfig{MaxMsgSize: 200}, names: "max_msg_size"},
	"one camera":       {stream: &jetstream.StreamConfig{Subjects: []string{"actions.door.event.>"}}, names: "only the subjects actions.door.event.>", door: true},
	"no_ack":           {stream: &jetstream.StreamConfig{NoAck: true}, names: "no_ack"},
	"interest":         {stream: &jetstream.StreamConfig{Retention: jetstream.InterestPolicy}, names: "interest retention"},
	"full account":     {setup: natstest.Setup{Account: "max_file: 4200"}, stream: &jetstream.StreamConfig{}, fill: 4000, names: "max_file"},
	"max_streams":      {setup: natstest.Setup{Account: "max_streams: 1"}, stream: &jetstream.StreamConfig{Subjects: []string{"other"}}, names: "max_streams"},
	"max_payload":      {setup: natstest.Setup{Server: "max_payload: 256"}, stream: &jetstream.StreamConfig{}, names: "max_payload", unheard: true},
	"denied publish":   {setup: natstest.Setup{Permissions: `publish: {deny: "actions.gate.>"}`}, names: "publish on actions.gate.", door: true, unheard: true},
	"denied core_only": {setup: natstest.Setup{Permissions: `publish: {deny: "actions.gate.>"}`}, coreOnly: true, names: "publish on actions.gate.", door: true, unheard: true},
	"denied API":       {setup: natstest.Setup{Permissions: `publish: {deny: "$JS.API.>"}`}, names: "publish on $JS.API."},
	"denied API, kept": {setup: natstest.Setup{Permissions: `publish: {allow: "actions.>"}`}, stream: &jetstream.StreamConfig{Duplicates: shortMemory}, names: "publish on $JS.API."},
	"denied creation":  {setup: natstest.Setup{Permissions: `publish: {deny: "$JS.API.STREAM.CREATE.>"}`}, names: "publish on $JS.API.STREAM.CREATE.kinetrace-actions"},
	"denied inbox":     {setup: natstest.Setup{Permissions: `subscribe: {deny: "_INBOX.>"}`}, names: "subscribe to _INBOX.>"},
}

func (c obstacle) start(t *testing.T) (*natstest.Configured, bus.Options) {
	s := natstest.Configure(t, c.setup)
	o := bus.Options{Options: at(s.Login), CoreOnly: c.coreOnly}
	if c.stream == nil {
		return s, o
	}
	js, config := natstest.Connect(t, s.URL), *c.stream
	if config.Name = "SITE"; config.Subjects == nil {
		config.Subjects = append([]string{"other"}, events...)
	}
	if c.setup.Server != "" { // the client's own request would be too large
		_, err := js.Conn().Request("$JS.API.STREAM.CREATE.SITE", []byte(`{"name":"SITE","subjects":["actions.*.event.*"]}`), natstest.Patience)
		must(t, err)
		return s, o
	}
	_, err := js.CreateStream(t.Context(), config)
	if must(t, err); c.fill > 0 {
		_, err = js.Publish(t.Context(), "other", make([]byte, c.fill))
		must(t, err)
	}
	return s, o
}

// mend corrects the setting as an operator would, while the server is running.
func (c obstacle) mend(t *testing.T, s *natstest.Configured) {
	js := natstest.Connect(t, s.URL)
	var err error
	switch {
	case c.setup != natstest.Setup{}:
		s.Reload(natstest.Setup{})
	case c.stream.Retention == jetstream.InterestPolicy:
		_, err = js.CreateConsumer(t.Context(), "SITE", jetstream.ConsumerConfig{Durable: "alarm"})
	default:
		_, err = js.UpdateStream(t.Context(), jetstream.StreamConfig{Name: "SITE", Subjects: events})
	}
	must(t, err)
}

func mustName(t *testing.T, what string, err error, setting string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), setting) || strings.Contains(err.Error(), "s3cr3t") {
		t.Errorf("%s says %v, which does not name %s", what, err, setting)
	}
}

func awaitCause(t *testing.T, b *bus.Bus, setting string) {
	t.Helper()
	defer func() {
		if t.Failed() {
			t.Logf("%+v", b.Stats())
		}
	}()
	natstest.Await(t, "the bus to name "+setting, func() bool { return strings.Contains(b.Stats().Undelivered, setting) })
}

func undelivered(t *testing.T, b *bus.Bus, camera string) string {
	return publish(t, b, natstest.Status(camera, message.Online))[0].Undelivered
}

// heard returns the event messages that a subscriber has received, once it has caught up.
func heard(t *testing.T, url string, watcher *natstest.Watcher) []*message.Message {
	t.Helper()
	last := natstest.Status(message.NewID()[:6], message.Ended)
	body, err := last.MarshalJSON()
	must(t, errors.Join(err, natstest.Connect(t, url).Conn().Publish(last.Subject("actions"), body)))
	natstest.Await(t, "the subscriber to catch up", func() bool { return slices.ContainsFunc(watcher.Received(0), of(last.Camera)) })
	return natstest.Where(watcher.Received(0), isEvent)
}

// sameByCamera lets the gate and the door overtake each other.
func sameByCamera(t *testing.T, got, want []*message.Message) {
	t.Helper()
	for _, camera := range []string{"gate", "door"} {
		natstest.Same(t, natstest.Where(got, of(camera)), natstest.Where(want, of(camera)))
	}
}

func awaitHeard(t *testing.T, watcher *natstest.Watcher, last *message.Message) {
	t.Helper()
	natstest.Await(t, "a live subscriber to hear "+last.Camera, func() bool {
		return slices.ContainsFunc(watcher.Received(0), func(m *message.Message) bool { return m.Key() == last.Key() })
	})
}

func TestEventsAreKeptUntilABlockingSettingIsCorrected(t *testing.T) {
	t.Parallel()
	for name, c := range obstacles {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s, o := c.start(t)
			watcher := watch(t, s.URL)
			var log natstest.Log
			o.StateDir, o.Logger = t.TempDir(), log.Logger()
			b := open(t, o)
			gate, door := publish(t, b, natstest.Event("gate", 2)...), publish(t, b, natstest.Event("door", 2)...)
			awaitCause(t, b, c.names)
			log.Await(t, c.names)
			if c.door || !c.unheard {
				awaitHeard(t, watcher, door[3])
			}
			if c.door {
				natstest.Await(t, "only the gate to wait", func() bool { return b.Stats().OutboxDepth == len(gate) })
			}
			natstest.Await(t, "the statuses to say which cameras are concerned", func() bool {
				return strings.Contains(undelivered(t, b, "gate"), c.names) && c.door == (undelivered(t, b, "door") == "")
			})

			// Neither waiting nor a restart makes the subscriber receive a message again.
			natstest.Await(t, "some retries", func() bool { return b.Stats().OldestWaiting > 2500*time.Millisecond })
			if err := b.Close(); !errors.Is(err, bus.ErrWaiting) {
				t.Errorf("Close: %v", err)
			}
			b = open(t, o)
			awaitCause(t, b, c.names)
			live := natstest.Where(slices.Concat(gate, door), func(m *message.Message) bool { return !c.unheard || c.door && m.Camera == "door" })
			sameByCamera(t, heard(t, s.URL, watcher), live)

			c.mend(t, s)
			natstest.Await(t, "the bus to recover", func() bool { stats := b.Stats(); return stats.OutboxDepth == 0 && stats.Undelivered == "" })
			stored := heard(t, s.URL, watcher)
			if len(stored) > len(live)+len(gate)+len(door) {
				t.Errorf("a subscriber heard %d messages", len(stored))
			}
			if !c.coreOnly {
				stored = natstest.Stored(t, s.URL)
			}
			sameByCamera(t, stored, slices.Concat(gate, door))
			if strings.Contains(log.String(), "s3cr3t") {
				t.Errorf("the log:\n%s", &log)
			}
		})
	}
}

func streamNames(t *testing.T, url string) (names []string) {
	for name := range natstest.Connect(t, url).StreamNames(t.Context()).Name() {
		names = append(names, name)
	}
	return names
}

// check runs bus.Check, which must leave no trace.
func check(t *testing.T, url string, o bus.Options, cameras ...string) error {
	t.Helper()
	conn, before := natstest.Connect(t, url).Conn(), streamNames(t, url)
	all, err := conn.SubscribeSync("actions.>")
	must(t, errors.Join(err, conn.Flush()))
	o.StateDir = t.TempDir()
	_, checked := bus.Check(t.Context(), o, cameras...)
	must(t, conn.Flush())
	if n, _, _ := all.Pending(); n > 0 || !slices.Equal(streamNames(t, url), before) {
		t.Errorf("Check published %d messages, and left the streams %v", n, streamNames(t, url))
	}
	return checked
}

func runFile(t *testing.T, o bus.Options, messages []*message.Message) error {
	b, err := bus.Open(t.Context(), o)
	if err != nil {
		return err
	}
	for _, m := range messages {
		err = cmp.Or(err, b.Publish(m))
	}
	return cmp.Or(b.Close(), err)
}

func TestCheckAndARunOnFilesNameTheSetting(t *testing.T) {
	t.Parallel()
	for name, c := range obstacles {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s, o := c.start(t)
			mustName(t, "Check", check(t, s.URL, o, "door", "gate"), c.names)
			if c.door {
				must(t, check(t, s.URL, o, "door"))
			}
			mustName(t, "a run on files", runFile(t, o, video("gate", 3)), c.names)
		})
	}
}

func TestStreamAndBucketFitWhatTheServerAllows(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]obstacle{
		"max_bytes_required":    {setup: natstest.Setup{Account: "max_bytes_required: true"}},
		"and a small account":   {setup: natstest.Setup{Account: "max_bytes_required: true, max_file: 8MB"}},
		"and a small server":    {setup: natstest.Setup{Account: "max_bytes_required: true", JetStream: "max_file_store: 64MB"}},
		"and small streams":     {setup: natstest.Setup{Account: "max_bytes_required: true, disk_max_stream_bytes: 1MB"}},
		"an account of 1 GiB":   {setup: natstest.Setup{Account: "max_file: 1GB"}},
		"a server of 1 GiB":     {setup: natstest.Setup{JetStream: "max_file_store: 1GB"}},
		"the documented login":  {setup: natstest.Setup{Permissions: `publish: ["actions.>", "$JS.API.>", "$KV.kinetrace-actions-state.>"], subscribe: "_INBOX.>"`}},
		"our name is another's": {},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s, o := c.start(t)
			if (c.setup == natstest.Setup{}) {
				_, err := natstest.Connect(t, s.URL).CreateStream(t.Context(), jetstream.StreamConfig{Name: "kinetrace-actions", Subjects: []string{"other"}})
				must(t, err)
			}
			must(t, check(t, s.URL, o))
			want := natstest.Event("clip", 1)
			must(t, runFile(t, o, want))
			o.StateDir = t.TempDir()
			b := open(t, o)
			want = append(want, publish(t, b, natstest.Event("door", 1)...)...)
			awaitStored(t, b)
			natstest.Same(t, natstest.Stored(t, s.URL), want)
			awaitState(t, s.URL, "the door", func(s message.CameraState) bool { return s.Camera == "door" })
			must(t, check(t, s.URL, o))
		})
	}
}

func TestAClusterShortOfRoomGetsASmallerStream(t *testing.T) {
	t.Parallel()
	url := natstest.RunCluster(t, "max_file_store: 20MB").URL()
	o := bus.Options{Options: at(url), Replicas: 3}
	must(t, check(t, url, o))
	o.StateDir = t.TempDir()
	b := open(t, o)
	want := publish(t, b, natstest.Event("door", 1)...)
	awaitStored(t, b)
	natstest.Same(t, natstest.Stored(t, url), want)
}

func TestCamerasMayBeSplitAmongStreams(t *testing.T) {
	t.Parallel()
	s := natstest.Configure(t, natstest.Setup{})
	js, o := natstest.Connect(t, s.URL), bus.Options{Options: at(s.URL), StateDir: t.TempDir()}
	var streams []jetstream.Stream
	for _, camera := range []string{"door", "gate"} {
		stream, err := js.CreateStream(t.Context(), jetstream.StreamConfig{Name: camera, Subjects: []string{"actions." + camera + ".>"}})
		must(t, err)
		streams = append(streams, stream)
	}
	must(t, check(t, s.URL, o, "door", "gate"))
	b := open(t, o)
	publish(t, b, slices.Concat(natstest.Event("gate", 1), natstest.Event("door", 1))...)
	awaitStored(t, b)
	for _, stream := range streams {
		if info, err := stream.Info(t.Context()); err != nil || info.State.Msgs != 3 {
			t.Errorf("%+v, %v", info, err)
		}
	}
}

// The limit for each subject is one that the bus does not foresee.
func TestARefusedMessageIsNotTriedAgainUntilTheStreamChanges(t *testing.T) {
	t.Parallel()
	c := obstacle{stream: &jetstream.StreamConfig{MaxMsgsPerSubject: 2, Discard: jetstream.DiscardNew, DiscardNewPerSubject: true}}
	s, o := c.start(t)
	o.StateDir = t.TempDir()
	watcher, b := watch(t, s.URL), open(t, o)
	want := publish(t, b, natstest.Event("gate", 3)...)
	awaitCause(t, b, "max_msgs_per_subject")
	awaitHeard(t, watcher, want[4])
	want = append(want, publish(t, b, natstest.Event("door", 0)...)...)
	natstest.Await(t, "some retries", func() bool { return b.Stats().OldestWaiting > 4*time.Second })
	natstest.Same(t, heard(t, s.URL, watcher), want)
	c.mend(t, s)
	awaitStored(t, b)
	natstest.Same(t, natstest.Stored(t, s.URL), slices.Concat(want[:2], want[5:], want[2:5]))
}

func TestARefusedMessageIsNotRepeatedWheneverAnotherStreamShrinks(t *testing.T) {
	t.Parallel()
	c := obstacle{stream: &jetstream.StreamConfig{MaxMsgsPerSubject: 2, Discard: jetstream.DiscardNew, DiscardNewPerSubject: true}}
	s, o := c.start(t)
	js := natstest.Connect(t, s.URL)
	jobs, err := js.CreateStream(t.Context(), jetstream.StreamConfig{Name: "jobs"})
	must(t, err)
	const length = 8
	for range length {
		_, err := js.Publish(t.Context(), "jobs", make([]byte, 16<<10))
		must(t, err)
	}
	o.StateDir = t.TempDir()
	watcher, b := watch(t, s.URL), open(t, o)
	event := publish(t, b, natstest.Event("gate", 1)...)
	awaitHeard(t, watcher, event[2])
	for i := range uint64(length) {
		natstest.Await(t, "the next retry", func() bool { return b.Stats().OldestWaiting > time.Duration(i+1)*time.Second })
		must(t, jobs.DeleteMsg(t.Context(), i+1))
	}
	if repeats := len(heard(t, s.URL, watcher)) - len(event); repeats > 1 {
		t.Errorf("the refused message was repeated %d times", repeats)
	}
	c.mend(t, s)
	awaitStored(t, b)
}

func TestAFullOutboxMakesRoomSoThatEventsStayLive(t *testing.T) {
	t.Parallel()
	c := obstacles["one camera"]
	s, o := c.start(t)
	var log natstest.Log
	o.StateDir, o.OutboxMegabytes, o.Logger = t.TempDir(), 1, log.Logger()
	watcher, b := watch(t, s.URL), open(t, o)
	want := natstest.Event("gate", 60)
	for i, m := range want {
		m.Bundle = strings.Repeat("b", 30<<10)
		publish(t, b, m)
		watcher.Received(i + 1)
	}
	log.Await(t, "will never be stored")
	c.mend(t, s)
	awaitStored(t, b)
	if dropped := b.Stats().RefusedEvents; dropped == 0 {
		t.Error("no dropped message was counted")
	} else {
		natstest.Same(t, natstest.Stored(t, s.URL), want[dropped:])
	}
}

func TestReplayNeitherHangsNorEmptiesAQueue(t *testing.T) {
	t.Parallel()
	for says, c := range map[string]obstacle{
		"workqueue retention":  {stream: &jetstream.StreamConfig{Retention: jetstream.WorkQueuePolicy}},
		"interest retention":   obstacles["interest"],
		"only some cameras":    obstacles["one camera"],
		"publish on $JS.API.":  obstacles["denied API"],
		"subscribe to _INBOX.": obstacles["denied inbox"],
		"":                     obstacles["max_streams"],
	} {
		t.Run(says, func(t *testing.T) {
			t.Parallel()
			s, o := c.start(t)
			var log natstest.Log
			watcher := natstest.Watch(t, subscribe.Options{Options: o.Options, Since: time.Now(), Logger: log.Logger()}).Subscribed(1)
			log.Await(t, says)
			o.StateDir = t.TempDir()
			b, err := bus.Open(t.Context(), o)
			must(t, err)
			defer b.Close()
			want := publish(t, b, slices.Concat(natstest.Event("gate", 1), natstest.Event("door", 1))...)
			sameByCamera(t, watcher.Received(len(want)), want)
			if c.names == "" {
				awaitStored(t, b)
				natstest.Same(t, natstest.Stored(t, s.URL), want)
				mustName(t, "Check", check(t, s.URL, o), says)
			}
		})
	}
}

func TestWaitingEventsAreReportedWithTheirCause(t *testing.T) {
	t.Parallel()
	s := natstest.New(t)
	var log natstest.Log
	b := open(t, bus.Options{Options: at("nats://s3cr3t@" + s.Address()), StateDir: t.TempDir(), Logger: log.Logger()})
	publish(t, b, natstest.Event("door", 0)...)
	awaitCause(t, b, "cannot connect to NATS at "+s.URL())
	if stats := b.Stats(); stats.OldestWaiting < time.Second || undelivered(t, b, "door") != stats.Undelivered || undelivered(t, b, "yard") != "" {
		t.Errorf("%+v", stats)
	}
	log.Await(t, "events are not being delivered")
	s.Start()
	log.Await(t, "events are being delivered again")
	if stats := b.Stats(); stats.OldestWaiting != 0 || stats.Undelivered != "" {
		t.Errorf("%+v", stats)
	}
}
