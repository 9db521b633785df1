package blackbox

import (
	"time"

	"github.com/kinetrace/kinetrace/stream/message"
)

// Flaws counts the defects among stored event messages. All counts should be 0.
type Flaws struct {
	// Lost messages were printed but not stored. Duplicated ones were stored more than once, which
	// includes a second end. OutOfOrder ones do not follow the previous message of their event.
	Lost, Duplicated, OutOfOrder int
	// Unended counts starts without an end.
	Unended int
	// Unmarked messages were produced after a later lease of their camera had been used, but are
	// not marked as lapsed.
	Unmarked int
}

// Audit compares the stored event messages with those that were printed. In a fleet, an end that
// another node stored counts in place of the printed one.
func Audit(printed, stored []*message.Message) (f Flaws) {
	seen, ended, next := map[string]bool{}, map[string]bool{}, map[string]int{}
	for _, m := range stored {
		if seen[m.Key()] || m.Type == message.End && ended[m.ID] {
			f.Duplicated++
			continue
		}
		seen[m.Key()] = true
		if m.Seq != message.TakeoverSeq {
			if m.Seq != next[m.ID] {
				f.OutOfOrder++
			}
			next[m.ID] = m.Seq + 1
		}
		ended[m.ID] = ended[m.ID] || m.Type == message.End
	}
	for _, m := range printed {
		takeover := message.Message{ID: m.ID, Seq: message.TakeoverSeq}
		if m.Type.IsEvent() && !seen[m.Key()] && (m.Type != message.End || !seen[takeover.Key()]) {
			f.Lost++
		}
	}
	for _, has := range ended {
		if !has {
			f.Unended++
		}
	}
	f.Unmarked = trespassing(printed, stored)
	return f
}

func trespassing(lists ...[]*message.Message) (n int) {
	first := map[string]map[uint64]time.Time{} // the first use of each epoch of each camera
	for _, list := range lists {
		for _, m := range list {
			if first[m.Camera] == nil {
				first[m.Camera] = map[uint64]time.Time{}
			}
			if at, used := first[m.Camera][m.Epoch]; !used || m.Time.Before(at) {
				first[m.Camera][m.Epoch] = m.Time
			}
		}
	}
	for _, list := range lists {
		for _, m := range list {
			for epoch, at := range first[m.Camera] {
				if !m.Lapsed && epoch > m.Epoch && m.Time.After(at) {
					n++
					break
				}
			}
		}
	}
	return n
}
