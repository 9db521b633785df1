package capture

/*
#cgo pkg-config: opencv4
#cgo CXXFLAGS: -std=c++11
void silence_opencv(void);
*/
import "C"

import (
	"math"
	"strings"

	"gocv.io/x/gocv"

	"github.com/kinetrace/kinetrace/vision"
)

// Properties of OpenCV for which gocv has no name.
const (
	sarNum          gocv.VideoCaptureProperties = 40
	sarDen          gocv.VideoCaptureProperties = 41
	orientationMeta gocv.VideoCaptureProperties = 48
	orientationAuto gocv.VideoCaptureProperties = 49
	openTimeoutMsec gocv.VideoCaptureProperties = 53
	readTimeoutMsec gocv.VideoCaptureProperties = 54
)

// Version returns OpenCV's version.
func Version() string { return gocv.OpenCVVersion() }

// setUpOpenCV turns off OpenCV's log and its thread pool.
func setUpOpenCV() {
	C.silence_opencv()
	gocv.SetNumThreads(0)
}

// The functions below read a video through OpenCV alone. They serve local
// cameras, which do not use FFmpeg, and every source while the hooks are off.

// openCVHeader returns what OpenCV reports about an open input.
func openCVHeader(capture *gocv.VideoCapture) header {
	h := header{width: int(capture.Get(gocv.VideoCaptureFrameWidth)), height: int(capture.Get(gocv.VideoCaptureFrameHeight))}
	if count, rate := capture.Get(gocv.VideoCaptureFrameCount), capture.Get(gocv.VideoCaptureFPS); count > 0 && rate > 0 {
		h.seconds, h.exactLength = count/rate, true
	}
	return h
}

// openCVStep returns what OpenCV reports about the last attempt to decode a picture.
func (v *Video) openCVStep() step {
	decoded := int(v.capture.Get(gocv.VideoCapturePosFrames)) > v.clock.pictures
	return step{decoded: decoded, complete: true, read: true, stamp: v.capture.Get(gocv.VideoCapturePosMsec) / 1000}
}

// openCVPicture sets p to OpenCV's copy of the last picture, which is always in colour.
func (v *Video) openCVPicture(p *vision.Picture) error {
	if v.kind != device && !v.capture.Retrieve(&v.mat) {
		return errNoPicture
	}
	if err := checkPixels(v.mat.Cols(), v.mat.Rows()); err != nil {
		return err
	}
	pix, err := v.mat.DataPtrUint8()
	if err != nil || len(pix) == 0 {
		return errNoPicture
	}
	degrees := v.capture.Get(orientationMeta)
	if anticlockwise {
		degrees = -degrees
	}
	p.Geometry = vision.Geometry{
		Width: v.mat.Cols(), Height: v.mat.Rows(), Channels: v.mat.Channels(), Turns: quarterTurns(degrees), PixelAspect: 1,
	}
	if n, d := v.capture.Get(sarNum), v.capture.Get(sarDen); n > 0 && d > 0 {
		p.PixelAspect = n / d
	}
	p.Stride, p.Pix = p.Width*p.Channels, pix
	return nil
}

// anticlockwise is set for OpenCV 4.6, which reports rotations with the opposite sign to other versions.
var anticlockwise = strings.HasPrefix(Version(), "4.6.")

// quarterTurns rounds a clockwise rotation to 0, 1, 2 or 3 quarter turns.
func quarterTurns(degrees float64) int { return int(math.Round(degrees/90)) & 3 }
