package worker

import (
	"math"
	"testing"
	"time"
)

// picture is what a timeline is told, in seconds.
type picture struct {
	stamp, arrival float64
	queued         bool
}

func TestTimeline(t *testing.T) {
	const frame = 0.04
	for name, c := range map[string]struct {
		unstamped bool
		picture   func(i float64) picture
		// The offset and the lag of picture 500, and how far the offset may be off.
		offset, slack, lag float64
	}{
		"jitter does not show":            {picture: func(i float64) picture { return picture{7 + i*frame, i*frame + 0.015*math.Sin(i), false} }, offset: 20},
		"nor does the burst at the start": {picture: func(i float64) picture { return picture{i * frame, max(0, i*frame-3), false} }, offset: 20},
		"nor a stall of the network": {picture: func(i float64) picture {
			if i >= 100 && i < 175 {
				return picture{i * frame, 7, i > 100}
			}
			return picture{i * frame, i * frame, false}
		}, offset: 20},
		"lost pictures leave a gap": {picture: func(i float64) picture {
			at := i*frame + 3*math.Floor(i/300)
			return picture{at, at, false}
		}, offset: 23},
		"a jump leaves none":             {picture: func(i float64) picture { return picture{i*frame + 900*math.Floor(i/300), i * frame, false} }, offset: 20},
		"made-up timestamps are ignored": {unstamped: true, picture: func(i float64) picture { return picture{i * frame, i / 10, false} }, offset: 50},
		"slow ones are given up":         {picture: func(i float64) picture { return picture{i * frame, i / 10, false} }, offset: 50, slack: 3},
		"and so are fast ones":           {picture: func(i float64) picture { return picture{i * frame, i / 50, false} }, offset: 10, slack: 4.5},
		"a slow reader lags":             {picture: func(i float64) picture { return picture{i * frame, i * 0.05, true} }, offset: 20, lag: 5},
		"also without timestamps":        {unstamped: true, picture: func(i float64) picture { return picture{i * frame, i / 10, i > 480} }, offset: 50, lag: 2},
	} {
		line, began := timeline{unstamped: c.unstamped}, time.Now()
		offset, lag := -1.0, time.Duration(0)
		for i := range 501 {
			p, last := c.picture(float64(i)), offset
			if offset, lag = line.place(p.stamp, began.Add(time.Duration(p.arrival*float64(time.Second))), p.queued); offset <= last {
				t.Fatalf("%s: offset %v follows %v", name, offset, last)
			}
		}
		if math.Abs(offset-c.offset) > c.slack+1e-3 || math.Abs(lag.Seconds()-c.lag) > 1e-3 {
			t.Errorf("%s: offset %v and lag %v, want %v and %v s", name, offset, lag, c.offset, c.lag)
		}
	}
}
