package capture

import (
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"gocv.io/x/gocv"
)

// MaxPixels is the largest picture that is taken: twice 8K.
const MaxPixels = 2 * 8192 * 4320

// Each demuxer is code that hostile bytes can reach, so what comes from the network
// is read by few. Of those, only hls names other addresses, which a camera's relay confines.
const (
	commonFormats = "mov,matroska,avi,mpegts,mpeg,flv,asf,ogg,gif,yuv4mpegpipe,h264,hevc,mjpeg,jpeg_pipe"
	cameraFormats = "rtsp,ivf,flv,live_flv,mpegts,mpeg,mov,matroska,asf,yuv4mpegpipe,h264,hevc,hls,aac"
)

// OpenFile opens a video file. Its errors name the file, and include [ErrNotVideo].
func OpenFile(path string) (*Video, error) { return openFile(path, fileFormats()) }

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
	if !v.open("file:"+absolute, map[string]string{"format_whitelist": formats}, longestTimeout) || v.isText() {
		err = ErrNotVideo
	}
	if v, err = v.opened(err); err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return v, nil
}

// OpenURL opens a live stream, with more of FFmpeg's options. The time-out bounds
// the opening, and each wait for a picture. Its errors hold no part of the URL.
func OpenURL(url string, options map[string]string, timeout time.Duration) (*Video, error) {
	// Where FFmpeg probes the stream, the last two keep that to a second of it.
	all := map[string]string{"format_whitelist": cameraFormats, "fpsprobesize": "0", "analyzeduration": "1000000"}
	maps.Copy(all, options)
	v := newVideo(network)
	switch {
	case v.open(url, all, timeout):
		return v.opened(nil)
	case v.header.refusal != "":
		return v.opened(fmt.Errorf("cannot open the stream (%s)", v.header.refusal))
	}
	return v.opened(errors.New("cannot open the stream"))
}

func newVideo(k kind) *Video {
	quieten()
	return &Video{kind: k, mat: gocv.NewMat()}
}

// opening is held while the environment has the options of one input. OpenCV
// takes FFmpeg's options in no other way, and opens one input at a time anyway.
var opening sync.Mutex

// open reports whether FFmpeg can open an address. OpenCV's error is dropped,
// because it holds the address and no reason.
func (v *Video) open(address string, options map[string]string, timeout time.Duration) bool {
	var pairs []string
	for _, name := range slices.Sorted(maps.Keys(options)) {
		pairs = append(pairs, name+";"+options[name])
	}
	opening.Lock()
	defer opening.Unlock()
	_ = os.Setenv("OPENCV_FFMPEG_CAPTURE_OPTIONS", strings.Join(pairs, "|")) // fails only on a zero byte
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
		if !v.header.tapped {
			v.header = untappedHeader(v.capture)
		}
		if v.clock, v.began = newClock(0), time.Now(); !v.header.timeless {
			v.clock = newClock(v.capture.Get(gocv.VideoCaptureFPS))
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
