package report

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"github.com/kinetrace/kinetrace/internal/training/dataset"
	"github.com/kinetrace/kinetrace/internal/training/evaluate"
	"github.com/kinetrace/kinetrace/internal/training/score"
)

const (
	// goodShare is the precision or recall from which a label needs no advice.
	goodShare = 0.9
	// fewClips is the number of clips below which a single clip changes a label's result by over a
	// tenth.
	fewClips = 10
)

// advise returns suggestions for improving the data, the most useful first.
func advise(e *evaluate.Evaluation, videos []video) []string {
	taught := map[string]bool{}
	for _, label := range e.Taught() {
		taught[label] = true
	}
	actions := slices.DeleteFunc(slices.Clone(e.Labels), func(l score.Label) bool {
		// When testing a bundle, skip labels that it was not trained on. Cross-validation should
		// learn every label.
		return l.Name == dataset.Background || l.Clips == 0 || (e.Folds == 0 && !taught[l.Name])
	})
	advice := slices.DeleteFunc([]string{
		stillClips(e), weakLabels(actions), confusedPair(e.Result, taught), untaughtLabels(e, taught),
		missedEvents(actions), falseEvents(e.Result), uncoveredEvents(videos), harmfulDisturbances(e.Disturbances), scarceLabels(actions),
	}, func(text string) bool { return text == "" })
	if len(advice) == 0 {
		return []string{"Nothing stands out. Before you rely on it, test on video from the camera that it will watch."}
	}
	return advice
}

// about formats sentence with the list of labels for which detail is not empty, each followed by
// its detail. It returns "" if there are none.
func about(sentence string, labels []score.Label, detail func(score.Label) string) string {
	var named []string
	for _, l := range labels {
		if text := detail(l); text != "" {
			named = append(named, fmt.Sprintf("%s (%s)", quote(l.Name), text))
		}
	}
	if named == nil {
		return ""
	}
	return fmt.Sprintf(sentence, enumerate(named))
}

func lowestFirst(labels []score.Label, key func(score.Label) float64) []score.Label {
	return slices.SortedStableFunc(slices.Values(labels), func(a, b score.Label) int { return cmp.Compare(key(a), key(b)) })
}

func stillClips(e *evaluate.Evaluation) string {
	var places []string
	for _, r := range e.Replays {
		for i, row := range r.Segment.Rows {
			if r.RowScores[i].Evidence == nil && row.Label != dataset.Background {
				places = append(places, row.Place)
			}
		}
	}
	if places == nil {
		return ""
	}
	return fmt.Sprintf("Nothing moves in %s: %s. Check the times, or film closer.", count(len(places), "clip"), enumerate(places))
}

func weakLabels(actions []score.Label) string {
	return about("Add clips of %s, with other people, places and directions.",
		lowestFirst(actions, func(l score.Label) float64 { return l.Recall }), func(l score.Label) string {
			if l.Recall >= goodShare {
				return ""
			}
			return fmt.Sprintf("%d of %d right", l.Correct, l.Clips)
		})
}

func confusedPair(r *score.Result, taught map[string]bool) string {
	var a, b, most int
	for i := range r.Labels {
		for k := range i {
			if n := r.Confusion[i][k] + r.Confusion[k][i]; n > most && taught[r.Labels[i].Name] && taught[r.Labels[k].Name] {
				a, b, most = k, i, n
			}
		}
	}
	if most < 2 || float64(most) < (1-goodShare)/2*float64(r.Labels[a].Clips+r.Labels[b].Clips) {
		return ""
	}
	return fmt.Sprintf("%s and %s are mixed up in %d clips. Check that those clips are labelled correctly, then add some in which the difference is easy to see.",
		quote(r.Labels[a].Name), quote(r.Labels[b].Name), most)
}

func untaughtLabels(e *evaluate.Evaluation, taught map[string]bool) string {
	return about("Motion that the bundle was not trained on is often mistaken for a trained action: %s. Add clips of it, under its own label or as background.",
		e.Labels, func(l score.Label) string {
			if taught[l.Name] || l.Windows == 0 || l.UnknownShare >= goodShare {
				return ""
			}
			return percent(l.UnknownShare) + " labelled unknown"
		})
}

func missedEvents(actions []score.Label) string {
	return about("The clips of %s are recognised, but too often raise no event. Make each clip two seconds or longer, and add more varied clips, so that fewer windows are labelled unknown.",
		lowestFirst(actions, func(l score.Label) float64 { return l.Events.Recall }), func(l score.Label) string {
			if l.Recall < goodShare || l.Events.Recall >= goodShare {
				return ""
			}
			return fmt.Sprintf("%d missed", l.Events.Missed)
		})
}

func falseEvents(r *score.Result) string {
	return about("There are too many false events for %s. Look at the motion that caused them, and add clips of that motion, under its own label or as background.",
		lowestFirst(r.Labels, func(l score.Label) float64 { return -float64(l.Events.False) }), func(l score.Label) string {
			if l.Events.False == 0 || l.Events.Precision >= goodShare {
				return ""
			}
			return fmt.Sprint(l.Events.False)
		})
}

func uncoveredEvents(videos []video) string {
	var places []string
	for _, v := range videos {
		for _, e := range v.Unlabelled() {
			places = append(places, v.Segment.Name+" at "+clock(e.Start))
		}
	}
	if places == nil {
		return ""
	}
	return fmt.Sprintf("The manifest may lack a row at these confident events, which no row covers: %s.", enumerate(places))
}

func harmfulDisturbances(all []evaluate.Disturbed) string {
	// A smaller drop in event F1 may be chance, on so small a sample.
	const clearDrop = 0.2
	var names []string
	for _, d := range all {
		if d.Events.F1 < all[0].Events.F1-clearDrop {
			names = append(names, quote(d.Name))
		}
	}
	if names == nil {
		return ""
	}
	return fmt.Sprintf("Events are much worse under %s. If your camera is like that, add clips from it.", enumerate(names))
}

func scarceLabels(actions []score.Label) string {
	return about("There are too few clips of %s to measure well. Aim for twenty or more for each label.",
		lowestFirst(actions, func(l score.Label) float64 { return float64(l.Clips) }), func(l score.Label) string {
			if l.Clips >= fewClips {
				return ""
			}
			return fmt.Sprint(l.Clips)
		})
}

// Interval is Wilson's 95% score interval of the clip accuracy.
func (p page) Interval() string {
	const z = 1.96
	n, share := float64(p.Clips), p.ClipAccuracy
	middle, half := share+z*z/(2*n), z*math.Sqrt(share*(1-share)/n+z*z/(4*n*n))
	return fmt.Sprintf("%.0f%% to %.0f%%", 100*max(0, middle-half)/(1+z*z/n), 100*(middle+half)/(1+z*z/n))
}
