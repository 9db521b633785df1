package capture

// #include "hooks_linux.h"
import "C"

import (
	"encoding/base64"
	"errors"
	"fmt"
	"os"
	"time"

	"github.com/kinetrace/kinetrace/vision"
)

var hookNames = [C.HOOKS]string{
	C.OPEN_INPUT: "avformat_open_input", C.FIND_STREAM_INFO: "avformat_find_stream_info", C.READ_FRAME: "av_read_frame",
	C.OPEN_CODEC: "avcodec_open2", C.RECEIVE_FRAME: "avcodec_receive_frame",
}

// startHooks turns the hooks on if they pass their self-test, and otherwise returns why they did not.
func startHooks() error {
	C.enable_hooks(MaxPixels)
	if err := selfTest(); err != nil {
		C.disable_hooks()
		return err
	}
	// While this variable is set, OpenCV may replace the log callback each time it opens a video.
	_ = os.Unsetenv(logLevelVariable) // fails only on a malformed name
	C.count_log_errors()
	return nil
}

// selfTest has OpenCV decode a tiny video from memory. Every hook must be
// called, and together they must deliver the video's pixels.
func selfTest() error {
	const pixels = "ABCDEFGH"
	address := "data:video/y4m;base64," + base64.StdEncoding.EncodeToString([]byte("YUV4MPEG2 W8 H1 F25:1 Cmono\nFRAME\n"+pixels))
	v := newVideo(file)
	defer v.Close()
	opened := false
	seen := watch(func() {
		opened = v.openCapture(address, map[string]string{"format_whitelist": "yuv4mpegpipe"}, time.Hour) && v.capture.Grab(1) == nil
	})
	if problem := C.GoString(C.link_problem()); problem != "" {
		return errors.New(problem)
	}
	if !opened {
		return errors.New("OpenCV cannot open the self-test's video with FFmpeg")
	}
	for hook, name := range hookNames {
		if !seen.called[hook] {
			return fmt.Errorf("OpenCV's calls of %s bypass the hook, as happens when FFmpeg is linked statically or privately", name)
		}
	}
	var p vision.Picture
	v.hooks.stream, v.hooks.frame = seen.stream, seen.frame
	if v.hooks.picture(&p, false) != nil || string(p.Pix) != pixels || int(seen.stream.width) != len(pixels) {
		return errors.New("the self-test's video was decoded wrongly")
	}
	return nil
}
