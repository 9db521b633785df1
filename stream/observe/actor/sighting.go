package actor

import (
	"cmp"
	"slices"

	"github.com/kinetrace/kinetrace/feature"
)

// This file runs the pose network on a subject, and decides whose pose it has found.

// other returns the person, apart from s, whose body this is.
func (p *People) other(s *Subject, b *body) *Subject {
	for _, o := range p.Subjects {
		if o != s && o.person && o.hasBody && o.misses == 0 && o.body.apart(b) < p.tuning.SameSizes {
			return o
		}
	}
	return nil
}

// find runs the network where a subject is expected.
func (p *People) find(s *Subject, look Look) body {
	t, a := &p.tuning, p.main(s)
	if !s.hasBody {
		// A small actor may be a hand or a foot, so try a larger crop every other time.
		return newBody(look(p.around(a, float32(1+s.misses%2)), 0), t)
	}
	// A wrong pose is mostly too small, and a crop that followed it would never see the person again.
	const leastShare, missedFactor = 0.6, 1.3
	square, turns := s.body.box.square(t.CropSizes*max(s.body.box.size(), leastShare*s.tallest)), s.body.turns()
	if s.misses%2 == 1 && s.alike == 0 {
		square, turns = square.square(missedFactor*square.size()), 0
	}
	best := newBody(look(square, turns), t)
	retry := func(square Box, turns int) {
		if best.Confidence() < t.PersonConfidence && p.afford(p.cost(s), p.reserved(s)) {
			if again := newBody(look(square, turns), t); again.Confidence() > best.Confidence() {
				best = again
			}
		}
	}
	// Someone who is hardly seen may have dropped out of the crop, or lie with the head to either side.
	if a != nil && a.Still == 0 && !p.shares(s) && a.Box.size() > s.tallest/3 && (s.urgent > 0 || s.misses > 0) {
		square = p.around(a, 1)
		retry(square, 0)
	}
	if wide := best.box.Width() > best.box.Height() || a != nil && a.Box.Width() > a.Box.Height(); s.person && s.urgent > 0 && wide {
		s.flips++
		retry(square, [2]int{1, 3}[s.flips%2])
	}
	return best
}

// around returns the crop around an actor's motion, enlarged by a factor.
func (p *People) around(a *Actor, factor float32) Box {
	return a.Box.square(min(factor*p.tuning.FirstCropSizes*max(a.Size, a.Box.size()), p.frame.size()))
}

// observe gives a subject its next pose, or else merges it with the person whose pose that is.
func (p *People) observe(s *Subject, look Look) {
	t, a, b := &p.tuning, p.main(s), p.find(s, look)
	confidence := b.Confidence()
	if a != nil && (!s.person || a.steady() && a.Still == 0 && !p.shares(s)) && b.box.padded(t.ReachSizes*b.box.size()).shared(a.Box) < 0.4 {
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
			p.remove(s)
			return
		}
	}
}

// join makes one subject of two that have the same body, and reports whether it did. One may only be
// hidden behind the other, if they move differently or were both known as people a moment ago.
func (p *People) join(s, o *Subject) bool {
	a, b := p.main(s), p.main(o)
	if a != nil && b != nil && a != b && a.Still == 0 && b.Still == 0 && (a.opposes(b) || (s.person || !a.limbOf(b)) && a.steady() != b.steady()) {
		return false
	}
	if s.alike++; s.person && s.hasBody && min(s.runs, o.runs) > firstRuns && s.alike <= firstRuns {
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
	p.remove(s)
	return true
}

// record takes the result of a run.
func (s *Subject) record(b body, confidence float64, t *feature.PersonTuning) {
	// One run must be surer than two in a row. Evidence fades with each poor run on something that moves, or a
	// tree would in time pass for a person by chance.
	const aloneShare, fadeShare, keepShare = 0.7, 0.12, 0.75
	if s.stirred {
		s.Evidence += fadeShare * min(0, confidence-s.Evidence)
	}
	s.Evidence = max(s.Evidence, aloneShare*confidence, min(confidence, s.confidence))
	s.runs, s.confidence = s.runs+1, confidence
	s.person = s.Evidence >= t.PersonConfidence || s.person && s.Evidence >= keepShare*t.PersonConfidence
	if s.Fresh = confidence >= t.KeepConfidence; s.Fresh {
		// If nothing has moved, an unsure pose is only a worse guess at the same one.
		if s.hasBody && !s.stirred && confidence < min(s.body.Confidence(), t.UnmovedConfidence) {
			b = s.body
		}
		s.stirred = false
		s.body, s.hasBody, s.misses, s.unseen, s.stale = b, true, 0, 0, 0
		s.alike, s.tallest = 0, max(s.tallest, b.box.size())
	} else {
		s.misses, s.hasBody = s.misses+1, s.hasBody && s.person
	}
}

// discover looks for a person whom no subject stands for. The person gets these parts.
func (p *People) discover(square Box, turns int, look Look, parts ...int) {
	b := newBody(look(square, turns), &p.tuning)
	if c := b.Confidence(); c >= p.tuning.KeepConfidence {
		// The network is far surer on a crop that fits.
		b = newBody(look(b.box.square(p.tuning.CropSizes*b.box.size()), cmp.Or(b.turns(), turns)), &p.tuning)
	}
	if b.Confidence() < p.tuning.UnmovedConfidence || slices.ContainsFunc(p.Subjects, func(o *Subject) bool { return o.hasBody && o.body.apart(&b) < 2*p.tuning.SameSizes }) {
		return
	}
	s := p.add(parts...)
	s.confidence = b.Confidence() // it was seen twice
	s.record(b, b.Confidence(), &p.tuning)
}
