package dataset

import (
	"fmt"
	"slices"
	"strings"
)

// layout maps a table's columns to the manifest's fields. It refuses to ignore a column that may
// hold times, because training would then use the wrong parts of the videos.
type layout struct {
	headings []heading
	profiles profiles
	at       [columnCount]int // the index of each field's column, or -1
}

func newLayout(headings []heading, profiles profiles) (*layout, error) {
	l := &layout{headings: headings, profiles: profiles}
	for c := range columnCount {
		found := l.candidates(c)
		switch {
		case len(found) == 0:
			l.at[c] = -1
		case len(found) == 1 || c == groupColumn && !c.isCanonical(headings[found[0]].text):
			l.at[c] = found[0]
		default:
			return nil, fmt.Errorf("two columns are named %s (%s and %s); rename or remove one", columnNames[c], l.name(found[0]), l.name(found[1]))
		}
	}
	if i := l.at[durationColumn]; i >= 0 && l.has(endColumn) && headings[i].synonym(durationColumn) == "length" {
		l.at[durationColumn] = -1 // it may be the length of the whole video
	}
	return l, l.checkIgnored()
}

// candidates returns the columns with c's standard name or, if there are none, those with a
// synonym.
func (l *layout) candidates(c column) []int {
	var canonical, others []int
	for i, h := range l.headings {
		switch word := h.synonym(c); {
		case c.isCanonical(h.text):
			canonical = append(canonical, i)
		case word != "" && (!c.isTime() || !l.profiles[i].isText()) && l.hasPartner(word):
			others = append(others, i)
		}
	}
	if len(canonical) > 0 {
		return canonical
	}
	return others
}

func (l *layout) hasPartner(word string) bool {
	partner, needed := partners[word]
	return !needed || slices.ContainsFunc(l.headings, func(h heading) bool {
		return h.synonym(startColumn) == partner || h.synonym(endColumn) == partner
	})
}

// has reports whether the column is read and holds anything.
func (l *layout) has(c column) bool { return l.at[c] >= 0 && l.profiles[l.at[c]].filled > 0 }

func (l *layout) isCanonical(c column) bool {
	return l.at[c] >= 0 && c.isCanonical(l.headings[l.at[c]].text)
}

func (l *layout) name(i int) string {
	if l.headings[i].text == "" {
		return fmt.Sprintf("number %d", i+1)
	}
	return fmt.Sprintf("%.40q", l.headings[i].text)
}

// ignored returns the columns that are not read, except those with neither heading nor content.
func (l *layout) ignored() []int {
	var all []int
	for i, h := range l.headings {
		if !slices.Contains(l.at[:], i) && (h.text != "" || l.profiles[i].filled > 0) {
			all = append(all, i)
		}
	}
	return all
}

func (l *layout) errLooksLike(i int, what string) error {
	return fmt.Errorf("the column %s looks like %s, and would be ignored; give times in seconds under start and end or duration, "+
		"or name the column note if it holds none", l.name(i), what)
}

// checkIgnored returns an error if an ignored column may hold a field that the manifest otherwise
// lacks.
func (l *layout) checkIgnored() error {
	hasStart, hasEnd := l.has(startColumn), l.has(endColumn) || l.has(durationColumn)
	lacks := [columnCount]bool{startColumn: !hasStart, endColumn: !hasEnd, durationColumn: !hasEnd}
	var numeric []int // columns of numbers with unrecognised headings
	for _, i := range l.ignored() {
		h, p := l.headings[i], l.profiles[i]
		for c := range columnCount {
			switch {
			case !h.resembles(c):
			case !c.isTime() && l.at[c] < 0:
				return fmt.Errorf("the column %s looks like %s; name it so if it is, or else give it a clearly different name", l.name(i), columnNames[c])
			case c.isTime() && p.withDigits > 0 && lacks[c]:
				return l.errLooksLike(i, columnNames[c])
			case c == startColumn && p.withDigits > 0 && h.isNumbered():
				return fmt.Errorf("the column %s looks like the start of another range; give each range a row of its own", l.name(i))
			}
		}
		switch {
		case p.otherUnits > 0 && (hasStart || hasEnd) && h.hasAny([]string{"unit", "units"}):
			return fmt.Errorf("the column %s names a unit that is not seconds; give all times in seconds", l.name(i))
		case slices.Equal(h.words, []string{"observation", "id"}) && !l.isCanonical(pathColumn):
			return fmt.Errorf("the column %s marks an export of BORIS, whose times run on from one video of an observation to the next; "+
				"if they count from the beginning of each row's video, name the column %s path", l.name(i), l.name(l.at[pathColumn]))
		case hasStart && hasEnd, h.hasAny([]string{"note"}):
		case h.suggestsTimes():
			if p.mostly(p.withDigits - p.dates) {
				return l.errLooksLike(i, "times")
			}
		case h.describesVideo() || h.hasAny(idWords):
		case p.times > 0 && p.mostly(p.times+p.numbers):
			return l.errLooksLike(i, "times")
		case p.mostly(p.numbers) && !h.hasAny(plainNumberWords):
			numeric = append(numeric, i)
		}
	}
	return l.checkNumbers(numeric, hasStart || hasEnd)
}

// checkNumbers returns an error for columns of plain numbers that could be times. That is any such
// column if the manifest has only a start or only an end. Otherwise it is a pair of them that have
// decimals, or that are adjacent and increase from left to right.
func (l *layout) checkNumbers(numeric []int, halfRange bool) error {
	for n, i := range numeric {
		if halfRange {
			return l.errLooksLike(i, "times")
		}
		if n == 0 {
			continue
		}
		before, p := numeric[n-1], l.profiles[i]
		if p.fractions+l.profiles[before].fractions > 0 || before == i-1 && p.mostly(p.aboveLeft) {
			return l.errLooksLike(before, "times, with the column "+l.name(i))
		}
	}
	return nil
}

// spareTimes returns, for each time field, the ignored columns that resemble it.
func (l *layout) spareTimes() (spare [columnCount][]int) {
	for _, i := range l.ignored() {
		for c := range columnCount {
			if c.isTime() && l.headings[i].resembles(c) {
				spare[c] = append(spare[c], i)
			}
		}
	}
	return spare
}

// checkGaps returns an error if a row leaves a time empty but has a value in an ignored column that
// resembles it.
func (l *layout) checkGaps(rec record, cells []string, spare [columnCount][]int) error {
	noStart, noEnd := rec.cells[startColumn] == "", rec.cells[endColumn] == "" && rec.cells[durationColumn] == ""
	// If the row has no start either, an ignored duration is the length of the whole video.
	for c, gap := range [columnCount]bool{startColumn: noStart, endColumn: noEnd, durationColumn: noEnd && !noStart} {
		for _, i := range spare[c] {
			if !gap || i >= len(cells) {
				break
			}
			if strings.ContainsAny(cells[i], "123456789") {
				return l.errLooksLike(i, "the "+columnNames[c]+" that this row lacks")
			}
		}
	}
	return nil
}

// notes name the columns that are read under a synonym, and all that are ignored.
func (l *layout) notes(source string) []string {
	var renamed, ignored, notes []string
	for c := range columnCount {
		if l.at[c] >= 0 && !l.isCanonical(c) {
			renamed = append(renamed, l.name(l.at[c])+" as "+columnNames[c])
		}
	}
	if len(renamed) > 0 {
		notes = append(notes, fmt.Sprintf("%s is read with %s", source, strings.Join(renamed, ", ")))
	}
	for _, i := range l.ignored() {
		ignored = append(ignored, l.name(i))
	}
	if len(ignored) == 0 {
		return notes
	}
	note := fmt.Sprintf("columns of %s that are ignored: %s", source, strings.Join(ignored, ", "))
	if !l.has(startColumn) && !l.has(endColumn) && !l.has(durationColumn) {
		note += "; each row labels a whole video"
	}
	return append(notes, note)
}
