// Command soak runs a recognizer on many cameras from MediaMTX, injects faults,
// and prints what it measured. All of it stays on loopback. It needs Linux.
// "make soak" runs it.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"os/signal"
	"syscall"
	"time"

	"github.com/kinetrace/kinetrace/stream/camera"
)

type settings struct {
	program, mediamtx string
	cameras           int
	duration          time.Duration
	faults            bool
}

func main() {
	var s settings
	flag.StringVar(&s.program, "recognizer", "bin/recognizer", "the program")
	flag.IntVar(&s.cameras, "cameras", 16, "cameras of 640x360 at 25 fps")
	flag.DurationVar(&s.duration, "duration", 30*time.Minute, "how long to run")
	flag.BoolVar(&s.faults, "faults", true, "inject faults")
	flag.Parse()
	if err := s.run(); err != nil {
		fmt.Fprintln(os.Stderr, "soak:", err)
		os.Exit(1)
	}
}

func (s settings) run() (err error) {
	if s.cameras < 1 || s.cameras > camera.MaxCameras || s.duration < 10*time.Second {
		return fmt.Errorf("give 1 to %d cameras, and a duration of at least 10s", camera.MaxCameras)
	}
	if s.mediamtx, err = exec.LookPath("mediamtx"); err != nil {
		return errors.New("mediamtx is not on PATH: get it from https://github.com/bluenviron/mediamtx/releases, or with 'conda install -c conda-forge mediamtx'")
	}
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	r := &rig{settings: s}
	defer r.close()
	fmt.Println("Training a bundle and rendering the cameras' video.")
	if err := r.open(ctx); err != nil {
		return err
	}
	return r.soak(ctx)
}
