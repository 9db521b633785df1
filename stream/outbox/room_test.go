//go:build linux || darwin

package outbox_test

import (
	"errors"
	"strings"
	"syscall"
	"testing"

	"github.com/kinetrace/kinetrace/stream/message"
	"github.com/kinetrace/kinetrace/stream/natstest"
	"github.com/kinetrace/kinetrace/stream/outbox"
)

// A limit on the size of this process's files stands in for a full disk.
func TestFullDiskRefusesStartsButTakesEveryEnd(t *testing.T) {
	var usual syscall.Rlimit
	must(t, syscall.Getrlimit(syscall.RLIMIT_FSIZE, &usual))
	must(t, syscall.Setrlimit(syscall.RLIMIT_FSIZE, &syscall.Rlimit{Cur: 1500 << 10, Max: usual.Max}))
	defer func() { must(t, syscall.Setrlimit(syscall.RLIMIT_FSIZE, &usual)) }()

	box, longest := open(t, t.TempDir()), strings.Repeat("<", message.MaxNameBytes)
	var starts, ends []*message.Message
	for {
		event := natstest.Event(longest, 0)
		err := add(box, event[0])
		if errors.Is(err, outbox.ErrFull) && errors.Is(err, syscall.EFBIG) {
			break
		}
		must(t, err)
		starts, ends = append(starts, event[0]), append(ends, event[1])
	}
	if len(starts) < 10 || !box.Full() {
		t.Fatalf("accepted %d starts; full: %v", len(starts), box.Full())
	}
	for _, end := range ends {
		must(t, add(box, end))
	}
	natstest.Same(t, queued(t, box), append(starts, ends...))

	must(t, box.Remove(2*len(ends), outbox.Mark{}))
	must(t, add(box, natstest.Event("door", 0)[0])) // sending made room, though the disk is as full
}
