package broker

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"strconv"
	"time"

	"github.com/kinetrace/kinetrace/stream/link"
	"github.com/kinetrace/kinetrace/stream/wait"
)

// This file recovers JetStream from a failed write. A stream keeps its first write error for ever,
// and JetStream cannot be restarted without its server. So the server goes on serving live
// subscribers, and is restarted when the disk has room again.

const (
	// storeLimitBytes replaces the server's default limit, which is a share of the free disk space.
	// With that default, the server would refuse to load its own stream once the disk had filled
	// up. The stream's own limit bounds the files.
	storeLimitBytes = 1 << 50
	// The disk must have room for trialBytes in trialFiles files before JetStream is started.
	// Otherwise it would fail again at once, and each restart disconnects the subscribers.
	trialBytes = 256 << 10
	trialFiles = 32
	// trialInterval is how often a disk that has failed is tried.
	trialInterval = 500 * time.Millisecond
	// longestPause bounds the wait before a restart, which doubles while restarts do not help.
	longestPause = time.Minute
)

// Fail reports that the store does not work, and has it restarted. The first cause is kept.
func (b *Broker) Fail(err error) {
	if b.options.StoreDir != "" {
		b.fault.CompareAndSwap(nil, &err)
		b.failed.Ring()
	}
}

// Fault says why the server cannot store, or is nil.
func (b *Broker) Fault() error {
	if fault := b.fault.Load(); fault != nil {
		return link.Limit{Setting: "the embedded NATS server cannot store events in " + b.options.StoreDir, Err: *fault}
	}
	return nil
}

// testDisk returns nil if the store's disk has room.
func (b *Broker) testDisk() error {
	trial := filepath.Join(b.options.StoreDir, ".jetstream-trial")
	defer func() { _ = os.RemoveAll(trial) }() // if this fails, the next trial reuses the folder
	err := os.MkdirAll(trial, 0o700)
	for i := 0; i < trialFiles && err == nil; i++ {
		err = os.WriteFile(filepath.Join(trial, strconv.Itoa(i)), make([]byte, trialBytes/trialFiles), 0o600)
	}
	// The trial's file names would mean nothing to a user, and they vary.
	if failed, ok := errors.AsType[*os.PathError](err); ok {
		return failed.Err
	}
	return err
}

// supervise restarts the server after each failure of its store, until ctx ends.
func (b *Broker) supervise(ctx context.Context) {
	var pause time.Duration
	for restarted := time.Now(); ; restarted = time.Now() {
		select {
		case <-b.failed:
		case <-ctx.Done():
			return
		}
		if b.Fault() == nil { // the signal came from the previous server as it stopped
			continue
		}
		if pause = min(max(2*pause, trialInterval), longestPause); time.Since(restarted) > longestPause {
			pause = trialInterval
		}
		for wait.Sleep(ctx, pause); ctx.Err() == nil && b.testDisk() != nil; {
			wait.Sleep(ctx, trialInterval)
		}
		if ctx.Err() != nil {
			return
		}
		b.log.Warn("restarting the embedded NATS server, so that it stores events again")
		_ = b.flushSubscribers() // a subscriber that has stopped reading must not prevent it
		b.stop()
		b.fault.Store(nil)
		if err := b.launch(); err != nil {
			b.Fail(err)
		}
	}
}
