// Package score replays footage through the live code, and measures how well a
// bundle recognises its rows: as clips, as windows and as events.
package score

import (
	"gonum.org/v1/gonum/floats"

	"github.com/kinetrace/kinetrace/internal/training/dataset"
	"github.com/kinetrace/kinetrace/internal/training/featurecache"
	"github.com/kinetrace/kinetrace/model"
	"github.com/kinetrace/kinetrace/model/bundle"
	"github.com/kinetrace/kinetrace/stream/detect"
	"github.com/kinetrace/kinetrace/stream/observe"
)

// Replay is what a classifier made of a take.
type Replay struct {
	Take *featurecache.Take
	// Bundle gives the labels, the probabilities and the rule for events.
	Bundle *bundle.Bundle
	// Windows has an entry for each of the take's slices.
	Windows []detect.Windows
	// Clips has an entry for each of the take's rows.
	Clips []Clip
}

// Clip is the judgement of one row.
type Clip struct {
	// Windows are the row's actor's moving windows whose middle the row covers.
	Windows []*detect.Window
	// Evidence is their mean by trajectories, or what a model of the whole clip
	// gives. It is nil if nothing moves.
	Evidence []float64
}

// NewReplay runs a classifier, which need not be the bundle's, over a take.
func NewReplay(take *featurecache.Take, b *bundle.Bundle, classifier model.Classifier) (*Replay, error) {
	r, scorer := &Replay{Take: take, Bundle: b}, detect.NewWindowScorerWith(b, classifier)
	err := take.Recording.Read(take.From, take.To, func(_ int, o *observe.Observation) {
		r.Windows = append(r.Windows, scorer.Push(o).Clone())
	})
	for row := 0; err == nil && row < len(take.Rows); row++ {
		var clip Clip
		clip, err = r.scorer(take.RowClip(row, b.Actors), classifier)
		r.Clips = append(r.Clips, clip)
	}
	return r, err
}

func (r *Replay) scorer(source featurecache.Clip, classifier model.Classifier) (Clip, error) {
	clip := Clip{Windows: r.WindowsOf(&source)}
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
func (r *Replay) WindowsOf(clip *featurecache.Clip) []*detect.Window {
	var windows []*detect.Window
	for i := clip.Lead; i < len(clip.Motions); i++ {
		each := r.Windows[clip.From+i-r.Take.From].Each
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
	if r.Clips[row].Evidence == nil {
		return dataset.Background
	}
	return r.Bundle.Labels[floats.MaxIdx(r.Clips[row].Evidence)]
}
