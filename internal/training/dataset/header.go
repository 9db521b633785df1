package dataset

import (
	"slices"
	"strings"
)

// maxTitleLines is how many lines are searched for the header.
const maxTitleLines = 50

// header is the row that names the columns.
type header struct {
	line        int
	separator   rune
	headings    []heading
	path, label int  // the indexes of the required columns
	canonical   bool // whether both have their standard names, not synonyms
}

// newHeader parses cells as a header, and reports whether they name the required columns.
func newHeader(line int, separator rune, cells []string) (header, bool) {
	h := header{line: line, separator: separator, canonical: true}
	for _, cell := range cells {
		h.headings = append(h.headings, newHeading(cell))
	}
	index := func(c column) int {
		if i := slices.IndexFunc(cells, c.isCanonical); i >= 0 {
			return i
		}
		h.canonical = false
		return slices.IndexFunc(h.headings, func(h heading) bool { return h.names(c) })
	}
	h.path, h.label = index(pathColumn), index(labelColumn)
	return h, h.path >= 0 && h.label >= 0
}

// findHeader returns the first line that names the required columns with any supported separator,
// and the text below it. A line that uses synonyms is skipped as a title if a line with the
// standard names follows before the first clip.
func findHeader(text string) (head header, body string, found bool) {
	for number := 1; number <= maxTitleLines && text != ""; number++ {
		var line string
		line, text, _ = strings.Cut(text, "\n")
		for _, separator := range ",;\t|" {
			if n := strings.Count(line, string(separator)); n == 0 || n >= maxColumns {
				continue
			}
			cells, err := newReader(line, separator).Read()
			if err != nil {
				continue
			}
			h, ok := newHeader(number, separator, cells)
			switch {
			case h.canonical:
				return h, text, true
			case found && separator == head.separator && head.isClip(cells):
				return head, body, true
			case ok && (!found || separator == head.separator):
				head, body, found = h, text, true
			}
		}
	}
	return head, body, found
}

// isClip reports whether a row has a path and a label.
func (h header) isClip(cells []string) bool {
	return max(h.path, h.label) < len(cells) && trim(cells[h.path]) != "" && trim(cells[h.label]) != ""
}

// isRepeatedBy reports whether a row is another header, as happens when manifests are concatenated.
func (h header) isRepeatedBy(cells []string) bool {
	repeats := func(c column, i int) bool {
		return i < len(cells) && (c.isCanonical(cells[i]) || strings.EqualFold(cells[i], h.headings[i].text))
	}
	return repeats(pathColumn, h.path) && repeats(labelColumn, h.label)
}

// agreesWith reports whether a repeated header gives each column the same meaning as h does.
func (h header) agreesWith(cells []string) bool {
	for i, cell := range cells {
		var first heading
		if i < len(h.headings) {
			first = h.headings[i]
		}
		again := newHeading(cell)
		for c := range columnCount {
			if first.names(c) != again.names(c) || first.resembles(c) != again.resembles(c) {
				return false
			}
		}
	}
	return true
}
