package scene

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/spatial/r3"
)

// script is a performance as keyframes: stances at given times, with smooth motion between them.
// Its methods append to it.
type script struct {
	sampler
	keys      []key
	phases    []phase
	facing    float64 // added to the yaw of each new key
	furniture furniture
}

type key struct {
	stance
	time float64
}

// phase is the time for which a performer does one thing.
type phase struct {
	action     Action
	start, end float64
}

// move is a change of stance, and the seconds that it takes.
type move struct {
	seconds float64
	to      stance
}

var scripts = map[Action]func(*script){
	SittingDown: (*script).sittingDown, StandingUp: (*script).standingUp, Sitting: (*script).sitting,
	LyingDown: (*script).lyingDown, GettingUp: (*script).gettingUp, Lying: (*script).lyingStill,
	Falling: (*script).falling, Kneeling: (*script).kneelingDown, Squatting: (*script).squattingDown,
	Bending: (*script).bending, PickingUp: (*script).pickingUp, HandsUp: (*script).handsUp,
	Turning: (*script).turning, Exercising: (*script).exercising,
}

// newScript returns the script of a performance, or nil if its action has none. The action itself
// takes place around the origin.
func newScript(p Performance) *script {
	write := scripts[p.Action]
	if write == nil {
		return nil
	}
	s := &script{sampler: newSampler(p.Style, forStyle, 0), keys: make([]key, 0, 24)}
	write(s)
	main := phaseOf(p.Action, s.phases)
	first, last := s.keyAt(main.start), s.keyAt(main.end)
	for i := range s.keys {
		s.keys[i].x -= (first.x + last.x) / 2
		s.keys[i].z -= (first.z + last.z) / 2
	}
	return s
}

// phaseOf returns the first phase of an action.
func phaseOf(action Action, all []phase) phase {
	return all[slices.IndexFunc(all, func(p phase) bool { return p.action == action })]
}

// keyAt returns the first key at or after a time.
func (s *script) keyAt(t float64) key {
	return s.keys[slices.IndexFunc(s.keys, func(k key) bool { return k.time >= t })]
}

func (s *script) seconds() float64 { return s.keys[len(s.keys)-1].time }

// current returns the last stance, in the form in which it was given.
func (s *script) current() stance {
	now := s.keys[len(s.keys)-1].stance
	now.x, now.z, now.yaw = 0, 0, now.yaw-s.facing
	return now
}

func (s *script) begin(first stance) { s.keys = append(s.keys, key{stance: first}) }

// to moves into a stance. The hips travel so that the parts that bear weight both before and after
// stay in place. The stance's own x and z are a slide on top of that.
func (s *script) to(seconds float64, next stance) {
	const (
		shoulders = 0.096
		touching  = 0.015 // the gap at which a contact's weight has fallen to 1/e
	)
	last, slide := s.keys[len(s.keys)-1], upright.turned(s.facing).at(next.x, 0, next.z)
	next.x, next.z, next.yaw = 0, 0, next.yaw+s.facing
	_, before := last.bones(shoulders)
	_, after := next.bones(shoulders)
	var shift r3.Vec
	total, lowest := 0.0, before.lowest()+after.lowest()
	for i := range before {
		weight := math.Exp((lowest - before[i].gap - after[i].gap) / touching)
		shift, total = step(shift, weight, r3.Sub(before[i].at, after[i].at)), total+weight
	}
	next.x, next.z = shift.X/total+slide.X, shift.Z/total+slide.Z
	s.keys = append(s.keys, key{next, last.time + seconds})
}

// follow makes moves in turn.
func (s *script) follow(route ...move) {
	for _, m := range route {
		s.to(m.seconds, m.to)
	}
}

// retrace goes back along a route, from its end to the stance from which it started.
func (s *script) retrace(start stance, route ...move) {
	for i, m := range slices.Backward(route) {
		earlier := start
		if i > 0 {
			earlier = route[i-1].to
		}
		earlier.x, earlier.z = -m.to.x, -m.to.z
		s.to(m.seconds, earlier)
	}
}

// does records what act appends as a phase of an action.
func (s *script) does(action Action, act func()) {
	start := s.seconds()
	act()
	s.phases = append(s.phases, phase{action, start, s.seconds()})
}

// stay keeps the stance, with small movements of the head, the trunk and the arms.
func (s *script) stay(seconds float64) {
	held, steps, restless := s.current(), math.Ceil(seconds/s.between(0.6, 1.3)), s.mostlyLow(0.1, 1.5)
	for range int(steps) {
		next := held
		next.look, next.nod = held.look+restless*s.spread(25), held.nod+restless*s.spread(8)
		next.curl, next.twist = held.curl+restless*s.spread(3), held.twist+restless*s.spread(5)
		a := &next.arms[s.IntN(2)]
		*a = newArm(a.upper, bearing{a.fore.out + restless*s.spread(15), a.fore.forward + restless*s.between(0, 25)})
		s.to(seconds/steps, next)
	}
}

// holds stays in the stance, as a phase of an action.
func (s *script) holds(action Action, seconds float64) { s.does(action, func() { s.stay(seconds) }) }

// walk starts from standing, and stops in mid-stride.
func (s *script) walk() {
	const keysAStride = 8
	g := newWalk(s.between(0.4, 0.85), s.sampler)
	g.start = pick(s.sampler, 0.3, 0.8) // with the feet side by side
	interval, veer := 1/g.hertz/keysAStride, s.spread(3)
	s.does(Walking, func() {
		for i := range int(s.between(1.3, 2.2) / interval) {
			p := g.pose(float64(i+1) * interval)
			next := stance{upperBody: p.upperBody, pitch: p.lean}
			for i, f := range p.feet {
				thigh, knee := legAngles(p.hips, f.ankle)
				next.legs[i] = leg{flex: p.lean + thigh, knee: knee, point: f.pitch + thigh - knee}
			}
			s.facing += veer
			if i == 0 {
				s.to(2*interval, next)
			} else {
				s.to(interval, next)
			}
		}
	})
}

// turn steps round on the spot.
func (s *script) turn(degrees float64) {
	steps, pace := math.Ceil(math.Abs(degrees)/s.between(60, 95)), s.between(0.2, 0.32)
	for i := range int(steps) {
		lifted := s.standing()
		lifted.look, lifted.twist = 0.4*degrees/steps, 0.15*degrees/steps
		lifted.legs[i%2] = leg{flex: lifted.pitch + s.between(10, 22), out: 6, knee: s.between(30, 45)}
		for _, next := range [...]stance{lifted, s.standing()} {
			s.facing += degrees / steps / 2
			s.to(pace, next)
		}
	}
}

// arrive begins with someone who stands, or who walks up and turns by an angle.
func (s *script) arrive(turn float64) {
	s.begin(s.standing())
	if s.chance(0.65) {
		s.stay(s.between(0.7, 1.3))
		return
	}
	s.walk()
	s.to(0.35, s.standing())
	s.turn(turn)
}

// leave ends with someone who stands, or walks off.
func (s *script) leave() {
	if s.chance(0.7) {
		s.stay(s.between(0.8, 1.3))
		return
	}
	s.walk()
	s.to(0.35, s.standing())
}

// at returns the stance at a time. Each number follows a cubic that does not overshoot its keys
// (Fritsch and Butland), and is at rest at the first key and the last.
func (s *script) at(t float64) stance {
	last := len(s.keys) - 1
	next := min(max(1, slices.IndexFunc(s.keys, func(k key) bool { return k.time >= min(t, s.seconds()) })), last)
	before, from, to, after := &s.keys[max(next-2, 0)], &s.keys[next-1], &s.keys[next], &s.keys[min(next+1, last)]
	span := to.time - from.time
	u := unit((t - from.time) / span)
	// tangent is the harmonic mean of the changes over this span and over as long a time of its neighbour.
	tangent := func(own, other, seconds float64) float64 {
		if own*other <= 0 {
			return 0
		}
		return 2 / (1/own + seconds/span/other)
	}
	now := from.stance
	earlier, target, later := before.numbers(), to.numbers(), after.numbers()
	for i, n := range now.numbers() {
		change := *target[i] - *n
		in, out := tangent(change, *n-*earlier[i], from.time-before.time), tangent(change, *later[i]-*target[i], after.time-to.time)
		*n += change*ease(u) + u*(1-u)*(in*(1-u)-out*u)
	}
	return now
}
