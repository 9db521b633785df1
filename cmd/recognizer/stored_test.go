package main

import (
	"archive/zip"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/kinetrace/kinetrace/internal/recognizer/eventlog"
	"github.com/kinetrace/kinetrace/stream/message"
	"github.com/kinetrace/kinetrace/stream/natstest"
)

// unpackStored fills dir with what the first release made of rendered scenes. The
// archive is never made anew.
//
//	base.bundle    the bundle that it was run with
//	state/         examples, a trained and activated bundle, recorded events, the
//	               embedded server's stream, and an outbox that was left by a kill
//	events.jsonl   what the stream held once that release had emptied the outbox
//	windows.jsonl  what each stored bundle made of the examples' clips
func unpackStored(t *testing.T, dir string) { unpack(t, "stored1.zip", dir) }

func unpack(t *testing.T, name, dir string) {
	archive, err := zip.OpenReader(filepath.Join("testdata", name))
	must(t, err)
	defer archive.Close()
	must(t, os.CopyFS(dir, archive))
}

func decodeLines(t *testing.T, text string) (all []*message.Message) {
	for line := range strings.Lines(text) {
		m, err := message.Decode([]byte(line))
		must(t, err)
		all = append(all, m)
	}
	return all
}

func readMessages(t *testing.T, path string) []*message.Message {
	data, err := os.ReadFile(path)
	must(t, err)
	return decodeLines(t, string(data))
}

// The stored state folder has this bundle active, and is kept for this long.
const storedBundle, forEver = "b2000a6f449c", "876000h"

// storedStudio is a studio on the stored state folder, whose camera does not record.
func storedStudio(t *testing.T) *studio {
	s := newStudio(t, "")
	unpackStored(t, s.dir)
	config := fmt.Sprintf("bundle: base.bundle\nstate_dir: state\nnats: {listen: '127.0.0.1:0', retention: %s}\nhttp: {listen: '127.0.0.1:0'}\n"+
		"web: {retention: {max_age: %[1]s}}\ncameras: [{name: hall, source: '%s', timeout: 1m}]", forEver, s.actor.URL)
	must(t, os.WriteFile(filepath.Join(s.dir, "cameras.yaml"), []byte(config), 0o600))
	return s
}

func TestAStoredStateFolderOpensWhole(t *testing.T) {
	t.Parallel()
	s := storedStudio(t).start()

	want := readMessages(t, filepath.Join(s.dir, "events.jsonl"))
	s.await("the outbox to empty", func() bool {
		metrics, err := s.Metrics()
		return err == nil && metrics["kinetrace_nats_storing"] == 1 && metrics["kinetrace_outbox_messages"] == 0
	})
	natstest.Same(t, natstest.Stored(t, s.natsURL), want)

	labels := map[string]int{}
	for _, e := range s.get("examples").Examples {
		labels[fmt.Sprint(e.Label, " ", e.Box)]++
		s.expect(200, "GET /api/examples/"+e.ID+"/clip", "")
	}
	if got := fmt.Sprint(labels); got != "map[grüßen <nil>:3 walking &[0 0.175 0.832 0.626]:1 walking <nil>:3]" {
		t.Errorf("the examples are %s", got)
	}
	var events []string
	for _, e := range s.get("events").Events {
		if e.Clip == eventlog.Ready {
			events = append(events, fmt.Sprint(e.Camera, ": ", e.Label, " ", e.Seconds, " ", e.Corrected))
			s.expect(200, "GET /api/events/"+e.ID+"/clip", "")
		}
	}
	if got := strings.Join(events, "|"); got != "front door: grüßen 2.58 |front door: walking 3.54 walking" {
		t.Errorf("the recorded events are %q", got)
	}
	if got := s.get("state").Bundles.Active; got != storedBundle {
		t.Errorf("the active bundle is %s", got)
	}
	s.expect(200, "GET /api/bundles/"+storedBundle+"/report", "")
	if strings.Contains(s.Log.String(), "set aside") {
		t.Error("a sound file was taken for a damaged one")
	}
	s.expect(202, "POST /api/training", "")
	s.trained()
}

// The archive has two events of two zones that share a video, and two whose images a
// kill left unencoded. It is never made anew.
func TestStoredSharedAndUnencodedClipsOpen(t *testing.T) {
	t.Parallel()
	s := newStudio(t, "web: {retention: {max_age: "+forEver+"}}")
	unpack(t, "stored2.zip", s.dir)
	var clips []string
	for _, e := range s.start().get("events").Events {
		e = s.awaitClip(e.ID)
		clips = append(clips, fmt.Sprintf("%s %.4s %.0f s", e.Zone, e.Video, e.ClipEnd-e.ClipStart))
	}
	if slices.Sort(clips); strings.Join(clips, ", ") != "a 6RW5 2 s, a TJNF 4 s, b 6RW5 2 s, b TJNF 4 s" {
		t.Errorf("the clips are %q", clips)
	}
}

func TestStoredBundlesGiveTheWindowsThatTheyGave(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	unpackStored(t, dir)
	glob := func(pattern string) []string {
		paths, err := filepath.Glob(pattern)
		must(t, err)
		return paths
	}
	key := func(m *message.Message) string { return fmt.Sprint(m.Bundle, m.Camera, m.Offset, m.Actor) }
	got := map[string]*message.Message{}
	for _, path := range append(glob("../../internal/starter/testdata/format1-*.bundle"), glob(filepath.Join(dir, "state/bundles/*.bundle"))...) {
		_, out, _ := execute(t, append([]string{"run", "--json", "--bundle", path}, glob(filepath.Join(dir, "state/examples/clips/*.mp4"))...)...)
		for _, m := range decodeLines(t, out) {
			if m.Type == message.Window {
				got[key(m)] = m
			}
		}
	}
	same, all := map[string]float64{}, map[string]float64{}
	for _, want := range readMessages(t, filepath.Join(dir, "windows.jsonl")) {
		all[want.Bundle]++
		if m := got[key(want)]; m != nil && m.Label == want.Label && math.Abs(m.Confidence-want.Confidence) < 0.05 {
			same[want.Bundle]++
		}
	}
	// Other kernels round differently, which can move a window across a border.
	for id := range all {
		if same[id] < 0.98*all[id] || len(all) != 4 {
			t.Errorf("bundle %s, one of %d, gives the same on %v of %v windows", id, len(all), same[id], all[id])
		}
	}
}
