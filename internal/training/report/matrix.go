package report

import (
	"cmp"
	"slices"

	"github.com/kinetrace/kinetrace/internal/training/score"
)

// matrixLabels is the number of columns that fit on the page.
const matrixLabels = 20

// matrix is the confusion matrix, limited to the labels that are involved in the most mistakes.
type matrix struct {
	Columns []string
	Rows    []matrixRow
	// More counts the labels that are left out.
	More int
}

type matrixRow struct {
	Label string
	Cells []cell
}

type cell struct {
	Clips int
	// Share is Clips as a share of all clips with the row's label.
	Share float64
	Right bool
}

func newMatrix(r *score.Result) matrix {
	shown, mistakes := make([]int, len(r.Labels)), make([]int, len(r.Labels))
	for truth, row := range r.Confusion {
		shown[truth] = truth
		for given, n := range row {
			if given != truth {
				mistakes[truth] += n
				mistakes[given] += n
			}
		}
	}
	slices.SortStableFunc(shown, func(a, b int) int { return cmp.Compare(mistakes[b], mistakes[a]) })
	shown = shown[:min(len(shown), matrixLabels)]
	slices.Sort(shown)
	m := matrix{More: len(r.Labels) - len(shown)}
	for _, truth := range shown {
		l := r.Labels[truth]
		if m.Columns = append(m.Columns, l.Name); l.Clips == 0 {
			continue
		}
		row := matrixRow{Label: l.Name}
		for _, given := range shown {
			n := r.Confusion[truth][given]
			row.Cells = append(row.Cells, cell{n, float64(n) / float64(l.Clips), given == truth})
		}
		m.Rows = append(m.Rows, row)
	}
	return m
}
