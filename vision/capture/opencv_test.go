package capture

import (
	"testing"

	"github.com/kinetrace/kinetrace/vision/capture/capturetest"
)

// Versions of OpenCV differ in the sign of a rotation.
func TestOpenCVAloneTurnsAVideoTheRightWay(t *testing.T) {
	path := capturetest.FFmpeg(t, "", "-f lavfi -i testsrc=s=64x48:d=0.2"+capturetest.H264+"-movflags faststart", "turned.mp4")
	for turns, m := range [][4]int32{{1, 0, 0, 1}, {0, 1, -1, 0}, {-1, 0, 0, -1}, {0, -1, 1, 0}} {
		capturetest.Edit(t, path, capturetest.Display(m[0], m[1], m[2], m[3]))
		video, err := OpenFile(path)
		if err != nil {
			t.Fatal(err)
		}
		defer video.Close()
		video.hooked = false
		if _, err := video.Next(); err != nil {
			t.Fatal(err)
		}
		p, err := video.Picture()
		if err != nil {
			t.Fatal(err)
		}
		if p.Turns != turns || p.Width != 64 {
			t.Errorf("%d quarter turns clockwise give %d, and a width of %d", turns, p.Turns, p.Width)
		}
	}
}
