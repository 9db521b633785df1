package dataset

import (
	"errors"
	"fmt"
	"regexp"
	"strconv"
	"strings"
)

// boxSlack is how far rounding may push a box past the picture's edge.
const boxSlack = 0.011

var (
	decimalPattern = regexp.MustCompile(`^\+?(\d+\.?\d*|\.\d+)([eE][-+]?\d{1,2})?$`)
	clockPattern   = regexp.MustCompile(`^(?:(\d{1,4}):([0-5]?\d)|(\d{1,5})):([0-5]\d)(\.\d*)?$`)
	// groupedPattern matches numbers such as 1,234, whose mark may be a decimal mark or a thousands
	// separator.
	groupedPattern = regexp.MustCompile(`^[1-9]\d{0,2}[.,]\d{3}$`)
	secondsSuffix  = regexp.MustCompile(`(?i)\s*(s|secs?|seconds?)$`)
)

// decimalMark infers the table's decimal mark from its unambiguous times. It returns "" if they use
// both marks. If they use neither, it goes by the column separator.
func (t *table) decimalMark() string {
	var points, commas bool
	for _, rec := range t.records {
		for _, cell := range []string{rec.cells[startColumn], rec.cells[endColumn], rec.cells[durationColumn]} {
			if _, err := parseTime(cell, ""); err == nil {
				points = points || strings.Contains(cell, ".")
				commas = commas || strings.Contains(cell, ",")
			}
		}
	}
	switch {
	case points && commas:
		return ""
	case commas, !points && t.separator == ';':
		return ","
	}
	return "."
}

// parseDecimal reads a finite number that is not negative, with either decimal mark.
func parseDecimal(text string) (float64, bool) {
	text = strings.Replace(text, ",", ".", 1)
	if !decimalPattern.MatchString(text) {
		return 0, false
	}
	value, err := strconv.ParseFloat(text, 64)
	return value, err == nil
}

// parseTime reads seconds, m:ss or h:mm:ss, each with optional decimals. Its
// error continues a sentence that names the cell.
func parseTime(cell, decimalMark string) (float64, error) {
	text := secondsSuffix.ReplaceAllString(cell, "")
	if groupedPattern.MatchString(text) && text[len(text)-4:len(text)-3] != decimalMark {
		return 0, fmt.Errorf("may have decimals or thousands; write %s0 or %s", text, text[:len(text)-4]+text[len(text)-3:])
	}
	if clock := clockPattern.FindStringSubmatch(strings.Replace(text, ",", ".", 1)); clock != nil {
		whole := 0
		for _, part := range []string{clock[1], clock[2] + clock[3], clock[4]} {
			n, _ := strconv.Atoi(part) // absent hours are 0
			whole = whole*60 + n
		}
		text = strconv.Itoa(whole) + clock[5] // joined as text, so that it rounds exactly as plain seconds do
	}
	seconds, ok := parseDecimal(text)
	if !ok {
		return 0, errors.New("is not a time from the video's beginning; write seconds, as in 83.5, or 1:23.5")
	}
	return seconds, nil
}

// parseBox reads "x y w h", or the list that a message carries. Its error
// continues a sentence that names the cell.
func parseBox(cell string) (*Box, error) {
	errForm := errors.New("is not four numbers; write x y w h as fractions of the picture, as in 0.25 0.1 0.5 0.8")
	fields := strings.Fields(strings.ReplaceAll(strings.Trim(cell, "[]()"), ", ", " "))
	if len(fields) == 1 {
		fields = strings.Split(fields[0], ",")
	}
	var n [4]float64
	if len(fields) != len(n) {
		return nil, errForm
	}
	for i, field := range fields {
		var ok bool
		if n[i], ok = parseDecimal(field); !ok {
			return nil, errForm
		}
	}
	x, y, w, h := n[0], n[1], n[2], n[3]
	switch {
	case w == 0 || h == 0:
		return nil, errors.New("has no area; its last two numbers are width and height")
	case max(x, y) >= 1 || max(x+w, y+h) > 1+boxSlack:
		return nil, errors.New("reaches outside the picture; write x y w h as fractions from 0 to 1, not as pixels or corners")
	}
	return &Box{X: x, Y: y, W: fit(x, w), H: fit(y, h)}, nil
}

// fit shortens a length that rounding has pushed past the picture's edge.
func fit(from, length float64) float64 {
	if from+length > 1 {
		return 1 - from
	}
	return length
}
