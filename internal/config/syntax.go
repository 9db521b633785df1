package config

import (
	"bytes"
	"errors"
	"fmt"
	"sort"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"
	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// maxSearchedBytes is the size of the largest config in which a syntax error is
// located exactly, which takes about twenty parses.
const maxSearchedBytes = 256 << 10

const (
	// The library's messages for a quote or a bracket that is not closed contain these.
	unclosedQuote, unclosedBracket = "end of stream", "expected ','"

	backslashAdvice = `inside double quotes, a backslash begins an escape; use single quotes, as in 'C:\videos\a.mp4'`
	generalAdvice   = `check that the line is indented like its neighbours and has the form "key: value"; put the whole value in single quotes if it has ": " or begins with a symbol`
)

// syntaxAdvice replaces the library's messages, which are jargon and can quote
// the file. The first entry whose fragment is in the message applies.
var syntaxAdvice = []struct{ fragment, advice string }{
	{"unknown anchor", "a value that begins with * must be in quotes, unless it names an earlier anchor (&name)"},
	{"alphabetic or numeric", "a value that begins with * or & must be in quotes"},
	{"URI", tagAdvice}, {"tag", tagAdvice}, {"'>'", tagAdvice}, {"expected whitespace", tagAdvice},
	{"hexdecimal", backslashAdvice}, {"escape", backslashAdvice},
	{"UTF-", "the file is not in UTF-8; save it in that encoding"},
	{"control characters", "it has an invisible control character; type the line again, and save the file in UTF-8"},
	{"tab character", pastedAdvice},
	{"cannot start any token", "a value that begins with @, % or ` must be in quotes"},
	{"comment or line break", "a value that begins with | or > must be in quotes"},
	{unclosedQuote, "a quote is not closed"},
	{unclosedBracket, "a [ or { is not closed, or a comma is missing; between such brackets, put a value in quotes if it has any of , ? [ ] { }"},
	{"expected ':'", "put a colon and a space between the key and its value"},
	{"max depth", "lists or sections are nested too deeply"},
}

// syntaxError describes text that the library could not parse, for which there is no tree.
func (d *document) syntaxError(data []byte, err error, s *schema) error {
	if len(data) > maxSearchedBytes {
		if line := reportedLine(err.Error()); line > 0 {
			return fmt.Errorf("%s, at or after line %d: %s", d.path, line, adviceFor(err.Error()))
		}
		return fmt.Errorf("%s: %s", d.path, adviceFor(err.Error()))
	}
	text, _, _ := transform.Bytes(unicode.BOMOverride(encoding.Nop.NewDecoder()), data) // bad UTF-16 is replaced, not refused
	// The library gives no line for the first line, so number the lines from the second.
	text = append([]byte("\n"), text...)
	offset, message := locateSyntaxError(text)
	if message == "" {
		message = err.Error()
	}
	// A key with a no-break space after its colon is read as text, and only a later line fails.
	if at := bytes.Index(text[:offset], []byte(":"+noBreakSpace)); at >= 0 {
		if key := bytes.TrimLeft(text[bytes.LastIndexByte(text[:at], '\n')+1:at], " -"); s.keys[strings.ToLower(string(key))] != nil {
			offset = at
		}
	}
	start := bytes.LastIndexByte(text[:offset], '\n') + 1
	line, _, _ := strings.Cut(string(text[start:]), "\n")
	advice := adviceFor(message)
	if unindented := strings.TrimLeft(line, " "); strings.HasPrefix(unindented, "\t") || strings.HasPrefix(unindented, "```") || strings.Contains(line, noBreakSpace) {
		advice = pastedAdvice
	}
	return d.errorAt(max(1, bytes.Count(text[:start], []byte("\n"))), s.keyAt(line, offset-start), errors.New(advice))
}

func adviceFor(message string) string {
	for _, known := range syntaxAdvice {
		if strings.Contains(message, known.fragment) {
			return known.advice
		}
	}
	return generalAdvice
}

// parseMessage returns the library's message for a text, or "" if it can be parsed.
func parseMessage(text []byte) string {
	if err := yaml.Unmarshal(text, new(yaml.Node)); err != nil {
		return err.Error()
	}
	return ""
}

// reportedLine returns the line in one of the library's messages, or 0.
func reportedLine(message string) int {
	number, _, _ := strings.Cut(strings.TrimPrefix(message, "yaml: line "), ":")
	line, _ := strconv.Atoi(number)
	return line
}

// locateSyntaxError returns the offset of a text's first mistake, and the library's
// message for it. The library's own line is often missing, or is where the enclosing
// section begins. So this searches for the shortest start of the text that gives the same message.
func locateSyntaxError(text []byte) (offset int, message string) {
	message = parseMessage(text)
	offset = sort.Search(len(text)-1, func(i int) bool { return parseMessage(text[:i+1]) == message })
	before := text[:bytes.LastIndexByte(text[:offset], '\n')+1]
	// A quote that is left open runs on to the next quote, and fails only there.
	if adviceFor(message) != backslashAdvice && !strings.Contains(message, unclosedQuote) && strings.Contains(parseMessage(before), unclosedQuote) {
		return locateSyntaxError(before)
	}
	if strings.Contains(message, unclosedBracket) {
		// Any cut between the brackets gives this message, but its line is that of the opening one.
		offset = len(bytes.Join(bytes.SplitAfter(text, []byte("\n"))[:min(reportedLine(message), bytes.Count(text, []byte("\n")))], nil))
	}
	return offset, message
}

// keyAt returns the last known key that begins at or before a column of a line,
// or else the line's first known key. It returns a path of one key, or of none.
func (s *schema) keyAt(line string, column int) (path []string) {
	end := 0
	for piece := range strings.SplitAfterSeq(line, ":") {
		end += len(piece)
		words := strings.FieldsFunc(piece, func(r rune) bool { return !isKeyRune(r) })
		if len(words) == 0 || !strings.HasSuffix(piece, ":") {
			continue
		}
		if key := strings.ToLower(words[len(words)-1]); s.keys[key] != nil && (end-len(key)-1 <= column || path == nil) {
			path = []string{key}
		}
	}
	return path
}
