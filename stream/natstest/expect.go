package natstest

import (
	"log/slog"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/kinetrace/kinetrace/stream/message"
)

// Must ends the test on an error.
func Must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// Await returns once holds is true, and ends the test if it never is.
func Await(t testing.TB, what string, holds func() bool) {
	t.Helper()
	for deadline := time.Now().Add(Patience); !holds(); time.Sleep(5 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("gave up waiting for %s", what)
		}
	}
}

// Log collects text from any goroutine.
type Log struct {
	mu   sync.Mutex
	text strings.Builder
}

// Logger returns a logger that writes to l.
func (l *Log) Logger() *slog.Logger { return slog.New(slog.NewTextHandler(l, nil)) }

func (l *Log) Write(p []byte) (int, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.text.Write(p)
}

func (l *Log) String() string {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.text.String()
}

// Await returns once the log holds text.
func (l *Log) Await(t testing.TB, text string) {
	t.Helper()
	defer func() {
		if t.Failed() {
			t.Log(l)
		}
	}()
	Await(t, "the log to say "+text, func() bool { return strings.Contains(l.String(), text) })
}

// Window returns a window of camera.
func Window(camera string) *message.Message {
	return &message.Message{
		Type: message.Window, Camera: camera, Time: time.Now(), Label: "waving", Confidence: 0.9,
		Box: message.Box{0.1, 0.2, 0.3, 0.4}, Bundle: "3f9c2a71", Scores: message.Scores{"waving": 0.9, "walking": 0.1},
	}
}

// Status returns a status of camera.
func Status(camera string, state message.State) *message.Message {
	return &message.Message{Type: message.Status, Camera: camera, Time: time.Now(), State: state}
}

// Event returns the messages of a new event: a start, some updates and an end.
func Event(camera string, updates int) []*message.Message {
	id := message.NewID()
	event := make([]*message.Message, updates+2)
	for seq := range event {
		m := Window(camera)
		m.Type, m.ID, m.Seq, m.Offset, m.SinceTime = message.Update, id, seq, float64(seq), m.Time
		event[seq] = m
	}
	event[0].Type = message.Start
	event[updates+1].Type, event[updates+1].Reason = message.End, message.Finished
	return event
}

// Same fails the test unless got is the messages of want, in order.
func Same(t testing.TB, got, want []*message.Message) {
	t.Helper()
	for i := range min(len(got), len(want)) {
		if g, w := got[i], want[i]; g.Type != w.Type || g.Camera != w.Camera || g.Key() != w.Key() || g.Offset != w.Offset {
			t.Fatalf("message %d is\n%+v, want\n%+v", i, g, w)
		}
	}
	if len(got) != len(want) {
		t.Fatalf("got %d messages, want %d", len(got), len(want))
	}
}

// Where returns the messages that keep accepts.
func Where(messages []*message.Message, keep func(*message.Message) bool) []*message.Message {
	return slices.DeleteFunc(slices.Clone(messages), func(m *message.Message) bool { return !keep(m) })
}
