package child

import (
	"bufio"
	"encoding/gob"
	"errors"
	"os"
	"os/signal"
	"runtime/debug"
	"syscall"
)

// ErrNoParent is the error of a child's sub-command that a user has typed.
var ErrNoParent = errors.New("only a running recognizer can use this command")

// Parent is the parent as a child sees it.
type Parent[Order, Report any] struct {
	orders  *bufio.Reader
	reports *gob.Encoder
}

// Connect tells the parent that this process is ready. Its one error is [ErrNoParent].
func Connect[Order, Report any]() (*Parent[Order, Report], error) {
	// Stopping a service signals all its processes. The parent must act first, so
	// that it ends open events as shut down, and not as a lost camera's.
	signal.Ignore(os.Interrupt, syscall.SIGTERM)
	p := &Parent[Order, Report]{bufio.NewReader(os.Stdin), gob.NewEncoder(os.NewFile(reportsDescriptor, "reports"))}
	if debug.SetCrashOutput(os.NewFile(crashDescriptor, "crashes"), debug.CrashOptions{}) != nil || p.reports.Encode(ready(true)) != nil {
		return nil, ErrNoParent
	}
	return p, nil
}

// Receive returns the next order. It returns io.EOF once the parent has dismissed
// the child or has gone, however that came about. The process must then exit.
func (p *Parent[Order, _]) Receive() (o Order, err error) {
	err = gob.NewDecoder(p.orders).Decode(&o)
	return o, err
}

// Send sends a report. It is safe for concurrent use. It fails only once the
// parent has gone, which [Parent.Receive] reports, so it returns no error.
func (p *Parent[_, Report]) Send(r *Report) { _ = p.reports.Encode(r) }
