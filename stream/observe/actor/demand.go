package actor

import (
	"cmp"
	"math"
	"slices"
)

// demand holds what decides when the pose network next runs on a subject.
type demand struct {
	// waited is the time since the last run, and pause the time from one run to the next
	// while nothing changes.
	waited, pause float32
	// urgent is the time for which the subject may still be going down or up, and dropping the same for
	// going down fast.
	urgent, dropping float32
	// usualRise is its vertical speed over the last seconds, which is not 0 for someone who
	// walks toward a camera that looks down.
	usualRise float32
	// triedSize is the size that its motion had when those first runs began.
	triedSize float32
	// The same as waited and pause, for a search for another person in its motion.
	searchWaited, searchPause float32
}

// firstRuns is how many slices in a row the network tries to find a person in new motion.
const firstRuns = 3

// goesSomewhere reports whether the actor's points mostly move one way, in any direction.
func (a *Actor) goesSomewhere() bool { return abs(a.vx)+abs(a.vy) > 0.6*a.speed }

// assess updates a subject's demand, and returns the time that should pass between its runs.
func (p *People) assess(s *Subject, seconds float32) (period float32) {
	t, a := &p.tuning, p.main(s)
	s.waited, s.urgent, s.dropping = s.waited+seconds, max(0, s.urgent-seconds), max(0, s.dropping-seconds)
	moving := a != nil && a.Still == 0 && s.own.n > 0
	if moving {
		// What was a speck or a shadow may have become a person.
		if !s.hasBody && a.Size > 1.5*s.triedSize {
			s.triedSize, s.runs, s.misses, s.pause = a.Size, 0, 0, 0
		}
		size := a.Size
		if s.hasBody {
			size = s.body.box.size()
		}
		rise := s.own.vy / s.own.n
		if s.waited == seconds && s.runs == 0 && !s.person {
			s.usualRise = rise
		}
		// The faster someone travels, the more a turn of their path changes their vertical speed.
		least := t.RiseSizesPerSecond*size + t.RiseTravelShare*(abs(s.own.vx/s.own.n)+abs(s.usualRise))
		if abs(rise-s.usualRise) > least && s.own.bounds.size() > size/3 {
			if s.urgent = t.UrgentSeconds; min(rise, rise-s.usualRise) > t.DropFactor*least {
				s.dropping = t.UrgentSeconds
			}
		}
		s.usualRise += (rise - s.usualRise) * min(1, seconds/a.tuning.MemorySeconds)
	} else {
		s.usualRise = 0
	}
	switch {
	case p.OnlyDrops && s.dropping == 0 && !p.near(s) && (moving || !s.hasBody):
		return math.MaxFloat32
	case !s.hasBody && (!moving || a.Age < a.tuning.YoungSeconds && a.Box.size() < t.NearFrameShare*p.frame.Height()):
		return math.MaxFloat32 // most small actors are specks, and soon end
	case !s.person && s.runs >= firstRuns, s.misses >= firstRuns:
		return s.pause
	}
	if moving || s.urgent > 0 || s.stale > 0 {
		s.pause = 0
	}
	switch {
	case moving && a.steady() && s.urgent == 0 && s.person && s.hasBody && p.near(s) && !p.shares(s):
		return t.TravelSeconds
	case moving && a.goesSomewhere() && s.urgent == 0 && s.person && !p.near(s):
		return math.MaxFloat32
	}
	return s.pause
}

// near reports whether a subject is large in the frame. Without a body, its motion must be twice as
// large, because the flow blurs it, and it may be that of several people.
func (p *People) near(s *Subject) bool {
	size := s.tallest
	if a := p.main(s); !s.hasBody && !s.person && a != nil {
		size = a.Size / 2
	}
	return size >= p.tuning.NearFrameShare*p.frame.Height()
}

// cost is what a run on a subject takes from the token bucket.
func (p *People) cost(s *Subject) float32 {
	if p.near(s) && (s.person || s.runs < firstRuns) {
		return p.tuning.NearRunShare
	}
	return 1
}

// reserved is what a run on a subject must leave in the bucket. Near subjects come before far ones. Among
// each, the urgent come first, and then the new, since without a first run an actor can raise no event.
func (p *People) reserved(s *Subject) float32 {
	urgent, untried := s.urgent > 0 && s.person, !s.person && s.runs < firstRuns
	share := float32(1)
	switch near := p.near(s); {
	case near && urgent:
		share = 0
	case near && untried:
		share = 0.15
	case near && s.person:
		share = 0.3
	case urgent, untried:
		share = 0.4
	}
	return share * p.tuning.ReservedRuns
}

// afford takes a cost from the token bucket, unless that would leave less than is reserved.
func (p *People) afford(cost, reserved float32) bool {
	if p.tokens < cost+reserved {
		return false
	}
	p.tokens -= cost
	return true
}

// lookAround runs the network on the subjects that are due, the urgent ones first, and then
// searches for people whom no subject stands for. It stops when the token bucket is empty.
func (p *People) lookAround(points []Point, seconds float32, look Look) {
	t := &p.tuning
	p.tokens = min(p.tokens+t.RunsPerSecond*seconds, t.BurstRuns)
	longer := func(pause float32) float32 { return min(max(2*pause, seconds), t.LongestSeconds) }
	p.order = p.order[:0]
	for _, s := range p.Subjects {
		if period := p.assess(s, seconds); s.waited > period-seconds/2 {
			p.order = append(p.order, s)
		}
	}
	slices.SortStableFunc(p.order, func(a, b *Subject) int {
		return cmp.Or(cmp.Compare(min(b.urgent, 1e-3), min(a.urgent, 1e-3)), cmp.Compare(min(a.runs, 1), min(b.runs, 1)), cmp.Compare(b.waited, a.waited))
	})
	for _, s := range p.order {
		if slices.Contains(p.Subjects, s) && (s.hasBody || len(s.Parts) > 0) && p.afford(p.cost(s), p.reserved(s)) {
			p.observe(s, look)
			if s.waited = 0; s.person || s.runs >= firstRuns {
				s.pause = longer(s.pause)
			}
		}
	}
	for _, s := range p.Subjects {
		rest, worthwhile := p.unexplained(s, points)
		if !worthwhile && s.Fresh {
			s.searchPause /= 2
		}
		if s.searchWaited += seconds; worthwhile && s.searchWaited > s.searchPause && p.afford(2*p.cost(s), t.ReservedRuns) {
			p.discover(rest.square(t.FirstCropSizes*max(rest.size(), s.body.box.size())), 0, look, s.Parts[0])
			s.searchWaited, s.searchPause = 0, longer(s.searchPause)
		}
	}
	if p.search -= seconds; slices.ContainsFunc(p.Subjects, (*Subject).Person) {
		p.search = max(p.search, t.LongestSeconds)
	} else if p.search <= 0 && p.afford(1, t.ReservedRuns) {
		// Someone may have been lying there from the start, with the head to either side. Later arrivals move.
		turns := [...]int{0, 1, 3}
		p.discover(p.frame.square(p.frame.size()), turns[p.searches%len(turns)], look)
		if p.searches++; p.searches >= len(turns) {
			p.search = t.SearchSeconds
		}
	}
}

// unexplained returns the box around the points of a person's largest part that lie on no person.
// If they are many, someone else may be moving there.
func (p *People) unexplained(s *Subject, points []Point) (rest Box, many bool) {
	a := p.main(s)
	if !s.person || !s.Fresh || p.OnlyDrops && !p.near(s) || a == nil || a.Still > 0 {
		return rest, false
	}
	var others cloud
	for _, point := range points {
		if a.Box.distance(point.X, point.Y) < 0 && !slices.ContainsFunc(p.Subjects, func(o *Subject) bool {
			return o.person && o.hasBody && p.reach(o).distance(point.X, point.Y) < 0
		}) {
			others.add(point)
		}
	}
	if others.n < 2*float32(a.tuning.MinNewPoints) || others.n < a.tuning.LimbPointShare*a.seen.n {
		return rest, false
	}
	rest = others.box(a.tuning)
	return rest, rest.Height() > s.body.box.size()/3
}
