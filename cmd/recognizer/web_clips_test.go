package main

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/kinetrace/kinetrace/internal/recognizer/eventlog"
	"github.com/kinetrace/kinetrace/stream/message"
	"github.com/kinetrace/kinetrace/stream/natstest"
	"github.com/kinetrace/kinetrace/vision/capture"
)

// awaitOpenEvent waits for an event that goes on and has lasted some seconds, and returns its latest message.
func (s *studio) awaitOpenEvent(seconds float64) (latest *message.Message) {
	s.t.Helper()
	s.actor.act.Store("waving")
	s.await("an open event", func() bool {
		for _, m := range s.Messages() {
			if m.Type.IsEvent() {
				latest = m
			}
		}
		return latest != nil && latest.Type != message.End && latest.Offset-latest.Since >= seconds && latest.Offset-latest.Since < 8
	})
	return latest
}

// awaitClip waits for an event's clip, and returns the event. The video that is served must reach to the clip's end.
func (s *studio) awaitClip(id string) (e eventlog.Event) {
	s.t.Helper()
	s.await("the clip of "+id, func() bool { e = s.event(id); return e.Clip != eventlog.Pending })
	s.expect(200, "GET /api/events/"+id+"/snapshot", "")
	if seconds := s.seconds("events/" + id); seconds < e.ClipEnd-0.3 || e.ClipEnd <= e.ClipStart {
		s.t.Errorf("the video has %.2f s, for %+v", seconds, e)
	}
	return e
}

// seconds returns the length of a video that the API serves.
func (s *studio) seconds(of string) float64 {
	s.t.Helper()
	path := filepath.Join(s.dir, "served.mp4")
	must(s.t, os.WriteFile(path, s.expect(200, "GET /api/"+of+"/clip", ""), 0o600))
	video, err := capture.OpenFile(path)
	must(s.t, err)
	defer video.Close()
	return video.Announced()
}

func TestWebAClipOutlastsAStopOrAKill(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		end         func(*studio)
		afterwards  bool
		lostSeconds float64
	}{
		"a stop during the event": {(*studio).stop, false, 0},
		"a stop just after it":    {(*studio).stop, true, 0},
		"a kill during the event": {(*studio).kill, false, 2},
		"a kill just after it":    {(*studio).kill, true, 2},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s := newStudio(t, "").start()
			m := s.awaitOpenEvent(4)
			if s.actor.act.Store("still"); c.afterwards {
				s.await("its end", func() bool { return s.event(m.ID).Reason != "" })
			}
			c.end(s)
			e := s.start().awaitClip(m.ID)
			if want := m.Offset - m.Since - c.lostSeconds; e.ClipEnd-e.ClipStart < want || e.Label != m.Label || e.Reason == "" {
				t.Errorf("the event is %+v, want a clip of %.1f s", e, want)
			}
		})
	}
}

// It is not parallel, since its 24 zones take most of a core.
func TestWebEveryEventOfManyZonesHasItsClip(t *testing.T) {
	s := newStudio(t, "")
	zones := "    zones:\n"
	for i := range 12 {
		zones += fmt.Sprintf("      - {name: z%d, polygon: [[0.3, %.2f], [0.7, 0.1], [0.7, 0.9], [0.3, 0.9]]}\n", i, 0.01*float64(i))
	}
	s.configure(zones + "  - name: yard\n    source: " + s.actor.URL + "/yard\n    record: true\n    timeout: 1m\n" + zones)
	s.start()
	var events []eventlog.Event
	for range 2 {
		before := len(events)
		s.actor.act.Store("waving")
		s.await("an event in each zone", func() bool { return len(s.get("events?limit=1000").Events) >= before+24 })
		s.actor.act.Store("still")
		s.await("their ends", func() bool {
			events = s.get("events?limit=1000").Events
			return !slices.ContainsFunc(events, func(e eventlog.Event) bool { return e.Reason == "" })
		})
	}
	for _, e := range events {
		s.awaitClip(e.ID)
	}
	videos, _ := filepath.Glob(s.state("timeline/*.mp4"))
	if t.Logf("%d events have %d videos", len(events), len(videos)); len(videos) > len(events)/4 {
		t.Error("overlapping events do not share videos")
	}
}

func TestWebAFullDiskIsReportedAndOutlasted(t *testing.T) {
	t.Parallel()
	s, disk := newStudio(t, ""), natstest.NewDisk(t, 200)
	must(t, os.Symlink(disk.Dir, s.state()))
	disk.Fill()
	disk.FillInodes(0)

	b := openTab(t, s, s.start().link())
	refused := s.awaitOpenEvent(0)
	for _, view := range []string{"Watch", "Teach", "Train", "Zones"} {
		b.press("nav a", view)
		b.until(find("#problems li", "cannot save events: no space left on device") + "?.checkVisibility()")
	}
	s.actor.act.Store("still")
	s.await("the event's end", func() bool { return s.event(refused.ID).Reason != "" })

	disk.Free()
	s.await("what was refused to be written", func() bool {
		_, record := os.Stat(s.state("timeline", refused.ID+".json"))
		_, token := os.Stat(s.state("web-token"))
		return errors.Join(record, token) == nil
	})
	b.until("!" + find("#problems li", "cannot save"))
	next := s.awaitOpenEvent(0)
	s.actor.act.Store("still")
	s.awaitClip(next.ID)
	s.await("the refused event to reach the stream", func() bool {
		status, _ := s.send("GET /readyz", "")
		return status == 200 && slices.ContainsFunc(natstest.Stored(t, s.natsURL), func(m *message.Message) bool { return m.ID == refused.ID })
	})
}

func TestWebPicturesAreSyncedBeforeTheyAreNamed(t *testing.T) {
	t.Parallel()
	s := newStudio(t, "")
	trace := filepath.Join(s.dir, "trace")
	tracer := []string{"strace", "-D", "-f", "--seccomp-bpf", "-y", "-A", "-o", trace, "-e", "trace=fsync,/^rename", "-e", "signal=none"}
	if out, err := exec.Command(tracer[0], append(tracer[1:], "true")...).CombinedOutput(); err != nil {
		t.Skipf("strace must be installed, and allowed to trace: %v %s", err, out)
	}
	film, content := s.film()
	must(t, exec.Command(tracer[0], append(tracer[1:], program, "run", film, "--annotate", filepath.Join(s.dir, "drawn.mp4"))...).Run())
	id := s.start(tracer...).awaitOpenEvent(0).ID
	s.actor.act.Store("still")
	s.awaitClip(id)
	s.expect(201, "POST /api/events/"+id+"/correction", `{"label": "waving"}`)
	s.expect(201, "POST /api/uploads", content)
	s.stop()

	var named []string
	s.await("the trace", func() bool {
		text, err := os.ReadFile(trace)
		must(t, err)
		synced := map[string]bool{}
		named = nil
		for _, call := range regexp.MustCompile(`fsync\(\d+<(.*?)>|rename.*?"(.*?)".*?"(.*?\.(?:mp4|jpg))"`).FindAllStringSubmatch(string(text), -1) {
			file, from, to := call[1], call[2], call[3]
			if file == "" && !synced[from] {
				t.Fatalf("%s was named before it was synced", to)
			}
			synced[file+to], named = true, append(named, to)
		}
		return strings.Contains(string(text), "exited")
	})
	contains(t, strings.Join(named, " "), "drawn.mp4", id+".mp4", id+".jpg", "examples/clips/")
}
