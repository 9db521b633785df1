// Package outbox keeps event messages on disk, in order, until a server has them. It also remembers
// which events are open, so that each start gets exactly one end, even across a crash.
//
// The file is read only when it is opened. After that the outbox works from memory, and writes each
// change through to the file. So a full or failing disk stops no event, and the file is updated or
// replaced as soon as that is possible.
package outbox

import (
	"errors"
	"fmt"
	"log/slog"
	"maps"
	"math"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"sync/atomic"
	"syscall"
	"time"

	"golang.org/x/time/rate"

	"github.com/kinetrace/kinetrace/stream/message"
)

var (
	// ErrLocked means that another process has the folder open.
	ErrLocked = errors.New("another recognizer is using this state folder: give each its own")
	// ErrFull means that the outbox is at its limit.
	ErrFull = errors.New("the outbox is full")
	// ErrNotOpen refuses an update or end whose start is not on record.
	ErrNotOpen = errors.New("the event's start was refused, or it has already ended")
)

// A camera may use 1/cameraShare of the limit even when the outbox is full, so that a camera with
// stuck messages cannot shut the others out.
const cameraShare = 1024

// Outbox is a bounded queue. It is safe for concurrent use.
type Outbox struct {
	path       string
	limitBytes int64
	log        *slog.Logger
	folder     *os.File // holds the lock; nil while the disk is too full to make it
	setAside   int
	closing    sync.Once
	status     atomic.Pointer[Status] // not guarded by mu, so that Status never waits for the disk

	mu           sync.Mutex
	queue        queue
	next         uint64           // the number of the next entry
	open         map[string]Entry // by event id
	checkpoint   Checkpoint
	refusedBytes int64 // of the last message refused, until there is room for it

	file       *file // nil while there is none to write to
	replace    bool  // the file at path is missing or damaged
	serial     uint64
	unwritable error  // why the file lacks some changes
	savedBelow uint64 // the file has every entry below this number
	shrinking  rate.Sometimes
}

// Status is a snapshot of an outbox.
type Status struct {
	Messages int
	Bytes    int64
	// Oldest has the time of each camera's oldest message. It must not be changed.
	Oldest map[string]time.Time
	// Full is true from a refusal until there is room again.
	Full bool
	// Unwritable says why new messages are only in memory, if they are.
	Unwritable error
	// SetAside counts the messages that were found damaged.
	SetAside int
}

// Open opens or creates the outbox in dir, and locks it until Close; see ErrLocked. Starts and
// updates are refused beyond limitBytes. A damaged file or a full disk is not an error: it is
// logged, and shown in Status.
func Open(dir string, limitBytes int64, log *slog.Logger) (*Outbox, error) {
	o := &Outbox{path: filepath.Join(dir, fileName), limitBytes: limitBytes, log: log, queue: queue{byCamera: map[string]*cameraQueue{}}}
	o.shrinking.Interval = time.Minute
	if err := o.start(); err != nil {
		return nil, fmt.Errorf("state folder %s: %w", dir, errors.Join(err, o.release()))
	}
	return o, nil
}

// lockFolder creates the folder and locks it, unless that has been done.
func (o *Outbox) lockFolder() (err error) {
	if o.folder == nil {
		if err = os.MkdirAll(filepath.Dir(o.path), 0o700); err == nil {
			o.folder, err = lock(filepath.Dir(o.path))
		}
	}
	return err
}

func (o *Outbox) start() error {
	if err := o.lockFolder(); err != nil && !errors.Is(err, syscall.ENOSPC) && !errors.Is(err, syscall.EDQUOT) {
		return err
	}
	// A recognizer of the first release locks only the file, so test that lock too.
	existing, err := lock(o.path)
	if o.replace = errors.Is(err, os.ErrNotExist); !o.replace {
		if err != nil {
			return err
		}
		_ = existing.Close() // it was only read
	}
	c, err := load(o.path)
	if err != nil {
		return err
	}
	o.open, o.checkpoint, o.serial, o.setAside, o.next = c.open, c.Checkpoint, c.Serial, c.lost, max(1, c.First)
	for _, e := range c.queue {
		o.queue.push(e)
		o.next = max(o.next, e.Number+1)
	}
	for _, position := range o.checkpoint.Behind {
		o.next = max(o.next, position.SentLive+1)
	}
	if o.savedBelow = o.next; c.damage != nil {
		o.replace = true
		o.log.Error("the outbox was damaged: what could not be read is lost, and the rest will be sent",
			"file", o.path, "damage", c.damage, "saved_messages", len(c.queue), "saved_open_events", len(c.open))
	}
	if o.flush(); errors.Is(o.unwritable, os.ErrPermission) { // a set-up error, which will not go away by itself
		return o.unwritable
	}
	o.updateStatus()
	return nil
}

// unlock updates the status after a change, and releases mu.
func (o *Outbox) unlock() {
	o.updateStatus()
	o.mu.Unlock()
}

func (o *Outbox) updateStatus() {
	s := Status{
		Messages: o.queue.messages, Bytes: o.queue.bytes, Oldest: make(map[string]time.Time, len(o.queue.byCamera)),
		Full: o.refusedBytes > 0, Unwritable: o.unwritable, SetAside: o.setAside,
	}
	for camera, l := range o.queue.byCamera {
		s.Oldest[camera] = l.entries[0].added
	}
	o.status.Store(&s)
}

// Status returns the snapshot from after the last change.
func (o *Outbox) Status() Status { return *o.status.Load() }

// Add appends the start, update or end m to the queue. It returns once the message is on disk,
// unless the disk fails; see Status. It never returns ErrFull for an end. See also ErrNotOpen.
func (o *Outbox) Add(m *message.Message, entry Entry) error {
	o.mu.Lock()
	defer o.unlock()
	switch _, isOpen := o.open[m.ID]; {
	case isOpen && m.Type == message.Start:
		return errors.New("the event has already started")
	case !isOpen && m.Type != message.Start:
		return ErrNotOpen
	}
	if l := o.queue.byCamera[m.Camera]; m.Type != message.End && o.queue.bytes+entry.bytes() > o.limitBytes && l != nil && l.bytes > o.limitBytes/cameraShare {
		o.refusedBytes = entry.bytes()
		return fmt.Errorf("%w: %d messages are waiting for NATS", ErrFull, o.queue.messages)
	}
	entry.Number, entry.Camera, entry.added = o.next, m.Camera, time.Now()
	o.next++
	o.queue.push(entry)
	if o.open[m.ID] = entry; m.Type == message.End {
		delete(o.open, m.ID)
	}
	id, value := []byte(m.ID), entry.encode()
	o.save(entry.bytes(), func(t tables, hasRoom bool) error {
		switch {
		case !hasRoom && t.open.Get(id) == nil:
			return nil
		case m.Type == message.End:
			return errors.Join(t.open.Delete(id), put(t.queue, queueKey(entry.Number), value))
		case !hasRoom: // save only the open event, so that a recovered end gets a higher seq than this update
			return put(t.open, id, value)
		}
		return errors.Join(put(t.open, id, value), put(t.queue, queueKey(entry.Number), value))
	})
	return nil
}

// Recover queues the message.Message.RecoveredEnd of each open event, and
// returns those ends. Call it while nothing is being added.
func (o *Outbox) Recover() ([]*message.Message, error) {
	o.mu.Lock()
	open := maps.Clone(o.open)
	o.mu.Unlock()
	var ends []*message.Message
	for _, id := range slices.Sorted(maps.Keys(open)) {
		entry := open[id]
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

// Skip is a first number that makes Front return none of a camera's entries.
const Skip = math.MaxUint64

// Front returns up to n of the oldest entries, and leaves them in the queue. For each camera, from
// gives the lowest entry number to return.
func (o *Outbox) Front(n int, from func(camera string) uint64) []Entry {
	o.mu.Lock()
	defer o.mu.Unlock()
	return o.queue.front(n, from)
}

// Remove deletes entries, which must be their cameras' oldest, and saves checkpoint in the same
// transaction. A camera with no entry left is removed from Checkpoint.Behind.
func (o *Outbox) Remove(entries []Entry, checkpoint Checkpoint) {
	o.mu.Lock()
	defer o.unlock()
	for _, e := range entries {
		o.queue.pop(e.Camera)
	}
	if o.queue.bytes+o.refusedBytes <= o.limitBytes || o.queue.messages == 0 {
		o.refusedBytes = 0
	}
	o.checkpoint = checkpoint.clone()
	maps.DeleteFunc(o.checkpoint.Behind, func(camera string, _ Position) bool { return o.queue.byCamera[camera] == nil })
	o.save(0, func(t tables, _ bool) (err error) {
		for _, e := range entries {
			err = errors.Join(err, t.queue.Delete(queueKey(e.Number)))
		}
		return err
	})
}

// Checkpoint returns a copy of the checkpoint that Remove last saved. Its maps are not nil.
func (o *Outbox) Checkpoint() Checkpoint {
	o.mu.Lock()
	defer o.mu.Unlock()
	return o.checkpoint.clone()
}

func (m Checkpoint) clone() Checkpoint {
	own := Checkpoint{Created: m.Created, Sequence: m.Sequence, Unended: map[string]uint64{}, Behind: map[string]Position{}}
	maps.Copy(own.Unended, m.Unended)
	maps.Copy(own.Behind, m.Behind)
	return own
}

// Flush writes the changes that the file lacks, if the disk allows, and shrinks a file that is too
// large. Call it about once a second.
func (o *Outbox) Flush() {
	o.mu.Lock()
	defer o.unlock()
	o.flushIfNeeded()
	o.shrink()
}

// Close releases the file and the lock. It reports the messages that were only
// in memory. A second Close does nothing.
func (o *Outbox) Close() (err error) {
	o.closing.Do(func() {
		o.mu.Lock()
		defer o.unlock()
		o.verify()
		o.flushIfNeeded()
		if unsaved := len(o.queue.from(o.savedBelow)); unsaved > 0 {
			err = fmt.Errorf("up to %d event messages are lost, since they reached neither a stream nor the disk: %w", unsaved, o.unwritable)
		}
		err = errors.Join(err, o.release())
	})
	return err
}

func (o *Outbox) release() (err error) {
	if o.file != nil {
		err = o.file.close()
	}
	if o.folder != nil {
		err = errors.Join(err, o.folder.Close())
	}
	return err
}
