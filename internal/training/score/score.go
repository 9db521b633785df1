package score

import (
	"cmp"
	"maps"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/kinetrace/kinetrace/internal/training/dataset"
	"github.com/kinetrace/kinetrace/model"
	"github.com/kinetrace/kinetrace/stream/detect"
	"github.com/kinetrace/kinetrace/stream/message"
)

// Result holds the metrics of a set of replays. Shares run from 0 to 1.
type Result struct {
	Accuracy
	Events Events `json:"events"`
	Clips  int    `json:"clips"`
	// UnknownShare is the share of the rows' moving windows that were called unknown.
	UnknownShare float64 `json:"unknown_share"`
	// Labels has a result for each label that occurs in the rows or the predictions, sorted by
	// name.
	Labels []Label `json:"labels"`
	// Confusion counts clips by true label (first index) and predicted label (second index).
	Confusion [][]int `json:"confusion"`
}

// Accuracy holds the metrics of clips and windows, when each gets its likeliest label and none is
// rejected as unknown.
type Accuracy struct {
	ClipAccuracy   float64 `json:"clip_accuracy"`
	WindowAccuracy float64 `json:"window_accuracy"`
	MAP            float64 `json:"map"`
	MacroF1        float64 `json:"macro_f1"`
}

// Chance returns the metrics of guessing without the video. The accuracies are for always
// predicting the commonest label. The mAP and F1 are for predicting labels at random, each as often
// as it occurs.
func (r *Result) Chance() Accuracy {
	var clips, mostWindows, windows, classes int
	for _, l := range r.Labels {
		clips, mostWindows = max(clips, l.Clips), max(mostWindows, l.Windows)
		windows, classes = windows+l.Windows, classes+min(l.Clips, 1)
	}
	return Accuracy{ratio(clips, r.Clips), ratio(mostWindows, windows), ratio(1, classes), ratio(1, classes)}
}

// Label is the result for one label.
type Label struct {
	Name string `json:"label"`
	// Clips counts the label's rows, and Correct counts those that were predicted correctly.
	Clips   int `json:"clips"`
	Correct int `json:"correct"`
	// Windows counts the moving windows of the label's rows.
	Windows          int     `json:"windows"`
	Precision        float64 `json:"precision"`
	Recall           float64 `json:"recall"`
	F1               float64 `json:"f1"`
	AveragePrecision float64 `json:"average_precision"`
	UnknownShare     float64 `json:"unknown_share"`
	Events           Events  `json:"events"`
}

func ratio[T int | float64](part, whole T) float64 {
	if whole == 0 {
		return 0
	}
	return float64(part) / float64(whole)
}

// Measure computes the metrics of replays, which may come from different bundles.
func Measure(replays []*Replay) *Result {
	events, eventsOf := MatchEvents(replays)
	res, index := &Result{Events: events}, map[string]int{}
	for label := range eventsOf {
		index[label] = 0
	}
	for _, r := range replays {
		for i, row := range r.Segment.Rows {
			index[row.Label], index[r.Label(i)] = 0, 0
		}
	}
	for k, name := range slices.Sorted(maps.Keys(index)) {
		index[name], res.Labels = k, append(res.Labels, Label{Name: name, Events: eventsOf[name]})
		res.Confusion = append(res.Confusion, make([]int, len(index)))
	}
	given, windows, unknown := make([]int, len(index)), make([]float64, len(index)), make([]float64, len(index))
	rightWindows := 0.0
	for _, r := range replays {
		probabilities := make([]float64, len(r.Bundle.Labels))
		for i, row := range r.Segment.Rows {
			truth, guess := index[row.Label], index[r.Label(i)]
			res.Confusion[truth][guess]++
			res.Labels[truth].Clips++
			given[guess]++
			for _, w := range r.RowScores[i].Windows {
				windows[truth]++
				if r.Bundle.Labels[floats.MaxIdx(w.Evidence)] == row.Label {
					rightWindows++
				}
				if label, _ := detect.Label(r.Bundle, w, probabilities); label == message.Unknown {
					unknown[truth]++
				}
			}
		}
	}
	correct, classes := 0, 0.0
	for k := range res.Labels {
		l := &res.Labels[k]
		l.Correct, l.UnknownShare = res.Confusion[k][k], ratio(unknown[k], windows[k])
		l.Windows = int(windows[k])
		l.Precision, l.Recall, l.F1 = ratio(l.Correct, given[k]), ratio(l.Correct, l.Clips), ratio(2*l.Correct, given[k]+l.Clips)
		if l.Clips > 0 {
			l.AveragePrecision = averagePrecision(replays, l.Name)
			res.Clips, correct, classes = res.Clips+l.Clips, correct+l.Correct, classes+1
			res.MAP, res.MacroF1 = res.MAP+l.AveragePrecision, res.MacroF1+l.F1
		}
	}
	res.ClipAccuracy, res.MAP, res.MacroF1 = ratio(correct, res.Clips), ratio(res.MAP, classes), ratio(res.MacroF1, classes)
	res.WindowAccuracy, res.UnknownShare = ratio(rightWindows, floats.Sum(windows)), ratio(floats.Sum(unknown), floats.Sum(windows))
	return res
}

// Probability returns the calibrated probability that a row has a label. Unlike evidence, it can be
// compared between bundles.
func (r *Replay) Probability(row int, label string) float64 {
	class, evidence := slices.Index(r.Bundle.Labels, label), r.RowScores[row].Evidence
	switch {
	case evidence == nil && label == dataset.Background:
		return 1
	case evidence == nil || class < 0:
		return 0
	}
	p := make([]float64, len(evidence))
	model.Softmax(p, evidence, r.Bundle.Temperature)
	return p[class]
}

// averagePrecision ranks all clips by their score for a label. Equal scores share a rank.
func averagePrecision(replays []*Replay, label string) float64 {
	type ranked struct {
		score float64
		right bool
	}
	var clips []ranked
	for _, r := range replays {
		for i, row := range r.Segment.Rows {
			clips = append(clips, ranked{r.Probability(i, label), row.Label == label})
		}
	}
	slices.SortFunc(clips, func(a, b ranked) int { return cmp.Compare(b.score, a.score) })
	var sum, hits, tied float64
	for i, c := range clips {
		if c.right {
			hits, tied = hits+1, tied+1
		}
		if i+1 == len(clips) || clips[i+1].score != c.score {
			sum, tied = sum+tied*hits/float64(i+1), 0
		}
	}
	return ratio(sum, hits)
}
