package outbox

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"syscall"
	"time"
)

// minInodes is enough for the outbox and for the embedded server's files and folders.
const minInodes = 40

// Check reports a damaged outbox in dir, or a disk without room for the reserve.
// It writes nothing and takes no lock, so a recognizer may be running.
func Check(dir string) error {
	path := filepath.Join(dir, fileName)
	c, err := load(path)
	// A file that is being written can look damaged, but is unlikely to do so ten times in a row.
	for tries := 0; err == nil && c.damage != nil && tries < 10; tries++ {
		c, err = load(path)
	}
	if err != nil {
		return err
	}
	if c.damage != nil {
		return fmt.Errorf("%s is damaged (%w): a run sets it aside, and sends the %d messages that can be read", path, c.damage, len(c.queue))
	}
	var disk syscall.Statfs_t
	for err = syscall.Statfs(dir, &disk); errors.Is(err, os.ErrNotExist) && dir != filepath.Dir(dir); err = syscall.Statfs(dir, &disk) {
		dir = filepath.Dir(dir) // a run has yet to make it
	}
	if err != nil {
		return fmt.Errorf("%s: %w", dir, err)
	}
	// A file system without a size, such as ramfs, has no blocks.
	if free, need := disk.Bavail*uint64(disk.Bsize), uint64(needBytes(reserveBytes, 0)); disk.Blocks > 0 && free < need {
		return fmt.Errorf("the disk of %s is full: it has %d kB free, and the outbox's reserve needs %d kB", dir, free>>10, need>>10)
	}
	// Some file systems, such as Btrfs, have no fixed number of inodes, and report 0.
	if disk.Files > 0 && disk.Ffree < minInodes {
		return fmt.Errorf("the disk of %s is full: it has %d free inodes, and a run needs %d", dir, disk.Ffree, minInodes)
	}
	return nil
}

// RunningBacklog returns the age of the oldest message in the outbox of a recognizer that is running
// in dir. It returns 0 if none is running there, or if its outbox is empty or unreadable.
func RunningBacklog(dir string) time.Duration {
	folder, err := os.Open(dir)
	if err != nil {
		return 0
	}
	// A recognizer that starts at this moment waits for the lock; see lockWait.
	err = syscall.Flock(int(folder.Fd()), syscall.LOCK_SH|syscall.LOCK_NB)
	if _ = folder.Close(); !errors.Is(err, syscall.EWOULDBLOCK) {
		return 0
	}
	if c, _ := load(filepath.Join(dir, fileName)); c.damage == nil && len(c.queue) > 0 {
		return time.Since(c.queue[0].added)
	}
	return 0
}
