package capture

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"time"

	"gocv.io/x/gocv"
)

// MaxPixels is the size of the largest picture that is accepted: twice 8K.
const MaxPixels = 2 * 8192 * 4320

// Each demuxer (container parser) is code that hostile input can reach, so input from
// the network may use only these few. Of them, only hls refers to other addresses,
// and a camera's relay restricts those. The lists reach FFmpeg as an option that
// OpenCV passes on, so they apply with or without the hooks.
const (
	commonFormats = "mov,matroska,avi,mpegts,mpeg,flv,asf,ogg,gif,yuv4mpegpipe,h264,hevc,mjpeg,jpeg_pipe"
	cameraFormats = "rtsp,ivf,flv,live_flv,mpegts,mpeg,mov,matroska,asf,avi,ogg,yuv4mpegpipe,h264,hevc,m4v,hls,aac"
)

// OpenFile opens a video file. Its errors name the file, and include [ErrNotVideo].
func OpenFile(path string) (*Video, error) {
	if !HooksOn() { // OpenCV's FFmpeg may then be one that we cannot ask for its formats
		return openFile(path, commonFormats)
	}
	return openFile(path, allFileFormats())
}

// OpenUpload is [OpenFile] for a file that came from the network, which must have a common format.
func OpenUpload(path string) (*Video, error) { return openFile(path, commonFormats) }

func openFile(path, formats string) (*Video, error) {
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
		f, err := os.Open(path) // OpenCV would not say why it cannot open the file
		if err != nil {
			return nil, err
		}
		_ = f.Close()
	}
	// With a shorter time-out, suspending the process would end the video early.
	// With no time-out, OpenCV 4.6 reads an uninitialised flag.
	const longestTimeout = math.MaxInt32 * time.Millisecond
	// Without "file:", FFmpeg would take a colon in the name for a protocol.
	v := newVideo(file)
	// FLV's full metadata has the file's size, which shows whether its end is missing.
	if !v.open("file:"+absolute, map[string]string{"format_whitelist": formats, "flv_full_metadata": "1"}, longestTimeout) || v.isText() {
		err = ErrNotVideo
	}
	if v, err = v.opened(err); err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return v, nil
}

// OpenURL opens a live stream, with extra FFmpeg options. The time-out applies
// to opening it, and to each wait for a picture. Its errors hold no part of the URL.
func OpenURL(url string, options map[string]string, timeout time.Duration) (*Video, error) {
	// Without the hooks FFmpeg probes the stream. The last two options limit that to one second.
	all := map[string]string{"format_whitelist": cameraFormats, "fpsprobesize": "0", "analyzeduration": "1000000"}
	maps.Copy(all, options)
	v := newVideo(network)
	switch {
	case v.open(url, all, timeout):
		return v.opened(nil)
	case strings.EqualFold(v.header.openError, syscall.EINVAL.Error()): // FFmpeg's answer to a format that is not listed
		return v.opened(errors.New("cannot open the stream: it has none of the formats that a camera may have"))
	case v.header.openError != "":
		return v.opened(fmt.Errorf("cannot open the stream (%s)", v.header.openError))
	}
	return v.opened(errors.New("cannot open the stream"))
}

func newVideo(k kind) *Video { return &Video{kind: k, mat: gocv.NewMat()} }

// open reports whether FFmpeg can open an address. It may add to the options.
func (v *Video) open(address string, options map[string]string, timeout time.Duration) (ok bool) {
	if v.hooked = HooksOn(); v.hooked {
		v.header = v.hooks.open(func() { ok = v.openCapture(address, options, timeout) })
		return ok
	}
	// FFmpeg assumes 25 fps for a raw stream, and OpenCV does not say that it is a
	// guess. Only raw formats take this option. It replaces the guess with a rate
	// that the clock rejects as nonsense.
	options["framerate"] = strconv.Itoa(10 * highestRate)
	// OpenCV 4.12 crashes on the side data that FFmpeg's MPEG-2 decoder adds while
	// probing. This list applies only to probing, which MPEG-2 does not need a decoder for.
	if strings.HasPrefix(Version(), "4.12.") {
		options["codec_whitelist"] = "h264,hevc,mjpeg,mpeg4,vp8,vp9,libdav1d,flv,theora,gif,png,rawvideo,aac"
	}
	return v.openCapture(address, options, timeout)
}

// opening is held while the environment holds the options of one input. OpenCV
// accepts FFmpeg's options in no other way, and opens one input at a time anyway.
var opening sync.Mutex

// openCapture reports whether OpenCV can open an address. OpenCV's error is
// dropped, because it holds the address and gives no reason.
func (v *Video) openCapture(address string, options map[string]string, timeout time.Duration) bool {
	var pairs []string
	for _, name := range slices.Sorted(maps.Keys(options)) {
		pairs = append(pairs, name+";"+options[name])
	}
	opening.Lock()
	defer opening.Unlock()
	_ = os.Setenv("OPENCV_FFMPEG_CAPTURE_OPTIONS", strings.Join(pairs, "|")) // fails only on a zero byte
	msec := gocv.VideoCaptureProperties(timeout.Milliseconds())
	var err error
	v.capture, err = gocv.VideoCaptureFileWithAPIParams(address, gocv.VideoCaptureFFmpeg,
		[]gocv.VideoCaptureProperties{openTimeoutMsec, msec, readTimeoutMsec, msec})
	return err == nil
}

// isText reports whether FFmpeg renders a text file as a video of a terminal.
func (v *Video) isText() bool { return v.capture.CodecString() == "ansi" }

// opened finishes an attempt to open v. If err is set, or the pictures are too large, it closes v.
func (v *Video) opened(err error) (*Video, error) {
	if err == nil {
		v.capture.Set(orientationAuto, 0)
		if !v.hooked {
			v.header = openCVHeader(v.capture)
		}
		if v.clock, v.began = newClock(0), time.Now(); !v.header.noTimestamps {
			v.clock = newClock(v.capture.Get(gocv.VideoCaptureFPS))
		}
	}
	if err = cmp.Or(checkPixels(v.header.width, v.header.height), err); err != nil {
		v.Close()
		return nil, err
	}
	return v, nil
}

func checkPixels(width, height int) error {
	if width*height > MaxPixels {
		return fmt.Errorf("pictures of %dx%d are over the limit of %d pixels", width, height, MaxPixels)
	}
	return nil
}
