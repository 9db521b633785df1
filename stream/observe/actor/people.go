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
	// Evidence is the highest confidence that two runs of the network in a row have given it.
	Evidence float64

	body       body
	hasBody    bool
	person     bool
	confidence float64 // of the latest run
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

	tuning  feature.PersonTuning
	tracker *Tracker
	frame   Box
	lastID  int
	tokens  float32 // the runs of the network that may be made
	search  float32 // the time until the whole frame is searched
	order   []*Subject
}

// NewPeople returns people without subjects. Call [People.Reset] before the first update.
func NewPeople(s feature.Settings, tracker *Tracker) *People {
	return &People{tuning: s.Tuning.Person, tracker: tracker, tokens: s.Tuning.Person.BurstRuns}
}

// Reset forgets the subjects, and sets the size of the frames to come. Ids are not used again.
func (p *People) Reset(width, height int) {
	p.Subjects, p.frame, p.search = p.Subjects[:0], Box{Right: float32(width), Bottom: float32(height)}, 0
}

// IsPerson reports whether an actor is the largest part of a person.
func (p *People) IsPerson(actor int) bool {
	return slices.ContainsFunc(p.Subjects, func(s *Subject) bool { return s.person && len(s.Parts) > 0 && s.Parts[0] == actor })
}

// Update brings the subjects up to date with the tracker's actors, so many seconds after the last
// update. The points are those of the tracker's last step.
func (p *People) Update(points []Point, seconds float32, look Look) {
	for _, s := range p.Subjects {
		p.follow(s, seconds)
	}
	// Someone who has left the picture ends at once. Whatever still moves there may be the next to enter.
	p.Subjects = slices.DeleteFunc(p.Subjects, func(s *Subject) bool {
		return s.hasBody && s.misses > 0 && p.frame.shared(s.body.box) < leavesShare/2
	})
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

// follow drops the parts that have ended, and moves the subject's body along with its largest part.
func (p *People) follow(s *Subject, seconds float32) {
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
	moving := a != nil && a.Still == 0
	if s.Moving = moving && a.Box.size() > s.body.box.size()/2; s.Moving && a.goesSomewhere() {
		s.body.move(a.vx*seconds, a.vy*seconds)
	}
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
		case i >= 0 || shared < joinsShare || a.Still > 0 || a.steady():
		case main != nil && main.Still == 0 && main.opposes(a):
		case !p.IsPerson(a.ID), main == nil && !a.travels():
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

// other returns the person, apart from s, whose body this is.
func (p *People) other(s *Subject, b *body) *Subject {
	for _, o := range p.Subjects {
		if o != s && o.person && o.hasBody && o.misses == 0 && o.body.apart(b) < p.tuning.SameSizes {
			return o
		}
	}
	return nil
}

// observe runs the network on a subject.
func (p *People) observe(s *Subject, look Look) {
	t, a := &p.tuning, p.main(s)
	var square Box
	turns := 0
	switch {
	case a != nil && (!s.hasBody || s.misses%2 == 0 && s.misses > 0):
		// A small actor may be a hand or a foot, so try a larger crop every other time.
		square = a.Box.square(min(t.FirstCropSizes*max(a.Size, a.Box.size())*float32(1+s.misses%2), p.frame.size()))
	case !s.hasBody:
		return
	case s.misses > 0:
		square = s.body.box.square(t.CropSizes * 1.3 * s.body.box.size())
	default:
		square, turns = s.body.box.square(t.CropSizes*s.body.box.size()), s.body.turns()
	}
	b := newBody(look(square, turns), t)
	// A person who has just gone down and is hardly seen may be lying with the head to either side.
	if s.person && s.hasBody && s.urgent > 0 && b.Confidence() < t.PersonConfidence && b.box.Width() > b.box.Height() {
		s.flips++
		other := [2]int{1, 3}[s.flips%2]
		if other == turns {
			other = 0
		}
		if p.tokens -= p.cost(s); p.tokens > 0 {
			if again := newBody(look(square, other), t); again.Confidence() > b.Confidence() {
				b = again
			}
		}
	}
	confidence := b.Confidence()
	if a != nil && (!s.person || a.steady() && a.Still == 0) && b.box.padded(t.ReachSizes*b.box.size()).shared(a.Box) < 0.4 {
		confidence = 0 // someone beside the motion, which may be their shadow
	}
	if o := p.other(s, &b); o != nil && confidence >= t.KeepConfidence {
		if p.join(s, o) {
			return
		}
		confidence = 0
	}
	known := s.person
	if s.record(b, confidence, t); s.person && !known {
		p.recognise(s)
	}
}

// recognise takes a new person for one who was lost nearby a moment ago, if there is such a one.
func (p *People) recognise(s *Subject) {
	for _, o := range p.Subjects {
		across, down := o.body.box.gap(s.body.box)
		if size := s.body.box.size(); o != s && o.person && o.misses > 0 && o.unseen <= p.tuning.StaleSeconds && max(across, down) < size/2 && o.body.box.size() > size/2 {
			id, evidence := o.ID, max(o.Evidence, s.Evidence)
			*o = *s
			o.ID, o.Evidence = id, evidence
			p.Subjects = slices.DeleteFunc(p.Subjects, func(each *Subject) bool { return each == s })
			return
		}
	}
}

// join makes one subject of two that have the same body, and reports whether it did. It does not
// if they travel different ways, because one is then hidden behind the other.
func (p *People) join(s, o *Subject) bool {
	a, b := p.main(s), p.main(o)
	if a != nil && b != nil && a != b && a.Still == 0 && b.Still == 0 && (a.opposes(b) || (s.person || !a.limbOf(b)) && a.steady() != b.steady()) {
		return false
	}
	if s.person && s.ID < o.ID {
		s.body, s.hasBody, s.Fresh, s.misses, s.unseen, s.stale = o.body, true, o.Fresh, 0, 0, o.stale
		s, o = o, s
	}
	for _, part := range s.Parts {
		if !slices.Contains(o.Parts, part) {
			o.Parts = append(o.Parts, part)
		}
	}
	p.Subjects = slices.DeleteFunc(p.Subjects, func(each *Subject) bool { return each == s })
	return true
}

// record takes the result of a run.
func (s *Subject) record(b body, confidence float64, t *feature.PersonTuning) {
	// One run must be surer than two in a row.
	const aloneShare = 0.8
	s.Evidence = max(s.Evidence, aloneShare*confidence, min(confidence, s.confidence))
	s.runs, s.confidence = s.runs+1, confidence
	s.person = s.Evidence >= t.PersonConfidence
	if s.Fresh = confidence >= t.KeepConfidence; s.Fresh {
		s.body, s.hasBody, s.misses, s.unseen, s.stale = b, true, 0, 0, 0
	} else {
		s.misses, s.hasBody = s.misses+1, s.hasBody && s.person
	}
}

// discover looks for a person whom no subject stands for, and reports whether it found one. The
// person gets these parts.
func (p *People) discover(square Box, least float64, look Look, parts ...int) bool {
	b := newBody(look(square, 0), &p.tuning)
	if c := b.Confidence(); c >= p.tuning.KeepConfidence {
		// The network is far surer on a crop that fits.
		b = newBody(look(b.box.square(p.tuning.CropSizes*b.box.size()), b.turns()), &p.tuning)
	}
	if b.Confidence() < least || slices.ContainsFunc(p.Subjects, func(o *Subject) bool { return o.hasBody && o.body.apart(&b) < 2*p.tuning.SameSizes }) {
		return false
	}
	p.add(parts...).record(b, b.Confidence(), &p.tuning)
	return true
}
