// Package printer writes messages for people, programs and spreadsheets.
package printer

import (
	"encoding/csv"
	"fmt"
	"io"
	"regexp"
	"strconv"
	"strings"
	"sync"
	"time"
	"unicode"

	"github.com/kinetrace/kinetrace/stream/message"
)

// Format is an output format. It can be used as a command-line flag.
type Format string

// The formats.
const (
	// Text has a line for each start and end of an event, and each change of state.
	Text Format = "text"
	// JSON has a line for every message.
	JSON Format = "json"
	// CSV has a row for each event, written when it ends.
	CSV Format = "csv"
)

func (f *Format) String() string { return string(*f) }

// Type names the values in a command's help.
func (f *Format) Type() string { return "text|json|csv" }

// Set sets the format from its name.
func (f *Format) Set(name string) error {
	switch format := Format(strings.ToLower(name)); format {
	case Text, JSON, CSV:
		*f = format
		return nil
	}
	return fmt.Errorf("it must be one of %s", f.Type())
}

// Printer writes messages in one format. It is safe for concurrent use.
type Printer struct {
	mu     sync.Mutex
	w      io.Writer
	format Format
	states map[string]message.State // the last of each camera
	starts map[string]float64       // the offset of each open event
}

// New returns a printer, and writes the header if the format has one.
func New(w io.Writer, format Format) (*Printer, error) {
	p := &Printer{w: w, format: format, states: map[string]message.State{}, starts: map[string]float64{}}
	if format != CSV {
		return p, nil
	}
	return p, p.row("camera", "zone", "actor", "label", "since", "start", "end", "since_time", "end_time",
		"confidence", "x", "y", "w", "h", "reason", "id")
}

// Print writes a message, if the format shows its kind.
func (p *Printer) Print(m *message.Message) error {
	p.mu.Lock()
	defer p.mu.Unlock()
	switch p.format {
	case JSON:
		line, err := m.MarshalJSON()
		if err == nil {
			_, err = p.w.Write(append(line, '\n'))
		}
		return err
	case CSV:
		return p.event(m)
	}
	return p.text(m)
}

func (p *Printer) text(m *message.Message) error {
	var what string
	place := m.Camera
	if m.Zone != "" {
		place += "/" + m.Zone
	}
	if m.Actor != 0 {
		place += " #" + strconv.Itoa(m.Actor)
	}
	switch {
	case m.Type == message.Start:
		what = fmt.Sprintf("%s starts (%.0f%%)", m.Label, 100*m.Confidence)
	case m.Type == message.End:
		what = fmt.Sprintf("%s ends after %.1f s (%s)", m.Label, m.Offset-m.Since, m.Reason)
	case m.Type == message.Status && p.states[m.Camera] != m.State:
		p.states[m.Camera], what = m.State, strings.TrimSuffix(string(m.State)+": "+m.Detail, ": ")
	default:
		return nil
	}
	line := fmt.Sprintf("%s %8.1f s  %s  %s", m.Time.Local().Format(time.TimeOnly), m.Offset, place, what)
	_, err := fmt.Fprintln(p.w, Plain(line))
	return err
}

// Plain replaces the control characters in text, so that a name cannot send escape sequences to a
// terminal.
func Plain(text string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsControl(r) {
			return unicode.ReplacementChar
		}
		return r
	}, text)
}

func (p *Printer) event(m *message.Message) error {
	if m.Type == message.Start {
		p.starts[m.ID] = m.Offset
	}
	if m.Type != message.End {
		return nil
	}
	number := func(x float64) string { return strconv.FormatFloat(x, 'f', 3, 64) }
	start, actor := "", "" // the event may have started before this printer did
	if offset, seen := p.starts[m.ID]; seen {
		start = number(offset)
		delete(p.starts, m.ID)
	}
	if m.Actor != 0 {
		actor = strconv.Itoa(m.Actor)
	}
	const stamp = "2006-01-02T15:04:05.000Z07:00"
	return p.row(escapeFormulas(m.Camera), escapeFormulas(m.Zone), actor, escapeFormulas(m.Label), number(m.Since), start, number(m.Offset),
		m.SinceTime.UTC().Format(stamp), m.Time.UTC().Format(stamp), number(m.Confidence),
		number(m.Box[0]), number(m.Box[1]), number(m.Box[2]), number(m.Box[3]), escapeFormulas(string(m.Reason)), escapeFormulas(m.ID))
}

func (p *Printer) row(cells ...string) error { return csv.NewWriter(p.w).WriteAll([][]string{cells}) }

// escapeFormulas stops a spreadsheet from treating text as a formula. It puts an apostrophe before
// a formula at the start of the text, or after any separator at which some spreadsheets split
// cells.
func escapeFormulas(text string) string { return formula.ReplaceAllString(text, "$1'$2") }

var formula = regexp.MustCompile(`(^|[;\t\r\n])([ \f"]*[=+@-])`)
