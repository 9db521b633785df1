package score

import (
	"cmp"
	"math"
	"reflect"
	"slices"
	"testing"

	"pgregory.net/rapid"

	"github.com/kinetrace/kinetrace/internal/training/dataset"
	"github.com/kinetrace/kinetrace/internal/training/featurecache"
	"github.com/kinetrace/kinetrace/model/bundle"
	"github.com/kinetrace/kinetrace/stream/detect"
)

func bundleOf(labels ...string) *bundle.Bundle {
	return &bundle.Bundle{Labels: labels, Detection: bundle.DefaultDetection(), Temperature: 1, Novelty: 1, Events: bundle.EventRule{Threshold: 0.5, Windows: 1.5, Pause: 2}}
}

// oneClip returns the replay of a video with one row and one window, which has these probabilities.
// With no probabilities, nothing moves in it.
func oneClip(b *bundle.Bundle, truth string, probabilities ...float64) *Replay {
	var clip RowScore
	for _, p := range probabilities {
		clip.Evidence = append(clip.Evidence, math.Log(p))
		clip.Windows = []*detect.Window{{Evidence: clip.Evidence}}
	}
	return &Replay{Segment: &featurecache.Segment{End: 1, Rows: []dataset.Row{{Label: truth, End: 1}}}, Bundle: b, RowScores: []RowScore{clip}}
}

func near(t *testing.T, name string, got, want float64) {
	t.Helper()
	if !(math.Abs(got-want) < 1e-9) {
		t.Errorf("%s is %v, want %v", name, got, want)
	}
}

// The values are those of scikit-learn 1.9: average_precision_score,
// precision_recall_fscore_support and confusion_matrix. Several scores are tied.
func TestMeasureAgreesWithScikitLearn(t *testing.T) {
	b := bundleOf("a", "b", "c")
	r := Measure([]*Replay{
		oneClip(b, "a", .7, .25, .05), oneClip(b, "a", .5, .3, .2), oneClip(b, "a", .22, .6, .18), oneClip(b, "a", .5, .3, .2),
		oneClip(b, "b", .5, .3, .2), oneClip(b, "b", .12, .8, .08), oneClip(b, "b", .22, .6, .18),
		oneClip(b, "c", .1, .2, .7), oneClip(b, "c", .6, .1, .3), oneClip(b, "c", .36, .45, .19),
	})
	near(t, "clip accuracy", r.ClipAccuracy, 0.6)
	near(t, "macro F1", r.MacroF1, 0.5793650793650794)
	near(t, "mAP", r.MAP, 0.7355820105820104)
	for k, want := range []Label{
		{Precision: 0.6, Recall: 0.75, AveragePrecision: 0.675},
		{Precision: 0.5, Recall: 2. / 3, AveragePrecision: 0.6984126984126984},
		{Precision: 1, Recall: 1. / 3, AveragePrecision: 0.8333333333333333},
	} {
		got := r.Labels[k]
		near(t, got.Name+"'s precision", got.Precision, want.Precision)
		near(t, got.Name+"'s recall", got.Recall, want.Recall)
		near(t, got.Name+"'s average precision", got.AveragePrecision, want.AveragePrecision)
	}
	if want := [][]int{{3, 1, 0}, {1, 2, 0}, {1, 1, 1}}; !reflect.DeepEqual(r.Confusion, want) {
		t.Errorf("confusion %v, want %v", r.Confusion, want)
	}
	if got, want := r.Chance(), (Accuracy{0.4, 0.4, 1. / 3, 1. / 3}); got != want {
		t.Errorf("chance %+v, want %+v", got, want)
	}
}

func TestAStillClipIsBackground(t *testing.T) {
	b := bundleOf("a")
	r := Measure([]*Replay{oneClip(b, "a"), oneClip(b, dataset.Background), oneClip(b, "a", 1)})
	if want := [][]int{{1, 1}, {0, 1}}; !reflect.DeepEqual(r.Confusion, want) {
		t.Errorf("confusion %v, want %v", r.Confusion, want)
	}
	if r.Events.Missed != 2 {
		t.Errorf("%d events are missed, but only two rows ask for one", r.Events.Missed)
	}
}

func TestLabelsGoByNameAcrossBundles(t *testing.T) {
	r := Measure([]*Replay{oneClip(bundleOf("a", "b"), "b", .1, .9), oneClip(bundleOf("b", "c"), "b", .9, .1), oneClip(bundleOf("b", "c"), "a", .2, .8)})
	near(t, "clip accuracy", r.ClipAccuracy, 2./3)
	near(t, "window accuracy", r.WindowAccuracy, 2./3)
	near(t, "b's average precision", r.Labels[1].AveragePrecision, 1)
	near(t, "macro F1 over the labels that have clips", r.MacroF1, 0.5)
}

func TestRejectionIsCountedButDoesNotChangeAClipsLabel(t *testing.T) {
	b := bundleOf("a", "b")
	strange := oneClip(b, "a", .9, .1)
	strange.RowScores[0].Windows[0].Novelty = 2
	r := Measure([]*Replay{strange, oneClip(b, "a", .9, .1)})
	near(t, "clip accuracy", r.ClipAccuracy, 1)
	near(t, "the unknown share", r.UnknownShare, 0.5)
}

func TestMatch(t *testing.T) {
	left := &dataset.Box{W: 0.4, H: 1}
	rows := []dataset.Row{{Label: "a", Start: 2, End: 4}, {Label: "a", Start: 10, End: 12}, {Label: "b", Start: 20, End: 22, Box: left}}
	at := func(label string, start, end, x float64) Event {
		e := Event{Label: label, Start: start, End: end, Row: -1}
		e.Box.X = x
		return e
	}
	for name, c := range map[string]struct {
		events []Event
		want   []int
	}{
		"inside":                    {[]Event{at("a", 3, 3.5, 0)}, []int{0}},
		"ends before the row":       {[]Event{at("a", 1, 1.9, 0)}, []int{-1}},
		"within a second after":     {[]Event{at("a", 4.9, 6, 0)}, []int{0}},
		"later than that":           {[]Event{at("a", 5.1, 6, 0)}, []int{-1}},
		"another label":             {[]Event{at("b", 3, 4, 0)}, []int{-1}},
		"a row is matched once":     {[]Event{at("a", 2, 3, 0), at("a", 3, 4, 0)}, []int{0, -1}},
		"an event matches one row":  {[]Event{at("a", 3, 11, 0)}, []int{0}},
		"the next takes a free row": {[]Event{at("a", 2, 3, 0), at("a", 3, 11, 0)}, []int{0, 1}},
		"only within the row's box": {[]Event{at("b", 20, 21, 0.8), at("b", 21, 22, 0.2)}, []int{-1, 2}},
	} {
		match(c.events, Actions(rows), rows)
		for i, e := range c.events {
			if e.Row != c.want[i] {
				t.Errorf("%s: event %d matches row %d, want %d", name, i, e.Row, c.want[i])
			}
		}
	}
}

func TestAnEventInEachOfTwoBackToBackRowsIsNotFalse(t *testing.T) {
	rows := []dataset.Row{{Label: "a", Start: 2, End: 4}, {Label: "a", Start: 4, End: 8}}
	events := []Event{{Label: "a", Start: 2.5, End: 4, Row: -1}, {Label: "a", Start: 4.5, End: 5, Row: -1}, {Label: "a", Start: 6, End: 8, Row: -1}}
	if match(events, Actions(rows), rows); events[0].Row != 0 || events[0].Repeat || !events[1].Repeat || events[2].Row >= 0 {
		t.Errorf("got %+v", events)
	}
}

func TestMatchesAreOneToOneAndNoPairIsLeftOver(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		stretches := rapid.SliceOfN(rapid.Custom(func(t *rapid.T) dataset.Row {
			start := float64(rapid.IntRange(0, 60).Draw(t, "start")) / 2
			return dataset.Row{Label: rapid.SampledFrom([]string{"a", "b"}).Draw(t, "label"), Start: start, End: start + float64(rapid.IntRange(1, 20).Draw(t, "length"))/2}
		}), 0, 12)
		sorted := func(name string) []dataset.Row {
			return slices.SortedFunc(slices.Values(stretches.Draw(t, name)), func(a, b dataset.Row) int { return cmp.Compare(a.Start, b.Start) })
		}
		rows, events := sorted("rows"), []Event{}
		for _, s := range sorted("events") {
			events = append(events, Event{Label: s.Label, Start: s.Start, End: s.End, Row: -1})
		}
		var actions []Action
		for k, row := range rows {
			actions = append(actions, Action{row, []int{k}})
		}
		match(events, actions, rows)
		fits := func(e Event, row dataset.Row) bool {
			return e.Label == row.Label && e.End >= row.Start && e.Start <= row.End+1
		}
		taken := map[int]bool{}
		for _, e := range events {
			if e.Row >= 0 && (taken[e.Row] || !fits(e, rows[e.Row])) {
				t.Fatalf("%+v may not have its row", e)
			}
			taken[e.Row] = true
		}
		for _, e := range events {
			for k, row := range rows {
				if e.Row < 0 && !taken[k] && fits(e, row) {
					t.Fatalf("%+v and %+v are both left over", e, row)
				}
			}
		}
	})
}

// withEvents returns the replay of a minute of video. For two seconds from each of the given times,
// its windows are certain of the label "a".
func withEvents(rows []dataset.Row, from ...int) *Replay {
	r := &Replay{Segment: &featurecache.Segment{End: 60, Rows: rows}, Bundle: bundleOf("a", dataset.Background)}
	for slice := range 300 {
		w := detect.Window{Still: 10}
		if slices.ContainsFunc(from, func(second int) bool { return slice >= 5*second && slice < 5*second+10 }) {
			w = detect.Window{Trajectories: 100, Evidence: []float64{100, 0}}
		}
		r.Windows = append(r.Windows, detect.Windows{Offset: float64(slice) / 5, Each: []detect.Window{w}})
	}
	return r
}

func TestEventFigures(t *testing.T) {
	rows := []dataset.Row{
		{Label: "a", Start: 4, End: 7}, {Label: "a", Start: 13, End: 17}, {Label: "a", Start: 30, End: 32},
		{Label: dataset.Background, Start: 39, End: 45}, {Label: "a", Start: 50, End: 52},
	}
	// Each event starts with its second window, 0.2 s in: 1.2 s and 2.2 s after its row.
	got, each := MatchEvents([]*Replay{withEvents(rows, 5, 15, 40)})
	if got.Matched != 2 || got.False != 1 || got.Missed != 2 || each["a"] != got {
		t.Errorf("got %+v in all, and %+v", got, each)
	}
	near(t, "precision", got.Precision, 2./3)
	near(t, "recall", got.Recall, 0.5)
	near(t, "F1", got.F1, 4./7)
	near(t, "the median delay", got.MedianDelay, 1.7)
	near(t, "false events an hour", got.FalsePerHour, 60)
}

func TestAnOpenEventEndsWithItsVideo(t *testing.T) {
	if events := withEvents(nil, 59).Events(); len(events) != 1 || events[0].End != 60 {
		t.Errorf("got %+v", events)
	}
}

func TestSharesAreNumbersAndIgnoreTheOrderOfVideos(t *testing.T) {
	labels := []string{"a", "b", dataset.Background}
	rapid.Check(t, func(t *rapid.T) {
		replays := rapid.SliceOfN(rapid.Custom(func(t *rapid.T) *Replay {
			p := rapid.SliceOfN(rapid.SampledFrom([]float64{0.1, 0.5, 1}), 2, 2).Draw(t, "scores")
			if rapid.Bool().Draw(t, "still") {
				p = nil
			}
			return oneClip(bundleOf("a", "b"), rapid.SampledFrom(labels).Draw(t, "truth"), p...)
		}), 0, 10).Draw(t, "replays")
		r := Measure(replays)
		for _, share := range []float64{r.ClipAccuracy, r.WindowAccuracy, r.MAP, r.MacroF1, r.UnknownShare, r.Events.F1, r.Chance().ClipAccuracy} {
			if !(share >= 0 && share <= 1) {
				t.Fatalf("%+v", r)
			}
		}
		if shuffled := Measure(rapid.Permutation(replays).Draw(t, "order")); !reflect.DeepEqual(r, shuffled) {
			t.Fatalf("%+v, and in another order %+v", r, shuffled)
		}
	})
}

func TestOnlyEventsThatOverlapNoRowAreUnlabelled(t *testing.T) {
	rows := []dataset.Row{{Label: "a", Start: 4, End: 7}, {Label: dataset.Background, Start: 14, End: 17}, {Label: "a", Start: 22, End: 25}}
	// The third event starts within the grace period after its row.
	if got := withEvents(rows, 5, 15, 25, 40).Unlabelled(); len(got) != 1 || got[0].Label != "a" || got[0].Start != 40.2 {
		t.Errorf("got %+v", got)
	}
}
