package formats

import (
	"image"
	"math"
	"path/filepath"
	"runtime"
	"slices"
	"sync/atomic"
	"testing"

	"github.com/kinetrace/kinetrace/internal/recognizer/demo"
	"github.com/kinetrace/kinetrace/internal/scene"
	"github.com/kinetrace/kinetrace/model"
	"github.com/kinetrace/kinetrace/model/bundle"
	"github.com/kinetrace/kinetrace/stream/camera"
	"github.com/kinetrace/kinetrace/stream/message"
	"github.com/kinetrace/kinetrace/stream/natstest"
	"github.com/kinetrace/kinetrace/vision/capture/capturetest"
)

var actions = []scene.Action{scene.Walking, scene.Running, scene.Waving}

var must = natstest.Must

type event struct {
	label      string
	start, end float64
}

// matches reports whether two events are the same to within two window steps.
func (e event) matches(other event) bool {
	// A window is classified at the next analysed frame, which is up to 80 ms later.
	const seconds = 2*model.SliceSeconds + 0.081
	return e.label == other.label && math.Abs(e.start-other.start) <= seconds && math.Abs(e.end-other.end) <= seconds
}

func recognise(t *testing.T, b *bundle.Bundle, path string, format capturetest.Format) []event {
	t.Helper()
	var events []event
	starts := map[string]float64{}
	c := camera.New(camera.Source{Name: "show", Address: path}, b)
	c.FPS = format.FPS
	played, err := camera.PlayFile(t.Context(), c, false, func(m *message.Message) {
		switch m.Type {
		case message.Start:
			starts[m.ID] = m.Offset
		case message.End:
			events = append(events, event{m.Label, starts[m.ID], m.Offset})
		}
	})
	if err != nil || played.Damage != "" {
		t.Fatalf("damage %q, error %v", played.Damage, err)
	}
	return events
}

func TestTheSameSceneGivesTheSameEventsHoweverItWasSaved(t *testing.T) {
	if runtime.GOOS != "linux" {
		t.Skip("some of the formats need the FFmpeg hooks, which work only on Linux")
	}
	b, err := demo.Teach(t.Context(), 16, func(float64) {})
	must(t, err)
	show, source := scene.Show(actions, 2, image.Pt(320, 240)), filepath.Join(t.TempDir(), "show.y4m")
	show.FPS, show.Camera.Noise = capturetest.SourceRate, 0.5
	must(t, show.WriteVideo(source))
	want := recognise(t, b, source, capturetest.Format{})
	if len(want) < len(actions) {
		t.Fatalf("the uncompressed scene gives only %v", want)
	}
	var same, all atomic.Int64
	t.Run("format", func(t *testing.T) {
		for _, format := range capturetest.Formats() {
			t.Run(format.Name, func(t *testing.T) {
				t.Parallel()
				got := recognise(t, b, format.Save(t, source), format)
				matched := slices.DeleteFunc(slices.Clone(want), func(e event) bool { return !slices.ContainsFunc(got, e.matches) })
				same.Add(int64(len(matched)))
				all.Add(int64(max(len(got), len(want))))
				// Allow one event to differ, since it may be close to a threshold. More must be due
				// to the format.
				switch differing := max(len(got), len(want)) - len(matched); {
				case differing > 1:
					t.Errorf("events %v, want %v", got, want)
				case differing == 1:
					t.Logf("events %v, want %v", got, want)
				}
			})
		}
	})
	t.Logf("%d of %d events are the same", same.Load(), all.Load())
	if same.Load()*100 < all.Load()*95 {
		t.Error("that is under 95%")
	}
}
