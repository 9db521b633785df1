package outbox_test

import (
	"errors"
	"log/slog"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/kinetrace/kinetrace/stream/bus/outbox"
	"github.com/kinetrace/kinetrace/stream/message"
	"github.com/kinetrace/kinetrace/stream/natstest"
)

var must = natstest.Must

func open(t *testing.T, dir string) *outbox.Outbox {
	t.Helper()
	box, err := outbox.Open(dir, 64<<20, slog.New(slog.DiscardHandler))
	must(t, err)
	t.Cleanup(func() { must(t, box.Close()) })
	return box
}

func add(box *outbox.Outbox, m *message.Message) error {
	body, err := m.MarshalJSON()
	if err != nil {
		return err
	}
	return box.Add(m, outbox.Entry{Subject: m.Subject(""), Key: m.Key(), Body: body})
}

func front(box *outbox.Outbox, n int) []outbox.Entry {
	return box.Front(n, func(string) uint64 { return 0 })
}

func queued(t *testing.T, box *outbox.Outbox) (messages []*message.Message) {
	t.Helper()
	for _, entry := range front(box, box.Status().Messages+1) {
		m, err := message.Decode(entry.Body)
		must(t, err)
		if entry.Key != m.Key() || entry.Subject != m.Subject("") {
			t.Errorf("%s is filed as %s on %s", entry.Body, entry.Key, entry.Subject)
		}
		messages = append(messages, m)
	}
	return messages
}

func TestQueueAndCheckpointSurviveARestart(t *testing.T) {
	dir := t.TempDir()
	box, event := open(t, dir), natstest.Event("front door", 8)
	for _, m := range event {
		must(t, add(box, m))
	}
	checkpoint := outbox.Checkpoint{Created: time.Unix(1, 2).UTC(), Sequence: 7, Unended: map[string]uint64{event[0].ID: 5}, Behind: map[string]outbox.Position{"front door": {Sequence: 2, SentLive: 4}}}
	box.Remove(front(box, 3), checkpoint)
	size := box.Status().Bytes
	must(t, box.Close())

	box = open(t, dir)
	natstest.Same(t, queued(t, box), event[3:])
	if got := box.Checkpoint(); !reflect.DeepEqual(got, checkpoint) || box.Status().Bytes != size {
		t.Errorf("mark %v and size %v, want %v and %v", got, box.Status().Bytes, checkpoint, size)
	}
}

func TestEachStartGetsExactlyOneEnd(t *testing.T) {
	dir := t.TempDir()
	box, ended, unended := open(t, dir), natstest.Event("a", 0), natstest.Event("b", 1)
	for _, m := range slices.Concat(ended, unended[:2]) {
		must(t, add(box, m))
	}
	if err := add(box, ended[1]); !errors.Is(err, outbox.ErrNotOpen) {
		t.Errorf("a second end: %v", err)
	}
	if add(box, unended[0]) == nil {
		t.Error("accepted a second start")
	}
	box.Remove(front(box, 4), outbox.Checkpoint{})
	for range 2 {
		must(t, box.Close())
		box = open(t, dir)
		_, err := box.Recover()
		must(t, err)
	}
	got := queued(t, box)
	if len(got) != 1 || got[0].Key() != unended[2].Key() || got[0].Reason != message.Recovered || got[0].Offset != unended[1].Offset {
		t.Errorf("queued %+v", got)
	}
}

func TestTheFileShrinksOnceABacklogIsSent(t *testing.T) {
	dir := t.TempDir()
	box, event := open(t, dir), natstest.Event("door", 100)
	size := func() int64 {
		info, err := os.Stat(filepath.Join(dir, "outbox.db"))
		must(t, err)
		return info.Size()
	}
	for _, m := range event[:100] {
		m.Bundle = strings.Repeat("b", 100<<10)
		must(t, add(box, m))
	}
	large := size()
	box.Remove(front(box, 100), outbox.Checkpoint{Sequence: 100})
	box.Flush()
	if files, _ := os.ReadDir(dir); size() > large/4 || len(files) != 1 {
		t.Errorf("the file went from %d to %d bytes, and the folder has %v", large, size(), files)
	}
	must(t, add(box, event[100]))
	must(t, box.Close())

	box = open(t, dir)
	natstest.Same(t, queued(t, box), event[100:101])
	if ends, err := box.Recover(); err != nil || len(ends) != 1 || box.Checkpoint().Sequence != 100 {
		t.Errorf("recovered %v (%v), and the mark is %+v", ends, err, box.Checkpoint())
	}
}

func TestOneCameraCannotShutTheOthersOut(t *testing.T) {
	box, err := outbox.Open(t.TempDir(), 16<<10, slog.New(slog.DiscardHandler))
	must(t, err)
	defer box.Close()
	for _, m := range natstest.Event("stuck", 100)[:100] {
		err = add(box, m)
	}
	if !errors.Is(err, outbox.ErrFull) || !box.Status().Full {
		t.Errorf("beyond the limit: %v", err)
	}
	must(t, add(box, natstest.Event("door", 0)[0]))
}
