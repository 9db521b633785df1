package outbox_test

import (
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/kinetrace/kinetrace/stream/bus/outbox"
	"github.com/kinetrace/kinetrace/stream/message"
	"github.com/kinetrace/kinetrace/stream/natstest"
)

// afterCrash returns the outbox that the next run would find, if this one died now.
func afterCrash(t *testing.T, dir string) *outbox.Outbox {
	t.Helper()
	data, err := os.ReadFile(filepath.Join(dir, "outbox.db"))
	must(t, err)
	return open(t, folderWith(t, data))
}

// fillReserve adds starts until one is not saved, and returns those that are, with their ends.
func fillReserve(t *testing.T, box *outbox.Outbox, camera string) (starts, ends, unsaved []*message.Message) {
	for {
		event := natstest.Event(camera, 0)
		if must(t, add(box, event[0])); box.Status().Unwritable != nil {
			return starts, ends, event
		}
		starts, ends = append(starts, event[0]), append(ends, event[1])
	}
}

// A limit on the size of this process's files stands in for a full disk.
func TestFullDiskSavesTheEndOfEachStartThatItSaved(t *testing.T) {
	var usual syscall.Rlimit
	must(t, syscall.Getrlimit(syscall.RLIMIT_FSIZE, &usual))
	must(t, syscall.Setrlimit(syscall.RLIMIT_FSIZE, &syscall.Rlimit{Cur: 1500 << 10, Max: usual.Max}))
	defer func() { must(t, syscall.Setrlimit(syscall.RLIMIT_FSIZE, &usual)) }()

	dir := t.TempDir()
	box := open(t, dir)
	starts, ends, unsaved := fillReserve(t, box, strings.Repeat("<", message.MaxNameBytes))
	if err := box.Status().Unwritable; len(starts) < 10 || !errors.Is(err, syscall.EFBIG) {
		t.Fatalf("saved %d starts, and then: %v", len(starts), err)
	}
	for _, end := range append(ends, unsaved[1]) {
		must(t, add(box, end))
	}
	natstest.Same(t, queued(t, box), slices.Concat(starts, unsaved[:1], ends, unsaved[1:]))
	natstest.Same(t, queued(t, afterCrash(t, dir)), slices.Concat(starts, ends))

	box.Remove(front(box, 2*len(ends)+2), outbox.Checkpoint{})
	box.Flush() // sending made room, though the disk is as full
	next := natstest.Event("door", 0)[:1]
	must(t, add(box, next[0]))
	natstest.Same(t, queued(t, afterCrash(t, dir)), next)
}

func TestReserveOutlastsAFullDiskAndTheFileCatchesUp(t *testing.T) {
	disk := natstest.NewDisk(t, 4)
	box := open(t, disk.Dir)
	disk.Fill()
	if err := outbox.Check(disk.Dir); err == nil || !strings.Contains(err.Error(), "is full") {
		t.Errorf("Check: %v", err)
	}
	event := natstest.Event("door", 5000)
	saved := 0
	for _, m := range event[:len(event)-1] {
		if must(t, add(box, m)); box.Status().Unwritable == nil {
			saved++
		}
	}
	if err := box.Status().Unwritable; saved < 1000 || !errors.Is(err, syscall.ENOSPC) {
		t.Fatalf("saved %d messages, and then: %v", saved, err)
	}
	t.Logf("the reserve took %d messages", saved)
	crashed := afterCrash(t, disk.Dir)
	natstest.Same(t, queued(t, crashed), event[:saved])
	if ends, err := crashed.Recover(); err != nil || len(ends) != 1 || ends[0].Key() != event[len(event)-1].Key() {
		t.Errorf("recovered %+v, %v", ends, err)
	}

	disk.Free()
	box.Flush()
	must(t, errors.Join(box.Status().Unwritable, add(box, event[len(event)-1])))
	natstest.Same(t, queued(t, afterCrash(t, disk.Dir)), event)
}

func TestWhatNeverReachedAFullDiskIsReportedAtClose(t *testing.T) {
	disk := natstest.NewDisk(t, 2)
	disk.Fill()
	box := open(t, disk.Dir)
	must(t, add(box, natstest.Event("door", 0)[0]))
	cause := box.Status().Unwritable.Error()
	if box.Flush(); box.Status().Unwritable.Error() != cause {
		t.Errorf("the cause changed from %q to %q, so the log would repeat it", cause, box.Status().Unwritable)
	}
	if err := box.Close(); !errors.Is(err, syscall.ENOSPC) || !strings.Contains(err.Error(), "1 event messages are lost") {
		t.Errorf("Close: %v", err)
	}
}
