package capture

import (
	"cmp"
	"fmt"
	"math"
)

// clock turns a source's timestamps into a time that starts at 0 and always
// advances. It uses timestamps while they advance, and otherwise counts pictures.
type clock struct {
	period   float64 // seconds between pictures, as last seen
	origin   float64 // the timestamp of time 0
	stamp    float64 // the last timestamp
	time     float64
	pictures int
	trusted  bool    // whether two timestamps have been a plausible period apart
	stated   bool    // whether the header, the codec or the user has given a rate
	given    float64 // the user's rate, or 0
}

const (
	// A rate outside this range, in pictures a second, is treated as unknown.
	lowestRate, highestRate = 1, 480
	// usualRate is assumed while the rate is unknown.
	usualRate = 25
	// longestPauseSeconds is the largest jump in timestamps that counts as a pause in
	// the recording. A larger one means that the source's clock was reset.
	longestPauseSeconds = 3600
)

func newClock(headerRate float64) clock {
	if !plausible(headerRate) {
		return clock{period: 1.0 / usualRate}
	}
	return clock{period: 1 / headerRate, stated: true}
}

// give sets the rate for pictures that have no usable timestamps. Zero means that the user gave none.
func (c *clock) give(rate float64) {
	if c.given = rate; rate > 0 && !c.stated {
		c.period, c.stated = 1/rate, true
	}
}

// guessing reports whether the rate is still unknown.
func (c *clock) guessing() bool { return !c.trusted && !c.stated }

// CheckRate returns an error for an implausible frame rate. Zero, which means not set, is accepted.
func CheckRate(rate float64) error {
	if rate != 0 && !plausible(rate) {
		return fmt.Errorf("%g frames a second are not between %d and %d", rate, lowestRate, highestRate)
	}
	return nil
}

func plausible(rate float64) bool { return rate >= lowestRate && rate <= highestRate }

// next returns the time of the next picture. Its timestamp, in seconds, may be
// NaN, and the rate that its codec gives may be 0.
func (c *clock) next(stamp, codecRate float64) float64 {
	time, advanced := stamp-c.origin, stamp-c.stamp
	// Some containers compute their timestamps from the header's rate, even if that is nonsense.
	c.trusted = c.trusted || c.pictures > 0 && advanced >= 1.0/highestRate
	if rate := cmp.Or(c.given, codecRate); math.IsNaN(stamp) && !c.trusted && plausible(rate) {
		c.period, c.stated = 1/rate, true
	}
	switch {
	case c.pictures == 0:
		c.origin, time = stamp, 0
	case c.trusted && time > c.time && time < c.time+longestPauseSeconds:
		if plausible(1 / advanced) {
			c.period += (advanced - c.period) / 8
		}
	default:
		time = c.time + c.period
		if advanced > 0 {
			c.origin = stamp - time
		}
	}
	c.stamp, c.time = stamp, time
	c.pictures++
	return time
}
