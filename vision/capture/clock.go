package capture

import "math"

// clock turns a source's timestamps into a time that starts at 0 and always
// advances. It trusts timestamps where they advance, and otherwise counts pictures.
type clock struct {
	period   float64 // seconds between pictures, as last seen
	origin   float64 // the timestamp of time 0
	stamp    float64 // the last timestamp
	time     float64
	pictures int
	trusted  bool // whether two timestamps have been a plausible period apart
}

const (
	// A rate outside these, in pictures a second, is nonsense.
	lowestRate, highestRate = 1, 480
	// usualRate stands in for it.
	usualRate = 25
	// longestPauseSeconds is the largest step of a timestamp that is a pause in
	// the recording, and not the start of another clock.
	longestPauseSeconds = 3600
)

func newClock(headerRate float64) clock {
	if !plausible(headerRate) {
		headerRate = usualRate
	}
	return clock{period: 1 / headerRate}
}

func plausible(rate float64) bool { return rate >= lowestRate && rate <= highestRate }

// next returns the time of the next picture. Its timestamp, in seconds, may be
// NaN, and the rate that its codec gives may be 0.
func (c *clock) next(stamp, codecRate float64) float64 {
	time, advanced := stamp-c.origin, stamp-c.stamp
	// Some containers make their timestamps from the header's rate, even if that is nonsense.
	c.trusted = c.trusted || c.pictures > 0 && advanced >= 1.0/highestRate
	if math.IsNaN(stamp) && !c.trusted && plausible(codecRate) {
		c.period = 1 / codecRate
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
