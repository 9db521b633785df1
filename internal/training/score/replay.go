// Package score runs cached features through the same code that scores live video, and measures how
// well a bundle recognises the labelled rows: by clip, by window and by event. A clip is the video
// of one row.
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

// Replay is a classifier's output for one segment.
type Replay struct {
	Segment *featurecache.Segment
	// Bundle supplies the labels, the calibration of probabilities and the rule for events.
	Bundle *bundle.Bundle
	// Settings change that rule for some labels.
	Settings map[string]detect.LabelSettings
	// Windows has one element for each of the segment's slices.
	Windows []detect.Windows
	// Postures has a score for each of the windows, from [Replay.ScorePosture] until [Replay.Fuse].
	Postures [][]detect.PostureScore
	// RowScores has one element for each of the segment's rows.
	RowScores []RowScore
}

// RowScore is the classifier's output for one row.
type RowScore struct {
	// Windows are the moving windows of the row's actor whose middle lies in the row's time range.
	Windows []*detect.Window
	// Evidence has a score for each label: the mean over Windows, weighted by their trajectories,
	// or the output of a classifier that scores whole clips. It is nil if nothing moves.
	Evidence []float64
}

// NewReplay runs a classifier over a segment. The classifier need not be the bundle's own.
func NewReplay(segment *featurecache.Segment, b *bundle.Bundle, classifier model.Classifier) (*Replay, error) {
	r, scorer := &Replay{Segment: segment, Bundle: b}, detect.NewWindowScorerWith(b, classifier)
	err := segment.Entry.Read(segment.From, segment.To, func(_ int, o *observe.Observation) {
		r.Windows = append(r.Windows, scorer.Push(o).Clone())
	})
	if err != nil {
		return nil, err
	}
	return r, r.scoreRows(classifier)
}

func (r *Replay) scoreRows(classifier model.Classifier) (err error) {
	r.RowScores = make([]RowScore, len(r.Segment.Rows))
	for row := 0; err == nil && row < len(r.RowScores); row++ {
		r.RowScores[row], err = r.scoreRow(actortrack.OfRow(r.Segment, row, r.Bundle.Actors), classifier)
	}
	return err
}

func (r *Replay) scoreRow(track actortrack.Track, classifier model.Classifier) (RowScore, error) {
	result := RowScore{Windows: r.WindowsOf(&track)}
	if len(result.Windows) == 0 {
		return result, nil
	}
	result.Evidence = make([]float64, len(r.Bundle.Labels))
	whole, ok := classifier.(model.ClipScorer)
	if !ok || track.Moving() == 0 {
		// Weight each window by its number of trajectories.
		trajectories := 0
		for _, w := range result.Windows {
			floats.AddScaled(result.Evidence, float64(w.Trajectories), w.Evidence)
			trajectories += w.Trajectories
		}
		floats.Scale(1/float64(trajectories), result.Evidence)
		return result, nil
	}
	pieces, evidence := track.Pieces(), make([]float64, len(result.Evidence))
	for _, piece := range pieces {
		var slices []model.Slice
		err := piece.Read(&r.Bundle.Vocabularies, piece.Lead, len(piece.Motions), false, func(s *model.Slice) { slices = append(slices, s.Clone()) })
		if err != nil {
			return result, err
		}
		whole.ScoreClip(slices, evidence)
		floats.AddScaled(result.Evidence, 1/float64(len(pieces)), evidence)
	}
	return result, nil
}

// WindowsOf returns the moving windows of a track, which must be from the replay's segment.
func (r *Replay) WindowsOf(result *actortrack.Track) []*detect.Window {
	var windows []*detect.Window
	for i := result.Lead; i < len(result.Motions); i++ {
		each := r.Windows[result.From+i-r.Segment.From].Each
		for k := range each {
			if each[k].Actor == result.Motions[i].Actor && each[k].Moving() {
				windows = append(windows, &each[k])
			}
		}
	}
	return windows
}

// Label returns the likeliest label of a row. It is never unknown.
func (r *Replay) Label(row int) string {
	if r.RowScores[row].Evidence == nil {
		return dataset.Background
	}
	return r.Bundle.Labels[floats.MaxIdx(r.RowScores[row].Evidence)]
}
