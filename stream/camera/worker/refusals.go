package worker

import (
	"slices"
	"time"
)

// refusalPauses are the waits after each refusal of a login in a row. The last repeats.
var refusalPauses = []time.Duration{15 * time.Second, 50 * time.Second, 2 * time.Minute, 5 * time.Minute, 15 * time.Minute}

// Whatever is asked for, a refused login is tried at most mostTries times in triesSpan.
const mostTries, triesSpan = 3, 61 * time.Second

// refusals spaces out the tries of a login that a camera refuses, since many
// cameras lock the account after a few.
type refusals struct {
	total, inARow int
	latest        []time.Time // of the last mostTries, oldest first
}

// note takes a refusal. It returns when to try again, and the soonest time for
// that if the user asks.
func (r *refusals) note(now time.Time) (next, soonest time.Time) {
	r.total, r.inARow = r.total+1, r.inARow+1
	if r.latest = append(r.latest, now); len(r.latest) > mostTries {
		r.latest = slices.Delete(r.latest, 0, 1)
	}
	if soonest = now; len(r.latest) == mostTries {
		soonest = r.latest[0].Add(triesSpan)
	}
	if next = now.Add(refusalPauses[min(r.inARow, len(refusalPauses))-1]); next.Before(soonest) {
		next = soonest
	}
	return next, soonest
}
