package detect

import (
	"slices"

	"github.com/kinetrace/kinetrace/feature"
	"github.com/kinetrace/kinetrace/model"
	"github.com/kinetrace/kinetrace/model/bundle"
	"github.com/kinetrace/kinetrace/stream/observe"
	"github.com/kinetrace/kinetrace/vision"
)

// Windows holds the windows that end with one slice of one zone. There is one for each
// actor, or a single one if the bundle classifies the zone as a whole.
type Windows struct {
	Zone   int
	Offset float64
	// Gap is true if the video was interrupted since the previous windows.
	Gap  bool
	Each []Window
}

// Window is the classifier's result for one actor's last 30 frames.
type Window struct {
	Actor int
	// Box is where the actor last moved.
	Box vision.Region
	// Pose is the actor's latest pose, or nil if the actor is not known to be a person. It
	// is never modified.
	Pose *feature.Pose
	// Trajectories is the number of trajectories in the window. Still is the number of
	// slices since the last one that had any.
	Trajectories, Still int
	// Evidence and Novelty are the results of [model.Scorer.Score]. Evidence is empty if
	// the window is idle.
	Evidence []float64
	Novelty  float64
	// The rest is zero without posture. Other is the probability that the posture is that of an action
	// which was not taught. Person is [observe.Body.Evidence], and Group is [observe.Body.Group].
	Other, Person float64
	Group         int
}

// Moving reports whether the window had enough motion to be classified.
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

// WindowScorer keeps a sliding window for each actor of one zone, and scores it with the
// bundle's classifier after every slice.
type WindowScorer struct {
	bundle          *bundle.Bundle
	postures        *PostureScorer // or nil
	classifier      model.Classifier
	classes         int
	actors          bool
	minTrajectories int // in a window that is classified
	quantizer       *model.Quantizer
	slice           model.Slice
	each            perActor[actorWindow]
	windows         Windows
}

// actorWindow is the sliding window of one actor.
type actorWindow struct {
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
	var postures *PostureScorer
	if b.Posture != nil {
		postures = NewPostureScorer(b.Posture.Classifier, len(b.Labels)+1)
	}
	return &WindowScorer{
		bundle: b, postures: postures,
		classifier: classifier, classes: len(b.Labels), actors: b.Actors, minTrajectories: b.Detection.MinWindowTrajectories,
		quantizer: model.NewQuantizer(&b.Vocabularies), slice: b.Vocabularies.Shape().NewSlice(),
	}
}

// Drift is the [model.Quantizer.Drift] of this zone.
func (s *WindowScorer) Drift() float64 { return s.quantizer.Drift() }

// Push adds the next observation, and returns the windows that end with it.
func (s *WindowScorer) Push(o *observe.Observation) *Windows {
	motions := o.Subjects(s.actors)
	s.each.keep(motions, o.Gap)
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
	if s.postures != nil {
		s.postures.Push(o, motions, func(i int, score *PostureScore) { Fuse(s.bundle, &s.windows.Each[i], &motions[i], score) })
	}
	return &s.windows
}

func (s *WindowScorer) follow(actor int) *actorWindow {
	f, isNew := s.each.of(actor)
	if !isNew {
		return f
	}
	if f.scorer == nil {
		f.Evidence, f.scorer = make([]float64, s.classes), s.classifier.NewScorer()
	}
	f.scorer.Reset()
	*f = actorWindow{Window: Window{Actor: actor, Evidence: f.Evidence}, scorer: f.scorer}
	return f
}
