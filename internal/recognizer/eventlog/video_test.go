package eventlog

import (
	"bytes"
	"context"
	"errors"
	"image"
	"image/jpeg"
	"log/slog"
	"math"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/kinetrace/kinetrace/internal/config"
	"github.com/kinetrace/kinetrace/internal/recognizer/clips"
	"github.com/kinetrace/kinetrace/internal/recognizer/feed"
	"github.com/kinetrace/kinetrace/internal/recognizer/job"
	"github.com/kinetrace/kinetrace/stream/camera/preview"
	"github.com/kinetrace/kinetrace/stream/message"
	"github.com/kinetrace/kinetrace/stream/natstest"
	"github.com/kinetrace/kinetrace/vision/capture"
)

// TestMain lets this binary be the child that encodes.
func TestMain(m *testing.M) {
	if len(os.Args) == 3 && os.Args[1] == job.Command {
		_ = job.Serve(context.Background(), os.Args[2], clips.Job) // the parent reports it
		return
	}
	m.Run()
}

// The rig's camera gives this many images a second, and they get brighter by this much a second.
const imageRate, greysPerSecond = 5, 5

// rig is a event log with one recording camera, whose pictures tell their time.
type rig struct {
	*Log
	t     *testing.T
	root  string
	feed  feed.Feed
	epoch time.Time
}

func newRig(t *testing.T) *rig {
	r := &rig{t: t, root: t.TempDir(), epoch: time.Now().Add(time.Hour)} // so that no clip ends by the clock
	r.feed.Record(true)
	r.open()
	t.Cleanup(func() { r.Close() })
	return r
}

func (r *rig) open() {
	r.Log = Open(filepath.Join(r.root, "timeline"), config.Retention{}, clips.NewScratch(filepath.Join(r.root, "scratch")), slog.New(slog.NewTextHandler(r.t.Output(), nil)))
}

func (r *rig) at(seconds float64) time.Time {
	return r.epoch.Add(time.Duration(seconds * float64(time.Second)))
}

func (r *rig) play(from, to float64) {
	for i := math.Round(from * imageRate); i < to*imageRate; i++ {
		picture, seconds := image.NewGray(image.Rect(0, 0, 64, 48)), i/imageRate
		copy(picture.Pix, bytes.Repeat([]byte{byte(seconds * greysPerSecond)}, len(picture.Pix)))
		var data bytes.Buffer
		natstest.Must(r.t, jpeg.Encode(&data, picture, nil))
		r.feed.Show(&preview.Image{JPEG: data.Bytes(), Offset: seconds, Captured: r.at(seconds)})
	}
}

func (r *rig) send(kind message.Type, id string, since, offset float64) {
	m := &message.Message{Type: kind, ID: id, Camera: "hall", Label: "waving", Since: since, SinceTime: r.at(since), Offset: offset, Time: r.at(offset)}
	if kind == message.End {
		m.Reason = message.Finished
	}
	r.Observe(m, &r.feed)
}

// clip waits until an event's clip is decided.
func (r *rig) clip(id string) (e Event) {
	natstest.Await(r.t, "the clip of "+id, func() bool { e, _ = r.Find(id); return e.Clip != Pending })
	return e
}

// shows checks the times of the first and last pictures of an event's clip.
func (r *rig) shows(id string, from, to float64) {
	r.t.Helper()
	e := r.clip(id)
	video, err := capture.OpenFile(r.Media(e).Video)
	natstest.Must(r.t, err)
	defer video.Close()
	var times []float64
	for at, err := video.Next(); err == nil && at < e.ClipEnd; at, err = video.Next() {
		if p, err := video.Colour(); err == nil && at >= e.ClipStart {
			times = append(times, float64(p.Pix[1])/greysPerSecond)
		}
	}
	if len(times) == 0 || math.Abs(times[0]-from) > 0.7 || math.Abs(times[len(times)-1]-to) > 0.7 {
		r.t.Errorf("the clip of %s shows the seconds %v, want %v to %v", id, times, from, to)
	}
}

func TestOverlappingEventsShareAVideoAndEachHasItsPart(t *testing.T) {
	r := newRig(t)
	r.play(0, 6)
	r.send(message.Start, "long", 5, 6)
	r.play(6, 7)
	r.send(message.Start, "earlier", 3, 7)
	r.send(message.End, "earlier", 3, 7)
	r.play(7, 14)
	r.send(message.Start, "blink", 13, 13.2)
	r.send(message.End, "blink", 13, 13.2)
	r.send(message.Start, "second", 13, 14)
	r.play(14, 22)
	r.send(message.Update, "long", 5, 22)
	r.send(message.Start, "third", 21, 22)
	r.play(22, 28)
	r.send(message.End, "second", 13, 28)
	r.send(message.Start, "late", 27, 28)
	r.play(28, 30)
	r.send(message.End, "third", 21, 30)
	r.send(message.End, "late", 27, 30)
	for id, span := range map[string][2]float64{
		"long": {4.5, 14.5}, "earlier": {2.5, 7}, "blink": {12.5, 14}, "second": {12.5, 22.5}, "third": {20.5, 30}, "late": {26.5, 30},
	} {
		r.shows(id, span[0], span[1])
	}
	r.Close()
	videos, _ := filepath.Glob(filepath.Join(r.dir, "*"+videoExtension))
	if spools, _ := filepath.Glob(filepath.Join(r.dir, "*"+spoolExtension)); len(videos) != 2 || len(spools) > 0 {
		t.Errorf("the videos are %q, and the spools %q", videos, spools)
	}
}

func TestOnePictureMakesAClipAndNoneFails(t *testing.T) {
	r := newRig(t)
	r.send(message.Start, "unseen", 1, 2)
	r.send(message.End, "unseen", 1, 2)
	r.play(10, 10.1)
	r.send(message.Start, "glimpsed", 10, 10)
	r.send(message.End, "glimpsed", 10, 10)
	if r.shows("glimpsed", 10, 10); r.clip("unseen").Clip != Failed {
		t.Errorf("without a picture, the event is %+v", r.clip("unseen"))
	}
}

func TestADamagedSpoolGivesWhatComesBeforeTheDamage(t *testing.T) {
	for name, damage := range map[string]func(path string, size int64) error{
		"cut": func(path string, size int64) error { return os.Truncate(path, size/2+1) },
		"zeroed": func(path string, size int64) error {
			return errors.Join(os.Truncate(path, size/2), os.Truncate(path, size))
		},
	} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t)
			r.play(0, 2)
			r.send(message.Start, "a", 0.5, 2)
			r.play(2, 8)
			r.Close()
			spool := r.path("a", spoolExtension)
			natstest.Must(t, damage(spool, sizeOf(spool)))
			r.open()
			r.shows("a", 0, 4)
		})
	}
}

func TestAClipThatCannotBeEncodedIsReportedAndMadeLater(t *testing.T) {
	r := newRig(t)
	scratch := string(r.scratch)
	natstest.Must(t, os.Symlink(scratch, scratch)) // nothing can be written in a loop
	r.play(0, 3)
	r.send(message.Start, "a", 1, 2)
	r.send(message.End, "a", 1, 3)
	natstest.Await(t, "the problem", func() bool { return len(r.Problems()) == 1 })
	natstest.Must(t, os.Remove(scratch))
	r.shows("a", 0.5, 3)
	natstest.Await(t, "the problem's end", func() bool { return len(r.Problems()) == 0 })
}
