package fleet

import (
	"testing"
	"time"
)

func TestASessionRunsFromWhenItsHeartbeatWasSentAndResumesUnlessItIsStrict(t *testing.T) {
	for _, strict := range []bool{false, true} {
		session, sent := newSession("p", 1, strict), time.Now()
		if session.active(sent) {
			t.Error("the session is active before its first heartbeat")
		}
		session.renew(1, sent, sent.Add(writeTimeout))
		if !session.active(sent.Add(sessionTimeout-time.Millisecond)) || session.active(sent.Add(sessionTimeout)) {
			t.Errorf("the session does not last exactly %v", sessionTimeout)
		}
		late := sent.Add(sessionTimeout)
		if session.renew(2, late, late); session.active(late) == strict {
			t.Errorf("with strict = %v, a late heartbeat leaves active = %v", strict, strict)
		}
	}
}

func TestAfterALapseANodeWaitsTheFullTimeoutBeforeEvictingOthers(t *testing.T) {
	session, began := newSession("p", 1, false), time.Now()
	session.renew(1, began, began)
	back := began.Add(time.Minute)
	for since := time.Duration(0); since <= evictionTimeout; since += beatInterval {
		now := back.Add(since)
		if session.renew(session.revision+1, now, now); session.mayEvict(now) != (since == evictionTimeout) {
			t.Errorf("%v after its return, mayEvict is %v", since, session.mayEvict(now))
		}
	}
}

func TestANodeEvictsOthersOnlyAfterItsOwnHeartbeatsHaveBeenAcceptedForAWhile(t *testing.T) {
	session, began := newSession("p", 1, false), time.Now()
	mayEvict := map[int]bool{0: false, 1: false, 2: false, 3: true, 4: true, 12: false, 13: false, 14: false, 15: true} // by the second of each heartbeat
	for second := range 16 {
		now := began.Add(time.Duration(second) * time.Second)
		want, beats := mayEvict[second]
		if beats {
			session.renew(uint64(second+1), now, now)
		}
		if got := session.mayEvict(now); beats && got != want || second == 8 && got {
			t.Errorf("at %d s, mayEvict is %v", second, got)
		}
	}
}

func TestALeaseIsInvalidOnlyOnceALaterRevisionShowsIt(t *testing.T) {
	v := newView()
	node := func(session string, revision uint64) {
		v.setNode(nodeKey("a"), versioned[Heartbeat]{value: Heartbeat{Node: "a", Session: session}, revision: revision})
	}
	expect := func(when string, want bool) {
		t.Helper()
		if _, valid := v.lease("door"); valid != want || v.lost("door", 20) == want {
			t.Errorf("%s, the lease's validity is %v", when, valid)
		}
	}
	v.setLease(leaseKey("door"), versioned[lease]{value: lease{"a", "new", 10}, revision: 20})
	expect("with nothing known of its node", true)
	node("old", 5)
	expect("with only an earlier session known", true)
	node("new", 10)
	expect("with its session known", true)
	node("", 15) // evicted while the lease was being written
	expect("with its node evicted", false)
	if v.lost("door", 21) || v.lost("hall", 3) || !v.lost("door", 19) {
		t.Error("a lease that is not known yet counts as lost, or an earlier one does not")
	}
}
