package annotate

import (
	"image"
	"math"
	"path/filepath"
	"testing"

	"github.com/kinetrace/kinetrace/internal/scene"
	"github.com/kinetrace/kinetrace/internal/starter"
	"github.com/kinetrace/kinetrace/stream/camera"
	"github.com/kinetrace/kinetrace/stream/message"
	"github.com/kinetrace/kinetrace/vision/capture"
	"github.com/kinetrace/kinetrace/vision/capture/capturetest"
)

func TestTheVideoHasEveryFrameAndIsColouredDuringTheEvent(t *testing.T) {
	s, dir := scene.Show([]scene.Action{scene.Walking}, 1, image.Pt(160, 120)), t.TempDir()
	s.FPS = 30
	input, output := filepath.Join(dir, "in.y4m"), filepath.Join(dir, "out.mp4")
	must(t, s.WriteVideo(input))
	b, err := starter.Bundle()
	must(t, err)
	c := camera.New(camera.Source{Kind: camera.File, Address: input}, b)
	a, err := New(output, c)
	must(t, err)
	c.Viewer = a
	offsets := map[message.Type]float64{}
	_, err = camera.PlayFile(t.Context(), c, false, func(m *message.Message) {
		a.Hear(m)
		offsets[m.Type] = m.Offset
	})
	must(t, err)
	must(t, a.Close())
	start, end := offsets[message.Start], offsets[message.End]
	if end-start < 1 {
		t.Fatalf("the event lasts from %.2f s to %.2f s", start, end)
	}

	video, err := capture.OpenFile(output)
	must(t, err)
	defer video.Close()
	frames := 0
	must(t, video.Each(t.Context(), func(time float64) error {
		p, err := video.Colour()
		must(t, err)
		rows := black(p.Width, p.Height)
		for y := range p.Height {
			copy(rows.Pix[y*rows.Stride:][:rows.Stride], p.Pix[y*p.Stride:])
		}
		// Compression lets colour linger for a moment.
		const slackSeconds = 0.3
		grey := coloured(rows).Empty()
		if math.Abs(time-float64(frames)/s.FPS) > 1e-3 || (grey && time > start && time < end-slackSeconds) || (!grey && (time < start-slackSeconds || time > end+slackSeconds)) {
			t.Errorf("frame %d is at %.3f s, and grey: %v; the event lasts from %.2f s to %.2f s", frames, time, grey, start, end)
		}
		frames++
		return nil
	}))
	if frames != s.Frames() {
		t.Errorf("got %d frames of %d", frames, s.Frames())
	}
}

func TestTheRateOfAVideoThatSlowsDownIsItsHighest(t *testing.T) {
	path := capturetest.FFmpeg(t, "", "-f lavfi -i testsrc=s=64x48:r=30:d=4 -vf select=lt(n\\,30)+not(mod(n\\,3)) -fps_mode vfr", "slowing.mp4")
	if got := peakRate(path, capture.Corrections{}); math.Abs(got-30) > 0.1 {
		t.Errorf("got %.2f pictures a second, want 30", got)
	}
}
