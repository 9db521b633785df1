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
	"sync"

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

// Version is that of OpenCV.
func Version() string { return gocv.OpenCVVersion() }

// quieten stops OpenCV's and FFmpeg's own output, which can hold a password,
// and their own threads.
var quieten = sync.OnceFunc(func() {
	C.silence_opencv()
	gocv.SetNumThreads(0)
	setUpFFmpeg()
})

// untappedHeader is OpenCV's account of an open input.
func untappedHeader(capture *gocv.VideoCapture) header {
	h := header{width: int(capture.Get(gocv.VideoCaptureFrameWidth)), height: int(capture.Get(gocv.VideoCaptureFrameHeight))}
	if count, rate := capture.Get(gocv.VideoCaptureFrameCount), capture.Get(gocv.VideoCaptureFPS); count > 0 && rate > 0 {
		h.seconds, h.binding = count/rate, true
	}
	return h
}

// untappedStep is OpenCV's account of an attempt to decode a picture.
func (v *Video) untappedStep() step {
	decoded := int(v.capture.Get(gocv.VideoCapturePosFrames)) > v.clock.pictures
	return step{decoded: decoded, whole: true, read: true, stamp: v.capture.Get(gocv.VideoCapturePosMsec) / 1000}
}

// untappedPicture makes p OpenCV's copy of the last picture, which is in colour.
func (v *Video) untappedPicture(p *vision.Picture) error {
	if v.kind != device && !v.capture.Retrieve(&v.mat) {
		return errNoPicture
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

// anticlockwise says how OpenCV counts a rotation: this version differs from the others.
var anticlockwise = strings.HasPrefix(Version(), "4.6.")

// quarterTurns rounds a clockwise rotation.
func quarterTurns(degrees float64) int { return int(math.Round(degrees/90)) & 3 }
