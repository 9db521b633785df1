package worker

import (
	"testing"
	"time"

	"pgregory.net/rapid"
)

func TestARefusedLoginIsTriedAtMostThreeTimesAMinute(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		var r refusals
		tries := []time.Time{time.Now()}
		for i, step := range rapid.SliceOf(rapid.SampledFrom([]string{"wait", "reload", "accepted for a moment"})).Draw(t, "steps") {
			next, soonest := r.note(tries[i])
			if step == "reload" {
				next = soonest
			} else if step != "wait" {
				r.inARow = 0
			}
			if tries = append(tries, next); i >= 2 && next.Sub(tries[i-2]) <= time.Minute {
				t.Fatalf("try %d comes %v after the third before it", i+1, next.Sub(tries[i-2]))
			}
		}
	})
}

func TestRefusedLoginsGetRarer(t *testing.T) {
	var r refusals
	began, tries := time.Now(), 0
	for now := began; now.Sub(began) < time.Hour; tries++ {
		now, _ = r.note(now)
	}
	if tries != 8 {
		t.Errorf("there are %d tries in the first hour", tries)
	}
}
