package actor

import (
	"slices"

	"github.com/kinetrace/kinetrace/feature"
)

// Subject is what gets a window of its own when postures are observed: a person, together
// with the actors that are parts of them, or an actor that is not known to be a person.
type Subject struct {
	// ID is unique within its [People].
	ID int
	// Parts are the ids of its actors, the largest first. A person at rest has none. People who
	// move on the spot close together have the same.
	Parts []int
	// Fresh is true if the network found its pose in the last update.
	Fresh bool
	// Moving is true if its body as a whole, or much of it, moves.
	Moving bool
	// Evidence is the highest confidence that two runs of the network in a row have lately given it.
	Evidence float64

	body       body
	hasBody    bool
	person     bool
	confidence float64 // of the latest run
	own        cloud   // the points that moved on it in the last step
	stirred    bool    // whether any have since its last pose
	tallest    float32 // its body's size, which fades slowly: it is no further away for having gone down
	alike      int     // the runs in a row that found another person's body
	flips      int     // the runs on a picture that was turned another way
	runs       int
	misses     int     // the runs in a row that did not find it
	unseen     float32 // the time since the first of those
	stale      float32 // the time since it first moved after its last pose
	demand
}

// Pose returns the latest pose in pixels of the frame, and the box around it. The pose is
// nil if there is none.
func (s *Subject) Pose() (*feature.Pose, Box) {
	if !s.hasBody {
		return nil, Box{}
	}
	return &s.body.Pose, s.body.box
}

// Person reports whether the subject is known to be a person.
func (s *Subject) Person() bool { return s.person }

// Look runs the pose network on a square of the frame, turned clockwise by so many quarter
// turns. It returns keypoints in pixels of the unturned frame.
type Look func(square Box, turns int) feature.Pose

// People finds the people among the actors of a [Tracker], with a pose network. It joins the
// actors that are parts of one person, and keeps a person who has stopped moving. It decides
// from the motion alone when to run the network, so training sees the poses that a live run sees.
type People struct {
	// Subjects are in the order of their ids.
	Subjects []*Subject
	// OnlyDrops spares the network's runs on far subjects, unless they are going down fast.
	OnlyDrops bool

	tuning   feature.PersonTuning
	tracker  *Tracker
	frame    Box
	lastID   int
	tokens   float32 // the runs of the network that may be made
	search   float32 // the time until the whole frame is searched
	searches int     // those made so far
	order    []*Subject
}

// NewPeople returns people without subjects. Call [People.Reset] before the first update.
func NewPeople(s feature.Settings, tracker *Tracker) *People {
	return &People{tuning: s.Tuning.Person, tracker: tracker, tokens: s.Tuning.Person.BurstRuns}
}

// Reset forgets the subjects, and sets the size of the frames to come. Ids are not used again.
func (p *People) Reset(width, height int) {
	p.Subjects, p.frame, p.search, p.searches = p.Subjects[:0], Box{Right: float32(width), Bottom: float32(height)}, 0, 0
}

// IsPerson reports whether an actor is the largest part of a person.
func (p *People) IsPerson(actor int) bool {
	return slices.ContainsFunc(p.Subjects, func(s *Subject) bool { return s.person && len(s.Parts) > 0 && s.Parts[0] == actor })
}

// Update brings the subjects up to date with the tracker's actors, so many seconds after the last
// update. The points are those of the tracker's last step.
func (p *People) Update(points []Point, seconds float32, look Look) {
	for _, s := range p.Subjects {
		p.follow(s, points, seconds)
	}
	// Someone who has left the picture ends at once: whatever still moves there may be the next to enter.
	// So does someone who is lost in another's motion.
	for _, s := range slices.Backward(p.Subjects) {
		if s.hasBody && s.misses > 0 && p.frame.shared(s.body.box) < leavesShare/2 || !s.hasBody && p.shares(s) {
			s.Parts, s.hasBody = s.Parts[:0], false
		}
	}
	for i := range p.tracker.Actors {
		p.link(&p.tracker.Actors[i])
	}
	p.Subjects = slices.DeleteFunc(p.Subjects, func(s *Subject) bool {
		return len(s.Parts) == 0 && (!s.person || !s.hasBody || s.unseen > p.tuning.UnseenSeconds || p.frame.distance(s.body.box.Centre()) > 0)
	})
	if seconds > 0 {
		p.lookAround(points, seconds, look)
	}
}

// main returns the subject's largest part, or nil.
func (p *People) main(s *Subject) *Actor {
	if len(s.Parts) == 0 {
		return nil
	}
	return p.tracker.Find(s.Parts[0])
}

// follow drops the parts that have ended, and moves the subject's body along with its motion.
func (p *People) follow(s *Subject, points []Point, seconds float32) {
	s.Fresh = false
	if s.misses > 0 {
		s.unseen += seconds
	}
	s.Parts = slices.DeleteFunc(s.Parts, func(id int) bool { return p.tracker.Find(id) == nil })
	// A part takes the first place only when it is clearly the largest.
	for i := range s.Parts {
		if a, first := p.tracker.Find(s.Parts[i]), p.main(s); a.Still == 0 && (first.Still > 0 || a.weight > 2*first.weight) {
			s.Parts[0], s.Parts[i] = s.Parts[i], s.Parts[0]
		}
	}
	a := p.main(s)
	if s.own = (cloud{}); s.hasBody {
		reach := p.reach(s)
		for _, point := range points {
			if reach.distance(point.X, point.Y) < 0 {
				s.own.add(point)
			}
		}
	}
	s.stirred = s.stirred || s.own.n > 0
	alone := a != nil && a.Still == 0 && !p.shares(s)
	if alone && s.own.n < float32(a.tuning.MinNewPoints) {
		s.own = a.seen
	}
	s.Moving = s.own.n >= float32(p.tracker.tuning.MinNewPoints) && s.own.bounds.size() > s.body.box.size()/2
	// Motion that is shared may be that of someone who passes.
	if s.Moving && alone && s.urgent > 0 {
		s.body.move(s.own.vx/s.own.n*seconds, s.own.vy/s.own.n*seconds)
	} else if s.Moving && alone && a.goesSomewhere() {
		s.body.move(a.vx*seconds, a.vy*seconds)
	}
	const fadeSeconds = 20
	s.tallest -= (s.tallest - s.body.box.size()) * seconds / fadeSeconds
	if s.stale > 0 || s.Moving {
		s.stale += seconds
	}
	s.hasBody = s.hasBody && s.stale < p.tuning.StaleSeconds
}

// sharers counts the subjects of which an actor is a part.
func (p *People) sharers(actor int) (n int) {
	for _, s := range p.Subjects {
		if slices.Contains(s.Parts, actor) {
			n++
		}
	}
	return n
}

// shares reports whether the subject's largest part is also another's.
func (p *People) shares(s *Subject) bool { return len(s.Parts) > 0 && p.sharers(s.Parts[0]) > 1 }

// Touch reports whether two people are within each other's reach, as when they interact.
func (p *People) Touch(s, o *Subject) bool {
	return s.hasBody && o.hasBody && p.reach(s).shared(p.reach(o)) > 0
}

// reach is the box within which a person's motion lies.
func (p *People) reach(s *Subject) Box {
	return s.body.box.padded(p.tuning.ReachSizes * s.body.box.size())
}

// An actor becomes a part of a person if they share so much of the smaller one's box, and stays one
// until they share less than leavesShare.
const joinsShare, leavesShare = 0.6, 0.25

// link makes an actor a part of the people on whom it lies, or else a subject of its own. One that
// travels steadily is only passing them.
func (p *People) link(a *Actor) {
	for _, s := range p.Subjects {
		i, main := slices.Index(s.Parts, a.ID), p.main(s)
		if !s.person || !s.hasBody {
			if i > 0 {
				s.Parts = slices.Delete(s.Parts, i, i+1)
			}
			continue
		}
		switch shared := p.reach(s).shared(a.Box); {
		case i >= 0 && shared < leavesShare && (i > 0 || p.sharers(a.ID) > 1 || s.waited == 0 && s.misses == 0):
			s.Parts = slices.Delete(s.Parts, i, i+1)
		case i > 0 && main.opposes(a) && a.steady():
			s.Parts = slices.Delete(s.Parts, i, i+1)
		case i >= 0 || shared < joinsShare || a.Still > 0:
		case main == nil && s.Moving && p.IsPerson(a.ID):
			s.Parts = append(s.Parts, a.ID) // the tracker has merged two people's actors
		case a.steady() && (main != nil || !s.Moving):
		case main != nil && main.Still == 0 && main.opposes(a):
		case !p.IsPerson(a.ID):
			s.Parts = append(s.Parts, a.ID)
			p.Subjects = slices.DeleteFunc(p.Subjects, func(o *Subject) bool { return !o.person && slices.Contains(o.Parts, a.ID) })
			p.link(a) // the list has changed
			return
		}
	}
	if p.sharers(a.ID) == 0 {
		p.add(a.ID)
	}
}

func (p *People) add(parts ...int) *Subject {
	p.lastID++
	s := &Subject{ID: p.lastID, Parts: parts}
	p.Subjects = append(p.Subjects, s)
	return s
}

func (p *People) remove(s *Subject) {
	p.Subjects = slices.DeleteFunc(p.Subjects, func(each *Subject) bool { return each == s })
}
