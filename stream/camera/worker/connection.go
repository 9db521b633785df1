package worker

import (
	"errors"
	"hash/maphash"
	"io"
	"syscall"
	"time"

	"github.com/kinetrace/kinetrace/stream/camera/frame"
	"github.com/kinetrace/kinetrace/vision"
)

const (
	// reportInterval is the longest time between reports while pictures arrive.
	reportInterval = 500 * time.Millisecond
	// dropLag is the lag beyond which pictures are decoded, but not analysed.
	dropLag = 500 * time.Millisecond
	// reconnectLag is the lag that shows that even decoding cannot keep up.
	// A new connection discards what has queued.
	reconnectLag = 3 * time.Second
	// laggingImageRate, in images a second, still gives each event of a camera that lags a clip.
	laggingImageRate = 2
)

// connection analyses the pictures of one connection to a camera.
type connection struct {
	*server
	video    input
	sockets  sockets
	timeline timeline
	current  *Analysis
	analysis frame.Analysis

	next     Report // being gathered
	reported time.Time
	cpu      time.Duration // the processor time that has been counted

	seed    maphash.Seed
	hash    uint64
	changed time.Time // when the hash last changed
}

// connect runs one connection, and returns why it ended.
func (c *server) connect() error {
	others := openSockets()
	video, err := c.open()
	if err != nil {
		return err
	}
	defer video.close()
	c.parent.Send(&Report{Kind: opened})
	conn := &connection{server: c, next: Report{Kind: Pictures}, video: video, sockets: openSockets().without(others), seed: maphash.MakeSeed(), cpu: processorTime()}
	conn.analysis.Around = conn.measure
	defer conn.analysis.Close()
	if err = conn.step(); err == nil {
		c.fruitless = 1
	}
	for err == nil {
		err = conn.step()
	}
	if err = video.explain(err); errors.Is(err, io.EOF) {
		return errors.New("the stream ended")
	}
	return err
}

// step takes the next picture.
func (c *connection) step() error {
	queued := c.sockets.readable()
	stamp, err := c.video.Next()
	if err != nil {
		return err
	}
	r, now := &c.next, time.Now()
	c.video.watchdog.feed(now)
	c.timeline.unstamped = c.video.Guessing()
	r.Offset, r.Lag = c.timeline.place(stamp, now, queued)
	if r.Lag > reconnectLag {
		return errors.New("this machine cannot decode the stream in real time")
	}
	if a := c.wanted.Load(); a != c.current {
		c.current = a
		c.analysis.Use(a.Bundle, a.Zones)
	}
	// When the machine falls behind, it first makes fewer preview images, and then drops frames.
	request := *c.preview.Load()
	if r.Lag > dropLag/2 {
		request.Rate = min(request.Rate, laggingImageRate)
	}
	r.Captured, r.Generation = now.Add(-r.Lag), c.current.Generation
	if r.Result, err = c.analysis.Take(c.video.Video, frame.Frame{Offset: r.Offset, Captured: r.Captured, Late: r.Lag > dropLag}, request); err != nil {
		return err
	}
	if r.Work.Frames++; r.Dropped {
		r.Work.Dropped++
	}
	if len(r.Windows) > 0 || r.Image != nil || now.Sub(c.reported) >= reportInterval {
		c.charge(&r.Work.Capture)
		c.parent.Send(r)
		r.Work, c.reported = Work{}, now
	}
	return nil
}

// measure wraps the analysis of a picture, to note its size, whether it has changed, and what it costs.
func (c *connection) measure(p *vision.Picture, analyse func()) {
	r := &c.next
	r.Width, r.Height = p.Upright()
	c.compare(p, time.Now())
	c.charge(&r.Work.Capture)
	analyse()
	c.charge(&r.Work.Analysis)
}

// compare notes for how long the picture has been identical. It hashes only a few rows, since a working
// sensor's noise changes every row.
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
