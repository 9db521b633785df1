package report

import (
	"context"
	"errors"
	"fmt"
	"image"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/kinetrace/kinetrace/internal/cli/destination"
	"github.com/kinetrace/kinetrace/internal/training/dataset"
	"github.com/kinetrace/kinetrace/internal/training/evaluate"
	"github.com/kinetrace/kinetrace/internal/training/featurecache"
	"github.com/kinetrace/kinetrace/internal/training/score"
	"github.com/kinetrace/kinetrace/model/bundle"
	"github.com/kinetrace/kinetrace/stream/detect"
	"github.com/kinetrace/kinetrace/vision"
)

func bundleOf(labels ...string) *bundle.Bundle {
	return &bundle.Bundle{Labels: labels, Detection: bundle.DefaultDetection(), Temperature: 1, Novelty: 1, Events: bundle.EventRule{Threshold: 0.5, Windows: 1.5, Pause: 2}}
}

// replay returns the replay of a 3 s video with one row, whose file does not exist. Its windows are
// certain of the given label.
func replay(b *bundle.Bundle, name, truth, given string) *score.Replay {
	evidence := make([]float64, len(b.Labels))
	evidence[slices.Index(b.Labels, given)] = 20
	r := &score.Replay{
		Segment: &featurecache.Segment{Name: name, Path: "gone.mp4", End: 3, Rows: []dataset.Row{{Label: truth, End: 3, Place: name + " row 2"}}},
		Bundle:  b, RowScores: []score.RowScore{{Evidence: evidence}},
	}
	for slice := range 15 {
		each := []detect.Window{{Trajectories: 100, Evidence: evidence}}
		r.Windows, r.RowScores[0].Windows = append(r.Windows, detect.Windows{Offset: float64(slice) / 5, Each: each}), append(r.RowScores[0].Windows, &each[0])
	}
	return r
}

func replays(n int, b *bundle.Bundle, truth, given string) (all []*score.Replay) {
	for i := range n {
		all = append(all, replay(b, fmt.Sprintf("%s-%s-%d.mp4", truth, given, i), truth, given))
	}
	return all
}

func evaluation(replays ...[]*score.Replay) *evaluate.Evaluation {
	all := slices.Concat(replays...)
	r := score.Measure(all)
	return &evaluate.Evaluation{Result: r, Base: &r.Accuracy, Chance: r.Chance(), Folds: 5, Method: "pullback", Replays: all, BaseReplays: all}
}

func render(t *testing.T, title string, e *evaluate.Evaluation) string {
	t.Helper()
	var html strings.Builder
	if err := Write(t.Context(), &html, title, e); err != nil {
		t.Fatal(err)
	}
	// ZgotmplZ is what html/template writes in place of an unsafe value.
	lacks(t, html.String(), "NaN", "Inf%", "<script", "href=", "url(", "@import", "ZgotmplZ")
	return html.String()
}

func has(t *testing.T, html string, texts ...string) {
	t.Helper()
	for _, text := range texts {
		if !strings.Contains(html, text) {
			t.Errorf("the page lacks %q", text)
		}
	}
}

func lacks(t *testing.T, html string, texts ...string) {
	t.Helper()
	for _, text := range texts {
		if strings.Contains(html, text) {
			t.Errorf("the page has %q", text)
		}
	}
}

func TestThePageTellsWhatWentWrongAndWhatToDo(t *testing.T) {
	b := bundleOf("jump", "sit", "wave")
	html := render(t, "labels.csv", evaluation(replays(12, b, "wave", "wave"), replays(9, b, "jump", "jump"), replays(3, b, "jump", "wave"), replays(6, b, "sit", "sit")))
	has(t, html, "<b>90%</b>95% interval: 74% to 97%", "27 found, 3 missed", "Base distance", "Chance",
		"Add clips of “jump” (9 of 12 right)", "“jump” and “wave” are mixed up in 3 clips", "false events for “wave” (3)", "too few clips of “sit” (6)",
		`class="wrong" style="--share:0.25">3<`, "No picture could be read", "1 missed · 1 false", "22 more videos")
	if n := strings.Count(html, "“jump” mistaken for “wave”"); n != 3 || strings.Count(html, "<article>") != 3 {
		t.Errorf("three mistakes are reported %d times, in %d cards", n, strings.Count(html, "<article>"))
	}
	if _, timelines, _ := strings.Cut(html, `id="timelines"`); strings.Index(timelines, "jump-wave-2") > strings.Index(timelines, "wave-wave-0") {
		t.Error("a video without a mistake comes before one with two")
	}
}

func tune(t *testing.T, e *evaluate.Evaluation) *evaluate.Evaluation {
	t.Helper()
	if err := e.Tune(t.Context(), map[string]detect.LabelSettings{"wave": {Sensitivity: new(0.7)}}); err != nil {
		t.Fatal(err)
	}
	return e
}

func TestThePageShowsSensitivitiesAndDisturbances(t *testing.T) {
	b := bundleOf("jump", "wave")
	e := tune(t, evaluation(replays(10, b, "wave", "wave"), replays(2, b, "jump", "wave")))
	e.Disturbances = []evaluate.Disturbed{{Name: "none", Events: score.Events{F1: 0.9}}, {Name: "tilt", Events: score.Events{F1: 0.8}}, {Name: "fog", Events: score.Events{F1: 0.3}}}
	has(t, render(t, "clips", e), "<b>wave</b> 10 actions in 0.010 h", `class="chosen">0.7<`, `class="chosen">0.5<`,
		"200.0 an hour in 0.010 h of video (95% interval: 24.2 to 722.5)", "much worse under “fog”.")
}

func TestBackToBackRowsAreMissedOnce(t *testing.T) {
	b := bundleOf("wave")
	r := replay(b, "a.mp4", "wave", "wave")
	r.Segment.Rows = []dataset.Row{{Label: "wave", End: 1.5, Place: "row 2"}, {Label: "wave", Start: 1.5, End: 3, Place: "row 3"}}
	r.RowScores = append(r.RowScores, r.RowScores[0])
	lacks(t, render(t, "clips", evaluation([]*score.Replay{r})), "raised no event", `class="missed" style`)
	r.Windows = nil
	if html := render(t, "clips", evaluation([]*score.Replay{r})); strings.Count(html, "raised no event") != 1 || !strings.Contains(html, "1 missed · ") {
		t.Error("the page does not show one missed event")
	}
}

func TestAFlawlessResultGetsNoAdvice(t *testing.T) {
	b := bundleOf("jump", "wave")
	has(t, render(t, "clips", evaluation(replays(10, b, "wave", "wave"), replays(10, b, "jump", "jump"))), "Nothing stands out", "There are none.")
}

func TestStillClipsAreNamedAndHaveNoMap(t *testing.T) {
	still := replay(bundleOf("wave"), "a.mp4", "wave", "wave")
	still.RowScores, still.Windows = []score.RowScore{{}}, nil
	html := render(t, "clips", evaluation([]*score.Replay{still}))
	has(t, html, "Nothing moves in 1 clip: a.mp4 row 2", "no event was found")
	lacks(t, html, "<svg")
}

func TestTheUsersTextIsEscaped(t *testing.T) {
	const text = `"'><b id=x>&amp;</style>{{.}}`
	b := bundleOf(text, "wave")
	e := evaluation(replays(2, b, text, "wave"), replays(2, b, "wave", text))
	e.Notes, e.Cautions = []string{text}, []string{text}
	tune(t, e)
	html := render(t, text, e)
	has(t, html, "&#34;&#39;&gt;&lt;b id=x&gt;&amp;amp;&lt;/style&gt;{{.}}")
	lacks(t, html, "<b id=x", `"'>`)
}

func TestThePageOfALargeSetIsBounded(t *testing.T) {
	var labels []string
	for i := range 50 {
		labels = append(labels, fmt.Sprint("label-", i))
	}
	b, all := bundleOf(labels...), [][]*score.Replay{}
	for i, label := range labels {
		all = append(all, replays(60-i/2, b, label, label), replays(i/2, b, label, labels[(7*i+1)%50]))
	}
	e := evaluation(all...)
	e.Notes = slices.Repeat([]string{"a video is damaged"}, 3000)
	e.Curves = slices.Repeat(tune(t, evaluation(all[0])).Curves[:1], 50)
	html := render(t, "clips", e)
	has(t, html, "3000 clips", "leaves out the 38 labels", "Left out: 2600 videos", "leaves out the 30 labels", "leaves out the 40 labels", ">label-0<", ">label-49<")
	if len(html) > 500<<10 {
		t.Errorf("it has %d kB", len(html)>>10)
	}
}

func TestTheMapPlacesWindowsByLabelWhateverTheirFold(t *testing.T) {
	first, second := bundleOf("a", "b"), bundleOf("b", "c")
	second.Temperature = 2
	for _, m := range windowMaps(evaluation(replays(3, first, "a", "a"), replays(3, first, "b", "b"), replays(3, second, "b", "b"), replays(3, second, "c", "c"))) {
		if len(m.Dots) != 12*15 || m.Right != 1 {
			t.Fatalf("%s: %d dots, %v right", m.Title, len(m.Dots), m.Right)
		}
		for _, d := range m.Dots {
			if own := m.Anchors[d.Colour]; math.Hypot(d.X-own.X, d.Y-own.Y) > ringRadius/2 {
				t.Fatalf("%s: %+v is far from %+v", m.Title, d, own)
			}
		}
	}
}

func TestOverlappingBarsGetLanesOfTheirOwn(t *testing.T) {
	got := newTrack([]bar{{Start: 0, End: 5}, {Start: 2, End: 4}, {Start: 5, End: 10}}, 20)
	if b := got.Bars; got.Lanes != 2 || b[1].Lane != 1 || b[2].Lane != 0 || b[2].Left != 25 || b[2].Width != 25 {
		t.Errorf("got %+v", got)
	}
}

func TestAThumbnailIsUprightAndInColour(t *testing.T) {
	// Blue, green and red, with the top left of 4x2 pixels red.
	p := &vision.Picture{Geometry: vision.Geometry{Width: 4, Height: 2, Channels: 3, PixelAspect: 1}, Pix: make([]uint8, 24), Stride: 12}
	p.Pix[2] = 255
	const long, short = thumbnailPixels - 1, thumbnailPixels/2 - 1
	for turns, corner := range []image.Point{{0, 0}, {short, 0}, {long, short}, {0, long}} {
		p.Turns = turns
		if r, _, b, _ := thumbnail(p).At(corner.X, corner.Y).RGBA(); r != 0xffff || b != 0 {
			t.Errorf("after %d turns, %v is not red", turns, corner)
		}
	}
}

func TestAnInterruptedSaveKeepsTheOldPage(t *testing.T) {
	path, e := filepath.Join(t.TempDir(), "report.html"), evaluation(replays(2, bundleOf("wave"), "wave", "wave"))
	if err := errors.Join(Save(t.Context(), path, "first", e), destination.ForPage(path)); err != nil {
		t.Fatal(err)
	}
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if err := Save(ctx, path, "second", e); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
	html, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	has(t, string(html), "<h1>first</h1>", "</html>")
}

func TestNumbersAndListsAreFormatted(t *testing.T) {
	for _, c := range [][2]string{
		{percent(0.999), "99%"}, {percent(1), "100%"}, {clock(59.94), "59.9 s"}, {clock(59.96), "1:00"}, {clock(3725), "1:02:05"},
		{enumerate([]string{"a", "b", "c"}), "a, b and c"}, {enumerate(strings.Fields("a b c d e f")), "a, b, c, d and 2 more"},
	} {
		if c[0] != c[1] {
			t.Errorf("got %q, want %q", c[0], c[1])
		}
	}
}
