// Package spool buffers output, so that a reader who stops reading does not
// stop the writer.
package spool

import (
	"context"
	"io"
	"sync"
	"time"
)

const (
	// limitBytes is what may wait: several minutes of a busy camera's JSON.
	limitBytes = 1 << 20
	// patience is how long Close waits for a reader once its context has ended.
	patience = 2 * time.Second
)

// Writer passes writes on in order, from its own goroutine. A write is kept or
// dropped whole. It is safe for concurrent use.
type Writer struct {
	patient context.Context
	release func() bool
	done    chan struct{}

	mu      sync.Mutex
	changed *sync.Cond
	waiting []byte
	dropped uint64
	closed  bool
	err     error
}

// New returns a writer that waits for room, and so loses nothing, until patient
// ends. After that it drops what it has no room for. If w fails, failed is told once.
func New(patient context.Context, w io.Writer, failed func(error)) *Writer {
	s := &Writer{patient: patient, done: make(chan struct{})}
	s.changed = sync.NewCond(&s.mu)
	s.release = context.AfterFunc(patient, func() { s.change(func() {}) })
	go s.drain(w, failed)
	return s
}

// Lossy returns a writer that never waits.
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
		for len(s.waiting) >= limitBytes && s.err == nil && s.patient.Err() == nil {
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

// Close waits until all is written, but only briefly once the writer is lossy.
func (s *Writer) Close() {
	defer s.release()
	s.change(func() { s.closed = true })
	select {
	case <-s.done:
	case <-s.patient.Done():
		select {
		case <-s.done:
		case <-time.After(patience):
		}
	}
}
