// Package spool buffers output, so that a reader that stops reading does not block the writer.
package spool

import (
	"context"
	"io"
	"sync"
	"time"
)

const (
	// limitBytes is the buffer's size: several minutes of a busy camera's JSON.
	limitBytes = 1 << 20
	// closeTimeout is how long Close waits for a reader once the writer is lossy.
	closeTimeout = 2 * time.Second
)

// Writer forwards writes in order, from its own goroutine. Each write is either kept or dropped as
// a whole. It is safe for concurrent use.
type Writer struct {
	lossless context.Context
	release  func() bool
	done     chan struct{}

	mu      sync.Mutex
	changed *sync.Cond
	waiting []byte
	dropped uint64
	closed  bool
	err     error
}

// New returns a writer that blocks while its buffer is full, and so loses nothing, until the
// context ends. After that it is lossy: it drops the writes that do not fit. If w fails, failed is
// called once.
func New(lossless context.Context, w io.Writer, failed func(error)) *Writer {
	s := &Writer{lossless: lossless, done: make(chan struct{})}
	s.changed = sync.NewCond(&s.mu)
	s.release = context.AfterFunc(lossless, func() { s.change(func() {}) })
	go s.drain(w, failed)
	return s
}

// Lossy returns a writer that never blocks, and drops the writes that do not fit.
func Lossy(w io.Writer, failed func(error)) *Writer {
	ended, end := context.WithCancel(context.Background())
	end()
	return New(ended, w, failed)
}

func (s *Writer) change(f func()) {
	s.mu.Lock()
	defer s.mu.Unlock()
	f()
	s.changed.Broadcast()
}

// Write never fails.
func (s *Writer) Write(p []byte) (int, error) {
	s.change(func() {
		for len(s.waiting) >= limitBytes && s.err == nil && s.lossless.Err() == nil {
			s.changed.Wait()
		}
		if len(s.waiting) >= limitBytes || s.err != nil {
			s.dropped++
		} else {
			s.waiting = append(s.waiting, p...)
		}
	})
	return len(p), nil
}

// Dropped counts the writes that were dropped.
func (s *Writer) Dropped() uint64 {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.dropped
}

func (s *Writer) drain(w io.Writer, failed func(error)) {
	defer close(s.done)
	var batch []byte
	for {
		s.change(func() {
			for len(s.waiting) == 0 && !s.closed {
				s.changed.Wait()
			}
			batch, s.waiting = s.waiting, batch[:0]
		})
		if len(batch) == 0 {
			return
		}
		if _, err := w.Write(batch); err != nil {
			s.change(func() { s.err = err })
			failed(err)
			return
		}
	}
}

// Close waits until everything is written. If the writer is lossy, it waits at most closeTimeout.
func (s *Writer) Close() {
	defer s.release()
	s.change(func() { s.closed = true })
	select {
	case <-s.done:
	case <-s.lossless.Done():
		select {
		case <-s.done:
		case <-time.After(closeTimeout):
		}
	}
}
