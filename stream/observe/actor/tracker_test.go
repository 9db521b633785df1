package actor

import (
	"math"
	"slices"
	"testing"

	"pgregory.net/rapid"

	"github.com/kinetrace/kinetrace/feature"
)

const (
	width, height = 320, 240
	stepSeconds   = 0.08
)

var (
	usual       = feature.DefaultTuning().Actor
	pointPixels = float32(feature.DefaultTuning().Tracker.PointSpacingPixels())
)

// mover is a rectangle whose points all have one velocity.
type mover struct {
	box    Box
	vx, vy float32
}

// walker is 16x48 pixels, and goes across.
func walker(x, y, vx, time float32) mover {
	return mover{Box{x, y, x + 16, y + 48}.moved(vx*time, 0), vx, 0}
}

// hand is 16x16 pixels, and swings across once a second.
func hand(x, y, reach, time float32) mover {
	sin, cos := math.Sincos(2 * math.Pi * float64(time))
	return mover{Box{x, y, x + 16, y + 16}.moved(reach*float32(sin), 0), 2 * math.Pi * reach * float32(cos), 0}
}

// play runs a tracker over some seconds, and lets check see it after each step.
func play(seconds float32, scene func(time float32) []mover, check func(time float32, tracker *Tracker)) {
	playPoints(seconds, scene, func(time float32, tracker *Tracker, _ []Point) { check(time, tracker) })
}

func playPoints(seconds float32, scene func(time float32) []mover, check func(time float32, tracker *Tracker, points []Point)) {
	tracker := NewTracker(feature.Default())
	tracker.Reset(width, height)
	for time := float32(0); time < seconds; time += stepSeconds {
		var points []Point
		movers := scene(time)
		for y := float32(2); y < height; y += pointPixels {
			for x := float32(2); x < width; x += pointPixels {
				if i := slices.IndexFunc(movers, func(m mover) bool { return m.box.distance(x, y) <= 0 && abs(m.vx)+abs(m.vy) > 6 }); i >= 0 {
					points = append(points, Point{x, y, movers[i].vx, movers[i].vy})
				}
			}
		}
		tracker.Step(points, stepSeconds)
		check(time, tracker, points)
	}
}

func TestTwoWhoCrossKeepTheirIDs(t *testing.T) {
	scene := func(time float32) []mover { return []mover{walker(40, 100, 40, time), walker(260, 104, -50, time)} }
	play(5, scene, func(time float32, tracker *Tracker) {
		if len(tracker.Actors) != 2 {
			t.Fatalf("%d actors at %.2f s", len(tracker.Actors), time)
		}
		if math.Abs(float64(time)-2.45) < 0.5 {
			return // one hides the other
		}
		for i, m := range scene(time) {
			x, y := m.box.Centre()
			if a := tracker.Find(i + 1); a == nil || a.Box.distance(x, y) > 0 || tracker.Owner(x, y, x-m.vx/2, y, 0.5) != a.ID && time > 0.5 {
				t.Fatalf("at %.2f s, actor %d is %+v, and its walker at %v", time, i+1, a, m.box)
			}
		}
	})
}

func TestTwoClappingHandsAreOneActor(t *testing.T) {
	ids := map[int]bool{}
	play(8, func(time float32) []mover { return []mover{hand(136, 100, -6, time), hand(164, 100, 6, time)} }, func(time float32, tracker *Tracker) {
		for _, a := range tracker.Actors {
			ids[a.ID] = ids[a.ID] || time > 1
		}
		if time > 1 && len(tracker.Actors) != 1 {
			t.Fatalf("%d actors at %.2f s", len(tracker.Actors), time)
		}
	})
	lasting := 0
	for _, late := range ids {
		if late {
			lasting++
		}
	}
	if lasting != 1 {
		t.Errorf("the hands had %d ids", lasting)
	}
}

func TestPeopleAreOneActorWhileTheyInteract(t *testing.T) {
	scene := func(time float32) []mover {
		switch {
		case time < 2:
			return []mover{walker(60, 100, 40, time), walker(250, 100, -40, time)}
		case time < 6:
			up := 30 * float32(math.Copysign(1, math.Sin(8*float64(time))))
			return []mover{{walker(140, 100, 0, 0).box, 0, up}, {walker(170, 100, 0, 0).box, 0, -up}}
		}
		return []mover{walker(140, 100, -40, time-6), walker(170, 100, 40, time-6)}
	}
	play(9, scene, func(time float32, tracker *Tracker) {
		for _, want := range []struct {
			from, to float32
			actors   int
		}{{0, 2, 2}, {3.7, 6, 1}, {7.5, 9, 2}} {
			if time > want.from && time < want.to && len(tracker.Actors) != want.actors {
				t.Fatalf("%d actors at %.2f s, want %d", len(tracker.Actors), time, want.actors)
			}
		}
	})
}

func TestACrowdKeepsItsFirstActors(t *testing.T) {
	scene := func(time float32) (crowd []mover) {
		for i := range 12 {
			crowd = append(crowd, walker(float32(10+70*(i%4)), float32(8+80*(i/4)), 15, time))
		}
		return crowd
	}
	play(3, scene, func(time float32, tracker *Tracker) {
		if len(tracker.Actors) != usual.MaxActors || tracker.Actors[usual.MaxActors-1].ID != usual.MaxActors {
			t.Fatalf("at %.2f s the actors are %+v", time, tracker.Actors)
		}
	})
}

func TestAnyMotionGivesBoundedOrderedActorsThatEnd(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		number := func(low, high float32) float32 { return rapid.Float32Range(low, high).Draw(t, "") }
		movers := make([]mover, rapid.IntRange(1, 14).Draw(t, "movers"))
		for i := range movers {
			x, y := number(0, width), number(0, height)
			movers[i] = mover{Box{x, y, x + number(1, 90), y + number(1, 90)}, number(-200, 200), number(-100, 100)}
		}
		play(3.3, func(time float32) (now []mover) {
			for _, m := range movers {
				if m.box = m.box.moved(m.vx*time, m.vy*time); time < 1 {
					now = append(now, m)
				}
			}
			return now
		}, func(time float32, tracker *Tracker) {
			if len(tracker.Actors) > usual.MaxActors || (time > 1.1+usual.RestSeconds && len(tracker.Actors) > 0) {
				t.Fatalf("%d actors at %.2f s", len(tracker.Actors), time)
			}
			for i, a := range tracker.Actors {
				if !(a.Box.Width() > 0 && a.Box.Height() > 0 && a.Size > 0) || (i > 0 && a.ID <= tracker.Actors[i-1].ID) {
					t.Fatalf("actors %+v", tracker.Actors)
				}
			}
		})
	})
}
