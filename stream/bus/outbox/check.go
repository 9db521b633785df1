package outbox

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"syscall"
)

// Check reports a damaged outbox in dir, or a disk without room for the reserve.
// It writes nothing and takes no lock, so a recognizer may be running.
func Check(dir string) error {
	path := filepath.Join(dir, fileName)
	c, err := load(path)
	// A file that is being written can look damaged, but hardly so many times in a row.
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
	return nil
}
