package eventlog

import (
	"fmt"
	"log/slog"
	"os"
	"slices"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/kinetrace/kinetrace/internal/config"
	"github.com/kinetrace/kinetrace/stream/message"
	"github.com/kinetrace/kinetrace/stream/natstest"
)

func TestEventsOutlastARestartUntilTheirAge(t *testing.T) {
	dir := t.TempDir()
	open := func(age time.Duration) *Log {
		return Open(dir, config.Retention{MaxAge: age}, "", slog.New(slog.DiscardHandler))
	}
	l := open(0)
	for i, camera := range []string{"door", "hall", "../hall"} {
		since := time.Now().Add(time.Duration(i-2) * time.Hour)
		l.Observe(&message.Message{Type: message.End, ID: camera, Camera: camera, Label: "waving", SinceTime: since, Reason: message.Finished}, nil)
	}
	l.Close()
	l = open(90 * time.Minute)
	defer l.Close()
	files, err := os.ReadDir(dir)
	natstest.Must(t, err)
	if events, _ := l.List(Filter{}, 10); len(events) != 2 || events[0].Camera != "../hall" || len(files) != 2 {
		t.Errorf("%d files are left, of %+v", len(files), events)
	}
	for filter, want := range map[Filter]int{{Camera: "hall"}: 1, {Label: "waving"}: 2, {Label: "running"}: 0} {
		if events, _ := l.List(filter, 10); len(events) != want {
			t.Errorf("%+v picks %d events, want %d", filter, len(events), want)
		}
	}
}

func TestAReadErrorDeletesNothing(t *testing.T) {
	r := newRig(t)
	r.play(0, 3)
	r.send(message.Start, "a", 1, 2)
	r.send(message.End, "a", 1, 3)
	r.clip("a")
	r.Close()
	record := r.path("a", eventExtension)
	natstest.Must(t, os.Rename(record, record+".kept"))
	natstest.Must(t, os.Symlink(record, record)) // not even root can read a loop
	r.open()
	r.Close()
	natstest.Must(t, os.Remove(record))
	natstest.Must(t, os.Rename(record+".kept", record))
	if r.open(); r.clip("a").Clip != Ready {
		t.Errorf("once it can be read again, the event is %+v", r.clip("a"))
	}
}

func TestACameraWithinItsShareLosesNothing(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		const cameras = 4
		events := rapid.SliceOf(rapid.Custom(func(t *rapid.T) *Event {
			camera := min(rapid.IntRange(0, 9).Draw(t, "camera"), cameras-1)
			return &Event{Camera: fmt.Sprint(camera), Reason: message.Finished, videoBytes: rapid.Int64Range(1, 50).Draw(t, "bytes")}
		})).Draw(t, "events")
		limit := rapid.Int64Range(0, 400).Draw(t, "limit")
		picked := excess(events, float64(limit), func(e *Event) int64 { return e.videoBytes })
		had, kept := map[string]int64{}, int64(0)
		for _, e := range events {
			had[e.Camera] += e.videoBytes
		}
		for i, e := range events {
			olderKept := slices.ContainsFunc(events[:i], func(o *Event) bool { return o.Camera == e.Camera && !picked[o] })
			if !picked[e] {
				kept += e.videoBytes
			} else if had[e.Camera]*cameras <= limit || olderKept {
				t.Fatalf("event %d goes, of a camera with %d bytes", i, had[e.Camera])
			}
		}
		if kept > limit || len(picked) > 0 && kept <= limit-50 {
			t.Fatalf("%d bytes are kept", kept)
		}
	})
}
