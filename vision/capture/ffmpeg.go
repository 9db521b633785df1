package capture

import (
	"os"
	"regexp"
	"strings"
	"sync"

	"gocv.io/x/gocv"
)

// seen is what FFmpeg did during a call of OpenCV, as far as that can be seen.
type seen struct {
	// plane is the first of the picture that was decoded, valid until the next.
	plane                         []uint8
	width, height, stride, format int
	// complaints counts errors in the input.
	complaints int
	// refusal says why an input could not be opened, and holds no part of its address.
	refusal string
}

// because returns the refusal as the end of a message.
func (s seen) because() string {
	if s.refusal == "" {
		return ""
	}
	return " (" + s.refusal + ")"
}

// byteLuma matches the pixel formats whose first plane is the luma, a byte a pixel.
var byteLuma = regexp.MustCompile(`^(yuv[aj]?4\d\dp|nv(12|21|16|24)|gray)$`)

// lumaOf says whether a pixel format's first plane is the luma, and whether that
// runs from 16 to 235.
func lumaOf(format int) (luma, videoRange bool) {
	name := pixelFormatName(format)
	return byteLuma.MatchString(name), name != "gray" && !strings.HasPrefix(name, "yuvj")
}

// quieten stops FFmpeg's own output, which can hold a password, and its and
// OpenCV's own threads.
var quieten = sync.OnceFunc(func() {
	for name, value := range map[string]string{"OPENCV_FFMPEG_LOGLEVEL": "-8", "OPENCV_FFMPEG_THREADS": "1"} {
		_ = os.Setenv(name, value) // fails only on a malformed name
	}
	gocv.SetNumThreads(0)
})
