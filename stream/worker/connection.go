package worker

import (
	"errors"
	"fmt"
	"hash/maphash"
	"io"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"time"

	"github.com/kinetrace/kinetrace/stream"
	"github.com/kinetrace/kinetrace/stream/preview"
	"github.com/kinetrace/kinetrace/vision"
	"github.com/kinetrace/kinetrace/vision/capture"
)

const (
	// reportInterval is the longest time between reports while pictures arrive.
	reportInterval = 500 * time.Millisecond
	// dropLag is the lag beyond which pictures are decoded, but not analysed.
	dropLag = 500 * time.Millisecond
	// reconnectLag is the lag that shows that even decoding cannot keep up.
	// A new connection discards what has queued.
	reconnectLag = 3 * time.Second
)

var errStalled = errors.New("connected, but no picture comes")

// connection analyses the pictures of one connection to a camera.
type connection struct {
	*child
	video    *capture.Video
	sockets  sockets
	timeline timeline
	current  *Analysis
	analyzer *stream.Analyzer
	shots    preview.Taker

	next     Report // being gathered
	reported time.Time
	cpu      time.Duration // the processor time that has been counted

	seed    maphash.Seed
	hash    uint64
	changed time.Time // when the hash last did
}

// connect runs one connection, and returns why it ended.
func (c *child) connect() error {
	others, began := openSockets(), time.Now()
	video, err := c.input.open()
	if err != nil {
		return err
	}
	defer video.Close()
	c.report(&Report{Kind: opened})
	conn := &connection{
		child: c, video: video, sockets: openSockets().without(others), seed: maphash.MakeSeed(), cpu: processorTime(),
		timeline: timeline{unstamped: strings.HasPrefix(c.input.URL, "http") && video.MotionJPEG()},
	}
	defer conn.shots.Close()
	for err == nil {
		err = conn.step()
	}
	switch {
	case conn.current == nil && time.Since(began) >= c.input.Timeout:
		return errStalled // an opening that waits in vain for a picture succeeds, and then ends
	case errors.Is(err, io.EOF):
		return errors.New("the stream ended")
	}
	return err
}

func (in Input) open() (*capture.Video, error) {
	if in.URL == "" {
		// A stable name may lead to another number once a camera is plugged in again.
		target, _ := filepath.EvalSymlinks(in.Device)
		for _, name := range []string{in.Device, target} {
			if number, err := strconv.Atoi(strings.TrimPrefix(name, "/dev/video")); err == nil {
				return capture.OpenDevice(number)
			}
		}
		return nil, fmt.Errorf("there is no camera at %s", in.Device)
	}
	transport := "tcp"
	if in.UDP {
		transport = "udp"
	}
	// OpenCV takes FFmpeg's options in no other way.
	if err := os.Setenv("OPENCV_FFMPEG_CAPTURE_OPTIONS", "rtsp_transport;"+transport+"|allowed_media_types;video"); err != nil {
		return nil, err
	}
	began := time.Now()
	video, err := capture.OpenURL(in.URL, in.Timeout)
	if err != nil && time.Since(began) >= in.Timeout {
		err = noAnswer(in.Timeout)
	}
	return video, err
}

// step takes the next picture.
func (c *connection) step() error {
	queued, began := c.sockets.readable(), time.Now()
	stamp, err := c.video.Next()
	r, now := &c.next, time.Now()
	if now.Sub(began) >= c.input.Timeout {
		return errStalled
	} else if err != nil {
		return err
	}
	r.Offset, r.Lag = c.timeline.place(stamp, now, queued)
	if r.Lag > reconnectLag {
		return errors.New("this machine cannot decode the stream in real time")
	}
	if a := c.analysis.Load(); a != c.current {
		c.current, c.analyzer = a, stream.NewAnalyzer(a.Bundle, a.Zones)
	}
	r.Work.Frames++
	c.shots.Request = *c.preview.Load()
	if wanted := c.analyzer.Wants(r.Offset); wanted && r.Lag > dropLag {
		r.Work.Dropped++
	} else if wanted {
		if err := c.analyse(now); err != nil {
			return err
		}
	}
	// Shots are the first thing to go when the machine falls behind.
	if r.Shot = nil; r.Lag <= dropLag/2 {
		r.Shot = c.shots.Take(c.video, r.Offset, now.Add(-r.Lag))
	}
	if len(r.Windows) > 0 || r.Shot != nil || now.Sub(c.reported) >= reportInterval {
		c.charge(&r.Work.Capture)
		r.Kind, r.Captured, r.Generation, r.Drift = Pictures, now.Add(-r.Lag), c.current.Generation, c.analyzer.Drift()
		c.report(r)
		r.Windows, r.Work, c.reported = r.Windows[:0], Work{}, now
	}
	return nil
}

func (c *connection) analyse(now time.Time) error {
	p, err := c.video.Picture()
	if err != nil {
		return err
	}
	r := &c.next
	c.compare(p, now)
	c.charge(&r.Work.Capture)
	r.Width, r.Height = p.Width, p.Height
	c.analyzer.Push(p, r.Offset, func(o *stream.Observation, ws *stream.Windows) {
		c.shots.Observe(o)
		r.Windows = append(r.Windows, ws.Clone())
	})
	c.charge(&r.Work.Analysis)
	return nil
}

// compare notes how long the picture has been the same. A sensor's noise is
// everywhere, so a few rows tell as much as all.
func (c *connection) compare(p *vision.Picture, now time.Time) {
	const rows = 32
	var h maphash.Hash
	h.SetSeed(c.seed)
	for y := 0; y < p.Height; y += max(1, p.Height/rows) {
		_, _ = h.Write(p.Pix[y*p.Stride:][:p.Width*p.Channels]) // cannot fail
	}
	if sum := h.Sum64(); sum != c.hash {
		c.hash, c.changed = sum, now
	}
	c.next.Unchanged = now.Sub(c.changed)
}

// charge adds the processor time since the last charge to a stage.
func (c *connection) charge(stage *time.Duration) {
	now := processorTime()
	*stage += now - c.cpu
	c.cpu = now
}

func processorTime() time.Duration {
	var usage syscall.Rusage
	_ = syscall.Getrusage(syscall.RUSAGE_SELF, &usage) // fails only on a bad argument
	return time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
}
