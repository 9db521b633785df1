package report_test

import (
	"strings"
	"testing"

	"github.com/kinetrace/kinetrace/internal/training/evaluate"
	"github.com/kinetrace/kinetrace/internal/training/report"
	"github.com/kinetrace/kinetrace/internal/training/score"
)

// wantLines checks for lines, whatever their alignment.
func wantLines(t *testing.T, text string, lines ...string) {
	t.Helper()
	got := map[string]bool{}
	for line := range strings.Lines(text) {
		got[strings.Join(strings.Fields(line), " ")] = true
	}
	for _, line := range lines {
		if !got[line] {
			t.Errorf("%q is not in\n%s", line, text)
		}
	}
}

func TestResultShowsEventsBesideClips(t *testing.T) {
	var text strings.Builder
	events := score.Events{Precision: 0.6, Recall: 0.75, F1: 2. / 3, MedianDelay: 1.2, FalsePerHour: 7, Hours: 2. / 7, FalseInterval: [2]float64{0.8, 25.3}, Matched: 3, Missed: 1, False: 2}
	if err := report.PrintResult(&text, &score.Result{Events: events, Labels: []score.Label{
		{Name: "background"}, {Name: "wave", Clips: 4, Correct: 3, UnknownShare: 0.1, Events: events},
	}}); err != nil {
		t.Fatal(err)
	}
	wantLines(t, text.String(), "background 0 - 0% - - -", "wave 4 75.0% 10% 3 1 2",
		"Events: F1 0.667, precision 0.600, recall 0.750, median delay 1.20 s", "False: 2 events, or 7.0 an hour in 0.29 h of video (95% interval: 0.8 to 25.3)")
}

func TestComparisonShowsOnlyWhatWasMeasured(t *testing.T) {
	var text strings.Builder
	a := score.Accuracy{ClipAccuracy: 0.1, MAP: 0.2, MacroF1: 0.3, WindowAccuracy: 0.4}
	if err := report.PrintComparison(&text, &evaluate.Comparison{Rows: []evaluate.Row{
		{Name: "whole", Accuracy: &a, Events: &score.Events{F1: 0.5}, Seconds: 6}, {Name: "base", Accuracy: &a}, {Name: "broken", Error: "nothing moves"},
	}}); err != nil {
		t.Fatal(err)
	}
	wantLines(t, text.String(), "whole 0.100 0.200 0.300 0.400 0.500 6.0", "base 0.100 0.200 0.300 0.400 - -", "broken failed - - - - -")
}
