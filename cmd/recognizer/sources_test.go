package main

import (
	"fmt"
	"image"
	"maps"
	"net"
	"net/http"
	"net/http/httptest"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/kinetrace/kinetrace/internal/scene"
	"github.com/kinetrace/kinetrace/internal/testkit/fixture"
	"github.com/kinetrace/kinetrace/internal/testkit/httpcamera"
	"github.com/kinetrace/kinetrace/internal/testkit/rtspcamera"
	"github.com/kinetrace/kinetrace/stream/message"
	"github.com/kinetrace/kinetrace/stream/natstest"
	"github.com/kinetrace/kinetrace/vision/capture/capturetest"
)

// line is a camera's line in a config, for a source without a login.
func line(name, source string, more ...string) string {
	return fmt.Sprintf("  - {name: %s, source: '%s', %s}\n", name, source, strings.Join(more, ", "))
}

func serveHTTP(t *testing.T, handler http.Handler) string {
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	return server.URL
}

func pictures(t *testing.T, s scene.Scene, nth int) httpcamera.JPEGVideo {
	clip, err := httpcamera.Render(s, nth)
	must(t, err)
	return clip
}

// reencode returns a clip of a video, at a rate and with ffmpeg's other arguments.
func reencode(t *testing.T, v video, fps int, arguments string) *rtspcamera.H264Video {
	clip, err := rtspcamera.ReadH264(capturetest.FFmpeg(t, v.path,
		fmt.Sprintf("-stream_loop 1 -i IN -r %d -c:v libx264 -preset veryfast -bf 0 -sc_threshold 0 %s", fps, arguments), "clip.mp4"))
	must(t, err)
	clip.FrameTime = time.Second / time.Duration(fps)
	return clip
}

// serveFFmpeg has the ffmpeg program serve a video to one client after another, and returns the URL.
func serveFFmpeg(t *testing.T, v video, scheme, format string) string {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	must(t, err)
	must(t, listener.Close())
	url, done := scheme+"://"+listener.Addr().String()+"/live/stream", make(chan struct{})
	go func() {
		defer close(done)
		for t.Context().Err() == nil {
			// It fails whenever a client goes.
			_ = exec.CommandContext(t.Context(), "ffmpeg", "-nostdin", "-re", "-stream_loop", "-1", "-i", v.path, "-c", "copy", "-f", format, "-listen", "1", url).Run()
		}
	}()
	t.Cleanup(func() { <-done })
	return url
}

func TestOrdinaryKindsOfCameraGiveTheirEvents(t *testing.T) {
	a := setUp(t)
	small, large := pictures(t, fixture.Waving(fixture.Size), 1), pictures(t, fixture.Waving(image.Pt(640, 480)), 1)
	sideways := reencode(t, a.waving, 25, "-g 25 -vf transpose=cclock")
	// The left half is a zone only once the picture is upright.
	const upright = "rotate: 90, zones: [{name: left, polygon: [[0,0],[0.5,0],[0.5,1],[0,1]]}]"
	lines := map[string]string{
		"chunked":  line("chunked", serveHTTP(t, large.Stream("image/jpeg", true))),
		"jpg":      line("jpg", serveHTTP(t, small.Stream("image/jpg", false))),
		"snapshot": line("snapshot", serveHTTP(t, small.Snapshots())+"/now.jpg"),
		"six":      entry("six", rtspcamera.NewCamera(t, reencode(t, a.waving, 6, "-g 12"), rtspcamera.Working)),
		"eight":    entry("eight", rtspcamera.NewCamera(t, reencode(t, a.waving, 8, "-g 16"), rtspcamera.Working)),
		"sideways": entry("sideways", rtspcamera.NewCamera(t, sideways, rtspcamera.Working), upright),
	}
	r := newSite(t, a, slices.Collect(maps.Values(lines))...).start()
	for name := range lines {
		r.awaitEvent(name)
		natstest.Await(t, "more of "+name, func() bool { return r.Status(name).Offset > 6 })
	}
	r.awaitHTTP("/readyz", http.StatusOK)
	all := r.stop()
	for name := range lines {
		if got := states(all, name); got != "connecting online ended" {
			t.Errorf("%s was %q", name, got)
		}
		if starts := of(all, name, message.Start); !slices.ContainsFunc(starts, func(m *message.Message) bool { return m.Label == "waving" }) {
			t.Errorf("%s started %v", name, starts)
		}
	}
	for _, m := range of(all, "sideways", message.Start) {
		if m.Label != "waving" || m.Box[0]+m.Box[2] > 0.501 {
			t.Errorf("the turned camera started %+v", m)
		}
	}
}

func TestStreamsFromFFmpegsServersGiveTheirEvents(t *testing.T) {
	a := setUp(t)
	folder := filepath.Dir(capturetest.FFmpeg(t, a.waving.path, "-i IN -c copy -hls_list_size 0", "index.m3u8"))
	r := newSite(t, a, line("rtmp", serveFFmpeg(t, a.waving, "rtmp", "flv")), line("flv", serveFFmpeg(t, a.waving, "http", "flv")),
		line("hls", serveHTTP(t, http.FileServer(http.Dir(folder)))+"/index.m3u8")).start()
	for _, name := range []string{"rtmp", "flv", "hls"} {
		natstest.Await(t, "waving on "+name, func() bool {
			return slices.ContainsFunc(of(r.Messages(), name, message.Start), func(m *message.Message) bool { return m.Label == "waving" })
		})
	}
	r.stop()
}

func TestAPlaylistLeadsNowhereElse(t *testing.T) {
	a := setUp(t)
	var asked atomic.Int64
	stranger := serveHTTP(t, http.HandlerFunc(func(http.ResponseWriter, *http.Request) { asked.Add(1) }))
	var lines []string
	for i, list := range []string{
		"#EXTM3U\n#EXT-X-TARGETDURATION:1\n#EXTINF:1,\n" + stranger + "/a.ts\n#EXT-X-ENDLIST\n",
		"#EXTM3U\n#EXT-X-TARGETDURATION:1\n#EXTINF:1,\nfile:" + a.waving.path + "\n#EXT-X-ENDLIST\n",
		"ffconcat version 1.0\nfile " + stranger + "/a.ts\n",
	} {
		url := serveHTTP(t, http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, list) }))
		lines = append(lines, line(fmt.Sprint("c", i), url+"/index.m3u8"))
	}
	_, out, _ := execute(t, "check", "--config", newSite(t, a, lines...).path)
	contains(t, out, "FAIL  camera c0: offline: cannot open the stream (its playlist names another host)", "FAIL  camera c1", "FAIL  camera c2")
	if asked.Load() > 0 {
		t.Errorf("the other host got %d requests", asked.Load())
	}
}

func TestAKeyFrameIsAwaitedForTwentySeconds(t *testing.T) {
	a := setUp(t)
	clip := reencode(t, a.waving, 1, "-g 20")
	clip.First = 1
	camera := rtspcamera.NewCamera(t, clip, rtspcamera.Working)
	r := newSite(t, a, entry("door", camera)).start()
	natstest.Await(t, "the wait to be told", func() bool { return strings.Contains(r.Status("door").Detail, "waiting for a key frame") })
	r.awaitState("door", message.Online)
	if got := states(r.stop(), "door"); got != "connecting online ended" || camera.Plays.Load() != 1 {
		t.Errorf("it was %q on %d connections", got, camera.Plays.Load())
	}
}

func TestACameraThatIsSilentAtFirstIsWaitedFor(t *testing.T) {
	a := setUp(t)
	camera := rtspcamera.NewCamera(t, a.still.clip, rtspcamera.Working)
	s := newSite(t, a, entry("door", camera, "timeout: 2s"))
	r := s.start()
	r.awaitState("door", message.Online)
	camera.Delay.Store(4)
	camera.Change(a.still.clip, rtspcamera.Working)
	r.awaitState("door", message.Frozen)
	r.awaitState("door", message.Online)
	r.stop()
	_, out, _ := execute(t, "check", "--config", s.path)
	contains(t, out, "ok    camera door")
}

func TestACameraThatIsNotAnalysedIsReportedEverywhere(t *testing.T) {
	a := setUp(t)
	camera := func(fps int, arguments string) *rtspcamera.Camera {
		return rtspcamera.NewCamera(t, reencode(t, a.waving, fps, arguments), rtspcamera.Working)
	}
	dark, sound := camera(25, "-vf lutyuv=y=16+(val-16)*0.015"), entry("sound", rtspcamera.NewCamera(t, a.still.clip, rtspcamera.Working))
	s := newSite(t, a, sound, entry("one", camera(1, "")), entry("three", camera(3, "")), entry("tiny", camera(25, "-s 16x12")), entry("dark", dark),
		entry("dead", rtspcamera.NewCamera(t, a.still.clip, rtspcamera.Dead)))
	r := s.start()
	_, checked, _ := execute(t, "check", "--config", s.path)
	contains(t, checked, "ok    camera sound", "FAIL  camera dead: offline")
	for name, cause := range map[string]message.Blindness{"one": message.TooSlow, "three": message.TooSlow, "tiny": message.TooSmall, "dark": message.TooDark} {
		natstest.Await(t, name+" to be "+string(cause), func() bool { return r.Status(name).Blind == cause })
		status := r.Status(name)
		if status.State != message.Online || status.Detail == "" {
			t.Errorf("the status is %+v", status)
		}
		condition := "online, but cannot be analysed: " + status.Detail
		contains(t, checked, "FAIL  camera "+name+": "+condition)
		contains(t, r.get("/readyz", http.StatusServiceUnavailable), fmt.Sprintf("camera %q is %s", name, condition))
		contains(t, r.get("/metrics", http.StatusOK), fmt.Sprintf("kinetrace_camera_blind{camera=%q,cause=%q} 1", name, cause), fmt.Sprintf("kinetrace_camera_analysed{camera=%q} 0", name))
		contains(t, r.get("/api/state", http.StatusOK), fmt.Sprintf(`"blind":%q`, cause))
		r.Log.Await(t, `cannot be analysed" camera=`+name)
	}
	contains(t, r.get("/readyz", http.StatusServiceUnavailable), `camera "dead" is offline: cannot open`)
	r.get("/readyz/node", http.StatusOK)
	contains(t, r.get("/metrics", http.StatusOK), `kinetrace_events_total{camera="dead",label="waving"} 0`, `kinetrace_reloads_total{result="refused"} 0`)

	s.write(sound, entry("dark", dark))
	dark.Change(a.waving.clip, rtspcamera.Working)
	r.awaitHTTP("/readyz", http.StatusOK)
	r.stop()
}
