package report

import (
	"cmp"
	"fmt"
	"html/template"
	"path/filepath"
	"slices"

	"github.com/kinetrace/kinetrace/internal/training/featurecache"
	"github.com/kinetrace/kinetrace/internal/training/score"
	"github.com/kinetrace/kinetrace/model"
)

const mostMistakes = 12

// mistake is a misclassified clip, a false event, or a missed event in a correctly classified clip.
type mistake struct {
	Kind, Text string
	Segment    *featurecache.Segment
	Start, End float64
	// Place is where the row is in the manifest, if the mistake has a row.
	Place      string
	Thumbnails []template.URL
	// severity ranks the mistakes of one kind.
	severity float64
}

// worstMistakes returns the most severe mistakes, alternating between the three kinds.
func worstMistakes(videos []video) truncated[mistake] {
	var wrong, raised, silent []mistake
	for _, v := range videos {
		for i, row := range v.Segment.Rows {
			m := mistake{Segment: v.Segment, Start: row.Start, End: row.End, Place: row.Place}
			given := v.Label(i)
			switch p := v.Probability(i, given); {
			case given != row.Label && v.RowScores[i].Evidence == nil:
				m.Kind, m.Text = "Misclassified clip", fmt.Sprintf("Nothing moves in this clip of %s", quote(row.Label))
				wrong = append(wrong, m)
			case given != row.Label:
				m.Kind, m.Text = "Misclassified clip", fmt.Sprintf("%s mistaken for %s, with %s confidence", quote(row.Label), quote(given), percent(p))
				m.severity = p - v.Probability(i, row.Label)
				wrong = append(wrong, m)
			}
		}
		for _, a := range v.missed {
			if v.Label(a.Rows[0]) == a.Label {
				silent = append(silent, mistake{
					Kind: "Missed event", Text: fmt.Sprintf("%s raised no event", quote(a.Label)),
					Segment: v.Segment, Start: a.Start, End: a.End, Place: a.Place, severity: a.End - a.Start,
				})
			}
		}
		for _, e := range v.events {
			if m, ok := v.falseEvent(e); ok {
				raised = append(raised, m)
			}
		}
	}
	kinds := [][]mistake{wrong, raised, silent}
	for _, kind := range kinds {
		slices.SortStableFunc(kind, func(a, b mistake) int { return cmp.Compare(b.severity, a.severity) })
	}
	var all []mistake
	for rank := range max(len(wrong), len(raised), len(silent)) {
		for _, kind := range kinds {
			if rank < len(kind) {
				all = append(all, kind[rank])
			}
		}
	}
	// Report each row once: a wrong event in place of the right one is one mistake, not two.
	reported := map[string]bool{}
	return firstOf(slices.DeleteFunc(all, func(m mistake) bool {
		again := reported[m.Place]
		reported[m.Place] = m.Place != ""
		return again
	}), mostMistakes)
}

// Row is the mistake's place without the manifest's folder, or "" if it has no row.
func (m mistake) Row() string {
	if m.Place == "" || m.Place == m.Segment.Path {
		return ""
	}
	return filepath.Base(m.Place)
}

// falseEvent describes an event as a mistake. It returns false if the event matches a row, or is
// already reported as a misclassified clip.
func (v video) falseEvent(e score.Event) (mistake, bool) {
	if e.Row >= 0 {
		return mistake{}, false
	}
	// An event starts about one window after the motion that caused it.
	const windowSeconds = model.WindowSlices * model.SliceSeconds
	m := mistake{Kind: "False event", Segment: v.Segment, Start: max(0, e.Start-windowSeconds), End: featurecache.WindowMiddle(e.End), severity: e.Confidence}
	where := "outside every labelled clip"
	if i := v.rowAt(e); i >= 0 {
		row := v.Segment.Rows[i]
		switch m.Place = row.Place; {
		case row.Label == e.Label:
			where = "repeated within one action"
		case v.Label(i) == e.Label:
			return mistake{}, false
		default:
			where = "during " + quote(row.Label)
		}
	}
	m.Text = fmt.Sprintf("%s %s, with %s confidence", quote(e.Label), where, percent(e.Confidence))
	return m, true
}
