package journal

import (
	"log/slog"
	"os"
	"testing"
	"time"

	"github.com/kinetrace/kinetrace/stream/message"
	"github.com/kinetrace/kinetrace/stream/natstest"
)

func TestEventsOutlastARestartUntilTheirAge(t *testing.T) {
	dir := t.TempDir()
	open := func(age time.Duration) *Journal {
		j, err := Open(dir, Retention{MaxAge: age}, "", slog.New(slog.DiscardHandler))
		natstest.Must(t, err)
		return j
	}
	j := open(0)
	for i, camera := range []string{"door", "hall", "../hall"} {
		since := time.Now().Add(time.Duration(i-2) * time.Hour)
		j.Observe(&message.Message{Type: message.End, ID: camera, Camera: camera, Label: "waving", SinceTime: since, Reason: message.Finished}, nil)
	}
	j.Close()
	j = open(90 * time.Minute)
	defer j.Close()
	files, err := os.ReadDir(dir)
	natstest.Must(t, err)
	if events, _ := j.List(Filter{}, 10); len(events) != 2 || events[0].Camera != "../hall" || len(files) != 2 {
		t.Errorf("%d files are left, of %+v", len(files), events)
	}
	for filter, want := range map[Filter]int{{Camera: "hall"}: 1, {Label: "waving"}: 2, {Label: "running"}: 0} {
		if events, _ := j.List(filter, 10); len(events) != want {
			t.Errorf("%+v picks %d events, want %d", filter, len(events), want)
		}
	}
}
