package fleet

import (
	"testing"
	"time"
)

func TestATermRunsFromWhenItsHeartbeatWasSentAndResumesUnlessItIsStrict(t *testing.T) {
	for _, strict := range []bool{false, true} {
		term, sent := newTerm("p", 1, strict), time.Now()
		if term.holds(sent) {
			t.Error("it holds before its first heartbeat")
		}
		term.renew(1, sent, sent.Add(writeTimeout))
		if !term.holds(sent.Add(holdTime-time.Millisecond)) || term.holds(sent.Add(holdTime)) {
			t.Errorf("it does not last exactly %v", holdTime)
		}
		late := sent.Add(holdTime)
		if term.renew(2, late, late); term.holds(late) == strict {
			t.Errorf("strict is %v, and so is that a late heartbeat has revived it", strict)
		}
	}
}

func TestAfterALapseANodeGivesTheOthersTheirWholeTime(t *testing.T) {
	term, began := newTerm("p", 1, false), time.Now()
	term.renew(1, began, began)
	back := began.Add(time.Minute)
	for since := time.Duration(0); since <= silenceTime; since += beatInterval {
		now := back.Add(since)
		if term.renew(term.revision+1, now, now); term.judges(now) != (since == silenceTime) {
			t.Errorf("%v after its return, that it judges is %v", since, term.judges(now))
		}
	}
}

func TestANodeJudgesOthersOnlyAfterItsOwnHeartbeatsHaveGoneThroughForAWhile(t *testing.T) {
	term, began := newTerm("p", 1, false), time.Now()
	judges := map[int]bool{0: false, 1: false, 2: false, 3: true, 4: true, 12: false, 13: false, 14: false, 15: true} // by the second of each heartbeat
	for second := range 16 {
		now := began.Add(time.Duration(second) * time.Second)
		want, beats := judges[second]
		if beats {
			term.renew(uint64(second+1), now, now)
		}
		if got := term.judges(now); beats && got != want || second == 8 && got {
			t.Errorf("at %d s, that it judges is %v", second, got)
		}
	}
}

func TestALeaseIsVoidOnlyOnceALaterRevisionSaysSo(t *testing.T) {
	v := newView()
	node := func(term string, revision uint64) {
		v.setNode(nodeKey("a"), known[Heartbeat]{value: Heartbeat{Node: "a", Term: term}, revision: revision})
	}
	expect := func(when string, want bool) {
		t.Helper()
		if _, stands := v.lease("door"); stands != want || v.lost("door", 20) == want {
			t.Errorf("%s, that the lease stands is %v", when, stands)
		}
	}
	v.setLease(leaseKey("door"), known[lease]{value: lease{"a", "new", 10}, revision: 20})
	expect("with nothing known of its node", true)
	node("old", 5)
	expect("with only an earlier term known", true)
	node("new", 10)
	expect("with its term known", true)
	node("", 15) // struck out while the lease was on its way
	expect("with its node struck out", false)
	if v.lost("door", 21) || v.lost("hall", 3) || !v.lost("door", 19) {
		t.Error("a lease that is not known yet counts as lost, or an earlier one does not")
	}
}
