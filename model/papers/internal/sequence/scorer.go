package sequence

import (
	"math"

	"github.com/kinetrace/kinetrace/model"
	"github.com/kinetrace/kinetrace/model/hmm"
)

// ScoreFunc writes the evidence for each class in a sequence, and returns its novelty.
type ScoreFunc func(observations hmm.Sequence, evidence []float64) (novelty float64)

// NewScorer returns a scorer that calls score on the latest observations of a stream.
func (o Observer) NewScorer(score ScoreFunc) model.Scorer { return scorer{o.NewRecent(), score} }

type scorer struct {
	*Recent
	score ScoreFunc
}

func (s scorer) Score(evidence []float64) float64 { return s.score(s.Sequence(), evidence) }

// RankUntaught replaces each -Inf by finite evidence below that of all other classes.
// -Inf marks a class of which the classifier saw no clip.
func RankUntaught(evidence []float64) {
	lowest := math.Inf(1)
	for _, e := range evidence {
		if !math.IsInf(e, -1) {
			lowest = min(lowest, e)
		}
	}
	for class, e := range evidence {
		if math.IsInf(e, -1) {
			evidence[class] = lowest - 1
		}
	}
}
