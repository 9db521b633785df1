package printer_test

import (
	"encoding/csv"
	"encoding/json"
	"errors"
	"io"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/kinetrace/kinetrace/internal/cli/printer"
	"github.com/kinetrace/kinetrace/stream/message"
)

var noon = time.Date(2030, 1, 2, 12, 0, 0, 0, time.UTC)

// eventMessages returns the messages of one event, mixed with windows and statuses.
func eventMessages(name string) []message.Message {
	online := message.Message{Type: message.Status, Camera: name, Time: noon, State: message.Online}
	ended := online
	ended.State, ended.Detail, ended.Offset = message.Ended, "it is damaged", 9
	event := func(t message.Type, seq int, offset float64) message.Message {
		return message.Message{
			Type: t, Camera: name, Zone: name, Actor: 2, Label: name, Offset: offset, Time: noon.Add(time.Duration(offset) * time.Second),
			Confidence: 0.9, Box: message.Box{0.1, 0.2, 0.3, 0.4}, ID: "E1", Seq: seq, Since: 1, SinceTime: noon.Add(time.Second), Reason: message.Finished,
		}
	}
	return []message.Message{online, event(message.Window, 0, 2), event(message.Start, 0, 2), online, event(message.Update, 1, 3), event(message.End, 2, 4), ended}
}

func printed(t rapid.TB, format printer.Format, messages []message.Message) string {
	var out strings.Builder
	p, err := printer.New(&out, format)
	for i := 0; err == nil && i < len(messages); i++ {
		err = p.Print(&messages[i])
	}
	if err != nil {
		t.Fatal(err)
	}
	return out.String()
}

func TestTextShowsStartsEndsAndChangesOfState(t *testing.T) {
	at := func(seconds int) string {
		return noon.Add(time.Duration(seconds) * time.Second).Local().Format(time.TimeOnly)
	}
	want := at(0) + "      0.0 s  x  online\n" +
		at(2) + "      2.0 s  x/x #2  x starts (90%)\n" +
		at(4) + "      4.0 s  x/x #2  x ends after 3.0 s (finished)\n" +
		at(0) + "      9.0 s  x  ended: it is damaged\n"
	if got := printed(t, printer.Text, eventMessages("x")); got != want {
		t.Errorf("got\n%swant\n%s", got, want)
	}
}

func TestANameCannotSendEscapeSequencesToTheTerminal(t *testing.T) {
	got := printed(t, printer.Text, eventMessages("a\x1b[2J\r\n\u009b\x9b"))
	if strings.ContainsAny(got, "\x1b\r\u009b") || strings.Contains(got, "\x9b") || strings.Count(got, "\n") != 4 {
		t.Errorf("%q", got)
	}
}

func TestJSONHasALineForEveryMessageEvenFromManyCameras(t *testing.T) {
	var out strings.Builder
	p, err := printer.New(&out, printer.JSON)
	if err != nil {
		t.Fatal(err)
	}
	const cameras, name = 8, "two\nlines"
	var group sync.WaitGroup
	for range cameras {
		group.Go(func() {
			for _, m := range eventMessages(name) {
				if err := p.Print(&m); err != nil {
					t.Error(err)
				}
			}
		})
	}
	group.Wait()
	lines := slices.Collect(strings.Lines(out.String()))
	for _, line := range lines {
		var m message.Message
		if err := json.Unmarshal([]byte(line), &m); err != nil || m.Camera != name {
			t.Errorf("%q: %v", line, err)
		}
	}
	if len(lines) != cameras*len(eventMessages(name)) {
		t.Errorf("%d lines", len(lines))
	}
}

func TestCSVHasARowForEachEvent(t *testing.T) {
	const header = "camera,zone,actor,label,since,start,end,since_time,end_time,confidence,x,y,w,h,reason,id\n"
	const rest = ",4.000,2030-01-02T12:00:01.000Z,2030-01-02T12:00:04.000Z,0.900,0.100,0.200,0.300,0.400,finished,E1\n"
	if got, want := printed(t, printer.CSV, eventMessages("a,b")), header+`"a,b","a,b",2,"a,b",1.000,2.000`+rest; got != want {
		t.Errorf("got\n%swant\n%s", got, want)
	}
	if got, want := printed(t, printer.CSV, eventMessages("x")[3:]), header+"x,x,2,x,1.000,"+rest; got != want {
		t.Errorf("without the start, got\n%swant\n%s", got, want)
	}
}

func TestNoCellIsAFormulaWhereverASpreadsheetSplits(t *testing.T) {
	separators := regexp.MustCompile(`[;\t\r\n]`)
	rapid.Check(t, func(t *rapid.T) {
		name := rapid.StringOfN(rapid.SampledFrom([]rune("=+-@;,\t\r\n\" a")), 1, 8, -1).Draw(t, "name")
		rows, err := csv.NewReader(strings.NewReader(printed(t, printer.CSV, eventMessages(name)))).ReadAll()
		if err != nil || len(rows) != 2 {
			t.Fatalf("rows %q, error %v", rows, err)
		}
		for _, cell := range rows[1] {
			for _, part := range separators.Split(cell, -1) {
				if strings.IndexAny(strings.TrimLeft(part, " \""), "=+-@") == 0 {
					t.Fatalf("the cell %q holds a formula", cell)
				}
			}
		}
	})
}

func TestAFailedWriteIsAnError(t *testing.T) {
	reader, closed := io.Pipe()
	reader.Close()
	for _, format := range []printer.Format{printer.Text, printer.JSON, printer.CSV} {
		p, err := printer.New(closed, format)
		if err == nil {
			err = p.Print(&eventMessages("x")[0])
		}
		if !errors.Is(err, io.ErrClosedPipe) {
			t.Errorf("%s: %v", format, err)
		}
	}
}

func TestAFormatIsSetByItsNameInAnyCase(t *testing.T) {
	var f printer.Format
	if err := f.Set("CSV"); err != nil || f != printer.CSV {
		t.Errorf("format %q, error %v", f, err)
	}
	if err := f.Set("xml"); err == nil || !strings.Contains(err.Error(), "json") {
		t.Errorf("the error does not list the formats: %v", err)
	}
}
