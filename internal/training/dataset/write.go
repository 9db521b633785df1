package dataset

import (
	"encoding/csv"
	"fmt"
	"io"
	"math"
	"strconv"
	"strings"
)

// WriteManifest writes the rows of videos as a manifest, with each video's Name
// as its path. [Load] reads the same rows back.
func WriteManifest(w io.Writer, videos []Video) error {
	number := func(value float64) string {
		if math.IsInf(value, 1) {
			return ""
		}
		return strconv.FormatFloat(value, 'f', -1, 64)
	}
	records := [][]string{columnNames[:durationColumn]}
	for _, video := range videos {
		group := video.Group
		if group == video.Name {
			group = ""
		}
		for _, row := range video.Rows {
			var box []string
			for _, value := range row.Box.numbers() {
				box = append(box, number(value))
			}
			records = append(records, []string{
				pathColumn: video.Name, labelColumn: row.Label, startColumn: number(row.Start), endColumn: number(row.End),
				groupColumn: group, boxColumn: strings.Join(box, " "),
			})
		}
	}
	if err := csv.NewWriter(w).WriteAll(records); err != nil {
		return fmt.Errorf("writing the manifest: %w", err)
	}
	return nil
}
