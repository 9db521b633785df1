package main

import (
	"encoding/json"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/kinetrace/kinetrace/internal/recognizer/eventlog"
	"github.com/kinetrace/kinetrace/stream/message"
)

// The stored state folder's two recorded events.
const greeting, walk = "5DBJ7V2A2UGQO4VYHZTN6AT6KD", "E2XWMIKSDJK3TEH4YSUDVLMOZC"

// damages are the ways in which a file goes bad. Each is given its path and size.
var damages = map[string]func(path string, size int64) error{
	"cut":    func(path string, size int64) error { return os.Truncate(path, size/2) },
	"empty":  func(path string, _ int64) error { return os.Truncate(path, 0) },
	"zeroed": func(path string, size int64) error { return os.WriteFile(path, make([]byte, size), 0o600) },
	"garbage": func(path string, size int64) error {
		data := make([]byte, size)
		_, _ = rand.NewChaCha8([32]byte{}).Read(data) // it cannot fail
		return os.WriteFile(path, data, 0o600)
	},
	"folder": func(path string, _ int64) error {
		return errors.Join(os.Remove(path), os.MkdirAll(filepath.Join(path, "within"), 0o700))
	},
}

// startDamaged damages files of the state folder, and checks that the program starts, and sets each one aside.
func (s *studio) startDamaged(how string, names ...string) {
	s.t.Helper()
	for _, name := range names {
		must(s.t, damages[how](s.state(name), s.size(name)))
	}
	s.start().awaitOnline()
	for _, name := range names {
		s.size(name + ".damaged")
		if !strings.Contains(s.Log.String(), filepath.Base(name)) {
			s.t.Errorf("the log does not name %s", name)
		}
	}
}

func (s *studio) size(name string) int64 {
	s.t.Helper()
	info, err := os.Stat(s.state(name))
	must(s.t, err)
	return info.Size()
}

func (s *studio) event(id string) eventlog.Event {
	events := s.get("events?limit=10000").Events
	if i := slices.IndexFunc(events, func(e eventlog.Event) bool { return e.ID == id }); i >= 0 {
		return events[i]
	}
	return eventlog.Event{}
}

func TestWebDamagedFilesAreSetAside(t *testing.T) {
	t.Parallel()
	for how := range damages {
		t.Run(how, func(t *testing.T) {
			t.Parallel()
			s := storedStudio(t)
			const example, unposed = "examples/clips/1945b9e7ef4e195e.mp4", "examples/clips/28407a7b75be8e9d.jpg"
			s.startDamaged(how, "bundles/"+storedBundle+".html", example, unposed, "timeline/"+greeting+".mp4", "timeline/"+walk+".jpg")
			examples := s.get("examples").Examples
			if active := s.get("state").Bundles.Active; len(examples) != 6 || active != storedBundle || s.event(greeting).Clip != eventlog.Failed {
				t.Errorf("%d of 7 examples are left, bundle %s is active, and the damaged clip is %s", len(examples), active, s.event(greeting).Clip)
			}
			s.expect(404, "GET /api/bundles/"+storedBundle+"/report", "")
			s.expect(404, "GET /api/events/"+greeting+"/clip", "")
			s.expect(404, "GET /api/events/"+walk+"/snapshot", "")
			s.expect(200, "GET /api/events/"+walk+"/clip", "")
			s.stop()

			must(t, os.Rename(s.state("examples/labels.csv.damaged"), s.state("examples/first.csv")))
			s.startDamaged(how, "bundles/history.json", "examples/labels.csv", "timeline/"+walk+".json", "web-token")
			s.size("timeline/" + walk + ".mp4")
			left, bundles := s.get("examples").Examples, s.get("state").Bundles
			if len(bundles.Trained) != 1 || how == "cut" && (len(left) < 2 || s.event(walk).Label != "walking") {
				t.Errorf("%d bundles and %d examples were saved, and the event %+v", len(bundles.Trained), len(left), s.event(walk))
			}
			if clips, _ := filepath.Glob(s.state("examples/clips/*.mp4")); len(clips) != 6 {
				t.Errorf("%d of 6 sound clips are left", len(clips))
			}
			s.expect(204, "POST /api/bundles/"+storedBundle+"/activate", "")
			s.stop()

			s.startDamaged(how, "bundles/"+storedBundle+".bundle")
			if bundles = s.get("state").Bundles; bundles.Active != bundles.Base || len(bundles.Trained) != 0 {
				t.Errorf("the bundles are %+v", bundles)
			}
		})
	}
}

func TestWebFilesInThePlaceOfFoldersStopNothing(t *testing.T) {
	t.Parallel()
	s := newStudio(t, "")
	must(t, os.Mkdir(s.state(), 0o700))
	for _, name := range []string{"bundles", "examples", "timeline", "features", "unfinished-clips"} {
		must(t, os.WriteFile(s.state(name), []byte("in the way"), 0o600))
	}
	s.actor.act.Store("waving")
	_, film := s.start().film()
	id := s.decode(s.expect(201, "POST /api/uploads", film)).ID
	s.expect(201, "POST /api/uploads/"+id+"/examples",
		`{"ranges": [{"start": 0, "end": 2, "label": "a"}, {"start": 2, "end": 4, "label": "a"}, {"start": 4, "end": 6, "label": "a"}]}`)
	s.expect(202, "POST /api/training", "")
	s.trained()
	contains(t, s.Log.String(), "bundles.damaged", "examples.damaged", "timeline.damaged", "features.damaged")
	s.await("an event's record", func() bool { records, _ := filepath.Glob(s.state("timeline/*.json")); return len(records) > 0 })
}

func TestWebABusyCameraEvictsOnlyItsOwnEvents(t *testing.T) {
	t.Parallel()
	const more = 10
	s := storedStudio(t)
	video, err := os.ReadFile(s.state("timeline", walk+".mp4"))
	must(t, err)
	for i := range eventlog.MaxEvents + more {
		e := eventlog.Event{ID: fmt.Sprint("busy", i), Camera: "street", Label: "walking", Since: time.Now(), Reason: message.Finished}
		if i >= eventlog.MaxEvents-100 {
			e.Clip = eventlog.Ready
			must(t, os.WriteFile(s.state("timeline", e.ID+".mp4"), video, 0o600))
		}
		record, err := json.Marshal(e)
		must(t, errors.Join(err, os.WriteFile(s.state("timeline", e.ID+".json"), record, 0o600)))
	}
	config, err := os.ReadFile(filepath.Join(s.dir, "cameras.yaml"))
	must(t, err)
	must(t, os.WriteFile(filepath.Join(s.dir, "cameras.yaml"), []byte(strings.Replace(string(config), "max_age:", "max_megabytes: 1, max_age:", 1)), 0o600))
	s.start()
	for _, id := range []string{greeting, walk, fmt.Sprint("busy", eventlog.MaxEvents+more-1)} {
		s.expect(200, "GET /api/events/"+id+"/clip", "")
	}
	videos, _ := filepath.Glob(s.state("timeline/busy*.mp4"))
	if s.event("busy0").ID != "" || len(videos)*len(video) > 1e6 || len(videos)*len(video) < 0.8e6 {
		t.Errorf("the busy camera keeps %d videos of %d bytes, and its oldest event is %+v", len(videos), len(video), s.event("busy0"))
	}
	contains(t, s.Log.String(), "make room for new ones", "camera=street")
}
