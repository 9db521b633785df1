package outbox_test

import (
	"errors"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/kinetrace/kinetrace/stream/message"
	"github.com/kinetrace/kinetrace/stream/natstest"
	"github.com/kinetrace/kinetrace/stream/outbox"
)

var must = natstest.Must

func open(t *testing.T, dir string) *outbox.Outbox {
	t.Helper()
	box, err := outbox.Open(dir, 64<<20)
	must(t, err)
	t.Cleanup(func() { must(t, box.Close()) })
	return box
}

func add(box *outbox.Outbox, m *message.Message) error {
	body, err := m.MarshalJSON()
	if err != nil {
		return err
	}
	return box.Add(m, outbox.Entry{Subject: m.Subject("site"), Key: m.Key(), Body: body})
}

func queued(t *testing.T, box *outbox.Outbox) (messages []*message.Message) {
	t.Helper()
	entries, err := box.Front(box.Size().Messages + 1)
	must(t, err)
	for _, entry := range entries {
		m, err := message.Decode(entry.Body)
		must(t, err)
		if entry.Key != m.Key() || entry.Subject != m.Subject("site") {
			t.Errorf("%s is filed as %s on %s", entry.Body, entry.Key, entry.Subject)
		}
		messages = append(messages, m)
	}
	return messages
}

func TestQueueAndMarkOutlastTheProcess(t *testing.T) {
	dir := t.TempDir()
	box, event := open(t, dir), natstest.Event("front door", 8)
	for _, m := range event {
		must(t, add(box, m))
	}
	mark := outbox.Mark{Created: time.Unix(1, 2).UTC(), Sequence: 7, Unended: map[string]uint64{event[0].ID: 5}}
	must(t, box.Remove(3, mark))
	size := box.Size()
	must(t, box.Close())

	box = open(t, dir)
	natstest.Same(t, queued(t, box), event[3:])
	if got, err := box.Mark(); !reflect.DeepEqual(got, mark) || box.Size() != size {
		t.Errorf("mark %v (%v) and size %v, want %v and %v", got, err, box.Size(), mark, size)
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
	must(t, box.Remove(4, outbox.Mark{}))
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

func TestDamagedFileIsNamedAndKept(t *testing.T) {
	dir, junk := t.TempDir(), strings.Repeat("junk", 8<<10)
	path := filepath.Join(dir, "outbox.db")
	must(t, os.WriteFile(path, []byte(junk), 0o600))
	if _, err := outbox.Open(dir, 1<<20); err == nil || !strings.Contains(err.Error(), dir+": outbox.db is damaged") {
		t.Errorf("got %v", err)
	}
	if kept, err := os.ReadFile(path); string(kept) != junk {
		t.Errorf("the file changed: %v", err)
	}
}
