package sequence

import (
	"math"

	"github.com/kinetrace/kinetrace/model"
	"github.com/kinetrace/kinetrace/model/hmm"
)

// Judge writes the evidence for each class in a sequence, and returns its novelty.
type Judge func(observations hmm.Sequence, evidence []float64) (novelty float64)

// NewScorer returns a scorer that has the latest observations of a stream judged.
func (o Observer) NewScorer(judge Judge) model.Scorer { return scorer{o.NewRecent(), judge} }

type scorer struct {
	*Recent
	judge Judge
}

func (s scorer) Score(evidence []float64) float64 { return s.judge(s.Sequence(), evidence) }

// RankUntaught replaces each -Inf, the mark of a class that a classifier saw no
// clip of, by finite evidence below that of all other classes.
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
