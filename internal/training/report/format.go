package report

import (
	"fmt"
	"math"
	"strconv"
	"strings"

	"github.com/kinetrace/kinetrace/internal/training/score"
)

// percent formats a share. It never rounds a share below 1 up to 100%.
func percent(share float64) string {
	if share < 1 {
		share = min(share, 0.99)
	}
	return fmt.Sprintf("%.0f%%", 100*share)
}

// clock formats a time in a video as a video player would.
func clock(seconds float64) string {
	tenths := int(math.Round(10 * seconds))
	if tenths < 600 {
		return fmt.Sprintf("%.1f s", float64(tenths)/10)
	}
	whole := tenths / 10
	if whole < 3600 {
		return fmt.Sprintf("%d:%02d", whole/60, whole%60)
	}
	return fmt.Sprintf("%d:%02d:%02d", whole/3600, whole/60%60, whole%60)
}

// hours formats the length of the video that was watched.
func hours(n float64) string {
	if n < 1 {
		return strconv.FormatFloat(n, 'f', max(2, 1-int(math.Floor(math.Log10(max(n, 1e-6))))), 64) + " h"
	}
	return fmt.Sprintf("%.1f h", n)
}

// falseRate formats the rate of false events, with what it rests on.
func falseRate(e score.Events) string {
	return fmt.Sprintf("%.1f an hour in %s of video (95%% interval: %.1f to %.1f)", e.FalsePerHour, hours(e.Hours), e.FalseInterval[0], e.FalseInterval[1])
}

// count formats a number with a noun whose plural ends in s.
func count(n int, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return fmt.Sprintf("%d %s", n, noun)
}

func quote(label string) string { return "“" + label + "”" }

// enumerate lists the first few items as in a sentence, and counts the rest.
func enumerate(things []string) string {
	const few = 4
	if len(things) > few {
		things = append(things[:few:few], fmt.Sprintf("%d more", len(things)-few))
	}
	last := len(things) - 1
	if last == 0 {
		return things[0]
	}
	return strings.Join(things[:last], ", ") + " and " + things[last]
}
