package report

import (
	"cmp"
	"fmt"
	"io"
	"strings"
	"text/tabwriter"

	"github.com/kinetrace/kinetrace/feature"
	"github.com/kinetrace/kinetrace/internal/training/dataset"
	"github.com/kinetrace/kinetrace/internal/training/evaluate"
	"github.com/kinetrace/kinetrace/internal/training/score"
	"github.com/kinetrace/kinetrace/model"
	"github.com/kinetrace/kinetrace/model/bundle"
)

func newTable(w io.Writer) *tabwriter.Writer { return tabwriter.NewWriter(w, 0, 0, 2, ' ', 0) }

// PrintResult writes a line for each label, then the totals.
func PrintResult(w io.Writer, r *score.Result) error {
	t := newTable(w)
	fmt.Fprintln(t, "label\tclips\taccuracy\tunknown windows\tevents found\tmissed\tfalse")
	for _, l := range r.Labels {
		fmt.Fprintf(t, "%s\t%d\t%s\t%.0f%%\t", l.Name, l.Clips, share(l.Correct, l.Clips), 100*l.UnknownShare)
		if l.Name == dataset.Background {
			fmt.Fprintln(t, "-\t-\t-")
		} else {
			fmt.Fprintf(t, "%d\t%d\t%d\n", l.Events.Matched, l.Events.Missed, l.Events.False)
		}
	}
	e := r.Events
	fmt.Fprintf(t, "\nClips:   accuracy %.3f, mAP %.3f, macro F1 %.3f\nWindows: accuracy %.3f\n", r.ClipAccuracy, r.MAP, r.MacroF1, r.WindowAccuracy)
	fmt.Fprintf(t, "Events:  F1 %.3f, precision %.3f, recall %.3f, median delay %.2f s\n", e.F1, e.Precision, e.Recall, e.MedianDelay)
	fmt.Fprintf(t, "False:   %s, or %s\n", count(e.False, "event"), falseRate(e))
	if e.Repeats > 0 {
		fmt.Fprintf(t, "Repeats: %d, not counted: further events in one row, each after a rest\n", e.Repeats)
	}
	return t.Flush()
}

// PrintEvaluation writes the result, the events at each sensitivity and under each disturbance, and
// then why the figures may promise too much.
func PrintEvaluation(w io.Writer, e *evaluate.Evaluation) error {
	if err := PrintResult(w, e.Result); err != nil {
		return err
	}
	t := newTable(w)
	for i, c := range e.Curves {
		var steps, counts []string
		for _, p := range c.Points {
			steps, counts = append(steps, fmt.Sprint(p.Sensitivity)), append(counts, fmt.Sprintf("%d/%d", p.Missed, p.False))
		}
		if i == 0 {
			fmt.Fprintf(t, "\nMissed/false events at each sensitivity; 0.5 is as trained:\nlabel\t%s\n", strings.Join(steps, "\t"))
		}
		fmt.Fprintf(t, "%s\t%s\n", c.Label, strings.Join(counts, "\t"))
	}
	for i, d := range e.Disturbances {
		if i == 0 {
			fmt.Fprintf(t, "\nUnder disturbances, on a sample of %s in %s of video:\n", count(d.Clips, "clip"), clock(3600*d.Events.Hours))
			fmt.Fprintln(t, "disturbance\tclip accuracy\tevent F1\tevents found\tmissed\tfalse")
		}
		fmt.Fprintf(t, "%s\t%.3f\t%.3f\t%d\t%d\t%d\n", d.Name, d.ClipAccuracy, d.Events.F1, d.Events.Matched, d.Events.Missed, d.Events.False)
	}
	for i, caution := range e.Cautions {
		if i == 0 {
			fmt.Fprintln(t)
		}
		fmt.Fprintf(t, "Caution: %s.\n", caution)
	}
	return t.Flush()
}

// PrintComparison writes a line for each method.
func PrintComparison(w io.Writer, c *evaluate.Comparison) error {
	t := newTable(w)
	fmt.Fprintln(t, "method\tclip accuracy\tmAP\tmacro F1\twindow accuracy\tevent F1\tseconds")
	accuracy := func(name string, a *score.Accuracy) {
		fmt.Fprintf(t, "%s\t%.3f\t%.3f\t%.3f\t%.3f\t", name, a.ClipAccuracy, a.MAP, a.MacroF1, a.WindowAccuracy)
	}
	for _, row := range c.Rows {
		if row.Accuracy == nil {
			fmt.Fprintf(t, "%s\tfailed\t-\t-\t-\t-\t-\n", row.Name)
			continue
		}
		if accuracy(row.Name, row.Accuracy); row.Events == nil {
			fmt.Fprintln(t, "-\t-")
		} else {
			fmt.Fprintf(t, "%.3f\t%.1f\n", row.Events.F1, row.Seconds)
		}
	}
	accuracy("chance", &c.Chance)
	fmt.Fprintf(t, "-\t-\n\n%d clips in %d folds. The seconds do not include decoding.\n", c.Clips, c.Folds)
	return t.Flush()
}

func share(part, whole int) string {
	if whole == 0 {
		return "-"
	}
	return fmt.Sprintf("%.1f%%", 100*float64(part)/float64(whole))
}

func postureOf(b *bundle.Bundle) string {
	if b.Posture == nil {
		return "not used"
	}
	var people, held []string
	for class, l := range b.Posture.Labels {
		if l.Person > 0 {
			people = append(people, b.Labels[class])
		}
		if l.Held {
			held = append(held, b.Labels[class])
		}
	}
	list := func(labels []string) string { return cmp.Or(strings.Join(labels, ", "), "none") }
	return fmt.Sprintf("network %.12s; labels that need a person: %s; held poses: %s", b.Features.Network, list(people), list(held))
}

// PrintBundle writes what a bundle holds.
func PrintBundle(w io.Writer, b *bundle.Bundle) error {
	t, f := newTable(w), b.Features
	_, method := b.Method.Classifier()
	var choices []string
	for _, c := range b.Training.Choices {
		choices = append(choices, c.Name+" "+c.Value)
	}
	subject := "the whole picture"
	if b.Actors {
		subject = "each actor"
	}
	fmt.Fprintf(t, "bundle\t%s, format %d\nmethod\t%s, seed %d\n", b.ID, b.Format, method, b.Training.Seed)
	fmt.Fprintf(t, "chosen\t%s\nclassifies\t%s\n", strings.Join(choices, ", "), subject)
	fmt.Fprintf(t, "posture\t%s\n", postureOf(b))
	fmt.Fprintf(t, "frames\t%d pixels, %.4g a second, camera motion removed: %t\n", f.Pixels, float64(feature.FrameRate)/float64(f.StepFrames), f.CameraMotion)
	fmt.Fprintf(t, "trajectories\t%d steps, at most %d new in each\n", f.Steps, f.Seeds)
	fmt.Fprintf(t, "words\t%v, residuals kept: %t\n", b.Vocabularies.Shape().Words, b.Vocabularies.Residuals)
	fmt.Fprintf(t, "probabilities\ttemperature %.3g, unknown above novelty %.3g\n", b.Temperature, b.Novelty)
	fmt.Fprintf(t, "events\tstart after %g certain windows above probability %g, end after %.1f s of stillness; F1 %.3f in validation\n",
		b.Events.Windows, b.Events.Threshold, float64(b.Events.Pause)*model.SliceSeconds, b.Training.EventF1)
	fmt.Fprintln(t, "\nlabel\tclips\taccuracy in validation")
	for class, label := range b.Labels {
		fmt.Fprintf(t, "%s\t%d\t%s\n", label, b.Training.Clips[class], share(b.Training.Correct[class], b.Training.Clips[class]))
	}
	return t.Flush()
}
