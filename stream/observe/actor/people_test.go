package actor

import (
	"math"
	"slices"
	"testing"

	"github.com/kinetrace/kinetrace/feature"
)

// stage is what a picture shows: what moves, and the boxes of people.
type stage struct {
	movers []mover
	people []Box
}

// look stands for the network. It finds the person whose middle is in the square, and nearest to its middle.
func (s stage) look(square Box, _ int) (pose feature.Pose) {
	x, y := square.Centre()
	nearest := float32(math.MaxFloat32)
	for _, b := range s.people {
		if bx, by := b.Centre(); square.distance(bx, by) < 0 && abs(bx-x)+abs(by-y) < nearest {
			nearest = abs(bx-x) + abs(by-y)
			for j := range pose {
				pose[j] = feature.Keypoint{X: float64(b.Left + b.Width()*float32(j%2)), Y: float64(b.Top + b.Height()*float32((j+1)/2)/8), Confidence: 0.6}
			}
		}
	}
	return pose
}

// perform updates people at every second step, and lets check see those that are known as persons. It
// returns how often the network ran.
func perform(seconds float32, scene func(time float32) stage, check func(time float32, persons []*Subject)) (runs int) {
	var people *People
	step := 0
	playPoints(seconds, func(time float32) []mover { return scene(time).movers }, func(time float32, tracker *Tracker, points []Point) {
		if people == nil {
			people = NewPeople(feature.Default().WithPosture(), tracker)
			people.Reset(width, height)
		}
		if step++; step%2 == 0 {
			people.Update(points, 2*stepSeconds, func(square Box, turns int) feature.Pose {
				runs++
				return scene(time).look(square, turns)
			})
			check(time, slices.DeleteFunc(slices.Clone(people.Subjects), func(s *Subject) bool { return !s.Person() }))
		}
	})
	return runs
}

// keepTheirIDs returns a check that each of a scene's people has a subject from some time on, and always the same.
func keepTheirIDs(t *testing.T, from float32, scene func(time float32) stage) func(float32, []*Subject) {
	ids := map[int]int{}
	return func(time float32, persons []*Subject) {
		t.Helper()
		if want := scene(time).people; time > from && len(persons) != len(want) {
			t.Fatalf("%d persons at %.2f s", len(persons), time)
		}
		for i, box := range scene(time).people {
			k := slices.IndexFunc(persons, func(s *Subject) bool {
				return s.hasBody && s.body.box.distance(box.Centre()) < 0 && (ids[i] == 0 || s.ID == ids[i])
			})
			if time > from && k < 0 {
				t.Fatalf("at %.2f s, person %d is not subject %d", time, i, ids[i])
			} else if time > from {
				ids[i] = persons[k].ID
			}
		}
	}
}

func TestHandsThatAreFarApartAreOnePerson(t *testing.T) {
	scene := func(time float32) stage {
		return stage{[]mover{hand(90, 40, -6, time), hand(214, 40, 6, time)}, []Box{{90, 40, 230, 220}}}
	}
	same := keepTheirIDs(t, 0.5, scene)
	perform(6, scene, func(time float32, persons []*Subject) {
		if same(time, persons); time > 1 && len(persons[0].Parts) != 2 {
			t.Fatalf("at %.2f s the person has the parts %v", time, persons[0].Parts)
		}
	})
}

func TestSomeoneWhoStopsStaysAndCostsLittle(t *testing.T) {
	scene := func(time float32) stage {
		box := Box{20, 60, 56, 180}.moved(40*min(time, 3), 0)
		if time < 3 {
			return stage{[]mover{{box, 40, 0}}, []Box{box}}
		}
		return stage{nil, []Box{box}}
	}
	if runs := perform(63, scene, keepTheirIDs(t, 0.5, scene)); runs > 45 {
		t.Errorf("the network ran %d times in a minute", runs)
	}
}

func TestSomeoneWhoVanishesWithoutMovingIsKeptForAWhile(t *testing.T) {
	perform(25, func(time float32) stage {
		if time < 2 {
			return stage{people: []Box{{140, 60, 176, 180}}}
		}
		return stage{}
	}, func(time float32, persons []*Subject) {
		if time < 15 && len(persons) != 1 || time > 20 && len(persons) != 0 {
			t.Fatalf("%d persons at %.2f s", len(persons), time)
		}
	})
}

// The tracker makes one actor of these two, since neither travels sideways.
func TestTwoWhoPassEachOtherUpAndDownThePictureStayTwo(t *testing.T) {
	scene := func(time float32) stage {
		down, up := Box{110, 0, 140, 80}.moved(0, 30*time), Box{170, 160, 200, 240}.moved(0, -30*time)
		return stage{[]mover{{down, 0, 30}, {up, 0, -30}}, []Box{down, up}}
	}
	perform(5, scene, keepTheirIDs(t, 1, scene))
}

func TestAPasserByDoesNotTakeOverSomeoneWhoStands(t *testing.T) {
	scene := func(time float32) stage {
		passing := Box{10, 70, 44, 190}.moved(50*time, 0)
		return stage{[]mover{{passing, 50, 0}}, []Box{{143, 50, 177, 170}, passing}}
	}
	same := keepTheirIDs(t, 1, scene)
	perform(5.2, scene, func(time float32, persons []*Subject) {
		if abs(time-2.66) > 0.9 { // meanwhile one hides the other
			same(time, persons)
		}
	})
}

func TestMotionWithoutPeopleIsNoPersonAndCostsLittle(t *testing.T) {
	runs := perform(60, func(time float32) (s stage) {
		for i := range 6 {
			s.movers = append(s.movers, walker(float32(i*50), float32(30*i), 60, float32(math.Mod(float64(time), 1.5))))
		}
		return s
	}, func(time float32, persons []*Subject) {
		if len(persons) > 0 {
			t.Fatalf("a person at %.2f s", time)
		}
	})
	if tuning := feature.Default().WithPosture().Tuning.Person; float32(runs) > tuning.BurstRuns+60*tuning.RunsPerSecond {
		t.Errorf("the network ran %d times in a minute", runs)
	}
}

func TestAFallInACrowdIsSeenInEverySlice(t *testing.T) {
	const falls = 30
	scene := func(time float32) (s stage) {
		for i := range 5 {
			far := Box{0, 4, 12, 36}.moved(float32(20+60*i), 0)
			s.people, s.movers = append(s.people, far), append(s.movers, mover{far, 0, 20 * float32(math.Sin(9*float64(time)))})
		}
		near := Box{140, 120 + 80*max(0, min(time-falls, 1)), 180, 230}
		if s.people = append(s.people, near); time > falls && time < falls+1 {
			s.movers = append(s.movers, mover{near, 0, 80})
		} else if time < 1 {
			s.movers = append(s.movers, mover{near, 10, 0})
		}
		return s
	}
	perform(falls+1, scene, func(time float32, persons []*Subject) {
		if time > falls+0.1 && !slices.ContainsFunc(persons, func(s *Subject) bool { return s.Fresh && s.body.box.Bottom > 200 }) {
			t.Fatalf("there is no fresh pose at %.2f s", time)
		}
	})
}
