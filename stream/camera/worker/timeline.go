package worker

import (
	"math"
	"time"
)

const (
	// jumpSeconds tells a reset of the camera's clock from lost frames: a timestamp that advances this much
	// more than the wall clock is a reset.
	jumpSeconds = 1.5
	// Timestamps are wrong once they have run too fast, or too slowly, by more
	// than rateTolerance in each of rateSpans spans of at least a second.
	// A hiccup of the network is slow in one span and fast in the next.
	rateTolerance = 0.1
	rateSpans     = 4
	// leastStepSeconds keeps offsets advancing when pictures come in a burst.
	leastStepSeconds = 1e-3
)

// timeline gives each picture of a connection its offset, and its lag. Offsets
// follow timestamps, so that a stream gives the same windows as its recording.
// Where timestamps are made up, run at a wrong rate or jump, they follow arrival.
type timeline struct {
	// unstamped says that timestamps are known to be made up.
	unstamped bool

	began                  time.Time
	stamp, arrival, offset float64 // of the last picture, in seconds
	lag                    float64
	drained                float64 // the last arrival with nothing queued

	spanStamp, spanArrival float64 // at the start of the span
	verdict, agreeing      int     // -1 slow, 0 right, 1 fast; and the spans in a row that gave it
	wrongRate              bool
}

// place takes a picture's timestamp, which always advances, the time at which it
// was decoded, and whether its data had been waiting for the decoder.
func (t *timeline) place(stamp float64, now time.Time, queued bool) (offset float64, lag time.Duration) {
	if t.began.IsZero() {
		t.began, t.stamp, t.spanStamp = now, stamp, stamp
		return 0, 0
	}
	arrival := now.Sub(t.began).Seconds()
	step, waited := stamp-t.stamp, arrival-t.arrival
	byArrival := t.unstamped || t.wrongRate
	if byArrival || step > waited+t.lag+jumpSeconds {
		step = max(waited, leastStepSeconds)
	}
	switch {
	case !queued:
		t.lag, t.drained = 0, arrival
		t.judgeRate(stamp, arrival)
	case byArrival:
		t.lag = arrival - t.drained // the most that it can be
	default:
		t.lag = max(0, t.lag+waited-step)
	}
	t.stamp, t.arrival, t.offset = stamp, arrival, t.offset+step
	return t.offset, time.Duration(t.lag * float64(time.Second))
}

// judgeRate compares the timestamps' rate with the wall clock's. It is called only for a picture that did
// not wait in a queue.
func (t *timeline) judgeRate(stamp, arrival float64) {
	span := arrival - t.spanArrival
	if span < 1 {
		return
	}
	verdict := 0
	if off := (stamp-t.spanStamp)/span - 1; math.Abs(off) > rateTolerance {
		verdict = int(math.Copysign(1, off))
	}
	if verdict != t.verdict {
		t.verdict, t.agreeing = verdict, 0
	}
	if t.agreeing++; t.agreeing >= rateSpans {
		t.wrongRate = verdict != 0
	}
	t.spanStamp, t.spanArrival = stamp, arrival
}
