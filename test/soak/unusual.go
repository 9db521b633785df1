package main

import (
	"context"
	"fmt"
	"image"
	"net/http"
	"net/http/httptest"
	"os/exec"
	"strconv"
	"sync/atomic"
	"time"

	"github.com/kinetrace/kinetrace/internal/testkit/fixture"
	"github.com/kinetrace/kinetrace/internal/testkit/httpcamera"
	"github.com/kinetrace/kinetrace/internal/testkit/rtspcamera"
)

// webCamera serves JPEG pictures over HTTP.
type webCamera struct {
	*httptest.Server
	name string
	down atomic.Bool
}

// startUnusualCameras adds three cameras: one of 6 fps with a key frame every 20 s, one of chunked
// Motion JPEG, and one of snapshots.
func (r *rig) startUnusualCameras(ctx context.Context) error {
	video, err := r.slowVideo(6, 20)
	if err != nil {
		return err
	}
	r.slow = &feed{name: "slow", url: "rtsp://" + r.rtspAddress + "/slow", stop: func() {}}
	if err := r.slow.start(ctx, video, 0); err != nil {
		return err
	}
	if r.tooSlow, err = r.slowVideo(2, 1); err != nil {
		return err
	}
	pictures, err := httpcamera.Render(fixture.Show(image.Pt(640, 480)), 1)
	if err != nil {
		return err
	}
	for name, serve := range map[string]http.HandlerFunc{"chunked": pictures.Stream("image/jpeg", true), "snapshot": pictures.Snapshots()} {
		c := &webCamera{name: name}
		c.Server = httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
			if c.down.Load() {
				panic(http.ErrAbortHandler)
			}
			serve(w, request)
		}))
		r.web = append(r.web, c)
	}
	return nil
}

// slowVideo returns 20 s of the scene at a low frame rate, with a key frame every keySeconds.
func (r *rig) slowVideo(fps, keySeconds int) (*rtspcamera.H264Video, error) {
	out, err := exec.Command("ffmpeg", "-v", "error", "-y", "-stream_loop", "-1", "-i", r.path("clip.mp4"), "-t", "20", "-r", strconv.Itoa(fps),
		"-c:v", "libx264", "-preset", "veryfast", "-bf", "0", "-sc_threshold", "0", "-g", strconv.Itoa(fps*keySeconds), r.path("slow.mp4")).CombinedOutput()
	if err != nil {
		return nil, fmt.Errorf("ffmpeg: %w: %s", err, out)
	}
	video, err := rtspcamera.ReadH264(r.path("slow.mp4"))
	if err == nil {
		video.FrameTime = time.Second / time.Duration(fps)
	}
	return video, err
}

// sources returns the URL of every camera, by its name.
func (r *rig) sources() map[string]string {
	all := map[string]string{}
	for _, f := range r.feeds {
		all[f.name] = f.url
	}
	for _, c := range r.web {
		all[c.name] = c.URL
	}
	if r.slow != nil {
		all[r.slow.name] = r.slow.url
	}
	return all
}
