package capture

// clock turns a source's timestamps into a time that starts at 0 and always
// advances. It trusts timestamps where they advance, and otherwise counts pictures.
type clock struct {
	period  float64 // seconds between pictures, as last seen
	origin  float64 // the timestamp of time 0
	stamp   float64 // the last timestamp
	time    float64
	started bool
}

const (
	// A rate outside these, in pictures a second, is nonsense in a header.
	lowestRate, highestRate = 1, 480
	// usualRate stands in for it.
	usualRate = 25
	// longestPauseSeconds is the largest step of a timestamp that is a pause in
	// the recording, and not the start of another clock.
	longestPauseSeconds = 3600
)

func newClock(headerRate float64) clock {
	if !(headerRate >= lowestRate && headerRate <= highestRate) {
		headerRate = usualRate
	}
	return clock{period: 1 / headerRate}
}

// next returns the time of the next picture, which has this timestamp in seconds.
func (c *clock) next(stamp float64) float64 {
	time, advanced := stamp-c.origin, stamp-c.stamp
	switch {
	case !c.started:
		c.origin, c.started, time = stamp, true, 0
	case time > c.time && time < c.time+longestPauseSeconds:
		if advanced >= 1.0/highestRate && advanced <= 1.0/lowestRate {
			c.period += (advanced - c.period) / 8
		}
	default:
		time = c.time + c.period
		if advanced > 0 {
			c.origin = stamp - time
		}
	}
	c.stamp, c.time = stamp, time
	return time
}
