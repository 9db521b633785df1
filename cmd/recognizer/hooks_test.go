package main

import (
	"slices"
	"testing"

	"github.com/kinetrace/kinetrace/internal/testkit/fixture"
	"github.com/kinetrace/kinetrace/internal/testkit/rtspcamera"
	"github.com/kinetrace/kinetrace/stream/message"
	"github.com/kinetrace/kinetrace/stream/natstest"
	"github.com/kinetrace/kinetrace/vision/capture"
)

// This test changes the environment, so it cannot run in parallel with others.
func TestCamerasAndFilesWorkWithoutTheFFmpegHooks(t *testing.T) {
	a, err := makeAssets()
	must(t, err)
	t.Setenv(capture.HooksVariable, "off")
	const status = "off (" + capture.HooksVariable + " is set to off)"
	_, version, _ := execute(t, "--version")
	contains(t, version, "FFmpeg hooks "+status)

	hasWaving := func(all []*message.Message, camera string) bool {
		return slices.ContainsFunc(of(all, camera, message.Start), func(m *message.Message) bool { return m.Label == "waving" })
	}
	config := newSite(t, a, line("file", a.waving.path)).path
	_, checked, _ := execute(t, "check", "--config", config)
	contains(t, checked, "ok    FFmpeg hooks: "+status)
	if _, out, log := execute(t, "run", "--json", "--config", config); !hasWaving(decodeLines(t, out), "file") {
		t.Errorf("the file gave no waving:\n%s%s", out, log)
	}

	r := newSite(t, a, entry("rtsp", rtspcamera.NewCamera(t, a.waving.clip, rtspcamera.Working)),
		line("mjpeg", serveHTTP(t, pictures(t, fixture.Waving(fixture.Size), 1).Stream("image/jpeg", false)))).start()
	natstest.Await(t, "waving on both cameras", func() bool { return hasWaving(r.Messages(), "rtsp") && hasWaving(r.Messages(), "mjpeg") })
	r.stop()
}
