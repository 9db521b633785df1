package main

import (
	"bytes"
	"fmt"
	"os"
	"os/exec"
	"runtime"
	"syscall"
	"time"
)

// cost is the resource usage of a command, including its child processes.
type cost struct {
	cpu, wall time.Duration
	megabytes float64 // peak resident memory
	stdout    []byte
}

// command returns a command with some more variables in its environment.
func command(env []string, name string, args ...string) *exec.Cmd {
	c := exec.Command(name, args...)
	c.Env = append(os.Environ(), env...)
	return c
}

func measure(c *exec.Cmd) (cost, error) {
	var stdout, stderr bytes.Buffer
	c.Stdout, c.Stderr = &stdout, &stderr
	started := time.Now()
	if err := c.Run(); err != nil {
		return cost{}, fmt.Errorf("%v: %w\n%s", c, err, &stderr)
	}
	megabytes := float64(c.ProcessState.SysUsage().(*syscall.Rusage).Maxrss) / (1 << 10)
	if runtime.GOOS == "darwin" { // macOS reports bytes
		megabytes /= 1 << 10
	}
	return cost{c.ProcessState.UserTime() + c.ProcessState.SystemTime(), time.Since(started), megabytes, stdout.Bytes()}, nil
}

func ffmpeg(args ...string) *exec.Cmd {
	return exec.Command("ffmpeg", append([]string{"-v", "error", "-nostdin", "-y"}, args...)...)
}
