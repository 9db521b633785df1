// Package capture decodes files, cameras and URLs with gocv. Advancing to a
// picture and converting it are apart, so that a picture which is not analysed
// costs only its decoding.
package capture

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"time"

	"gocv.io/x/gocv"

	"github.com/kinetrace/kinetrace/vision"
)

// MaxPixels is the largest picture that is taken: twice 8K.
const MaxPixels = 2 * 8192 * 4320

// Properties of OpenCV for which gocv has no name.
const (
	sarNum          gocv.VideoCaptureProperties = 40
	sarDen          gocv.VideoCaptureProperties = 41
	orientationMeta gocv.VideoCaptureProperties = 48
	orientationAuto gocv.VideoCaptureProperties = 49
	openTimeoutMsec gocv.VideoCaptureProperties = 53
	readTimeoutMsec gocv.VideoCaptureProperties = 54
)

// ErrNotVideo is wrapped by the error for a file from which no picture can be decoded.
var ErrNotVideo = errors.New("not a video, or in a format that cannot be decoded")

// ErrResized means that a stream has changed its size, which OpenCV's colour
// conversion cannot follow. Opening a camera again mends that.
var ErrResized = errors.New("the picture's size changes within the video")

// Video is an open source of pictures. It is not safe for concurrent use.
type Video struct {
	capture         *gocv.VideoCapture
	mat             gocv.Mat
	picture, colour vision.Picture
	width, height   int // when it was opened
	clock           clock
	device          bool // whether advancing converts the picture too

	decoded          seen // in the last step
	format           int  // of its pixels, and what follows from that
	luma, videoRange bool

	position  float64 // OpenCV's count of pictures
	announced float64 // seconds, by the header; 0 if unknown
	errors    int
}

// OpenFile opens a video file. Its errors name the file.
func OpenFile(path string) (*Video, error) {
	absolute, err := filepath.Abs(path)
	if err != nil {
		return nil, err
	}
	switch info, err := os.Stat(path); {
	case errors.Is(err, fs.ErrNotExist):
		return nil, fmt.Errorf("%s: no such file", path)
	case err != nil:
		return nil, err
	case info.IsDir():
		return nil, fmt.Errorf("%s: a folder, not a video", path)
	case info.Mode().IsRegular():
		if info.Size() == 0 {
			return nil, fmt.Errorf("%s: the file is empty", path)
		}
		f, err := os.Open(path) // for the reason, which OpenCV would not give
		if err != nil {
			return nil, err
		}
		_ = f.Close()
	}
	quieten()
	// Without "file:", FFmpeg would take a colon in the name for a protocol.
	var capture *gocv.VideoCapture
	watch(func() { capture, err = gocv.VideoCaptureFileWithAPI("file:"+absolute, gocv.VideoCaptureFFmpeg) })
	// FFmpeg renders a text file as a video of a terminal.
	if err != nil || capture.CodecString() == "ansi" {
		_ = capture.Close()
		return nil, fmt.Errorf("%s: %w", path, ErrNotVideo)
	}
	v, err := newVideo(capture)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	if count, rate := capture.Get(gocv.VideoCaptureFrameCount), capture.Get(gocv.VideoCaptureFPS); count > 0 && rate > 0 {
		v.announced = count / rate
	}
	return v, nil
}

// OpenURL opens an RTSP or HTTP stream. The time-out, which also bounds each
// wait for a picture, must outlast the camera's key-frame interval. Its errors
// hold no part of the URL.
func OpenURL(url string, timeout time.Duration) (*Video, error) {
	quieten()
	msec := gocv.VideoCaptureProperties(timeout.Milliseconds())
	var capture *gocv.VideoCapture
	var err error
	opening := watch(func() {
		capture, err = gocv.VideoCaptureFileWithAPIParams(url, gocv.VideoCaptureFFmpeg,
			[]gocv.VideoCaptureProperties{openTimeoutMsec, msec, readTimeoutMsec, msec})
	})
	if err != nil {
		_ = capture.Close()
		return nil, errors.New("cannot open the stream" + opening.because())
	}
	return newVideo(capture)
}

// OpenDevice opens a local camera by its number.
func OpenDevice(number int) (*Video, error) {
	quieten()
	capture, err := gocv.VideoCaptureDevice(number)
	if err != nil {
		_ = capture.Close()
		return nil, fmt.Errorf("cannot open camera %d: it is missing, in use, or not permitted", number)
	}
	v, err := newVideo(capture)
	if err == nil {
		v.device = true
	}
	return v, err
}

func newVideo(capture *gocv.VideoCapture) (*Video, error) {
	capture.Set(orientationAuto, 0)
	width, height := capture.Get(gocv.VideoCaptureFrameWidth), capture.Get(gocv.VideoCaptureFrameHeight)
	if width*height > MaxPixels {
		_ = capture.Close()
		return nil, fmt.Errorf("pictures of %.0fx%.0f are over the limit of %d pixels", width, height, MaxPixels)
	}
	v := &Video{capture: capture, mat: gocv.NewMat(), format: -1, width: int(width), height: int(height), clock: newClock(capture.Get(gocv.VideoCaptureFPS))}
	v.picture.PixelAspect = 1
	if n, d := capture.Get(sarNum), capture.Get(sarDen); n > 0 && d > 0 {
		v.picture.PixelAspect = n / d
	}
	turns := int(capture.Get(orientationMeta)+45) / 90
	if strings.HasPrefix(gocv.OpenCVVersion(), "4.6.") {
		turns = -turns // this version alone counts anticlockwise
	}
	v.picture.Turns = turns & 3
	return v, nil
}

// Next decodes the next picture and returns its time in seconds, or io.EOF.
func (v *Video) Next() (float64, error) {
	if v.device {
		if !v.capture.Read(&v.mat) {
			return 0, io.EOF
		}
		return v.clock.next(v.capture.Get(gocv.VideoCapturePosMsec) / 1000), nil
	}
	// OpenCV reports a packet that cannot be decoded just as it does the end.
	const damagedPackets = 250
	for failed := range damagedPackets {
		var err error
		if v.decoded = watch(func() { err = v.capture.Grab(1) }); err != nil {
			return 0, errors.New("the decoder failed")
		}
		if failed == 0 {
			v.errors += v.decoded.complaints
		}
		if position := v.capture.Get(gocv.VideoCapturePosFrames); position > v.position {
			v.position = position
			v.errors += failed
			return v.clock.next(v.capture.Get(gocv.VideoCapturePosMsec) / 1000), nil
		}
	}
	return 0, io.EOF
}

// Picture returns the picture that Next decoded in the form that costs least,
// which is mostly grey. It is valid until the next call.
func (v *Video) Picture() (*vision.Picture, error) {
	d := &v.decoded
	if d.plane != nil && d.format != v.format {
		v.format = d.format
		v.luma, v.videoRange = lumaOf(d.format)
	}
	if d.plane == nil || !v.luma {
		return v.Colour()
	}
	p := &v.picture
	p.Width, p.Height, p.Channels, p.VideoRange, p.Stride, p.Pix = d.width, d.height, 1, v.videoRange, d.stride, d.plane
	return p, nil
}

// Colour converts the picture that Next decoded to blue, green and red. It is
// valid until the next call. Its errors include [ErrResized].
func (v *Video) Colour() (*vision.Picture, error) {
	if d := &v.decoded; d.plane != nil && (d.width != v.width || d.height != v.height) {
		return nil, ErrResized
	}
	if !v.device && !v.capture.Retrieve(&v.mat) {
		return nil, errors.New("the decoder gave no picture")
	}
	pix, err := v.mat.DataPtrUint8()
	if err != nil {
		return nil, err
	}
	p := &v.colour
	p.Geometry = vision.Geometry{
		Width: v.mat.Cols(), Height: v.mat.Rows(), Channels: v.mat.Channels(), Turns: v.picture.Turns, PixelAspect: v.picture.PixelAspect,
	}
	p.Stride, p.Pix = p.Width*p.Channels, pix
	return p, nil
}

// Each hands on every picture that is wanted, until the source or ctx ends or
// take fails. A file without any picture is [ErrNotVideo].
func (v *Video) Each(ctx context.Context, wanted func(time float64) bool, take func(p *vision.Picture, time float64) error) error {
	for ctx.Err() == nil {
		time, err := v.Next()
		switch {
		case errors.Is(err, io.EOF) && v.clock.started:
			return nil
		case errors.Is(err, io.EOF):
			return ErrNotVideo
		case err != nil:
			return err
		case !wanted(time):
			continue
		}
		p, err := v.Picture()
		if err != nil {
			return err
		}
		if err := take(p, time); err != nil {
			return err
		}
	}
	return ctx.Err()
}

// Announced is the length in seconds that a file's header gives, or 0.
func (v *Video) Announced() float64 { return v.announced }

// Duration is the length in seconds of what has been read.
func (v *Video) Duration() float64 {
	if !v.clock.started {
		return 0
	}
	return v.clock.time + v.clock.period
}

// Damage describes what was wrong with a file that has been read to its end, or is "".
func (v *Video) Damage() string {
	// A header's length includes any sound that outlasts the pictures.
	const slackSeconds, slackShare = 0.6, 0.03
	switch {
	case v.announced-v.Duration() > slackSeconds+slackShare*v.announced:
		return fmt.Sprintf("it ends after %.1f s of the %.1f s in its header, and may be truncated", v.Duration(), v.announced)
	case v.errors > 0:
		return fmt.Sprintf("it is damaged: the decoder met %d errors", v.errors)
	}
	return ""
}

// Version is that of OpenCV.
func Version() string { return gocv.OpenCVVersion() }

// Close releases the decoder.
func (v *Video) Close() {
	_ = v.mat.Close() // neither can fail
	_ = v.capture.Close()
}
