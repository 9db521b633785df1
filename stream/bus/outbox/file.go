package outbox

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime/debug"
	"slices"
	"strings"
	"syscall"
	"time"

	bolt "go.etcd.io/bbolt"
)

const fileName = "outbox.db"

// The buckets of the file.
var (
	queueBucket   = []byte("queue") // number -> entry, waiting to be sent
	openBucket    = []byte("open")  // event id -> its latest entry
	metaBucket    = []byte("meta")  // checkpointKey -> summary
	checkpointKey = []byte("mark")
	buckets       = [][]byte{queueBucket, openBucket, metaBucket}
)

func isBucket(name []byte) bool {
	return slices.ContainsFunc(buckets, func(bucket []byte) bool { return slices.Equal(bucket, name) })
}

// errDamaged marks a file that must be replaced.
var errDamaged = errors.New(fileName + " is damaged")

// file is an open outbox.db.
type file struct {
	db      *bolt.DB
	reserve reserve
	// panicked is set once bbolt has panicked, which may leave its locks held.
	panicked bool
}

// openFile opens a file that is known to be valid, or creates one.
func openFile(path string) (*file, error) {
	f := &file{}
	err := f.guard(func() (err error) {
		f.db, err = bolt.Open(path, 0o600, &bolt.Options{Timeout: lockWait, OpenFile: func(name string, flag int, mode os.FileMode) (*os.File, error) {
			opened, err := os.OpenFile(name, flag, mode)
			f.reserve.file = opened
			return opened, err
		}})
		return err
	})
	if err != nil {
		if f.panicked {
			err = errors.Join(err, f.close())
		}
		return nil, err
	}
	f.db.AllocSize = 0 // the reserve grows the file
	return f, nil
}

// guard calls use, and returns errDamaged if bbolt fails on a damaged file: with a panic, or with a
// SIGBUS from reading past the end of the mapped file.
func (f *file) guard(use func() error) (err error) {
	defer debug.SetPanicOnFault(debug.SetPanicOnFault(true))
	defer func() {
		if cause := recover(); cause != nil {
			f.panicked, err = true, fmt.Errorf("%w: %v", errDamaged, cause)
		}
	}()
	return use()
}

// makeRoom makes sure that the file can take so many more bytes, and still end the open events.
func (f *file) makeRoom(bytes int64, openEvents int) error {
	return f.guard(func() error {
		return f.db.View(func(tx *bolt.Tx) error {
			// Allow half as much again for partly filled pages, keys and checksums.
			used := tx.Size() - int64(f.db.Stats().FreePageN*f.db.Info().PageSize) + bytes + bytes/2
			return f.reserve.ensure(needBytes(used, openEvents), tx.Size())
		})
	})
}

// tables is the buckets within one transaction.
type tables struct{ queue, open, meta *bolt.Bucket }

func put(bucket *bolt.Bucket, key, value []byte) error {
	return bucket.Put(key, appendChecksum(key, value))
}

// update makes a change, and returns once it is on disk.
func (f *file) update(change func(tables) error) error {
	return f.guard(func() error {
		return f.db.Update(func(tx *bolt.Tx) (err error) {
			var t tables
			for i, bucket := range []**bolt.Bucket{&t.queue, &t.open, &t.meta} {
				if *bucket, err = tx.CreateBucketIfNotExists(buckets[i]); err != nil {
					return fmt.Errorf("%w: %w", errDamaged, err)
				}
			}
			t.queue.FillPercent = 1 // keys only rise, so pages need no slack
			return change(t)
		})
	})
}

// intact returns an error if the file at path has been replaced, removed or truncated.
func (f *file) intact(path string) error {
	ours, err := f.reserve.file.Stat()
	there, errThere := os.Stat(path)
	if err != nil || errThere != nil || !os.SameFile(ours, there) || ours.Size() < f.reserve.writtenBytes {
		return fmt.Errorf("%w: it was cut, replaced or removed", errDamaged)
	}
	return nil
}

func (f *file) close() error {
	if f.panicked { // the file stays mapped, which would keep it locked
		return errors.Join(syscall.Flock(int(f.reserve.file.Fd()), syscall.LOCK_UN), f.reserve.file.Close())
	}
	return f.db.Close()
}

// keptDamaged is how many damaged files are kept, so that a failing disk does not fill up with
// them.
const keptDamaged = 3

// setAside keeps the file at path, if there is one, under a new name, which it returns. It prefers
// a hard link, so that a crash before the file is replaced does not leave the folder without one.
func setAside(path string) (string, error) {
	aside := path + ".damaged-" + time.Now().UTC().Format("20060102T150405.000")
	err := os.Link(path, aside)
	if err != nil {
		err = os.Rename(path, aside)
	}
	if errors.Is(err, os.ErrNotExist) {
		return "", nil
	} else if err != nil {
		return "", err
	}
	removeAllBut(keptDamaged, filepath.Dir(path), fileName+".damaged-")
	return aside, nil
}

// removeAllBut deletes the files in dir whose names have a prefix, except for the last few in
// alphabetical order. It only tidies up, so it ignores errors.
func removeAllBut(keep int, dir, prefix string) {
	files, _ := os.ReadDir(dir)
	files = slices.DeleteFunc(files, func(f os.DirEntry) bool { return !strings.HasPrefix(f.Name(), prefix) })
	for _, old := range files[:max(0, len(files)-keep)] {
		_ = os.Remove(filepath.Join(dir, old.Name()))
	}
}

// lockWait lets a process that was just killed finish releasing its lock.
const lockWait = 500 * time.Millisecond

// lock opens a file or a folder, and holds its lock until it is closed.
func lock(path string) (*os.File, error) {
	locked, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	for began := time.Now(); ; time.Sleep(lockWait / 20) {
		// Any other error means that the file system cannot lock a folder. The lock on the file
		// still protects it.
		if err := syscall.Flock(int(locked.Fd()), syscall.LOCK_EX|syscall.LOCK_NB); !errors.Is(err, syscall.EWOULDBLOCK) {
			return locked, nil
		}
		if time.Since(began) > lockWait {
			return nil, errors.Join(ErrLocked, locked.Close())
		}
	}
}
