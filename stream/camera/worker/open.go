package worker

import (
	"errors"
	"sync/atomic"
	"time"

	"github.com/kinetrace/kinetrace/stream/camera/relay"
	"github.com/kinetrace/kinetrace/vision/capture"
)

var errStalled = errors.New("connected, but no picture comes")

// input is an open camera.
type input struct {
	*capture.Video
	// relay and watchdog are nil for a local camera.
	relay    *relay.Relay
	watchdog *watchdog
}

// open connects to the camera.
func (c *server) open() (in input, err error) {
	o := c.input
	if o.URL == "" {
		if in.Video, err = capture.OpenDevice(o.Device, o.Mode, o.FPS); err == nil {
			in.Correct(capture.Corrections{Turns: o.Turns})
		}
		return in, err
	}
	began := time.Now()
	in.relay, err = relay.Open(relay.Camera{URL: o.URL, Trust: o.Trust, UDP: o.UDP, Timeout: o.Timeout, Rate: o.FPS, Refusals: c.refusals})
	if err != nil {
		return in, err
	}
	in.watchdog = c.watch(in.relay, began)
	// OpenCV's time-out is set beyond the watchdog's, since it would interrupt FFmpeg in the middle of a packet.
	if in.Video, err = capture.OpenURL(in.relay.URL, in.relay.Options, 2*(o.Timeout+capture.KeyFrameWait)); err != nil {
		err = in.relay.Unopened(err)
		in.close()
		return in, err
	}
	in.Correct(o.Corrections)
	return in, nil
}

// explain returns the true cause of the decoder's error.
func (in input) explain(err error) error {
	if in.relay != nil && in.relay.Err() != nil {
		return in.relay.Err()
	}
	return err
}

func (in input) close() {
	if in.relay != nil {
		in.watchdog.stop()
		in.relay.Close()
	}
	if in.Video != nil {
		in.Close()
	}
}

// watchdog closes the relay of a camera that gives no picture in time, and
// reports while the first one is awaited.
type watchdog struct {
	began time.Time
	// fed is the time from began to the latest picture, or 0 before the first.
	fed          atomic.Int64
	ending, done chan struct{}
}

func (c *server) watch(r *relay.Relay, began time.Time) *watchdog {
	w := &watchdog{began: began, ending: make(chan struct{}), done: make(chan struct{})}
	// Some servers send nothing at all before a key frame, so silence must be waited out.
	// But after a fault a new connection is often quicker, so two in three tries are cut short.
	patient, first := c.fruitless%3 == 0, c.fruitless == 0
	go func() {
		defer close(w.done)
		for timeout, due := c.input.Timeout, c.input.Timeout; w.sleepUntil(due); {
			switch now, fed := time.Since(began), time.Duration(w.fed.Load()); {
			case fed > 0 && now < fed+timeout:
				due = fed + timeout
			case fed == 0 && !r.Answered():
				r.Fail(relay.NoAnswer(timeout))
				return
			case fed > 0 || now >= timeout+capture.KeyFrameWait || r.Silent() && !patient:
				r.Fail(errStalled)
				return
			default:
				c.parent.Send(waiting(r, first))
				due = min(now+timeout, timeout+capture.KeyFrameWait)
			}
		}
	}()
	return w
}

// waiting is the report of a connection that has brought no picture yet. Silence
// counts as a stall, except on a camera's first connection.
func waiting(r *relay.Relay, first bool) *Report {
	if r.Silent() && !first {
		return new(failure(errStalled))
	}
	return &Report{Kind: Waiting, Detail: "connected, and waiting for a key frame"}
}

// sleepUntil reports whether the watchdog is still wanted some time after it began.
func (w *watchdog) sleepUntil(due time.Duration) bool {
	select {
	case <-time.After(due - time.Since(w.began)):
		return true
	case <-w.ending:
		return false
	}
}

// feed notes a picture. A nil watchdog takes it too.
func (w *watchdog) feed(now time.Time) {
	if w != nil {
		w.fed.Store(int64(now.Sub(w.began)))
	}
}

func (w *watchdog) stop() {
	close(w.ending)
	<-w.done
}
