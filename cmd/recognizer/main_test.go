package main

import (
	"errors"
	"flag"
	"fmt"
	"image"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"syscall"
	"testing"

	"github.com/google/renameio/v2"

	"github.com/kinetrace/kinetrace/internal/scene"
	"github.com/kinetrace/kinetrace/internal/testkit/blackbox"
	"github.com/kinetrace/kinetrace/internal/testkit/fixture"
	"github.com/kinetrace/kinetrace/internal/testkit/rtspcamera"
	"github.com/kinetrace/kinetrace/stream/message"
	"github.com/kinetrace/kinetrace/stream/natstest"
)

var (
	must = natstest.Must
	// shared is a folder for what all tests use, and program this binary.
	shared, program string
)

// TestMain makes this binary the recognizer when it is given a sub-command, so
// the race detector also covers the processes that the tests start.
func TestMain(m *testing.M) {
	natstest.ServeIfAsked()
	if len(os.Args) > 1 && !strings.HasPrefix(os.Args[1], "-test.") {
		main()
	}
	os.Exit(runTests(m))
}

func runTests(m *testing.M) int {
	var err error
	if program, err = os.Executable(); err == nil {
		shared, err = os.MkdirTemp("", "kinetrace-test-")
	}
	defer os.RemoveAll(shared)
	// The tests mostly wait for video in real time, so more can run than there are cores.
	if err = errors.Join(err, os.Setenv("CAMERA_PASSWORD", rtspcamera.Password), flag.Set("test.parallel", "10")); err != nil {
		fmt.Fprintln(os.Stderr, err)
		return 1
	}
	return m.Run()
}

// video is a scene, as a file and as a camera's clip.
type video struct {
	path string
	clip *rtspcamera.H264Video
}

// assets are made once.
type assets struct {
	bundle string
	// Waving has long events, wide is the same at another size, and nothing moves in still.
	show, waving, wide, still video
}

var makeAssets = sync.OnceValues(func() (*assets, error) {
	a := &assets{bundle: filepath.Join(shared, "actions.bundle")}
	b, err := fixture.Bundle()
	if err == nil {
		err = b.Save(a.bundle)
	}
	still := fixture.Show(fixture.Size)
	still.Performances, still.Seconds = nil, 4
	for v, s := range map[*video]scene.Scene{&a.show: fixture.Show(fixture.Size), &a.waving: fixture.Waving(fixture.Size), &a.wide: fixture.Waving(image.Pt(240, 180)), &a.still: still} {
		if v.path = filepath.Join(shared, fmt.Sprintf("%d-pixels-%d-frames.mp4", s.Size.X, s.Frames())); err == nil {
			err = fixture.Encode(s, v.path)
		}
		if err == nil {
			v.clip, err = rtspcamera.ReadH264(v.path)
		}
	}
	return a, err
})

// setUp makes a test parallel, and returns the assets.
func setUp(t *testing.T) *assets {
	t.Helper()
	a, err := makeAssets()
	must(t, err)
	t.Parallel()
	return a
}

// site is a config, with a state folder and ports of its own.
type site struct {
	t            *testing.T
	path, bundle string
	nats         string // the section's content
}

func newSite(t *testing.T, a *assets, cameras ...string) *site {
	s := &site{t: t, path: filepath.Join(t.TempDir(), "cameras.yaml"), bundle: a.bundle, nats: "listen: '127.0.0.1:0'"}
	s.write(cameras...)
	return s
}

func (s *site) write(cameras ...string) {
	s.t.Helper()
	text := fmt.Sprintf("bundle: %s\nstate_dir: state\nnats: {%s}\nhttp: {listen: '127.0.0.1:0'}\ncameras:\n%s", s.bundle, s.nats, strings.Join(cameras, ""))
	must(s.t, renameio.WriteFile(s.path, []byte(text), 0o600))
}

// entry is a camera's line in a config.
func entry(name string, c *rtspcamera.Camera, more ...string) string {
	return fmt.Sprintf("  - {name: %s, source: '%s', user: %s, password: '${CAMERA_PASSWORD}', %s}\n", name, c.URL(), rtspcamera.User, strings.Join(more, ", "))
}

// running is a recognizer that is killed at the end of its test.
type running struct {
	*blackbox.Process
	t *testing.T
}

func start(t *testing.T, args ...string) running {
	t.Helper()
	return startProgram(t, program, args...)
}

func startProgram(t *testing.T, program string, args ...string) running {
	t.Helper()
	return startLine(t, append([]string{program, "run", "--json"}, args...))
}

func startLine(t *testing.T, line []string) running {
	t.Helper()
	p, err := blackbox.Start(t.Context(), func(*message.Message) bool { return true }, line[0], line[1:]...)
	must(t, err)
	t.Cleanup(func() {
		_ = p.Wait() // a test that cares has asked
		if log := p.Log.String(); strings.Contains(log, "s3cr3t") || strings.Contains(log, "DATA RACE") || t.Failed() {
			t.Errorf("the log:\n%s", log)
		}
	})
	return running{p, t}
}

func (s *site) start() running { return start(s.t, "--config", s.path) }

// stop stops it as a service is stopped, and returns all that it printed.
func (r running) stop() []*message.Message {
	r.t.Helper()
	must(r.t, r.Signal(syscall.SIGTERM))
	must(r.t, r.Wait())
	all := r.Messages()
	events := natstest.Where(all, func(m *message.Message) bool { return m.Type.IsEvent() && m.Reason != message.Recovered })
	if flaws := blackbox.Audit(nil, events); flaws != (blackbox.Flaws{}) {
		r.t.Errorf("the printed events have %+v", flaws)
	}
	offsets := map[string]float64{}
	for _, m := range all {
		if m.Reason == message.Recovered {
			continue
		}
		if m.Offset < offsets[m.Camera] || strings.Contains(m.Detail, "s3cr3t") {
			r.t.Errorf("after offset %v came %+v", offsets[m.Camera], m)
		}
		offsets[m.Camera] = m.Offset
	}
	return all
}

func (r running) awaitState(camera string, state message.State) *message.Message {
	r.t.Helper()
	var status *message.Message
	natstest.Await(r.t, camera+" to be "+string(state), func() bool { status = r.Status(camera); return status.State == state })
	return status
}

// awaitEvent waits until a camera has an open event, and returns its id.
func (r running) awaitEvent(camera string) (id string) {
	r.t.Helper()
	natstest.Await(r.t, "an event of "+camera, func() bool {
		ended := map[string]bool{}
		for _, m := range slices.Backward(of(r.Messages(), camera, message.Start, message.End)) {
			if id = m.ID; m.Type == message.Start && !ended[id] {
				return true
			}
			ended[id] = true
		}
		return false
	})
	return id
}

// awaitEnd waits until an event of a camera has ended for a reason.
func (r running) awaitEnd(camera string, reason message.Reason) {
	r.t.Helper()
	natstest.Await(r.t, fmt.Sprintf("an event of %s to end as %s", camera, reason), func() bool {
		return slices.ContainsFunc(r.Messages(), func(m *message.Message) bool { return m.Camera == camera && m.Reason == reason })
	})
}

func (r running) metric(name string) float64 {
	r.t.Helper()
	natstest.Await(r.t, "the HTTP listener", func() bool { return r.URL() != "" })
	metrics, err := r.Metrics()
	must(r.t, err)
	value, found := metrics[name]
	if !found {
		r.t.Fatalf("there is no metric %s", name)
	}
	return value
}

func of(all []*message.Message, camera string, types ...message.Type) []*message.Message {
	return natstest.Where(all, func(m *message.Message) bool { return m.Camera == camera && slices.Contains(types, m.Type) })
}

// states lists a camera's states, each once for as long as it held.
func states(all []*message.Message, camera string) string {
	var list []string
	for _, m := range of(all, camera, message.Status) {
		list = append(list, string(m.State))
	}
	return strings.Join(slices.Compact(list), " ")
}

// execute runs a command to its end.
func execute(t *testing.T, args ...string) (status int, stdout, stderr string) {
	t.Helper()
	return executeLine(t, append([]string{program}, args...))
}

func executeLine(t *testing.T, line []string) (status int, stdout, stderr string) {
	t.Helper()
	var out, log strings.Builder
	command := exec.CommandContext(t.Context(), line[0], line[1:]...)
	command.Stdout, command.Stderr = &out, &log
	if err := command.Run(); command.ProcessState == nil {
		t.Fatal(err)
	}
	if strings.Contains(out.String()+log.String(), "s3cr3t") {
		t.Errorf("the password was shown:\n%s%s", &out, &log)
	}
	return command.ProcessState.ExitCode(), out.String(), log.String()
}

func contains(t *testing.T, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Errorf("%q is not in:\n%s", part, text)
		}
	}
}
