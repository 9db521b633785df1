package dataset

import (
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"iter"
	"os"
	"slices"
	"strings"

	textunicode "golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

const (
	// maxColumns is what a spreadsheet can hold.
	maxColumns = 16384
	saveAsUTF8 = `save the manifest as "CSV UTF-8"`
)

// table is a manifest's text, cut into cells.
type table struct {
	separator rune
	records   []record
	notes     []string
}

// record is a row of a table, with an empty cell for each column that it lacks.
type record struct {
	place string
	cells [columnCount]string
}

// readText returns a manifest's text, its lines ending in "\n".
func readText(path string) (string, error) {
	file, err := os.Open(path)
	if err != nil {
		return "", fmt.Errorf("%s cannot be read: %w", path, cause(err))
	}
	defer file.Close()
	limited := &io.LimitedReader{R: file, N: MaxManifestBytes + 1}
	text, err := io.ReadAll(transform.NewReader(limited, textunicode.BOMOverride(textunicode.UTF8.NewDecoder())))
	if err != nil {
		return "", fmt.Errorf("%s cannot be read: %w", path, cause(err))
	}
	if limited.N == 0 {
		return "", fmt.Errorf("%s is larger than a manifest's limit of %d MiB; is it the right file?", path, MaxManifestBytes>>20)
	}
	return strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(string(text)), nil
}

// isManifest reports whether the file has a manifest's header. A table that uses only synonyms and
// has no times does not count, because it adds nothing to the sub-folders' names.
func isManifest(path string) bool {
	text, err := readText(path)
	if err != nil {
		return false
	}
	head, _, found := findHeader(text)
	return found && (head.canonical || slices.ContainsFunc(head.headings, heading.suggestsTimes))
}

func newReader(text string, separator rune) *csv.Reader {
	reader := csv.NewReader(strings.NewReader(text))
	reader.Comma = separator
	reader.FieldsPerRecord = -1
	reader.TrimLeadingSpace = separator != '\t' // it would swallow empty cells
	reader.ReuseRecord = true
	return reader
}

// readTable parses the text of the manifest at source into records. It adds malformed rows to bad,
// and returns an error only if the text as a whole cannot be used.
func readTable(source, text string, bad *problems) (*table, error) {
	head, body, found := findHeader(text)
	switch {
	case trim(text) == "":
		return nil, fmt.Errorf("%s is empty; a manifest starts with a header such as path,label,start,end", source)
	case !found && strings.ContainsRune(text, 0):
		return nil, fmt.Errorf("%s is not CSV text; give a folder with one sub-folder for each label, or %s", source, saveAsUTF8)
	case !found:
		first, _, _ := strings.Cut(trim(text), "\n")
		return nil, fmt.Errorf("%s has no header with the columns path and label in its first %d rows; it starts with %.80q", source, maxTitleLines, first)
	}
	if err := checkShape(body, head.separator); err != nil {
		return nil, fmt.Errorf("%s has %w", source, err)
	}
	profiles := make(profiles, len(head.headings))
	for _, cells := range head.rows(source, body, bad) {
		profiles.add(cells)
	}
	l, err := newLayout(head.headings, profiles)
	if err != nil {
		return nil, fmt.Errorf("%s row %d: %w", source, head.line, err)
	}

	t, spare := &table{separator: head.separator}, l.spareTimes()
	for place, cells := range head.rows(source, body, new(problems)) {
		rec := record{place: place}
		for c, i := range l.at {
			if i >= 0 && i < len(cells) {
				rec.cells[c] = cells[i]
			}
		}
		if rec.cells == [columnCount]string{durationColumn: rec.cells[durationColumn]} {
			continue // only a remark in an ignored column, or the sum of the durations
		}
		if err := l.checkGaps(rec, cells, spare); err != nil {
			bad.addf(place, "%v", err)
		}
		t.records = append(t.records, rec)
	}
	if !l.isCanonical(groupColumn) && t.dropSharedGroups() {
		t.notes = append(t.notes, fmt.Sprintf("the column %s of %s is not the group, since a video has several", l.name(l.at[groupColumn]), source))
		l.at[groupColumn] = -1
	}
	t.notes = append(t.notes, l.notes(source)...)
	return t, nil
}

// rows yields the location and the trimmed cells of each data row below the header. It adds
// malformed rows to bad.
func (h header) rows(source, body string, bad *problems) iter.Seq2[string, []string] {
	place := func(line int) string { return fmt.Sprintf("%s row %d", source, h.line+line) }
	return func(yield func(string, []string) bool) {
		reader := newReader(body, h.separator)
		for {
			cells, err := reader.Read()
			if parseErr, ok := errors.AsType[*csv.ParseError](err); ok {
				bad.addf(place(parseErr.StartLine), `%v; put the whole cell in quotes, and write each " inside it as ""`, parseErr.Err)
				continue
			} else if err != nil { // reading a string has no other error than EOF
				return
			}
			line, _ := reader.FieldPos(0)
			for i := range cells {
				cells[i] = trim(cells[i])
			}
			for len(cells) > 0 && cells[len(cells)-1] == "" {
				cells = cells[:len(cells)-1]
			}
			switch {
			case len(cells) == 0, len(cells) == 1 && strings.HasPrefix(cells[0], "#"):
			case h.isRepeatedBy(cells): // joined manifests
				if !h.agreesWith(cells) {
					bad.addf(place(line), "this header has other columns than that of row %d; give all rows the same ones", h.line)
				}
			case len(cells) > len(h.headings):
				if cells[h.path] != "" || cells[h.label] != "" {
					bad.addf(place(line), "the row has %d cells and the header %d; put quotes around any cell that holds %q",
						len(cells), len(h.headings), h.separator)
				}
			case !yield(place(line), cells):
				return
			}
		}
	}
}

// dropSharedGroups clears all groups if any video has two, as happens when the column names the
// people in one scene. It reports whether it did so.
func (t *table) dropSharedGroups() bool {
	groups := map[string]string{}
	for _, rec := range t.records {
		path, group := rec.cells[pathColumn], nameKey(rec.cells[groupColumn])
		if groups[path] == "" {
			groups[path] = group
		} else if group != "" && group != groups[path] {
			for i := range t.records {
				t.records[i].cells[groupColumn] = ""
			}
			return true
		}
	}
	return false
}

// checkShape checks the limits on rows and columns before parsing, to bound its time and memory.
func checkShape(body string, separator rune) error {
	rows := 0
	for line := range strings.Lines(body) {
		if strings.Trim(line, " \n"+string(separator)) != "" {
			rows++
		}
		if rows > MaxRows {
			return fmt.Errorf("more than the limit of %d rows", MaxRows)
		}
		if strings.Count(line, string(separator)) >= maxColumns {
			return fmt.Errorf("more than the limit of %d columns", maxColumns)
		}
	}
	return nil
}
