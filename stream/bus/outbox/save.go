package outbox

import (
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"

	"github.com/google/renameio/v2"
	bolt "go.etcd.io/bbolt"
)

// This file keeps outbox.db in step with the outbox in memory. Callers must hold o.mu.

// save writes a change that adds the given number of bytes. If the file lacks earlier changes or
// has no room for this one, hasRoom is false, and change must write only what the reserve covers.
func (o *Outbox) save(bytes int64, change func(t tables, hasRoom bool) error) {
	if o.unwritable == nil && bytes > 0 {
		o.fail(o.file.makeRoom(bytes, len(o.open)))
	}
	if o.file != nil {
		o.fail(o.file.update(func(t tables) error { return errors.Join(change(t, o.unwritable == nil), o.putSummary(t)) }))
	}
	if o.unwritable == nil {
		o.savedBelow = o.next
	} else if errors.Is(o.unwritable, errDamaged) {
		o.flush()
	}
}

// fail records an error of the file. If the file is damaged, it closes it and has it replaced.
func (o *Outbox) fail(err error) {
	if err == nil {
		return
	}
	// A draft's random name would make each attempt look like a new fault in the log.
	if failed, ok := errors.AsType[*os.PathError](err); ok && !errors.Is(err, errDamaged) {
		err = &os.PathError{Op: failed.Op, Path: o.path, Err: failed.Err}
	}
	if o.unwritable = err; errors.Is(err, errDamaged) {
		o.log.Error("the outbox's file is damaged, and will be rewritten from memory; no message is lost", "error", err)
		if o.file != nil {
			_ = o.file.close() // it is about to be set aside
		}
		o.file, o.replace, o.savedBelow = nil, true, 0
	}
}

func (o *Outbox) putSummary(t tables) error {
	o.serial++
	l := summary{Checkpoint: o.checkpoint, Serial: o.serial, First: o.next, Messages: o.queue.messages, Open: slices.Collect(maps.Keys(o.open))}
	if oldest, ok := o.queue.oldest(); ok {
		l.First = oldest.Number
	}
	value, err := json.Marshal(l)
	return errors.Join(err, put(t.meta, checkpointKey, value), t.queue.SetSequence(o.next)) // the first release takes its next number from the sequence
}

func (o *Outbox) flushIfNeeded() {
	if o.file != nil {
		o.fail(o.file.intact(o.path))
	}
	if o.unwritable != nil {
		o.flush()
	}
}

// flush brings the file up to date, if it can be written.
func (o *Outbox) flush() {
	var err error
	if o.file == nil && !o.replace {
		o.file, err = openFile(o.path)
	}
	if o.replace {
		err = o.rewrite()
	} else if err == nil {
		err = o.catchUp(o.file, o.savedBelow)
	}
	if o.fail(err); err == nil {
		o.unwritable, o.savedBelow = nil, o.next
	}
}

// rewrite replaces the file with a new one that is written from memory. If o.replace is set, it
// keeps a copy of the old one.
func (o *Outbox) rewrite() error {
	if err := o.lockFolder(); err != nil {
		return err
	}
	dir := filepath.Dir(o.path)
	removeAllBut(0, dir, "."+fileName) // drafts that a crash left behind
	draft, err := renameio.NewPendingFile(o.path, renameio.WithTempDir(dir), renameio.WithStaticPermissions(0o600))
	if err != nil {
		return err
	}
	defer func() { _ = draft.Cleanup() }()
	f, err := openFile(draft.Name())
	if err != nil {
		return err
	}
	var aside string
	if err = o.catchUp(f, 0); err == nil && o.replace {
		aside, err = setAside(o.path)
	}
	if err == nil {
		err = draft.CloseAtomicallyReplace()
	}
	if err != nil {
		return errors.Join(err, f.close())
	}
	if o.file != nil {
		_ = o.file.close() // it has just been replaced
	}
	if o.file, o.replace = f, false; aside != "" {
		o.log.Warn("the damaged outbox was set aside, and may be deleted", "file", aside)
	}
	return o.folder.Sync()
}

// shrink gives back the disk space of a backlog that has been sent, which bbolt never does itself.
func (o *Outbox) shrink() {
	if o.unwritable == nil && o.queue.messages == 0 && o.file.reserve.writtenBytes > needBytes(shrinkAboveBytes, len(o.open)) {
		o.shrinking.Do(func() { _ = o.rewrite() }) // after a failure, the large file still works
	}
}

// catchUp writes the entries numbered from or higher, and everything else that the file may lack.
func (o *Outbox) catchUp(f *file, from uint64) error {
	missing := o.queue.from(from)
	var bytes int64
	for _, e := range missing {
		bytes += e.bytes()
	}
	if err := f.makeRoom(bytes, len(o.open)); err != nil {
		return err
	}
	return f.update(func(t tables) error {
		err := errors.Join(
			prune(t.queue, o.queue.numbers(), binary.BigEndian.Uint64),
			prune(t.open, o.open, func(key []byte) string { return string(key) }),
			o.putSummary(t))
		for _, e := range missing {
			err = errors.Join(err, put(t.queue, queueKey(e.Number), e.encode()))
		}
		for id, e := range o.open {
			err = errors.Join(err, put(t.open, []byte(id), e.encode()))
		}
		return err
	})
}

// prune deletes the records that are not among those kept.
func prune[K comparable, V any](bucket *bolt.Bucket, kept map[K]V, decode func([]byte) K) error {
	var stale [][]byte
	err := bucket.ForEach(func(key, _ []byte) error {
		if _, ok := kept[decode(key)]; !ok {
			stale = append(stale, slices.Clone(key))
		}
		return nil
	})
	for _, key := range stale {
		err = errors.Join(err, bucket.Delete(key))
	}
	return err
}

// verify looks for damage on pages that no write has touched, while the file can still be rewritten
// from memory.
func (o *Outbox) verify() {
	if o.file == nil || o.queue.messages+len(o.open) == 0 {
		return
	}
	if c, err := load(o.path); err == nil && c.damage != nil {
		o.fail(fmt.Errorf("%w: %w", errDamaged, c.damage))
	}
}
