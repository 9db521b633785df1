package main

import (
	"bufio"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/kinetrace/kinetrace/internal/testkit/blackbox"
	"github.com/kinetrace/kinetrace/internal/testkit/rtspcamera"
	"github.com/kinetrace/kinetrace/stream/link"
	"github.com/kinetrace/kinetrace/stream/message"
	"github.com/kinetrace/kinetrace/stream/natstest"
	"github.com/kinetrace/kinetrace/stream/subscribe"
	"github.com/kinetrace/kinetrace/vision/capture/capturetest"
)

func TestABadFileFailsTheRunAndTheOthersStillPlay(t *testing.T) {
	a := setUp(t)
	args := []string{"--config", newSite(t, a).path, natstest.File(t, []byte{1, 2, 3})}
	for range 2 {
		args = append(args, filepath.Join(t.TempDir(), "hall.mp4"))
		must(t, os.Symlink(a.show.path, args[len(args)-1]))
	}
	r := start(t, args...)
	if err := r.Wait(); err == nil || !strings.Contains(err.Error(), "exit status 1") {
		t.Errorf("the run ended with %v", err)
	}
	contains(t, r.Log.String(), args[2]+": not a video", "camera=hall-2 file="+args[4])
	for _, name := range []string{"hall", "hall-2"} {
		if all := r.Messages(); states(all, name) != "online ended" || len(of(all, name, message.Start)) == 0 {
			t.Errorf("%s was %q, with starts %v", name, states(all, name), of(all, name, message.Start))
		}
	}
	if _, err := os.Stat(filepath.Join(filepath.Dir(args[1]), "state")); err == nil {
		t.Error("a run on files made a state folder")
	}
}

func TestAnIncompleteResultDoesNotLookComplete(t *testing.T) {
	a := setUp(t)
	args := []string{"--config", newSite(t, a).path}
	for i := range 200 {
		args = append(args, fmt.Sprintf("c%d=%s", i, a.show.path))
	}
	r := start(t, args...)
	r.awaitState("c0", message.Ended)
	must(t, r.Signal(os.Interrupt))
	if err := r.Wait(); err == nil || !strings.Contains(err.Error(), "exit status 1") {
		t.Errorf("the interrupted run ended with %v", err)
	}
	contains(t, r.Log.String(), "interrupted, so the result is incomplete", " of 200 files were played to their end")

	half := capturetest.FFmpeg(t, a.waving.path, "-i IN -c copy -movflags faststart", "half.mp4")
	capturetest.Edit(t, half, func(data []byte) []byte { return data[:len(data)/2] })
	status, out, log := execute(t, "run", "--config", args[1], half)
	contains(t, log, half, "incomplete", "may be truncated")
	checked, _, _ := execute(t, "check", half)
	if contains(t, out, "waving"); status != 1 || checked != 1 {
		t.Errorf("on half a file, run ended with %d and check with %d", status, checked)
	}
}

func TestARawVideoIsNeverPlayedAtAGuessedRate(t *testing.T) {
	a := setUp(t)
	config := newSite(t, a).path
	timed := capturetest.FFmpeg(t, a.show.path, "-i IN -r 10 -c:v libx265 -preset ultrafast -x265-params log-level=none:pools=none:vui-timing-info=0", "a.mkv")
	raw := capturetest.FFmpeg(t, timed, "-i IN -c copy", "a.hevc")
	for _, command := range []string{"run", "check"} {
		status, out, log := execute(t, command, "--config", config, raw)
		if contains(t, out+log, raw, "--fps"); status != 1 || command == "run" && strings.Contains(out, "start") {
			t.Errorf("%s ended with %d, and printed %q", command, status, out)
		}
	}
	events := func(args ...string) (all []string) {
		_, out, _ := execute(t, append([]string{"run", "--json", "--config"}, args...)...)
		for _, m := range of(decodeLines(t, out), "a", message.Start) {
			all = append(all, fmt.Sprint(m.Label, m.Offset))
		}
		return all
	}
	want, flag, key := events(config, timed), events(config, "--fps", "10", raw), events(newSite(t, a, line("a", raw, "fps: 10")).path)
	if len(want) < 2 || !slices.Equal(flag, want) || !slices.Equal(key, want) {
		t.Errorf("with timestamps the events are %v, with the flag %v, and with the key %v", want, flag, key)
	}
}

func TestMistakesAreReportedBeforeAnythingIsPublished(t *testing.T) {
	a := setUp(t)
	for _, c := range []struct {
		args   string
		status int
		says   string
	}{
		{"run --bundle BUNDLE", 2, "give a SOURCE"},
		{"run --bundle missing.bundle VIDEO", 1, "missing.bundle"},
		{"run --bundle BUNDLE VIDEO missing.mp4", 1, "missing.mp4: no such file"},
		{"run --bundle BUNDLE a=VIDEO a=VIDEO", 2, `two sources are named "a"`},
		{"run --bundle BUNDLE rtsp:/me:s3cr3t@127.0.0.1/", 2, "neither a file nor a URL"},
		{"run --bundle BUNDLE --http 80 VIDEO", 2, "host:port"},
		{"run rtsp://admin:1234#s3cr3t@127.0.0.1/", 2, "percent-encode"},
		{"run --rotate 45 VIDEO", 2, "--rotate: it must be 0, 90"},
		{"run --fps 0.1 VIDEO", 2, "--fps: 0.1 frames a second"},
		{"run --fps 10", 2, "are for a SOURCE"},
		{"watch --since soon", 2, "soon"},
		{"camera-worker", 1, "only a running recognizer"},
	} {
		args := strings.Fields(strings.NewReplacer("VIDEO", a.still.path, "BUNDLE", a.bundle).Replace(c.args))
		if status, out, log := execute(t, args...); status != c.status || out != "" || !strings.Contains(log, c.says) {
			t.Errorf("%s ended with %d, printed %q and said %q", c.args, status, out, log)
		}
	}
}

func TestAFileInRealTimeHasHeartbeatsAndEndsItsEventsOnASignal(t *testing.T) {
	a := setUp(t)
	r := start(t, "--bundle", a.bundle, "--nats", natstest.Run(t).URL(), "--realtime", "hall="+a.waving.path)
	natstest.Await(t, "a heartbeat", func() bool { return len(of(r.Messages(), "hall", message.Status)) > 1 })
	r.awaitEvent("hall")
	r.stop()
	r.awaitEnd("hall", message.Shutdown)
	if r.URL() != "" {
		t.Error("a run on files opened an HTTP port")
	}
}

func TestAClosedOutputStopsTheRunAndLosesNoEnd(t *testing.T) {
	a := setUp(t)
	server := natstest.Run(t)
	command := exec.CommandContext(t.Context(), program, "run", "--json", "--bundle", a.bundle, "--nats", server.URL(), "--realtime", a.waving.path)
	out, err := command.StdoutPipe()
	must(t, err)
	must(t, command.Start())
	for lines := bufio.NewScanner(out); lines.Scan() && !strings.Contains(lines.Text(), `"start"`); {
	}
	must(t, out.Close())
	err = command.Wait()
	stored := natstest.Stored(t, server.URL())
	if flaws := blackbox.Audit(nil, stored); command.ProcessState.ExitCode() != 1 || len(stored) < 2 || flaws != (blackbox.Flaws{}) {
		t.Errorf("the run ended with %v, and stored %d messages with %+v", err, len(stored), flaws)
	}
}

func TestABlockedOutputStallsNoCamera(t *testing.T) {
	a := setUp(t)
	server := natstest.Run(t)
	s := newSite(t, a)
	s.nats = "url: '" + server.URL() + "'"
	s.write(entry("door", rtspcamera.NewCamera(t, a.waving.clip, rtspcamera.Working)))
	unread, full, err := os.Pipe()
	must(t, err)
	defer unread.Close()
	go func() { _, _ = full.Write(make([]byte, 4<<20)) }() // until the pipe is closed
	command := exec.CommandContext(t.Context(), program, "run", "--json", "--config", s.path)
	command.Stdout, command.Stderr = full, full
	natstest.CreateStream(t, server.URL(), time.Minute)
	watcher := natstest.Watch(t, subscribe.Options{Options: link.Options{URL: server.URL()}, Subject: "actions.door.event.*"}).Subscribed(1)
	must(t, command.Start())
	watcher.Received(2)
	must(t, command.Process.Signal(syscall.SIGTERM))
	must(t, command.Wait())
	if flaws := blackbox.Audit(nil, natstest.Stored(t, server.URL())); flaws != (blackbox.Flaws{}) {
		t.Errorf("the stored events have %+v", flaws)
	}
}
