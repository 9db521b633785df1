package main

import (
	"fmt"
	"math"
	"runtime"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/prometheus/procfs"

	"github.com/kinetrace/kinetrace/internal/scene"
	"github.com/kinetrace/kinetrace/internal/testkit/fixture"
	"github.com/kinetrace/kinetrace/internal/testkit/rtspcamera"
	"github.com/kinetrace/kinetrace/model"
	"github.com/kinetrace/kinetrace/stream/message"
	"github.com/kinetrace/kinetrace/stream/natstest"
)

func (r running) family() (procfs.Proc, map[string]procfs.Proc) {
	r.t.Helper()
	if runtime.GOOS != "linux" {
		r.t.Skip("needs /proc")
	}
	parent, workers, err := r.Family()
	must(r.t, err)
	return parent, workers
}

func TestAFaultyCameraIsReportedAndRecoversAndDisturbsNoOther(t *testing.T) {
	a := setUp(t)
	type fault func(running, *rtspcamera.Camera)
	change := func(v video, mode rtspcamera.Mode) fault {
		return func(_ running, c *rtspcamera.Camera) { c.Change(v.clip, mode) }
	}
	freeze := func(_ running, c *rtspcamera.Camera) { c.Frozen.Store(true) }
	thaw := func(_ running, c *rtspcamera.Camera) { c.Frozen.Store(false) }
	signal := func(s syscall.Signal) fault {
		return func(r running, _ *rtspcamera.Camera) {
			_, workers := r.family()
			must(r.t, syscall.Kill(workers["faulty"].PID, s))
		}
	}
	mend, wait := change(a.waving, rtspcamera.Working), func(running, *rtspcamera.Camera) {}
	for name, c := range map[string]struct {
		begin, end fault
		state      message.State
		detail     string
	}{
		"killed":             {change(a.waving, rtspcamera.Dead), mend, message.Offline, "cannot open"},
		"frozen":             {freeze, thaw, message.Frozen, "no picture"},
		"silent":             {change(a.waving, rtspcamera.Silent), mend, message.Offline, "no answer"},
		"refusing":           {change(a.waving, rtspcamera.Refusing), mend, message.Offline, "401"},
		"another resolution": {change(a.waving, rtspcamera.Dead), change(a.wide, rtspcamera.Working), message.Offline, "cannot open"},
		"decoder crashed":    {signal(syscall.SIGSEGV), wait, message.Offline, "died: SIGSEGV"},
		"decoder hung":       {signal(syscall.SIGSTOP), wait, message.Frozen, "no picture"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			faulty, sound := rtspcamera.NewCamera(t, a.waving.clip, rtspcamera.Working), rtspcamera.NewCamera(t, a.waving.clip, rtspcamera.Working)
			r := newSite(t, a, entry("faulty", faulty), entry("sound", sound, "timeout: 1m")).start()
			first := r.awaitEvent("faulty")

			began, before := time.Now(), len(r.Messages())
			c.begin(r, faulty)
			var noticed time.Duration
			natstest.Await(t, "the status", func() bool {
				for _, m := range of(r.Messages()[before:], "faulty", message.Status) {
					if m.State == c.state && noticed == 0 {
						noticed = m.Time.Sub(began)
					}
					if m.State == c.state && strings.Contains(m.Detail, c.detail) {
						return true
					}
				}
				return false
			})
			r.awaitEnd("faulty", message.SourceLost)
			if name == "frozen" {
				natstest.Await(t, "a whole attempt on the frozen camera", func() bool { return faulty.Plays.Load() > 2 })
			}
			began = time.Now()
			c.end(r, faulty)
			r.awaitState("faulty", message.Online)
			t.Logf("%s after %.1f s, and online %.1f s after its return", c.state, noticed.Seconds(), time.Since(began).Seconds())
			if r.awaitEvent("faulty") == first {
				t.Error("the event outlived its connection")
			}
			r.awaitState("sound", message.Online)

			all := r.stop()
			if got, want := states(all, "faulty"), fmt.Sprintf("connecting online %s online ended", c.state); got != want {
				t.Errorf("the states were %q, want %q", got, want)
			}
			if got := states(all, "sound"); got != "connecting online ended" || sound.Plays.Load() != 1 {
				t.Errorf("the other camera was %q on %d connections", got, sound.Plays.Load())
			}
			for _, m := range of(all, "faulty", message.Start) {
				if m.Label != "waving" {
					t.Errorf("a false event: %+v", m)
				}
			}
		})
	}
}

// playBesideItsFile plays a video as a camera and as a file. A machine that is too
// busy drops frames of the camera, so it tries until it has a run without drops.
func playBesideItsFile(t *testing.T, a *assets, v video) (all []*message.Message, length float64) {
	const tries = 6
	for range tries {
		camera := rtspcamera.NewCamera(t, v.clip, rtspcamera.Working)
		r := newSite(t, a, entry("live", camera, "timeout: 1m"), line("file", v.path)).start()
		length = r.awaitState("file", message.Ended).Offset
		natstest.Await(t, "the clip to play", func() bool { return r.Status("live").Offset > length || r.Status("live").Dropped > 0 })
		dropped := r.metric("kinetrace_dropped_frames_total")
		if all = r.stop(); dropped == 0 {
			return all, length
		}
	}
	t.Fatalf("frames were dropped in each of %d tries", tries)
	return nil, 0
}

func TestAStreamGivesTheEventsOfItsFile(t *testing.T) {
	a := setUp(t)
	all, length := playBesideItsFile(t, a, a.show)
	events := func(camera string) []*message.Message {
		return natstest.Where(of(all, camera, message.Start, message.End), func(m *message.Message) bool {
			return m.Offset < length && m.Reason != message.SourceEnded
		})
	}
	want, got := events("file"), events("live")
	if len(want) < 4 || len(got) != len(want) {
		t.Fatalf("the file has %d starts and ends, and the stream %d", len(want), len(got))
	}
	for i, w := range want {
		g := got[i]
		t.Logf("%s %s at %.2f s in the file, and at %.2f s in the stream", w.Label, w.Type, w.Offset, g.Offset)
		if g.Type != w.Type || g.Label != w.Label || math.Abs(g.Offset-w.Offset) > model.SliceSeconds+0.001 {
			t.Errorf("the stream has %+v, and the file %+v", g, w)
		}
	}
}

func TestATimestampJumpLeavesOffsetsOnTheClock(t *testing.T) {
	a := setUp(t)
	camera := rtspcamera.NewCamera(t, a.waving.clip, rtspcamera.Working)
	began, r := time.Now(), newSite(t, a, entry("door", camera, "timeout: 1m")).start()
	for _, jump := range []int64{1000, -1000} {
		r.awaitEvent("door")
		camera.Jump.Store(jump)
		windows := len(of(r.Messages(), "door", message.Window))
		natstest.Await(t, "more windows", func() bool { return len(of(r.Messages(), "door", message.Window)) > windows+10 })
	}
	for _, m := range r.stop() {
		if m.Offset > time.Since(began).Seconds() || m.Type == message.Start && m.Label != "waving" {
			t.Fatalf("after %v came %+v", time.Since(began), m)
		}
	}
}

// motionJPEG serves a scene's every nth frame in real time.
func motionJPEG(t *testing.T, s scene.Scene, nth int) string {
	return serveHTTP(t, pictures(t, s, nth).Stream("image/jpeg", true)) + "/video"
}

func TestMotionJPEGIsTimedByArrival(t *testing.T) {
	a := setUp(t)
	url := motionJPEG(t, fixture.Show(fixture.Size), 2)
	r := newSite(t, a, "  - {name: web, source: '"+url+"', timeout: 1m}\n").start()
	first := r.awaitState("web", message.Online)
	r.awaitEvent("web")
	natstest.Await(t, "some video", func() bool { return r.Status("web").Time.Sub(first.Time) > 8*time.Second })
	last := r.Status("web")
	// By the timestamps, which claim twice the frames, it would be a half.
	if rate := (last.Offset - first.Offset) / last.Time.Sub(first.Time).Seconds(); math.Abs(rate-1) > 0.25 || last.Drift == nil {
		t.Errorf("offsets ran at %.2f of the clock, up to %+v", rate, last)
	}
	r.stop()
}

func TestARepeatedPictureIsFrozenAndAStillRoomIsNot(t *testing.T) {
	a := setUp(t)
	one := fixture.Show(fixture.Size)
	one.Seconds = 1 / one.FPS
	room := rtspcamera.NewCamera(t, a.still.clip, rtspcamera.Working)
	r := newSite(t, a, entry("room", room, "timeout: 1m, frozen_after: 4s"),
		"  - {name: stuck, source: '"+motionJPEG(t, one, 1)+"', timeout: 1m, frozen_after: 4s}\n").start()
	contains(t, r.awaitState("stuck", message.Frozen).Detail, "very same picture")
	natstest.Await(t, "the room to be watched", func() bool { return r.Status("room").Offset > 8 })
	all := r.stop()
	if got := states(all, "room"); got != "connecting online ended" || len(of(all, "room", message.Start)) > 0 {
		t.Errorf("the still room was %q, with events %v", got, of(all, "room", message.Start))
	}
}

func TestAStarvedWorkerDropsFramesAndCatchesUp(t *testing.T) {
	a := setUp(t)
	r := newSite(t, a, entry("door", rtspcamera.NewCamera(t, a.waving.clip, rtspcamera.Working), "timeout: 1m")).start()
	r.awaitEvent("door")
	// Stopped for all but moments, it has far too little of a core.
	_, workers := r.family()
	natstest.Await(t, "dropped frames", func() bool {
		must(t, syscall.Kill(workers["door"].PID, syscall.SIGSTOP))
		time.Sleep(700 * time.Millisecond)
		must(t, syscall.Kill(workers["door"].PID, syscall.SIGCONT))
		time.Sleep(time.Millisecond)
		must(t, syscall.Kill(workers["door"].PID, syscall.SIGSTOP))
		return r.metric("kinetrace_dropped_frames_total") > 0
	})
	must(t, syscall.Kill(workers["door"].PID, syscall.SIGCONT))
	natstest.Await(t, "the lag to go", func() bool { return r.metric("kinetrace_lag_seconds") == 0 })
	natstest.Await(t, "a status that counts the drops", func() bool { return r.Status("door").Dropped > 0 })
	r.stop()
}

func TestWorkersHoldNoSecretAndDieWithTheirParent(t *testing.T) {
	a := setUp(t)
	r := newSite(t, a, entry("door", rtspcamera.NewCamera(t, a.still.clip, rtspcamera.Working))).start()
	r.awaitState("door", message.Online)
	_, workers := r.family()
	args, err := workers["door"].CmdLine()
	must(t, err)
	environment, err := workers["door"].Environ()
	must(t, err)
	if all := strings.Join(append(args, environment...), "\n"); strings.Contains(all, "s3cr3t") || strings.Contains(all, "rtsp://") {
		t.Error("a worker's command line or environment holds its camera's address or password")
	}
	must(t, r.Signal(syscall.SIGKILL))
	natstest.Await(t, "the worker to exit", func() bool {
		stat, err := workers["door"].Stat()
		return err != nil || stat.State == "Z"
	})
}
