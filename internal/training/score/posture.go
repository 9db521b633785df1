package score

import (
	"slices"

	"github.com/kinetrace/kinetrace/internal/training/actortrack"
	"github.com/kinetrace/kinetrace/model"
	"github.com/kinetrace/kinetrace/stream/detect"
)

// ScorePosture runs a classifier of postures over the segment, and sets Postures.
func (r *Replay) ScorePosture(classifier model.Classifier) {
	scorer := detect.NewPostureScorer(classifier, len(r.Bundle.Labels)+1)
	r.Postures = make([][]detect.PostureScore, len(r.Windows))
	for i := range r.Postures {
		o := &r.Segment.Entry.Slices[r.Segment.From+i].Observation
		scorer.Push(o, o.Subjects(r.Bundle.Actors), func(_ int, s *detect.PostureScore) {
			kept := *s
			kept.Evidence = slices.Clone(s.Evidence)
			r.Postures[i] = append(r.Postures[i], kept)
		})
	}
}

// PosturesOf returns the scores of a row's actor, while it has a pose and, unless still is true, moves.
func (r *Replay) PosturesOf(row int, still bool) (scores []*detect.PostureScore) {
	track := actortrack.OfRow(r.Segment, row, r.Bundle.Actors)
	for i := track.Lead; i < len(track.Motions); i++ {
		at := track.From + i - r.Segment.From
		for k, w := range r.Windows[at].Each {
			if s := &r.Postures[at][k]; w.Actor == track.Motions[i].Actor && !s.Stale && (still || w.Still == 0) {
				scores = append(scores, s)
			}
		}
	}
	return scores
}

// Fuse adds Postures to the windows and the rows' scores, which must be those of the trajectories alone.
func (r *Replay) Fuse() error {
	for i, scores := range r.Postures {
		motions := r.Segment.Entry.Slices[r.Segment.From+i].Subjects(r.Bundle.Actors)
		for k := range scores {
			detect.Fuse(r.Bundle, &r.Windows[i].Each[k], &motions[k], &scores[k])
		}
	}
	r.Postures = nil
	return r.scoreRows(nil)
}

// Shift adds to a class's evidence in every window and row.
func (r *Replay) Shift(class int, by float64) {
	for _, ws := range r.Windows {
		for _, w := range ws.Each {
			if w.Moving() {
				w.Evidence[class] += by
			}
		}
	}
	for _, row := range r.RowScores {
		if row.Evidence != nil {
			row.Evidence[class] += by
		}
	}
}
