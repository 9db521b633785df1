package worker

import (
	"bufio"
	"context"
	"encoding/gob"
	"io"
	"os"
	"os/exec"
	"regexp"
	"runtime"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/kinetrace/kinetrace/stream/message"
)

// process is a child, as its parent sees it.
type process struct {
	command *exec.Cmd
	orders  io.WriteCloser
	reports *os.File
	decoder *gob.Decoder
	crash   chan string // the first line of a panic or a fault, or ""
}

// inherited matches the variables that a child needs. Any other may be a secret.
var inherited = regexp.MustCompile(`^(PATH|HOME|TMPDIR|(DY)?LD_\w+|OPENCV_\w+|SSL_CERT_(FILE|DIR)|GODEBUG|GORACE|GOCOVERDIR)=`)

// frugal keeps a child to one working thread, one malloc arena and a small heap.
var frugal = []string{"GOMAXPROCS=1", "GOGC=10", "MALLOC_ARENA_MAX=1", "OMP_NUM_THREADS=1", "OPENBLAS_NUM_THREADS=1"}

// executable names this program, on Linux even after an upgrade has replaced its file.
func executable() (string, error) {
	if runtime.GOOS == "linux" {
		return "/proc/self/exe", nil
	}
	return os.Executable()
}

// Self returns a command that runs this program with none of its secrets, in a
// process group of its own. It is killed when ctx ends.
func Self(ctx context.Context, args ...string) (*exec.Cmd, error) {
	path, err := executable()
	if err != nil {
		return nil, err
	}
	command := exec.CommandContext(ctx, path, args...)
	command.Args[0], command.Env = os.Args[0], slices.DeleteFunc(os.Environ(), func(v string) bool { return !inherited.MatchString(v) })
	// In a group of its own, a child is out of the reach of a terminal's Ctrl-C.
	command.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	return command, nil
}

// spawn starts a child, which is killed when ctx ends.
func spawn(ctx context.Context, name string) (_ *process, err error) {
	command, err := Self(ctx, Command, "--", message.Token(name))
	if err != nil {
		return nil, err
	}
	command.Env = append(command.Env, frugal...)
	var ours []*os.File
	defer func() {
		closeAll(command.ExtraFiles)
		if err != nil {
			closeAll(ours)
		}
	}()
	for range 2 {
		read, write, err := os.Pipe()
		if err != nil {
			return nil, err
		}
		ours, command.ExtraFiles = append(ours, read), append(command.ExtraFiles, write)
	}
	p := &process{command: command, reports: ours[0], decoder: gob.NewDecoder(ours[0]), crash: make(chan string, 1)}
	if p.orders, err = command.StdinPipe(); err != nil {
		return nil, err
	}
	if err := command.Start(); err != nil {
		return nil, err
	}
	go func() {
		defer ours[1].Close()
		line, _ := bufio.NewReader(ours[1]).ReadString('\n') // there is none unless it crashes
		p.crash <- strings.TrimSpace(line)
	}()
	return p, nil
}

func closeAll(files []*os.File) {
	for _, f := range files {
		_ = f.Close()
	}
}

// send uses a new encoder each time, since one keeps a buffer the size of a bundle.
func (p *process) send(o order) error { return gob.NewEncoder(p.orders).Encode(o) }

// receive returns the next report, or os.ErrDeadlineExceeded.
func (p *process) receive(limit time.Duration) (r Report, err error) {
	if err := p.reports.SetReadDeadline(time.Now().Add(limit)); err != nil {
		return r, err
	}
	err = p.decoder.Decode(&r)
	return r, err
}

// end kills the child if it lives, releases it, and says how it ended.
func (p *process) end() string {
	_ = p.command.Process.Kill() // fails only if it has gone
	_ = p.command.Wait()         // its state says the same
	_ = p.reports.Close()
	if crash := <-p.crash; crash != "" {
		return crash
	}
	return p.command.ProcessState.String()
}
