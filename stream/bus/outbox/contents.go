package outbox

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"errors"
	"fmt"
	"maps"
	"os"
	"slices"
	"time"

	"github.com/kinetrace/kinetrace/stream/message"
)

// contents is what could be read of a file.
type contents struct {
	summary
	queue []Entry
	open  map[string]Entry
	// damage says what is wrong with the file, and lost counts the records known to be gone.
	damage error
	lost   int
}

// load reads a file, which need not exist.
func load(path string) (contents, error) {
	data, err := os.ReadFile(path)
	if errors.Is(err, os.ErrNotExist) {
		return contents{open: map[string]Entry{}}, nil
	}
	if errors.Is(err, os.ErrPermission) {
		return contents{}, err
	}
	return parse(data), nil // after any other error, data is what came before it
}

func parse(data []byte) contents {
	p := readPages(data)
	c := contents{open: map[string]Entry{}}
	queue, open := map[uint64]Entry{}, []record{}
	var unreadable int
	for _, r := range p.records {
		switch {
		case bytes.Equal(r.key, checkpointKey):
			if l, ok := r.summary(); !ok {
				c.damage = errors.New("its position in the stream is unreadable")
			} else if cmp.Or(cmp.Compare(l.Serial, c.Serial), cmp.Compare(l.Sequence, c.Sequence)) >= 0 {
				c.summary = l
			}
		case len(r.key) == 8 && r.key[0] == 0: // a number, where an event's id is text
			if e, m := r.entry(); m != nil {
				e.Number = binary.BigEndian.Uint64(r.key)
				queue[e.Number] = e
			} else {
				unreadable++
			}
		default:
			open = append(open, r)
		}
	}
	for _, number := range slices.Sorted(maps.Keys(queue)) {
		if !p.broken || number >= c.First {
			c.queue = append(c.queue, queue[number])
		}
	}
	// A free page may hold the record of an event that ended long ago.
	current := func(id string) bool { return !p.broken || p.free != nil || slices.Contains(c.Open, id) }
	unreadable += c.findOpen(open, current)
	switch {
	case p.broken && c.Serial == 0:
		c.damage = errors.New("some pages are cut off or unreadable, with an unknown number of messages")
	case p.broken:
		c.lost = max(0, c.Messages-len(c.queue)) + max(0, len(c.Open)-len(c.open))
		c.damage = fmt.Errorf("some pages are cut off or unreadable, with at least %d messages", c.lost)
	case unreadable > 0:
		c.lost, c.damage = unreadable, fmt.Errorf("%d of its messages are unreadable", unreadable)
	case !p.valid():
		c.damage = errors.New("its list of free pages is wrong")
	}
	if c.damage != nil {
		c.recheckAll()
	}
	return c
}

// findOpen fills c.open with the latest message of each event that has no end. Queued messages
// stand in for a damaged record of an open event. An event whose end is damaged counts as open.
func (c *contents) findOpen(records []record, current func(id string) bool) (unreadable int) {
	latest := map[string]*message.Message{}
	take := func(e Entry, m *message.Message) {
		if known := latest[m.ID]; known == nil || m.Seq >= known.Seq {
			latest[m.ID], c.open[m.ID] = m, e
		}
	}
	for _, r := range records {
		if e, m := r.entry(); m == nil || m.ID != string(r.key) {
			unreadable++
		} else if current(m.ID) {
			take(e, m)
		}
	}
	for i, e := range c.queue {
		if now := time.Now(); e.added.After(now) {
			c.queue[i].added = now
		}
		if m, err := message.Decode(e.Body); err == nil {
			take(e, m)
		}
	}
	maps.DeleteFunc(c.open, func(id string, _ Entry) bool { return latest[id].Type == message.End })
	return unreadable
}

// recheckAll makes the relay search the whole stream for each entry. The checkpoint may be lost,
// and a salvaged entry may be one that had been sent and deleted.
func (c *contents) recheckAll() {
	behind := map[string]Position{}
	for _, e := range c.queue {
		behind[e.Camera] = Position{SentLive: c.Behind[e.Camera].SentLive}
	}
	c.Behind = behind
}
