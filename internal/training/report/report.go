// Package report presents results as text for a terminal, or as one self-contained HTML page
// without scripts. Every section of the page has a limit, so neither its size nor the time to make
// it grows with the data.
package report

import (
	"bytes"
	"context"
	"embed"
	"fmt"
	"html/template"
	"io"
	"slices"

	"github.com/google/renameio/v2"

	"github.com/kinetrace/kinetrace/internal/training/dataset"
	"github.com/kinetrace/kinetrace/internal/training/evaluate"
	"github.com/kinetrace/kinetrace/internal/training/featurecache"
	"github.com/kinetrace/kinetrace/internal/training/score"
)

//go:embed page.html style.css
var files embed.FS

var layout = template.Must(template.New("page.html").Funcs(template.FuncMap{
	"percent": percent, "clock": clock, "count": count, "falseRate": falseRate, "hours": hours,
	"fixed": func(x float64) string { return fmt.Sprintf("%.2f", x) },
}).ParseFS(files, "page.html", "style.css"))

// page is what the template shows.
type page struct {
	*evaluate.Evaluation
	Title   string
	Seconds float64
	Videos  int
	// Accuracies has the method, its base distance if it has one, and chance.
	Accuracies []accuracy
	Advice     []string
	Remarks    truncated[string]
	Curves     truncated[curve]
	Matrix     matrix
	Maps       []windowMap
	Mistakes   truncated[mistake]
	Timelines  truncated[timeline]
}

type accuracy struct {
	Name string
	score.Accuracy
}

// listed is what the page has lists of.
type listed interface {
	curve | mistake | timeline | string
}

// truncated is the start of a list, with the number of elements that were left out.
type truncated[T listed] struct {
	Shown []T
	More  int
}

// First and Rest divide Shown into the n elements that are visible at once and those that are
// collapsed.
func (p truncated[T]) First(n int) []T { return p.Shown[:min(n, len(p.Shown))] }
func (p truncated[T]) Rest(n int) []T  { return p.Shown[min(n, len(p.Shown)):] }

func firstOf[T listed](all []T, n int) truncated[T] {
	return truncated[T]{all[:min(n, len(all))], max(0, len(all)-n)}
}

// Write writes an evaluation's HTML page, under a title that names the data. It reads the videos
// for thumbnails, and leaves out those that it cannot get.
func Write(ctx context.Context, w io.Writer, title string, e *evaluate.Evaluation) error {
	const mostRemarks = 8
	videos := make([]video, len(e.Replays))
	p := page{Evaluation: e, Title: title, Videos: len(videos), Accuracies: []accuracy{{"This method", e.Accuracy}}}
	for i, r := range e.Replays {
		videos[i] = newVideo(r)
		p.Seconds += r.Segment.End - r.Segment.Start
	}
	if e.Base != nil {
		p.Accuracies = append(p.Accuracies, accuracy{"Base distance", *e.Base})
	}
	p.Accuracies = append(p.Accuracies, accuracy{"Chance", e.Chance})
	// Notes on the whole evaluation follow any number of notes on single videos. Reverse them, so
	// that they are not cut off.
	notes := slices.Clone(e.Notes)
	slices.Reverse(notes)
	p.Advice, p.Remarks, p.Matrix = advise(e, videos), firstOf(notes, mostRemarks), newMatrix(e.Result)
	p.Curves, p.Maps, p.Mistakes, p.Timelines = curves(e), windowMaps(e), worstMistakes(videos), timelines(videos)
	if err := addThumbnails(ctx, p.Mistakes.Shown); err != nil {
		return err
	}
	return layout.Execute(w, p)
}

// Save is [Write] to a file, which it replaces atomically.
func Save(ctx context.Context, path, title string, e *evaluate.Evaluation) error {
	var html bytes.Buffer
	if err := Write(ctx, &html, title, e); err != nil {
		return err
	}
	if err := renameio.WriteFile(path, html.Bytes(), 0o644); err != nil {
		return fmt.Errorf("cannot write %s: %w", path, err)
	}
	return nil
}

// video is a replay with its events.
type video struct {
	*score.Replay
	events []score.Event
	// found records, for each row, whether an event matches its action.
	found []bool
	// missed holds the actions that no event matches.
	missed []score.Action
}

// rowAt returns the index of the row that contains the middle of the window that started the event,
// or -1.
func (v video) rowAt(e score.Event) int {
	middle := featurecache.WindowMiddle(e.Start)
	return slices.IndexFunc(v.Segment.Rows, func(row dataset.Row) bool { return row.Start <= middle && middle < row.End })
}

func newVideo(r *score.Replay) video {
	v := video{r, r.Events(), make([]bool, len(r.Segment.Rows)), nil}
	for _, e := range v.events {
		if e.Row >= 0 {
			v.found[e.Row] = true
		}
	}
	for _, a := range score.Actions(r.Segment.Rows) {
		for _, row := range a.Rows {
			v.found[row] = v.found[a.Rows[0]]
		}
		if !v.found[a.Rows[0]] {
			v.missed = append(v.missed, a)
		}
	}
	return v
}
