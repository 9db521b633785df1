package detect

import (
	"github.com/kinetrace/kinetrace/model"
	"github.com/kinetrace/kinetrace/model/posture"
	"github.com/kinetrace/kinetrace/stream/observe"
)

// PostureScore is the result of the posture channel alone, for one window.
type PostureScore struct {
	// Evidence is empty if the actor has never had a pose. It has one value more than the bundle has labels.
	Evidence []float64
	Novelty  float64
	// Trust is a running mean of the poses' [posture.Sureness], which starts from 0.
	Trust float64
	// Stale is true if the actor has lost its pose, and the rest is as it was at the last one.
	Stale bool
}

// PostureScorer keeps a sliding window of postures for each actor of one zone.
type PostureScorer struct {
	classifier model.Classifier
	classes    int
	slice      model.Slice
	each       perActor[postureWindow]
}

type postureWindow struct {
	PostureScore
	of        int // as in [observe.Body]
	describer posture.Describer
	scorer    model.Scorer
}

// NewPostureScorer returns a scorer that has seen nothing, for a classifier of so many classes.
func NewPostureScorer(classifier model.Classifier, classes int) *PostureScorer {
	return &PostureScorer{classifier: classifier, classes: classes, slice: posture.Shape().NewSlice()}
}

// Push adds the next slice of these motions, and calls tell with the index and the score of each.
func (s *PostureScorer) Push(o *observe.Observation, motions []observe.Motion, tell func(int, *PostureScore)) {
	s.each.keep(motions, o.Gap)
	for i := range motions {
		body, w := &motions[i].Body, s.follow(motions[i].Actor)
		if body.Of != w.of {
			w.describer.Reset()
			w.of = body.Of
		}
		w.describer.Push(&s.slice, body.Pose, body.Fresh, o.Aspect)
		w.scorer.Push(&s.slice)
		if w.Stale = body.Pose == nil; !w.Stale {
			w.Evidence = w.Evidence[:s.classes]
			w.Novelty = w.scorer.Score(w.Evidence)
			w.Trust += (posture.Sureness(body.Pose) - w.Trust) / 2
		}
		tell(i, &w.PostureScore)
	}
}

func (s *PostureScorer) follow(actor int) *postureWindow {
	w, isNew := s.each.of(actor)
	if !isNew {
		return w
	}
	if w.scorer == nil {
		w.Evidence, w.scorer = make([]float64, s.classes), s.classifier.NewScorer()
	}
	w.scorer.Reset()
	w.describer.Reset()
	w.PostureScore = PostureScore{Evidence: w.Evidence[:0]}
	return w
}
