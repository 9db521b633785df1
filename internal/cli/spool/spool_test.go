package spool

import (
	"bytes"
	"errors"
	"io"
	"testing"
	"testing/synctest"
)

func TestASlowReaderLosesNothingOrWholeWrites(t *testing.T) {
	const writes = 100
	line := make([]byte, limitBytes/10)
	for _, lossy := range []bool{false, true} {
		synctest.Test(t, func(t *testing.T) {
			r, w := io.Pipe()
			failed := func(err error) { t.Error(err) }
			var s *Writer
			if lossy {
				s = Lossy(w, failed)
			} else {
				s = New(t.Context(), w, failed)
			}
			go func() {
				for range writes {
					_, _ = s.Write(line)
				}
				s.Close()
				_ = w.Close()
			}()
			synctest.Wait()
			got, _ := io.ReadAll(r)
			if dropped := int(s.Dropped()); (dropped > 0) != lossy || len(got) != (writes-dropped)*len(line) {
				t.Errorf("lossy %v: %d bytes came, and %d writes were dropped", lossy, len(got), dropped)
			}
		})
	}
}

func TestAFailureIsReportedAndBlocksNoWriter(t *testing.T) {
	r, w := io.Pipe()
	_ = r.Close()
	var told error
	s := New(t.Context(), w, func(err error) { told = err })
	for range 5 {
		_, _ = s.Write(bytes.Repeat([]byte{1}, limitBytes))
	}
	if s.Close(); !errors.Is(told, io.ErrClosedPipe) {
		t.Errorf("it told %v", told)
	}
}
