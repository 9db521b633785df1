package capture_test

import (
	"math"
	"os"
	"strings"
	"testing"

	"github.com/kinetrace/kinetrace/vision/capture"
)

// The test runs itself again, with a preloaded library that imitates a camera's driver.
func TestAWebcamIsReadThroughV4L2InTheModeThatIsAskedFor(t *testing.T) {
	if !strings.HasSuffix(os.Getenv("LD_PRELOAD"), "webcam.so") {
		rerun(t, os.Args[0], "^"+t.Name()+"$", "LD_PRELOAD="+compile(t, "webcam.so", "testdata/webcam.c"))
		return
	}
	video, err := capture.OpenDevice("/dev/zero", capture.Mode{Width: 320, Height: 240, Format: "GREY"}, 15)
	if err != nil {
		t.Fatal(err)
	}
	var time float64
	for i := 0; i <= 15 && err == nil; i++ {
		time, err = video.Next()
	}
	if p, _ := video.Picture(); err != nil || p.Width != 320 || p.Height != 240 || math.Abs(time-1) > 0.01 {
		t.Errorf("the 16th picture is at %.2f s, with %+v: %v", time, p.Geometry, err)
	}
	video.Close()
	for _, c := range []struct {
		mode capture.Mode
		rate float64
	}{{capture.Mode{Width: 1920, Height: 1080}, 0}, {capture.Mode{Format: "MJPG"}, 0}, {capture.Mode{}, 60}} {
		if _, err := capture.OpenDevice("/dev/zero", c.mode, c.rate); err == nil || !strings.Contains(err.Error(), "the nearest is 640x480 at 30 fps in GREY") {
			t.Errorf("%+v gives %v", c, err)
		}
	}
}

func TestAWebcamsNumberIsNeverTakenForABackend(t *testing.T) {
	if _, err := capture.OpenDevice("917", capture.Mode{}, 0); err == nil || !strings.Contains(err.Error(), "/dev/video917: no such file") {
		t.Errorf("the error is %v", err)
	}
}
