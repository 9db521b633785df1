package accuracy

import (
	"flag"
	"fmt"
	"log"
	"os"
	"strconv"
	"strings"
	"testing"
	"text/tabwriter"

	"gonum.org/v1/gonum/stat"
)

var (
	all   = flag.Bool("all", false, "run the slow tests too")
	seeds = flag.String("seeds", "1", "the seeds of the training, with commas between them; a target applies to the mean over them")
	cache = flag.String("cache", "", "folder of cached features (default: a temporary one)")

	seed    uint64
	figures []*figure
)

// figure is one measurement, with a value for each seed.
type figure struct {
	name   string
	values []float64
	target float64
	// sign is 1 if the target is the least that is allowed, and -1 if it is the most.
	sign float64
}

// TestMain runs the tests once for each seed, and then checks the mean of each figure.
func TestMain(m *testing.M) {
	flag.Parse()
	os.Exit(run(m))
}

func run(m *testing.M) (status int) {
	if *cache == "" {
		dir, err := os.MkdirTemp("", "kinetrace-accuracy-")
		if err != nil {
			log.Fatal(err)
		}
		defer os.RemoveAll(dir)
		*cache = dir
	}
	for text := range strings.SplitSeq(*seeds, ",") {
		var err error
		if seed, err = strconv.ParseUint(text, 10, 64); err != nil {
			log.Print("-seeds: ", err)
			return 2
		}
		status = max(status, m.Run())
	}
	table := tabwriter.NewWriter(os.Stdout, 0, 0, 2, ' ', 0)
	defer table.Flush()
	for _, f := range figures {
		mean, verdict := stat.Mean(f.values, nil), ""
		if !(f.sign*(mean-f.target) > -1e-9) {
			verdict, status = "MISSED", 1
		}
		fmt.Fprintf(table, "%s\t%.3f\t%.3f\t%s %g\t%s\n", f.name, mean, f.values, map[float64]string{1: "at least", -1: "at most"}[f.sign], f.target, verdict)
	}
	return status
}

func record(t *testing.T, what string, got, target, sign float64) {
	t.Helper()
	t.Logf("%s: %.3f", what, got)
	name := t.Name() + ": " + what
	for _, f := range figures {
		if f.name == name {
			f.values = append(f.values, got)
			return
		}
	}
	figures = append(figures, &figure{name, []float64{got}, target, sign})
}

// atLeast and atMost record a figure, whose name must be unique within its test.
func atLeast(t *testing.T, what string, got, target float64) {
	t.Helper()
	record(t, what, got, target, 1)
}

func atMost(t *testing.T, what string, got, target float64) {
	t.Helper()
	record(t, what, got, target, -1)
}

func slow(t *testing.T) {
	if !*all {
		t.Skip("it takes minutes: run `make accuracy`")
	}
}
