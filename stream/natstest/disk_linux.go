package natstest

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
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
	if err := syscall.Mount("tmpfs", dir, "tmpfs", 0, fmt.Sprintf("size=%dm", megabytes)); err != nil {
		t.Skipf("a full disk needs a tmpfs, and mounting one needs root: %v", err)
	}
	t.Cleanup(func() { Must(t, syscall.Unmount(dir, syscall.MNT_DETACH)) })
	return Disk{dir, t}
}

// Fill takes all the free space.
func (d Disk) Fill() {
	d.t.Helper()
	file, err := os.OpenFile(filepath.Join(d.Dir, "ballast"), os.O_CREATE|os.O_WRONLY|os.O_APPEND, 0o600)
	Must(d.t, err)
	defer file.Close()
	for block := make([]byte, 64<<10); err == nil; {
		_, err = file.Write(block)
	}
	if !errors.Is(err, syscall.ENOSPC) {
		d.t.Fatal(err)
	}
}

// Free gives back what Fill took.
func (d Disk) Free() {
	d.t.Helper()
	Must(d.t, os.Remove(filepath.Join(d.Dir, "ballast")))
}
