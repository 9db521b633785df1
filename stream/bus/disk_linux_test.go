package bus_test

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/nats-io/nats-server/v2/server"

	"github.com/kinetrace/kinetrace/stream/bus"
	"github.com/kinetrace/kinetrace/stream/message"
	"github.com/kinetrace/kinetrace/stream/natstest"
	"github.com/kinetrace/kinetrace/stream/subscribe"
)

const noSpace = "no space left on device"

func awaitWell(t *testing.T, b *bus.Bus) {
	t.Helper()
	awaitStored(t, b)
	natstest.Await(t, "the bus to be well", func() bool { s := b.Stats(); return !s.Refusing && s.Undelivered == "" })
}

func TestEventsAreHeardOnceAndStoredOnceWhileTheDiskFillsAndEmpties(t *testing.T) {
	t.Parallel()
	disk := natstest.NewDisk(t, 16)
	var log natstest.Log
	o := bus.Options{Listen: anyPort, StateDir: disk.Dir, Logger: log.Logger()}
	b := open(t, o)
	watcher := watch(t, b.URL())
	replay := natstest.Watch(t, subscribe.Options{Options: at(b.URL()), Since: time.Now()})
	var want []*message.Message
	for _, updates := range []int{30, 3000} { // within the reserve, and beyond it
		want = append(want, publish(t, b, natstest.Event("door", 1)...)...)
		awaitWell(t, b)
		disk.Fill()
		want = append(want, publish(t, b, natstest.Event("door", updates)...)...)
		watcher.Received(len(want))
		awaitCause(t, b, noSpace)
		if stats := b.Stats(); stats.Refusing != (updates > 1000) || stats.RefusedEvents > 0 || stats.Storing || !strings.Contains(undelivered(t, b, "door"), noSpace) {
			t.Errorf("after %d updates: %+v", updates, stats)
		}
		_, err := bus.Check(t.Context(), o)
		mustName(t, "Check", err, "is full")
		disk.Free()
		awaitWell(t, b)
	}
	natstest.Same(t, heard(t, b.URL(), watcher), want)
	natstest.Same(t, natstest.Stored(t, b.URL()), want)
	natstest.Await(t, "the replay to catch up", func() bool { return len(natstest.Where(replay.Received(0), isEvent)) >= len(want) })
	natstest.Same(t, natstest.Where(replay.Received(0), isEvent), want)
	log.Await(t, "events are being delivered again")
	_, err := bus.Check(t.Context(), o)
	must(t, err)
}

func TestARunStartsOnAFullDisk(t *testing.T) {
	t.Parallel()
	for _, name := range []string{"the first", "a later one"} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			disk := natstest.NewDisk(t, 8)
			o := bus.Options{Listen: anyPort, StateDir: filepath.Join(disk.Dir, "state")}
			var earlier []*message.Message
			if name != "the first" {
				b := open(t, o)
				earlier = publish(t, b, natstest.Event("door", 1)...)
				must(t, b.Close())
			}
			disk.Fill()
			b := open(t, o)
			watcher := watch(t, b.URL())
			want := publish(t, b, natstest.Event("door", 1)...)
			watcher.Received(len(want))
			if awaitCause(t, b, noSpace); b.Stats().Refusing != (earlier == nil) {
				t.Errorf("%+v", b.Stats())
			}
			disk.Free()
			awaitWell(t, b)
			natstest.Same(t, heard(t, b.URL(), watcher), want)
			natstest.Same(t, natstest.Stored(t, b.URL()), append(earlier, want...))
		})
	}
}

func TestARunStartsWithTooFewInodes(t *testing.T) {
	t.Parallel()
	for _, free := range []int{0, 3, 10} {
		t.Run(fmt.Sprint(free), func(t *testing.T) {
			t.Parallel()
			disk := natstest.NewDisk(t, 8)
			disk.FillInodes(free)
			var log natstest.Log
			o := bus.Options{Listen: anyPort, StateDir: filepath.Join(disk.Dir, "state"), Logger: log.Logger()}
			_, err := bus.Check(t.Context(), o)
			mustName(t, "Check", err, "free inodes")
			b := open(t, o)
			watcher := watch(t, b.URL())
			want := publish(t, b, natstest.Event("door", 1)...)
			watcher.Received(len(want))
			awaitCause(t, b, noSpace)
			natstest.Await(t, "several trials of the disk", func() bool { return b.Stats().OldestWaiting > 2*time.Second })
			if strings.Contains(log.String(), "restarting") {
				t.Errorf("subscribers were disconnected in vain:\n%s", &log)
			}
			disk.Free()
			awaitWell(t, b)
			natstest.Same(t, heard(t, b.URL(), watcher), want)
			natstest.Same(t, natstest.Stored(t, b.URL()), want)
		})
	}
}

// The embedded server is restarted while the relay may still be waiting for the failed message's acknowledgement.
func TestAnEventIsHeardOnceWhenTheDiskIsFullOnlyBriefly(t *testing.T) {
	t.Parallel()
	disk := natstest.NewDisk(t, 16)
	var log natstest.Log
	b := open(t, bus.Options{Listen: anyPort, StateDir: disk.Dir, Logger: log.Logger()})
	watcher, want := watch(t, b.URL()), natstest.Event("door", 30)
	publish(t, b, want[0])
	awaitWell(t, b)
	awaitState(t, b.URL(), "the open event", func(s message.CameraState) bool { return len(s.Events) == 1 })
	disk.Fill()
	publish(t, b, want[1:]...)
	log.Await(t, noSpace)
	disk.Free()
	awaitWell(t, b)
	natstest.Same(t, heard(t, b.URL(), watcher), want)
	natstest.Same(t, natstest.Stored(t, b.URL()), want)
}

// A server whose disk has filled up answers no write until it is restarted.
func TestAnOutsideServerWithAFullDiskIsNotSentOneMessageForEver(t *testing.T) {
	t.Parallel()
	disk := natstest.NewDisk(t, 4)
	s := natstest.Run(t, func(o *server.Options) { o.StoreDir, o.JetStreamMaxStore = disk.Dir, 1<<40 })
	o := bus.Options{Options: at(s.URL()), StateDir: t.TempDir()}
	watcher, b := watch(t, s.URL()), open(t, o)
	awaitStored(t, b)
	disk.Fill()
	want := publish(t, b, natstest.Event("door", 1)...)
	awaitCause(t, b, "does not confirm")
	natstest.Await(t, "the time of three attempts", func() bool { return b.Stats().OldestWaiting > 13*time.Second })
	natstest.Same(t, heard(t, s.URL(), watcher), []*message.Message{want[0], want[0]})
	_, err := bus.Check(t.Context(), o)
	mustName(t, "Check", err, "have waited for NATS")
	s.Stop()
	disk.Free()
	s.Start()
	awaitWell(t, b)
	natstest.Same(t, natstest.Stored(t, s.URL()), want)
}

func TestDamageToTheEmbeddedServersFilesCostsOnlyWhatItHit(t *testing.T) {
	t.Parallel()
	const stream, block = "jetstream/$G/streams/kinetrace-actions", "/msgs/1.blk"
	edit := func(change func([]byte) []byte) func(string) error {
		return func(path string) error {
			data, err := os.ReadFile(path)
			return errors.Join(err, os.WriteFile(path, change(data), 0o600))
		}
	}
	zeros := edit(func(data []byte) []byte { return make([]byte, len(data)) })
	half := edit(func(data []byte) []byte { return data[:len(data)/2] })
	replace := func(path string) error { return errors.Join(os.RemoveAll(path), os.WriteFile(path, nil, 0o600)) }
	for name, c := range map[string]struct {
		path           string
		damage         func(string) error
		lostFrom, lost int
		log            string
	}{
		"a byte":           {stream + block, edit(func(data []byte) []byte { return bytes.Replace(data, []byte(`"seq":3`), []byte(`"seq":4`), 1) }), 3, 1, "is set aside"},
		"a length":         {stream + block, edit(func(data []byte) []byte { data[1] ^= 0x40; return data }), 0, 1, "is set aside"},
		"a zeroed block":   {stream + block, zeros, 0, 9, "is set aside"},
		"a cut block":      {stream + block, half, 4, 5, "it was cut"},
		"an empty block":   {stream + block, replace, 0, 9, "Stream state"},
		"the index":        {stream + "/msgs/index.db", zeros, 0, 0, "Stream state"},
		"the settings":     {stream + "/meta.inf", half, 0, 0, "is set aside"},
		"their checksum":   {stream + "/meta.sum", os.Remove, 0, 0, "is set aside"},
		"the bucket":       {"jetstream/$G/streams/KV_kinetrace-actions-state/meta.inf", zeros, 0, 0, "is set aside"},
		"a stream's files": {stream + "/msgs", replace, 0, 9, "is set aside"},
		"the folder":       {"jetstream", replace, 0, 9, "is set aside"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			var log natstest.Log
			o := bus.Options{Listen: anyPort, StateDir: t.TempDir(), Logger: log.Logger()}
			b := open(t, o)
			want := publish(t, b, natstest.Event("door", 7)...)
			must(t, b.Close())
			must(t, c.damage(filepath.Join(o.StateDir, c.path)))
			_, checked := bus.Check(t.Context(), o)

			b = open(t, o)
			log.Await(t, c.log)
			want = append(slices.Delete(want, c.lostFrom, c.lostFrom+c.lost), publish(t, b, natstest.Event("door", 1)[:2]...)...)
			awaitWell(t, b)
			natstest.Same(t, natstest.Stored(t, b.URL()), want)
			awaitState(t, b.URL(), "the open event", func(s message.CameraState) bool { return len(s.Events) == 1 })
			if aside, _ := filepath.Glob(filepath.Join(o.StateDir, "jetstream.damaged-*")); (len(aside) == 1) != (c.log == "is set aside") || (checked != nil) != (len(aside) == 1) {
				t.Errorf("Check said %v, and %v is set aside", checked, aside)
			}
			must(t, b.Close())
			_, err := bus.Check(t.Context(), o)
			must(t, err)
			b = open(t, o)
			natstest.Same(t, natstest.Stored(t, b.URL()), want)
		})
	}
}
