package capture

import (
	"errors"
	"fmt"
	"io/fs"
	"math"
	"os"
	"path/filepath"
	"time"

	"gocv.io/x/gocv"
)

// MaxPixels is the largest picture that is taken: twice 8K.
const MaxPixels = 2 * 8192 * 4320

// OpenFile opens a video file. Its errors name the file, and include [ErrNotVideo].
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
	// A shorter time-out lets a suspended process end the video, and with none
	// OpenCV 4.6 reads a flag that it never set.
	const longestTimeout = math.MaxInt32 * time.Millisecond
	// Without "file:", FFmpeg would take a colon in the name for a protocol.
	v := newVideo(file)
	if !v.open("file:"+absolute, longestTimeout) || v.isText() {
		err = ErrNotVideo
	}
	if v, err = v.opened(err); err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return v, nil
}

// OpenURL opens an RTSP or HTTP stream. The time-out, which also bounds each
// wait for a picture, must outlast the camera's key-frame interval. Its errors
// hold no part of the URL.
func OpenURL(url string, timeout time.Duration) (*Video, error) {
	v := newVideo(network)
	switch {
	case v.open(url, timeout):
		return v.opened(nil)
	case v.header.refusal != "":
		return v.opened(fmt.Errorf("cannot open the stream (%s)", v.header.refusal))
	}
	return v.opened(errors.New("cannot open the stream"))
}

// OpenDevice opens a local camera by its number.
func OpenDevice(number int) (*Video, error) {
	v := newVideo(device)
	var err error
	if v.capture, err = gocv.VideoCaptureDevice(number); err != nil {
		err = fmt.Errorf("cannot open camera %d: it is missing, in use, or not permitted", number)
	}
	return v.opened(err)
}

func newVideo(k kind) *Video {
	quieten()
	return &Video{kind: k, mat: gocv.NewMat()}
}

// open reports whether FFmpeg can open an address. OpenCV's error is dropped,
// because it holds the address and no reason.
func (v *Video) open(address string, timeout time.Duration) bool {
	msec := gocv.VideoCaptureProperties(timeout.Milliseconds())
	var err error
	v.header = v.tap.open(func() {
		v.capture, err = gocv.VideoCaptureFileWithAPIParams(address, gocv.VideoCaptureFFmpeg,
			[]gocv.VideoCaptureProperties{openTimeoutMsec, msec, readTimeoutMsec, msec})
	})
	return err == nil
}

// isText reports whether FFmpeg renders a text file as a video of a terminal.
func (v *Video) isText() bool { return v.capture.CodecString() == "ansi" }

// opened finishes an attempt to open v, which had this error.
func (v *Video) opened(err error) (*Video, error) {
	if err == nil {
		v.capture.Set(orientationAuto, 0)
		v.clock = newClock(v.capture.Get(gocv.VideoCaptureFPS))
		if !v.header.tapped {
			v.header = untappedHeader(v.capture)
		}
	}
	if h := v.header; h.width*h.height > MaxPixels {
		err = fmt.Errorf("pictures of %dx%d are over the limit of %d pixels", h.width, h.height, MaxPixels)
	}
	if err != nil {
		v.Close()
		return nil, err
	}
	return v, nil
}
