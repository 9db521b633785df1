package dataset

import (
	"errors"
	"fmt"
	"math"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"unicode"

	"golang.org/x/text/unicode/norm"
)

func loadManifest(source string) (*Set, error) {
	text, err := readText(source)
	if err != nil {
		return nil, err
	}
	return parseManifest(source, text)
}

func parseManifest(source, text string) (*Set, error) {
	b := newBuilder(source)
	t, err := readTable(source, text, &b.bad)
	if err != nil {
		return nil, err
	}
	b.notes = t.notes
	decimalMark := t.decimalMark()
	for _, rec := range t.records {
		before := b.bad.count
		row := rec.row(decimalMark, &b.bad)
		if b.bad.count > before {
			row.Start, row.End = 0, 0 // so that it overlaps nothing while its file and names are checked
		}
		written := rec.cells[pathColumn]
		switch {
		case written == "":
			b.bad.addf(rec.place, "the path is empty; name the video in every row")
		case strings.ContainsRune(written, unicode.ReplacementChar):
			b.bad.addf(rec.place, "the path %.300q is not UTF-8 text; %s", written, saveAsUTF8)
		default:
			file, name := locate(filepath.Dir(source), written)
			b.add(file, name, rec.cells[groupColumn], row)
		}
	}
	return b.finish()
}

// row reads the record's times and box, and adds to bad what is wrong with them.
func (r record) row(decimalMark string, bad *problems) Row {
	row := Row{Label: r.cells[labelColumn], End: math.Inf(1), Place: r.place}
	before := bad.count
	read := func(c column, parse func(cell string) error) {
		if cell := r.cells[c]; cell != "" {
			if err := parse(cell); err != nil {
				bad.addf(r.place, "the %s %.60q %v", columnNames[c], cell, err)
			}
		}
	}
	read(startColumn, func(cell string) (err error) {
		row.Start, err = parseTime(cell, decimalMark)
		return err
	})
	read(endColumn, func(cell string) (err error) {
		if row.End, err = parseTime(cell, decimalMark); err == nil && row.End <= row.Start {
			return fmt.Errorf("is not after the start, %g s", row.Start)
		}
		return err
	})
	read(durationColumn, func(cell string) error {
		duration, err := parseTime(cell, decimalMark)
		if r.cells[endColumn] != "" {
			if err != nil || bad.count > before {
				return nil //nolint:nilerr // the row has an end, so a duration such as "n/a" is ignored
			}
			return checkDuration(duration, row)
		}
		if err != nil {
			return errors.New("is not a length of time; write seconds, as in 2.5")
		}
		// Round to nanoseconds, so that a start of 0.1 and a duration of 0.2 give an end of exactly
		// 0.3.
		if row.End = math.Round((row.Start+duration)*1e9) / 1e9; duration == 0 || row.End <= row.Start {
			return errors.New("leaves the clip empty")
		}
		return nil
	})
	read(boxColumn, func(cell string) (err error) {
		row.Box, err = parseBox(cell)
		return err
	})
	return row
}

// checkDuration compares a duration with the row's start and end, allowing for
// rounding. Its error continues a sentence that names the cell.
func checkDuration(duration float64, row Row) error {
	slackSeconds := 0.15 // start, end and duration may each be rounded to a tenth
	if duration == math.Trunc(duration) {
		slackSeconds = 0.5
	}
	if math.Abs(row.End-row.Start-duration) > slackSeconds {
		return fmt.Errorf("disagrees with the range from %g to %g s; remove the end or the duration, whichever is not the clip's", row.Start, row.End)
	}
	return nil
}

// locate finds the file that a manifest in dir names. It accepts Windows backslashes, and both
// composed and decomposed accents, since macOS stores them decomposed.
func locate(dir, written string) (file, name string) {
	name = path.Clean(strings.ReplaceAll(written, `\`, "/"))
	resolve := func(name string) string {
		if name = filepath.FromSlash(name); filepath.IsAbs(name) {
			return name
		}
		return filepath.Join(dir, name)
	}
	for _, spelled := range slices.Compact([]string{name, norm.NFC.String(name), norm.NFD.String(name), written}) {
		if _, err := os.Stat(resolve(spelled)); err == nil {
			return resolve(spelled), spelled
		}
	}
	return resolve(name), name
}
