package natstest

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
)

// Disk is a small file system that is unmounted with the test.
type Disk struct {
	Dir string
	t   testing.TB
}

// NewDisk mounts a tmpfs, or skips the test if that is not allowed.
func NewDisk(t testing.TB, megabytes int) Disk {
	t.Helper()
	dir := t.TempDir()
	if err := syscall.Mount("tmpfs", dir, "tmpfs", 0, fmt.Sprintf("size=%dm,nr_inodes=1000", megabytes)); err != nil {
		t.Skipf("a full disk needs a tmpfs, and mounting one needs root: %v", err)
	}
	t.Cleanup(func() { Must(t, syscall.Unmount(dir, syscall.MNT_DETACH)) })
	return Disk{dir, t}
}

// Fill uses up the free bytes.
func (d Disk) Fill() {
	d.t.Helper()
	file, err := os.OpenFile(filepath.Join(d.Dir, "ballast-bytes"), os.O_CREATE|os.O_WRONLY|os.O_APPEND, 0o600)
	Must(d.t, err)
	defer file.Close()
	for block := make([]byte, 64<<10); err == nil; {
		_, err = file.Write(block)
	}
	if !errors.Is(err, syscall.ENOSPC) {
		d.t.Fatal(err)
	}
}

// FillInodes uses up all but so many inodes, which limits how many more files can be created.
func (d Disk) FillInodes(leave int) {
	d.t.Helper()
	var stats syscall.Statfs_t
	Must(d.t, syscall.Statfs(d.Dir, &stats))
	for i := range int(stats.Ffree) - leave {
		Must(d.t, os.Mkdir(filepath.Join(d.Dir, fmt.Sprint("ballast-", i)), 0o700))
	}
}

// Free releases what Fill and FillInodes used.
func (d Disk) Free() {
	d.t.Helper()
	names, err := os.ReadDir(d.Dir)
	Must(d.t, err)
	for _, name := range names {
		if strings.HasPrefix(name.Name(), "ballast-") {
			Must(d.t, os.Remove(filepath.Join(d.Dir, name.Name())))
		}
	}
}
