// Package score replays footage through the live code, and measures how well a
// bundle recognises its rows: as clips, as windows and as events.
package score

import (
	"gonum.org/v1/gonum/floats"

	"github.com/kinetrace/kinetrace/internal/training/actortrack"
	"github.com/kinetrace/kinetrace/internal/training/dataset"
	"github.com/kinetrace/kinetrace/internal/training/featurecache"
	"github.com/kinetrace/kinetrace/model"
	"github.com/kinetrace/kinetrace/model/bundle"
	"github.com/kinetrace/kinetrace/stream/detect"
	"github.com/kinetrace/kinetrace/stream/observe"
)

// Replay is what a classifier made of a take.
type Replay struct {
	Segment *featurecache.Segment
	// Bundle gives the labels, the probabilities and the rule for events.
	Bundle *bundle.Bundle
	// Windows has an entry for each of the take's slices.
	Windows []detect.Windows
	// RowScores has an entry for each of the take's rows.
	RowScores []RowScore
}

// RowScore is the judgement of one row.
type RowScore struct {
	// Windows are the row's actor's moving windows whose middle the row covers.
	Windows []*detect.Window
	// Evidence is their mean by trajectories, or what a model of the whole clip
	// gives. It is nil if nothing moves.
	Evidence []float64
}

// NewReplay runs a classifier, which need not be the bundle's, over a take.
func NewReplay(segment *featurecache.Segment, b *bundle.Bundle, classifier model.Classifier) (*Replay, error) {
	r, scorer := &Replay{Segment: segment, Bundle: b}, detect.NewWindowScorerWith(b, classifier)
	err := segment.Entry.Read(segment.From, segment.To, func(_ int, o *observe.Observation) {
		r.Windows = append(r.Windows, scorer.Push(o).Clone())
	})
	for row := 0; err == nil && row < len(segment.Rows); row++ {
		var clip RowScore
		clip, err = r.scoreRow(actortrack.OfRow(segment, row, b.Actors), classifier)
		r.RowScores = append(r.RowScores, clip)
	}
	return r, err
}

func (r *Replay) scoreRow(source actortrack.Track, classifier model.Classifier) (RowScore, error) {
	clip := RowScore{Windows: r.WindowsOf(&source)}
	if len(clip.Windows) == 0 {
		return clip, nil
	}
	clip.Evidence = make([]float64, len(r.Bundle.Labels))
	whole, ok := classifier.(model.ClipScorer)
	if !ok || source.Moving() == 0 {
		// A window is as much evidence as it has trajectories.
		trajectories := 0
		for _, w := range clip.Windows {
			floats.AddScaled(clip.Evidence, float64(w.Trajectories), w.Evidence)
			trajectories += w.Trajectories
		}
		floats.Scale(1/float64(trajectories), clip.Evidence)
		return clip, nil
	}
	pieces, evidence := source.Pieces(), make([]float64, len(clip.Evidence))
	for _, piece := range pieces {
		var slices []model.Slice
		err := piece.Read(&r.Bundle.Vocabularies, piece.Lead, len(piece.Motions), false, func(s *model.Slice) { slices = append(slices, s.Clone()) })
		if err != nil {
			return clip, err
		}
		whole.ScoreClip(slices, evidence)
		floats.AddScaled(clip.Evidence, 1/float64(len(pieces)), evidence)
	}
	return clip, nil
}

// WindowsOf returns the moving windows of a clip of the take.
func (r *Replay) WindowsOf(clip *actortrack.Track) []*detect.Window {
	var windows []*detect.Window
	for i := clip.Lead; i < len(clip.Motions); i++ {
		each := r.Windows[clip.From+i-r.Segment.From].Each
		for k := range each {
			if each[k].Actor == clip.Motions[i].Actor && each[k].Moving() {
				windows = append(windows, &each[k])
			}
		}
	}
	return windows
}

// Label returns the label of a row's clip, with no rejection.
func (r *Replay) Label(row int) string {
	if r.RowScores[row].Evidence == nil {
		return dataset.Background
	}
	return r.Bundle.Labels[floats.MaxIdx(r.RowScores[row].Evidence)]
}
