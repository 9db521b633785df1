// Package child runs a sub-command of this same program as a child process, so
// that a hang, a crash or a leak in a decoder or a training harms nothing else.
//
// The parent sends orders down one pipe and the child sends reports up another,
// as gob values. Both sides are one binary, so the messages need no versions.
// [Start] is the parent's side, and [Connect] the child's.
package child

import (
	"bufio"
	"context"
	"encoding/gob"
	"errors"
	"io"
	"os"
	"os/exec"
	"regexp"
	"runtime"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/kinetrace/kinetrace/vision/pose/modelfile"
)

// The child's descriptors, after the standard three. Orders come on standard
// input. Libraries print to standard output and error, so those lead nowhere.
const (
	reportsDescriptor = 3 + iota
	crashDescriptor
)

// startLimit is how long a child may take to load its libraries.
const startLimit = time.Minute

// inherited matches the environment variables that a child needs. Any other may hold a secret.
var inherited = regexp.MustCompile(`^(PATH|HOME|TMPDIR|KINETRACE_MODELS|XDG_DATA_HOME|(DY)?LD_\w+|OPENCV_\w+|SSL_CERT_(FILE|DIR)|GODEBUG|GORACE|GOCOVERDIR)=`)

// environment lets a child find the pose network where its parent does. Only the parent
// downloads that, since the address of a mirror or a proxy may hold a password.
func environment() []string {
	kept := slices.DeleteFunc(os.Environ(), func(v string) bool { return !inherited.MatchString(v) })
	return append(kept, modelfile.MirrorVariable+"="+modelfile.Off)
}

// Options says how to start a child.
type Options struct {
	// Args must name a sub-command that calls [Connect].
	Args []string
	// Env is added to the few variables that the child inherits.
	Env []string
	// Niceness lowers the child's priority, as in nice(1).
	Niceness int
}

// Process is a child as its parent sees it. One goroutine may send while another receives.
type Process[Order, Report any] struct {
	command *exec.Cmd
	orders  io.WriteCloser
	reports *os.File
	decoder *gob.Decoder
	crash   chan string // the first line of a panic or a fault, or ""
}

// Start returns once the child is ready for orders. The child is killed when ctx
// ends, and [Process.End] must be called in any case.
func Start[Order, Report any](ctx context.Context, o Options) (*Process[Order, Report], error) {
	p := &Process[Order, Report]{crash: make(chan string, 1)}
	if err := p.spawn(ctx, o); err != nil {
		return nil, err
	}
	if o.Niceness > 0 {
		// Linux gives each thread its own priority, and the process group reaches them all.
		_ = syscall.Setpriority(syscall.PRIO_PGRP, p.command.Process.Pid, o.Niceness) // refused if it is lower already
	}
	if p.reports.SetReadDeadline(time.Now().Add(startLimit)) != nil || p.decoder.Decode(new(ready)) != nil {
		return nil, errors.New(p.End())
	}
	return p, nil
}

// ready is the child's first message.
type ready bool

// executable names this program, on Linux even after an upgrade has replaced its file.
func executable() (string, error) {
	if runtime.GOOS == "linux" {
		return "/proc/self/exe", nil
	}
	return os.Executable()
}

func (p *Process[_, _]) spawn(ctx context.Context, o Options) (err error) {
	path, err := executable()
	if err != nil {
		return err
	}
	c := exec.CommandContext(ctx, path, o.Args...)
	c.Args[0], c.Env = os.Args[0], slices.Concat(environment(), o.Env)
	// In a process group of its own, a child does not get a terminal's Ctrl-C.
	c.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	var ours []*os.File
	defer func() {
		if closeAll(c.ExtraFiles); err != nil {
			closeAll(ours)
		}
	}()
	for range 2 {
		read, write, err := os.Pipe()
		if err != nil {
			return err
		}
		ours, c.ExtraFiles = append(ours, read), append(c.ExtraFiles, write)
	}
	p.command, p.reports, p.decoder = c, ours[0], gob.NewDecoder(ours[0])
	if p.orders, err = c.StdinPipe(); err != nil {
		return err
	}
	if err := c.Start(); err != nil {
		return err
	}
	go func() {
		defer ours[1].Close()
		line, _ := bufio.NewReader(ours[1]).ReadString('\n') // there is none unless it crashes
		p.crash <- strings.TrimSpace(line)
	}()
	return nil
}

func closeAll(files []*os.File) {
	for _, f := range files {
		_ = f.Close()
	}
}

// Send sends an order. It uses a new encoder each time, since an encoder keeps a
// buffer as large as its largest message, and an order may hold a bundle.
func (p *Process[Order, _]) Send(o Order) error { return gob.NewEncoder(p.orders).Encode(o) }

// Dismiss closes the pipe of orders, which tells the child to exit.
func (p *Process[_, _]) Dismiss() { _ = p.orders.Close() }

// Receive returns the next report. At the deadline, which may be zero for none,
// it returns os.ErrDeadlineExceeded.
func (p *Process[_, Report]) Receive(deadline time.Time) (r Report, err error) {
	if err := p.reports.SetReadDeadline(deadline); err != nil {
		return r, err
	}
	err = p.decoder.Decode(&r)
	return r, err
}

// End kills the child if it is alive, waits for it, and says how it ended.
func (p *Process[_, _]) End() string {
	_ = p.command.Process.Kill() // fails only if it has gone
	_ = p.command.Wait()         // its state says the same
	_ = p.reports.Close()
	if crash := <-p.crash; crash != "" {
		return crash
	}
	return p.command.ProcessState.String()
}
