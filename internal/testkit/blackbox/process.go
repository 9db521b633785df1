// Package blackbox runs a recognizer as a process and observes it from outside, for tests and for
// the soak. Its process statistics need Linux.
package blackbox

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"regexp"
	"slices"
	"sync"

	"github.com/prometheus/common/expfmt"
	"github.com/prometheus/common/model"
	"github.com/prometheus/procfs"

	"github.com/kinetrace/kinetrace/stream/camera/worker"
	"github.com/kinetrace/kinetrace/stream/message"
	"github.com/kinetrace/kinetrace/stream/natstest"
)

// Process is a running "recognizer run --json".
type Process struct {
	// Log is its standard error.
	Log natstest.Log

	command *exec.Cmd
	done    chan struct{}

	mu       sync.Mutex
	messages []*message.Message
	err      error
}

// Start starts a command, which is killed when ctx ends. It keeps the printed
// messages that keep accepts.
func Start(ctx context.Context, keep func(*message.Message) bool, program string, args ...string) (*Process, error) {
	p := &Process{command: exec.CommandContext(ctx, program, args...), done: make(chan struct{})}
	p.command.Stderr = &p.Log
	out, err := p.command.StdoutPipe()
	if err != nil {
		return nil, err
	}
	if err := p.command.Start(); err != nil {
		return nil, err
	}
	go func() {
		defer close(p.done)
		for lines := bufio.NewReader(out); ; {
			line, err := lines.ReadBytes('\n')
			if err != nil {
				break // a kill may cut the last line short
			}
			m, err := message.Decode(line)
			p.mu.Lock()
			if p.err = errors.Join(p.err, err); err == nil && keep(m) {
				p.messages = append(p.messages, m)
			}
			p.mu.Unlock()
		}
		p.err = errors.Join(p.err, p.command.Wait())
	}()
	return p, nil
}

// Messages returns the messages that have been printed so far.
func (p *Process) Messages() []*message.Message {
	p.mu.Lock()
	defer p.mu.Unlock()
	return slices.Clip(p.messages)
}

// Status returns a camera's latest status, or an empty one.
func (p *Process) Status(camera string) *message.Message {
	for _, m := range slices.Backward(p.Messages()) {
		if m.Type == message.Status && m.Camera == camera {
			return m
		}
	}
	return &message.Message{}
}

// Signal sends a signal.
func (p *Process) Signal(s os.Signal) error { return p.command.Process.Signal(s) }

// Wait waits for the process to exit. It also returns an error if a printed line was not a message.
func (p *Process) Wait() error {
	<-p.done
	return p.err
}

var listening = regexp.MustCompile(`http=(http://\S+)`)

// URL returns the address of its HTTP listener, or "" before that is logged.
func (p *Process) URL() string {
	if found := listening.FindStringSubmatch(p.Log.String()); found != nil {
		return found[1]
	}
	return ""
}

var signingIn = regexp.MustCompile(`/#token=(\w+)`)

// Token returns the token in the logged link to the web page, or "" if there is none.
func (p *Process) Token() string {
	if found := signingIn.FindStringSubmatch(p.Log.String()); found != nil {
		return found[1]
	}
	return ""
}

// Metrics returns each counter and gauge, summed over its labels.
func (p *Process) Metrics() (map[string]float64, error) {
	response, err := http.Get(p.URL() + "/metrics")
	if err != nil {
		return nil, err
	}
	defer response.Body.Close()
	parser := expfmt.NewTextParser(model.UTF8Validation)
	families, err := parser.TextToMetricFamilies(response.Body)
	sums := map[string]float64{}
	for name, family := range families {
		for _, m := range family.GetMetric() {
			sums[name] += m.GetCounter().GetValue() + m.GetGauge().GetValue()
		}
	}
	return sums, err
}

// Family returns the process, and its workers by their cameras' subject tokens.
func (p *Process) Family() (parent procfs.Proc, workers map[string]procfs.Proc, err error) {
	if parent, err = procfs.NewProc(p.command.Process.Pid); err != nil {
		return parent, nil, err
	}
	all, err := procfs.AllProcs()
	workers = map[string]procfs.Proc{}
	for _, proc := range all {
		if stat, err := proc.Stat(); err == nil && stat.PPID == parent.PID {
			if args, _ := proc.CmdLine(); slices.Contains(args, worker.Command) {
				workers[args[len(args)-1]] = proc
			}
		}
	}
	return parent, workers, err
}

// Usage is the resource usage of a set of processes.
type Usage struct {
	// Megabytes is the proportional set size. Own is the part of it that is not backed by files,
	// and so does not depend on what else is running.
	Megabytes, Own       float64
	Descriptors, Threads int
}

// Measure adds up the usage of processes.
func Measure(procs ...procfs.Proc) (u Usage, err error) {
	for _, proc := range procs {
		memory, err1 := proc.ProcSMapsRollup()
		descriptors, err2 := proc.FileDescriptorsLen()
		stat, err3 := proc.Stat()
		if err := errors.Join(err1, err2, err3); err != nil {
			return u, fmt.Errorf("process %d: %w", proc.PID, err)
		}
		u = Usage{
			u.Megabytes + float64(memory.Pss)/1e6, u.Own + float64(memory.Anonymous)/1e6,
			u.Descriptors + descriptors, u.Threads + stat.NumThreads,
		}
	}
	return u, nil
}
