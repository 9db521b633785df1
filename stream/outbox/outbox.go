// Package outbox keeps event messages on disk, in order, from the moment they
// are decided until a server has them. It also remembers which events are open,
// so that each start gets exactly one end, even across a crash.
package outbox

import (
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"sync"
	"sync/atomic"
	"time"

	bolt "go.etcd.io/bbolt"
	bolterrors "go.etcd.io/bbolt/errors"

	"github.com/kinetrace/kinetrace/stream/message"
)

var (
	// ErrLocked means that another process has the folder open.
	ErrLocked = errors.New("another recognizer is using this state folder: give each its own")
	// ErrFull means that the outbox is at its limit, or its disk is full.
	ErrFull = errors.New("the outbox is full")
	// ErrNotOpen refuses an update or end whose start is not on record.
	ErrNotOpen = errors.New("the event's start was refused, or it has already ended")
)

// The buckets of the file.
var (
	queueBucket = []byte("queue") // number -> entry, waiting to be sent
	openBucket  = []byte("open")  // event id -> its latest entry
	metaBucket  = []byte("meta")  // markKey -> Mark
	markKey     = []byte("mark")
)

// lockWait lets a process that was just killed finish releasing its lock.
const lockWait = 500 * time.Millisecond

// Mark is a place in a stream. Nothing that is still in the outbox was stored
// at or before it. The zero Mark means that no stream has been written to.
type Mark struct {
	// Created tells a stream from an earlier one of the same name.
	Created  time.Time `json:"created"`
	Sequence uint64    `json:"sequence"`
	// Unended has a place for each event of a fleet whose start has been sent and
	// whose end has not. No other node ended the event at or before that place.
	Unended map[string]uint64 `json:"unended,omitempty"`
}

// Outbox is a bounded queue in one file. It is safe for concurrent use.
type Outbox struct {
	db         *bolt.DB
	limitBytes int64

	write sync.Mutex // held across each change to the file
	room  room

	full atomic.Bool

	sizeMu sync.Mutex // apart from write, so that Size never waits for the disk
	size   Size
}

// Size is what an outbox holds.
type Size struct {
	Messages int
	Bytes    int64
}

// Open opens or creates the outbox in dir and locks it until Close; see
// ErrLocked. Starts and updates are refused beyond limitBytes.
func Open(dir string, limitBytes int64) (*Outbox, error) {
	o, err := open(dir, limitBytes)
	if err != nil {
		return nil, fmt.Errorf("state folder %s: %w", dir, err)
	}
	return o, nil
}

func open(dir string, limitBytes int64) (*Outbox, error) {
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return nil, err
	}
	path := filepath.Join(dir, "outbox.db")
	db, err := bolt.Open(path, 0o600, &bolt.Options{Timeout: lockWait})
	if errors.Is(err, bolterrors.ErrTimeout) {
		return nil, ErrLocked
	}
	if errors.Is(err, bolterrors.ErrInvalid) || errors.Is(err, bolterrors.ErrChecksum) {
		return nil, fmt.Errorf("outbox.db is damaged (%w): move it away to start with an empty outbox", err)
	}
	if err != nil {
		return nil, err
	}
	db.AllocSize = 0 // room grows the file; bbolt's own growth would leave holes
	o := &Outbox{db: db, limitBytes: limitBytes, room: room{path: path}}
	if err := db.Update(o.load); err != nil {
		return nil, errors.Join(err, db.Close())
	}
	return o, nil
}

func (o *Outbox) load(tx *bolt.Tx) error {
	for _, name := range [][]byte{queueBucket, openBucket, metaBucket} {
		if _, err := tx.CreateBucketIfNotExists(name); err != nil {
			return err
		}
	}
	o.room.openEvents = tx.Bucket(openBucket).Stats().KeyN
	return tx.Bucket(queueBucket).ForEach(func(_, value []byte) error {
		o.resize(1, len(value))
		return nil
	})
}

// Add puts the start, update or end m at the back of the queue, and returns
// once it is on disk. An end is exempt from ErrFull: its room was set aside
// when its start was accepted. See also ErrNotOpen.
func (o *Outbox) Add(m *message.Message, entry Entry) error {
	value, id := entry.encode(), []byte(m.ID)
	o.write.Lock()
	defer o.write.Unlock()
	err := o.db.Update(func(tx *bolt.Tx) error {
		open := tx.Bucket(openBucket)
		switch isOpen := open.Get(id) != nil; {
		case isOpen && m.Type == message.Start:
			return errors.New("the event has already started")
		case !isOpen && m.Type != message.Start:
			return ErrNotOpen
		case m.Type == message.End:
			return errors.Join(open.Delete(id), enqueue(tx, value))
		}
		if err := o.admit(tx, len(value)); err != nil {
			return err
		}
		return errors.Join(open.Put(id, value), enqueue(tx, value))
	})
	if err != nil {
		return err
	}
	o.resize(1, len(value))
	switch m.Type {
	case message.Start:
		o.room.openEvents++
	case message.End:
		o.room.openEvents--
	default:
	}
	return nil
}

// admit says whether there is room for so many bytes and for one more end.
func (o *Outbox) admit(tx *bolt.Tx, bytes int) (err error) {
	defer func() { o.full.Store(err != nil) }()
	if size := o.Size(); size.Bytes+int64(bytes) > o.limitBytes {
		return fmt.Errorf("%w: %d messages are waiting for NATS", ErrFull, size.Messages)
	}
	if err := o.room.keep(tx.Size() - int64(o.db.Stats().FreeAlloc)); err != nil {
		return fmt.Errorf("%w: %w", ErrFull, err)
	}
	return nil
}

func enqueue(tx *bolt.Tx, value []byte) error {
	queue := tx.Bucket(queueBucket)
	queue.FillPercent = 1 // keys only rise, so pages need no slack
	number, err := queue.NextSequence()
	if err != nil {
		return err
	}
	return queue.Put(binary.BigEndian.AppendUint64(nil, number), value)
}

// Recover queues the message.Message.RecoveredEnd of each open event, and
// returns those ends. Call it while nothing is being added.
func (o *Outbox) Recover() ([]*message.Message, error) {
	latest, err := o.entries(openBucket, -1)
	if err != nil {
		return nil, err
	}
	var ends []*message.Message
	for _, entry := range latest {
		last, err := message.Decode(entry.Body)
		if err != nil {
			return nil, err
		}
		m := last.RecoveredEnd()
		entry.Key = m.Key()
		if entry.Body, err = m.MarshalJSON(); err != nil {
			return nil, err
		}
		if err := o.Add(m, entry); err != nil {
			return nil, err
		}
		ends = append(ends, m)
	}
	return ends, nil
}

// Front returns up to n of the oldest entries, and leaves them in the queue.
func (o *Outbox) Front(n int) ([]Entry, error) { return o.entries(queueBucket, n) }

// entries returns the first n entries of a bucket, or all if n is negative.
func (o *Outbox) entries(bucket []byte, n int) ([]Entry, error) {
	var entries []Entry
	err := o.db.View(func(tx *bolt.Tx) error {
		cursor := tx.Bucket(bucket).Cursor()
		for key, value := cursor.First(); key != nil && len(entries) != n; key, value = cursor.Next() {
			entries = append(entries, decode(value))
		}
		return nil
	})
	return entries, err
}

// Remove deletes the n oldest entries and saves mark, in one step.
func (o *Outbox) Remove(n int, mark Mark) error {
	encoded, err := json.Marshal(mark)
	if err != nil {
		return err
	}
	o.write.Lock()
	defer o.write.Unlock()
	var messages, bytes int
	err = o.db.Update(func(tx *bolt.Tx) error {
		cursor := tx.Bucket(queueBucket).Cursor()
		for key, value := cursor.First(); key != nil && messages < n; key, value = cursor.First() {
			messages, bytes = messages+1, bytes+len(value)
			if err := cursor.Delete(); err != nil {
				return err
			}
		}
		return tx.Bucket(metaBucket).Put(markKey, encoded)
	})
	if err == nil {
		o.resize(-messages, -bytes)
	}
	if err == nil && o.full.Load() {
		// This only brings Full up to date, so a refusal is no failure here.
		_ = o.db.View(func(tx *bolt.Tx) error { return o.admit(tx, 0) })
	}
	return err
}

// Full reports whether the last look for room, by Add or Remove, found none.
func (o *Outbox) Full() bool { return o.full.Load() }

// Mark returns the mark that Remove last saved.
func (o *Outbox) Mark() (Mark, error) {
	var mark Mark
	err := o.db.View(func(tx *bolt.Tx) error {
		if encoded := tx.Bucket(metaBucket).Get(markKey); encoded != nil {
			return json.Unmarshal(encoded, &mark)
		}
		return nil
	})
	return mark, err
}

// Size returns what is waiting in the queue.
func (o *Outbox) Size() Size {
	o.sizeMu.Lock()
	defer o.sizeMu.Unlock()
	return o.size
}

func (o *Outbox) resize(messages, bytes int) {
	o.sizeMu.Lock()
	defer o.sizeMu.Unlock()
	o.size.Messages += messages
	o.size.Bytes += int64(bytes)
}

// Close releases the file and its lock.
func (o *Outbox) Close() error { return o.db.Close() }
