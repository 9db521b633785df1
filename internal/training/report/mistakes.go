package report

import (
	"cmp"
	"fmt"
	"html/template"
	"path/filepath"
	"slices"

	"github.com/kinetrace/kinetrace/internal/training/dataset"
	"github.com/kinetrace/kinetrace/internal/training/featurecache"
	"github.com/kinetrace/kinetrace/internal/training/score"
	"github.com/kinetrace/kinetrace/model"
)

const mostMistakes = 12

// mistake is a wrong clip, a false event, or a missed event whose clip is right.
type mistake struct {
	Kind, Text string
	Segment    *featurecache.Segment
	Start, End float64
	// Place is that of the row, if there is one.
	Place      string
	Thumbnails []template.URL
	// gravity orders the mistakes of one kind.
	gravity float64
}

// worstMistakes lets the kinds take turns, each with its gravest first.
func worstMistakes(videos []video) part[mistake] {
	var wrong, raised, silent []mistake
	for _, v := range videos {
		for i, row := range v.Segment.Rows {
			m := mistake{Segment: v.Segment, Start: row.Start, End: row.End, Place: row.Place}
			given := v.Label(i)
			switch p := v.Probability(i, given); {
			case given != row.Label && v.RowScores[i].Evidence == nil:
				m.Kind, m.Text = "Wrong clip", fmt.Sprintf("Nothing moves in this %s", quote(row.Label))
				wrong = append(wrong, m)
			case given != row.Label:
				m.Kind, m.Text = "Wrong clip", fmt.Sprintf("%s taken for %s, %s sure", quote(row.Label), quote(given), percent(p))
				m.gravity = p - v.Probability(i, row.Label)
				wrong = append(wrong, m)
			case row.Label != dataset.Background && !v.found[i]:
				m.Kind, m.Text, m.gravity = "Missed event", fmt.Sprintf("%s raised no event", quote(row.Label)), row.End-row.Start
				silent = append(silent, m)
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
		slices.SortStableFunc(kind, func(a, b mistake) int { return cmp.Compare(b.gravity, a.gravity) })
	}
	var all []mistake
	for rank := range max(len(wrong), len(raised), len(silent)) {
		for _, kind := range kinds {
			if rank < len(kind) {
				all = append(all, kind[rank])
			}
		}
	}
	// A wrong event in place of the right one is one mistake, not two.
	told := map[string]bool{}
	return firstOf(slices.DeleteFunc(all, func(m mistake) bool {
		again := told[m.Place]
		told[m.Place] = m.Place != ""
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

// falseEvent describes an event, unless it is matched or only repeats the mistake of a clip.
func (v video) falseEvent(e score.Event) (mistake, bool) {
	if e.Row >= 0 {
		return mistake{}, false
	}
	// An event trails the motion that raised it by about a window.
	const windowSeconds = model.WindowSlices * model.SliceSeconds
	m := mistake{Kind: "False event", Segment: v.Segment, Start: max(0, e.Start-windowSeconds), End: featurecache.WindowMiddle(e.End), gravity: e.Confidence}
	where := "where no row is"
	if i := v.rowAt(e); i >= 0 {
		row := v.Segment.Rows[i]
		switch m.Place = row.Place; {
		case row.Label == e.Label:
			where = "raised once too often"
		case v.Label(i) == e.Label:
			return mistake{}, false
		default:
			where = "during " + quote(row.Label)
		}
	}
	m.Text = fmt.Sprintf("%s %s, %s sure", quote(e.Label), where, percent(e.Confidence))
	return m, true
}
