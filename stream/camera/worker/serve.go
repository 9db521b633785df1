package worker

import (
	"context"
	"errors"
	"io"
	"runtime/debug"
	"sync/atomic"
	"time"

	"github.com/kinetrace/kinetrace/model/bundle"
	"github.com/kinetrace/kinetrace/stream/camera/preview"
	"github.com/kinetrace/kinetrace/stream/child"
	"github.com/kinetrace/kinetrace/stream/wait"
)

// server is the state of the child process.
type server struct {
	parent   *child.Parent[order, Report]
	input    Input
	refusals int
	// wanted and preview hold the parent's latest orders.
	wanted  atomic.Pointer[Analysis]
	preview atomic.Pointer[preview.Request]
	// fruitless counts the connections that have stalled since the last picture. A connection with
	// pictures sets it to 1, so it is 0 only until the first picture or stall.
	fruitless int
}

// Serve is the main function of a child. It returns when the parent has gone, and
// the process must then exit, since capture may be stuck in the decoder.
func Serve() error {
	parent, err := child.Connect[order, Report]()
	if err != nil {
		return err
	}
	for c := (&server{parent: parent}); ; {
		if err := c.obey(); errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return err
		}
		debug.FreeOSMemory() // the bundle's encoded copies
	}
}

// obey carries out the next order.
func (c *server) obey() error {
	o, err := c.parent.Receive()
	if err != nil {
		return err
	}
	if a := o.Analysis; a != nil {
		b, err := bundle.Decode(a.Bundle)
		if err != nil {
			return err
		}
		b.DropFile()
		c.wanted.Store(&Analysis{a.Generation, b, a.Zones})
	}
	request := o.Preview // a pointer into the order would keep its bundle's bytes alive
	c.preview.Store(&request)
	if o.Input != nil {
		c.input, c.refusals = *o.Input, o.Refusals
		go c.capture()
	}
	return nil
}

// capture connects again and again, until a login is refused.
func (c *server) capture() {
	var backoff wait.Backoff
	for {
		began := time.Now()
		end := failure(c.connect())
		if end.Kind == Stalled {
			c.fruitless++
		}
		if c.parent.Send(&end); end.Kind == Refused {
			return
		}
		if time.Since(began) >= time.Second {
			backoff.Reset()
		}
		backoff.Wait(context.Background())
	}
}
