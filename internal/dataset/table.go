package dataset

import (
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"
	"unicode"

	textunicode "golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

const (
	// maxTitleLines is how far down the header may stand.
	maxTitleLines = 50
	// maxColumns is what a spreadsheet can hold.
	maxColumns = 16384
	saveAsUTF8 = `save the manifest as "CSV UTF-8"`
)

// A column is one of the manifest's fields.
type column int

const (
	pathColumn column = iota
	labelColumn
	startColumn
	endColumn
	groupColumn
	boxColumn
	columnCount
)

var (
	columnNames = [columnCount]string{"path", "label", "start", "end", "group", "box"}
	// lookalikes begin headings that may be meant as an optional column.
	// Skipping such a column as an extra would change the result unseen.
	lookalikes = [columnCount][]string{
		startColumn: {"start", "starttime", "startframe", "begin", "from"},
		endColumn:   {"end", "endtime", "endframe", "stop", "to", "until"},
		groupColumn: {"group", "groups"},
		boxColumn:   {"box", "bbox", "boxes"},
	}
	// secondsWords may follow start or end in a heading, as in "Start time (s)".
	secondsWords = []string{"time", "in", "s", "sec", "secs", "seconds"}
)

// table is a manifest's text, cut into cells.
type table struct {
	separator rune
	records   []record
}

// record is a row of a table, with an empty cell for each column that it lacks.
type record struct {
	place string
	cells [columnCount]string
}

// header is the row that names the columns.
type header struct {
	line      int
	separator rune
	headings  []string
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

// isManifest reports whether the file has a manifest's header.
func isManifest(path string) bool {
	text, err := readText(path)
	if err != nil {
		return false
	}
	_, _, found := findHeader(text)
	return found
}

func newReader(text string, separator rune) *csv.Reader {
	reader := csv.NewReader(strings.NewReader(text))
	reader.Comma = separator
	reader.FieldsPerRecord = -1
	reader.TrimLeadingSpace = separator != '\t' // it would swallow empty cells
	reader.ReuseRecord = true
	return reader
}

// findHeader returns the first line that names the required columns under some
// separator, and the text below it.
func findHeader(text string) (head header, body string, found bool) {
	for number := 1; number <= maxTitleLines && text != ""; number++ {
		var line string
		line, text, _ = strings.Cut(text, "\n")
		for _, separator := range ",;\t|" {
			if strings.Count(line, string(separator)) >= maxColumns {
				continue
			}
			headings, err := newReader(line, separator).Read()
			if err == nil && slices.ContainsFunc(headings, pathColumn.isNamed) && slices.ContainsFunc(headings, labelColumn.isNamed) {
				return header{number, separator, headings}, text, true
			}
		}
	}
	return header{}, "", false
}

func words(heading string) []string {
	return strings.FieldsFunc(strings.ToLower(heading), func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) })
}

func (c column) isNamed(heading string) bool {
	w := words(heading)
	if len(w) > 1 && (c == startColumn || c == endColumn) {
		w = slices.DeleteFunc(w, func(word string) bool { return slices.Contains(secondsWords, word) })
	}
	return len(w) == 1 && w[0] == columnNames[c]
}

func (c column) isResembled(heading string) bool {
	w := words(heading)
	return len(w) > 0 && slices.Contains(lookalikes[c], w[0])
}

// positions returns where each column stands, or -1.
func (h header) positions() ([columnCount]int, error) {
	var at [columnCount]int
	for c := range columnCount {
		at[c] = slices.IndexFunc(h.headings, c.isNamed)
		if at[c] >= 0 {
			if slices.ContainsFunc(h.headings[at[c]+1:], c.isNamed) {
				return at, fmt.Errorf("two columns are named %s; rename or remove one", columnNames[c])
			}
		} else if i := slices.IndexFunc(h.headings, c.isResembled); i >= 0 {
			return at, fmt.Errorf("the column %.40q looks like %s; name it so if it is (times are in seconds), or else give it an unlike name",
				h.headings[i], columnNames[c])
		}
	}
	return at, nil
}

// readTable cuts the text of the manifest at source into records. Rows that
// cannot be cut go to bad; the error is for a text that is no manifest at all.
func readTable(source, text string, bad *problems) (*table, error) {
	head, body, found := findHeader(text)
	switch {
	case trim(text) == "":
		return nil, fmt.Errorf("%s is empty; a manifest starts with a header such as path,label,start,end", source)
	case !found && strings.ContainsRune(text, 0):
		return nil, fmt.Errorf("%s is not CSV text; give a folder with one sub-folder a label, or %s", source, saveAsUTF8)
	case !found:
		first, _, _ := strings.Cut(trim(text), "\n")
		return nil, fmt.Errorf("%s has no header with the columns path and label in its first %d rows; it starts with %.80q", source, maxTitleLines, first)
	}
	place := func(line int) string { return fmt.Sprintf("%s row %d", source, head.line+line) }
	at, err := head.positions()
	if err != nil {
		return nil, fmt.Errorf("%s: %w", place(0), err)
	}
	if err := checkShape(body, head.separator); err != nil {
		return nil, fmt.Errorf("%s has %w", source, err)
	}

	t := &table{separator: head.separator}
	reader := newReader(body, head.separator)
	for {
		cells, err := reader.Read()
		if errors.Is(err, io.EOF) {
			return t, nil
		} else if parseErr, ok := errors.AsType[*csv.ParseError](err); ok {
			bad.addf(place(parseErr.StartLine), `%v; put the whole cell in quotes, and write each " inside it as ""`, parseErr.Err)
			continue
		} else if err != nil {
			return nil, fmt.Errorf("%s: %w", source, err)
		}
		line, _ := reader.FieldPos(0)
		for len(cells) > 0 && trim(cells[len(cells)-1]) == "" {
			cells = cells[:len(cells)-1]
		}
		rec := record{place: place(line)}
		for c, i := range at {
			if i >= 0 && i < len(cells) {
				rec.cells[c] = trim(cells[i])
			}
		}
		switch {
		case rec.cells == [columnCount]string{}: // empty, or only a remark in an extra column
		case len(cells) == 1 && strings.HasPrefix(cells[0], "#"):
		case pathColumn.isNamed(rec.cells[pathColumn]) && labelColumn.isNamed(rec.cells[labelColumn]): // joined manifests
		case len(cells) > len(head.headings):
			bad.addf(rec.place, "the row has %d cells and the header %d; put quotes around any cell that holds %q",
				len(cells), len(head.headings), head.separator)
		default:
			t.records = append(t.records, rec)
		}
	}
}

// checkShape bounds the work and memory that cutting body into cells takes.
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
