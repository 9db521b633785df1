package eventlog

import (
	"slices"
	"time"
)

const (
	// MaxEvents is the most events that are kept.
	MaxEvents = 5000
	// The defaults of a [config.Retention].
	defaultAge, defaultMegabytes = 7 * 24 * time.Hour, 1000
)

// settled reports whether an event is over and its clip is decided. Only then may it be removed.
func (e *Event) settled() bool { return e.Reason != "" && e.Clip != Pending }

// expire removes the events that are past the retention, and returns them.
func (l *Log) expire(now time.Time) (expired []*Event) {
	drop := func(unwanted func(*Event) bool) {
		l.events = slices.DeleteFunc(l.events, func(e *Event) bool {
			if !unwanted(e) {
				return false
			}
			expired = append(expired, e)
			l.revision++
			return true
		})
	}
	evict := func(limit string, excess map[*Event]bool) {
		cameras := map[string]int{}
		for e := range excess {
			cameras[e.Camera]++
		}
		for camera, count := range cameras {
			l.logger.Info("the web page's oldest events of a camera make room for new ones", "camera", camera, "events", count, "limit", limit)
		}
		drop(func(e *Event) bool { return excess[e] })
	}
	drop(func(e *Event) bool { return e.settled() && now.Sub(e.Since) > l.retention.MaxAge })
	evict("their number", excess(l.events, MaxEvents, func(*Event) int64 { return 1 }))
	// A video is freed with the newest of its events, so it counts for that one.
	newest := map[string]*Event{}
	for _, e := range l.events {
		if e.videoBytes > 0 {
			newest[e.Video] = e
		}
	}
	evict("max_megabytes", excess(l.events, l.retention.MaxMegabytes*1e6, func(e *Event) int64 {
		if newest[e.Video] == e {
			return e.posterBytes + e.videoBytes
		}
		return e.posterBytes + min(1, e.videoBytes) // so that it goes before the newest
	}))
	return expired
}

// excess picks the events that must go for the sizes of the rest to be within a limit.
// Each is the oldest of the camera that then has most, so a camera with less than an
// equal share loses nothing. The events are oldest first.
func excess(events []*Event, limit float64, size func(*Event) int64) map[*Event]bool {
	type holding struct {
		size      int64
		removable []*Event
	}
	cameras, total := map[string]*holding{}, int64(0)
	for _, e := range events {
		if cameras[e.Camera] == nil {
			cameras[e.Camera] = &holding{}
		}
		if h, n := cameras[e.Camera], size(e); n > 0 {
			if h.size, total = h.size+n, total+n; e.settled() {
				h.removable = append(h.removable, e)
			}
		}
	}
	picked := map[*Event]bool{}
	for float64(total) > limit {
		most := &holding{}
		for _, h := range cameras {
			if h.size > most.size {
				most = h
			}
		}
		if len(most.removable) == 0 {
			break
		}
		e := most.removable[0]
		picked[e], most.removable, most.size, total = true, most.removable[1:], most.size-size(e), total-size(e)
	}
	return picked
}
