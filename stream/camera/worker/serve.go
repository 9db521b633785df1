package worker

import (
	"bufio"
	"context"
	"encoding/gob"
	"errors"
	"io"
	"os"
	"os/signal"
	"runtime/debug"
	"sync/atomic"
	"syscall"
	"time"

	"github.com/kinetrace/kinetrace/model/bundle"
	"github.com/kinetrace/kinetrace/stream/camera/preview"
	"github.com/kinetrace/kinetrace/stream/wait"
)

// child is the state of the child process.
type child struct {
	input    Input
	refusals int
	analysis atomic.Pointer[Analysis]
	preview  atomic.Pointer[preview.Request]
	// prompt says that the last connection with pictures gave its first within the time-out.
	prompt atomic.Bool
	// reports is safe for concurrent use.
	reports *gob.Encoder
}

// Serve is the whole life of a child. It returns when the parent has gone, and
// the process must then exit, since capture may be stuck in the decoder.
func Serve() error {
	// A service's stop signals all its processes. The parent must act first, for
	// events to end with the right reason.
	signal.Ignore(os.Interrupt, syscall.SIGTERM)
	c := &child{reports: gob.NewEncoder(os.NewFile(reportsDescriptor, "reports"))}
	crashes := os.NewFile(crashDescriptor, "crashes")
	if debug.SetCrashOutput(crashes, debug.CrashOptions{}) != nil || c.reports.Encode(Report{Kind: started}) != nil {
		return errors.New("only a running recognizer can use this command")
	}
	for orders := bufio.NewReader(os.Stdin); ; {
		if err := c.obey(orders); errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return err
		}
		debug.FreeOSMemory() // the bundle's encoded copies
	}
}

// obey carries out the next order.
func (c *child) obey(orders *bufio.Reader) error {
	var o order
	if err := gob.NewDecoder(orders).Decode(&o); err != nil {
		return err
	}
	if a := o.Analysis; a != nil {
		b, err := bundle.Decode(a.Bundle)
		if err != nil {
			return err
		}
		c.analysis.Store(&Analysis{a.Generation, b, a.Zones})
	}
	c.preview.Store(&o.Preview)
	if o.Input != nil {
		c.input, c.refusals = *o.Input, o.Refusals
		go c.capture()
	}
	return nil
}

// capture connects again and again, until a login is refused.
func (c *child) capture() {
	var backoff wait.Backoff
	for {
		began := time.Now()
		end := failure(c.connect())
		if c.report(&end); end.Kind == Refused {
			return
		}
		if time.Since(began) >= time.Second {
			backoff.Reset()
		}
		backoff.Wait(context.Background())
	}
}

func (c *child) report(r *Report) {
	_ = c.reports.Encode(r) // fails only once the parent has gone, which Serve sees
}
