package capture

import (
	"errors"
	"fmt"
	"math"
	"os"
	"runtime"
	"strconv"
	"strings"

	"gocv.io/x/gocv"
)

// Mode is the picture size and format to request from a local camera. The driver chooses any that is left zero.
type Mode struct {
	Width, Height int
	// Format is a V4L2 pixel format, as [ParseFormat] gives it.
	Format string
}

// pixelFormats maps the format names that v4l2-ctl and ffmpeg print to V4L2 codes.
// It has only formats that OpenCV can convert.
var pixelFormats = map[string]string{
	"mjpeg": "MJPG", "mjpg": "MJPG", "yuyv": "YUYV", "yuyv422": "YUYV", "yuy2": "YUYV", "uyvy": "UYVY", "uyvy422": "UYVY",
	"nv12": "NV12", "yu12": "YU12", "yuv420p": "YU12", "grey": "GREY", "gray": "GREY", "bgr3": "BGR3", "rgb3": "RGB3",
}

// ParseFormat returns the code of a local camera's pixel format, in any letter case.
func ParseFormat(name string) (string, error) {
	if code, known := pixelFormats[strings.ToLower(name)]; known {
		return code, nil
	}
	return "", errors.New("it must be mjpeg, yuyv, uyvy, nv12, yu12, grey, bgr3 or rgb3")
}

// OpenDevice opens a local camera by its number or, on Linux, its path. The rate
// may be 0. A camera that answers with another mode or rate is refused.
func OpenDevice(name string, mode Mode, rate float64) (*Video, error) {
	_ = setUp() // local cameras do not use the hooks
	v := newVideo(device)
	err := v.openDevice(name)
	if err == nil {
		err = v.setMode(mode, rate)
	}
	return v.opened(err)
}

func (v *Video) openDevice(name string) (err error) {
	number, notNumber := strconv.Atoi(name)
	if runtime.GOOS != "linux" && notNumber == nil {
		v.capture, err = gocv.VideoCaptureDevice(number)
	} else {
		// OpenCV reads the hundreds of a camera's number as a backend id, so pass a path instead.
		if notNumber == nil {
			name = "/dev/video" + strconv.Itoa(number)
		}
		v.capture, err = gocv.VideoCaptureFileWithAPI(name, gocv.VideoCaptureV4L2)
	}
	if err == nil {
		return nil
	}
	cause := errors.New("it is in use, or gives no video")
	if f, err := os.OpenFile(name, os.O_RDWR, 0); err != nil { // OpenCV does not say why it failed
		cause = errors.Unwrap(err)
	} else {
		_ = f.Close()
	}
	return fmt.Errorf("cannot open the camera %s: %w", name, cause)
}

// setMode asks for the format first and the rate last, since each choice limits the next.
func (v *Video) setMode(want Mode, rate float64) error {
	c := v.capture
	if want.Format != "" {
		c.Set(gocv.VideoCaptureFOURCC, c.ToCodec(want.Format))
	}
	if want.Width > 0 {
		c.Set(gocv.VideoCaptureFrameWidth, float64(want.Width))
		c.Set(gocv.VideoCaptureFrameHeight, float64(want.Height))
	}
	if rate > 0 {
		c.Set(gocv.VideoCaptureFPS, rate)
	}
	got := Mode{int(c.Get(gocv.VideoCaptureFrameWidth)), int(c.Get(gocv.VideoCaptureFrameHeight)), c.CodecString()}
	gotRate := c.Get(gocv.VideoCaptureFPS)
	// OpenCV rounds the requested rate to a whole number, so allow a difference below 1.
	if want.Format != "" && got.Format != want.Format || want.Width > 0 && (got.Width != want.Width || got.Height != want.Height) || rate > 0 && math.Abs(gotRate-rate) >= 1 {
		return fmt.Errorf("the camera does not have that size, fps and format; the nearest is %dx%d at %.4g fps in %s, and 'v4l2-ctl --list-formats-ext' lists all",
			got.Width, got.Height, gotRate, got.Format)
	}
	return nil
}
