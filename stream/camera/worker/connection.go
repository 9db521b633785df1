package worker

import (
	"errors"
	"hash/maphash"
	"io"
	"syscall"
	"time"

	"github.com/kinetrace/kinetrace/stream"
	"github.com/kinetrace/kinetrace/stream/camera/preview"
	"github.com/kinetrace/kinetrace/stream/detect"
	"github.com/kinetrace/kinetrace/stream/observe"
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
	// laggingShotRate, in shots a second, still gives each event of a camera that lags a clip.
	laggingShotRate = 2
)

// connection analyses the pictures of one connection to a camera.
type connection struct {
	*child
	video    input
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
	video, err := c.open()
	if err != nil {
		return err
	}
	defer video.close()
	c.report(&Report{Kind: opened})
	conn := &connection{child: c, video: video, sockets: openSockets().without(others), seed: maphash.MakeSeed(), cpu: processorTime()}
	defer conn.shots.Close()
	if err = conn.step(); err == nil {
		c.prompt.Store(time.Since(began) < c.input.Timeout)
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
	if r.Lag > dropLag/2 {
		c.shots.Request.Rate = min(c.shots.Request.Rate, laggingShotRate)
	}
	r.Shot = c.shots.Take(c.video.Video, r.Offset, now.Add(-r.Lag))
	if len(r.Windows) > 0 || r.Shot != nil || now.Sub(c.reported) >= reportInterval {
		c.charge(&r.Work.Capture)
		r.Kind, r.Captured, r.Generation, r.Drift = Pictures, now.Add(-r.Lag), c.current.Generation, c.analyzer.Drift()
		r.Blindness, r.Judged = c.analyzer.Blindness()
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
	r.Width, r.Height = p.Upright()
	c.analyzer.Push(p, r.Offset, func(o *observe.Observation, ws *detect.Windows) {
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
