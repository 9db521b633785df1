package dataset

import (
	"math"
	"regexp"
	"strings"
)

var (
	// timeText matches what is written as a time or a range: 1:23, 4 s, 1m30s, 2.5-4.
	timeText = regexp.MustCompile(`(?i)^[\[(]?(\d+:\d\d[\d:;.,]*|([\d.,]+ ?(h|m|min|s|secs?|seconds?|ms) ?)+|` +
		`[\d:.,]+ ?s? ?(-+>?|–|to|\.\.|, ) ?[\d:.,]+ ?s?)[\])]?$`)
	// dateText matches a calendar date or a Unix time, which say when a video was taken.
	dateText = regexp.MustCompile(`\d{4}[-/.:]\d\d?[-/.:]\d|\d[-/.]\d\d?[-/.]\d\d|^\d{8}`)
	// otherUnit matches the name of a unit of time that is not seconds.
	otherUnit = regexp.MustCompile(`(?i)^(ms|msecs?|millis\w*|frames?|mins?|minutes?)$`)
)

// profile counts the kinds of cell in a column, to tell whether it holds times.
type profile struct {
	filled, withDigits, dates, times, numbers, fractions, otherUnits int
	// aboveLeft counts the numbers that exceed the number to their left, as an end exceeds its
	// start.
	aboveLeft int
}

// profiles has one profile for each column of a table.
type profiles []profile

func (ps profiles) add(cells []string) {
	left := math.NaN()
	for i, cell := range cells {
		left = ps[i].add(cell, left)
	}
}

// add counts a cell, and returns its number or NaN.
func (p *profile) add(cell string, left float64) float64 {
	if cell == "" {
		return math.NaN()
	}
	p.filled++
	if !hasDigit(cell) {
		if otherUnit.MatchString(cell) {
			p.otherUnits++
		}
		return math.NaN()
	}
	p.withDigits++
	number, isNumber := parseDecimal(cell)
	switch {
	case dateText.MatchString(cell):
		p.dates++
	case isNumber:
		p.numbers++
		if strings.ContainsAny(cell, ".,") {
			p.fractions++
		}
		if number > left {
			p.aboveLeft++
		}
		return number
	case timeText.MatchString(cell):
		p.times++
	}
	return math.NaN()
}

// mostly reports whether count covers most of the cells with digits. So cells such as "n/a", or a
// typo, do not change how a column is classified.
func (p profile) mostly(count int) bool { return 2*count > p.withDigits && 4*count > p.filled }

// isText reports whether the column has text and no digits.
func (p profile) isText() bool { return p.filled > 0 && p.withDigits == 0 }
