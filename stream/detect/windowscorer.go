package detect

import (
	"slices"

	"github.com/kinetrace/kinetrace/model"
	"github.com/kinetrace/kinetrace/model/bundle"
	"github.com/kinetrace/kinetrace/stream/observe"
	"github.com/kinetrace/kinetrace/vision"
)

// Windows are those that end with one slice of one zone: one for each actor, or
// one for the zone.
type Windows struct {
	Zone   int
	Offset float64
	// Gap says that they do not follow on from the last.
	Gap  bool
	Each []Window
}

// Window is the judgement of one actor's last 30 frames.
type Window struct {
	Actor int
	// Box is where it last moved.
	Box vision.Region
	// Trajectories counts those of the window, and Still the slices at its end
	// that have none.
	Trajectories, Still int
	// Evidence and Novelty are as a model.Scorer gives them. There is no
	// evidence if the window is idle.
	Evidence []float64
	Novelty  float64
}

// Moving reports whether the window was classified.
func (w *Window) Moving() bool { return len(w.Evidence) > 0 }

// Clone returns a copy that shares nothing.
func (ws *Windows) Clone() Windows {
	c := *ws
	c.Each = slices.Clone(ws.Each)
	for i := range c.Each {
		c.Each[i].Evidence = slices.Clone(c.Each[i].Evidence)
	}
	return c
}

// WindowScorer slides a window over the observations of each actor of one zone.
type WindowScorer struct {
	classifier      model.Classifier
	classes         int
	actors          bool
	minTrajectories int // in a window that is classified
	quantizer       *model.Quantizer
	slice           model.Slice
	followed        []*followed
	spare           []*followed
	windows         Windows
}

// followed is the recent past of an actor.
type followed struct {
	Window
	scorer model.Scorer
	counts [model.WindowSlices]int // of trajectories, oldest first
}

// NewWindowScorer returns a window scorer that has seen nothing.
func NewWindowScorer(b *bundle.Bundle) *WindowScorer {
	classifier, _ := b.Method.Classifier()
	return NewWindowScorerWith(b, classifier)
}

// NewWindowScorerWith returns a window scorer that uses another classifier than the bundle's.
func NewWindowScorerWith(b *bundle.Bundle, classifier model.Classifier) *WindowScorer {
	return &WindowScorer{
		classifier: classifier, classes: len(b.Labels), actors: b.Actors, minTrajectories: b.Detection.MinWindowTrajectories,
		quantizer: model.NewQuantizer(&b.Vocabularies), slice: b.Vocabularies.Shape().NewSlice(),
	}
}

// Drift is the quantizer's running error over that of training.
func (s *WindowScorer) Drift() float64 { return s.quantizer.Drift() }

// Push takes the next observation.
func (s *WindowScorer) Push(o *observe.Observation) *Windows {
	motions := o.Subjects(s.actors)
	s.followed = slices.DeleteFunc(s.followed, func(f *followed) bool {
		gone := o.Gap || !slices.ContainsFunc(motions, func(m observe.Motion) bool { return m.Actor == f.Actor })
		if gone {
			s.spare = append(s.spare, f)
		}
		return gone
	})
	s.windows = Windows{Zone: o.Zone, Offset: o.Offset, Gap: o.Gap, Each: s.windows.Each[:0]}
	for _, m := range motions {
		f := s.follow(m.Actor)
		s.quantizer.Quantize(&s.slice, o.Trajectories[m.From:m.To], o.Aspect)
		f.scorer.Push(&s.slice)
		f.Trajectories += m.Count() - f.counts[0]
		copy(f.counts[:], f.counts[1:])
		f.counts[len(f.counts)-1] = m.Count()
		if f.Still++; m.Count() > 0 {
			f.Still, f.Box = 0, m.Box
		}
		if f.Evidence = f.Evidence[:0]; f.Trajectories >= s.minTrajectories {
			f.Evidence = f.Evidence[:s.classes]
			f.Novelty = f.scorer.Score(f.Evidence)
		}
		s.windows.Each = append(s.windows.Each, f.Window)
	}
	return &s.windows
}

func (s *WindowScorer) follow(actor int) *followed {
	for _, f := range s.followed {
		if f.Actor == actor {
			return f
		}
	}
	if len(s.spare) == 0 {
		s.spare = append(s.spare, &followed{Window: Window{Evidence: make([]float64, s.classes)}, scorer: s.classifier.NewScorer()})
	}
	f := s.spare[len(s.spare)-1]
	f.scorer.Reset()
	*f = followed{Window: Window{Actor: actor, Evidence: f.Evidence}, scorer: f.scorer}
	s.spare, s.followed = s.spare[:len(s.spare)-1], append(s.followed, f)
	return f
}
