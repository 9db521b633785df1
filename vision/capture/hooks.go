package capture

import (
	"errors"
	"os"
	"slices"
	"strings"
	"sync"
)

// HooksVariable names the environment variable that turns the FFmpeg hooks off
// when it is set to "off". Its prefix lets a camera's child process inherit it.
const HooksVariable = "OPENCV_KINETRACE_HOOKS"

// HooksOn reports whether video is decoded through the FFmpeg hooks, and not
// through OpenCV alone. The two modes give slightly different pixels.
func HooksOn() bool { return setUp() == nil }

// HooksStatus returns "on", or "off" followed by the reason in parentheses.
func HooksStatus() string {
	if err := setUp(); err != nil {
		return "off (" + err.Error() + ")"
	}
	return "on"
}

// setUp prepares OpenCV and FFmpeg for the whole process. It returns the reason
// why the hooks are off, or nil. With or without the hooks, neither library may
// print anything, because their messages can hold a camera's password.
var setUp = sync.OnceValue(func() error {
	setUpOpenCV()
	// OpenCV passes these to whichever FFmpeg it uses. The calls fail only on a malformed name.
	_ = os.Unsetenv("OPENCV_FFMPEG_DEBUG")
	_ = os.Setenv(logLevelVariable, "-8") // AV_LOG_QUIET
	_ = os.Setenv("OPENCV_FFMPEG_THREADS", "1")
	if slices.Contains([]string{"off", "0", "false", "no"}, strings.ToLower(os.Getenv(HooksVariable))) {
		return errors.New(HooksVariable + " is set to off")
	}
	return startHooks()
})

const logLevelVariable = "OPENCV_FFMPEG_LOGLEVEL"

// header is what is known about an input once it is open.
type header struct {
	width, height int
	// noTimestamps is set for a format without timestamps, for which FFmpeg makes up a rate.
	noTimestamps bool
	// seconds is the video's length, or 0 if that is unknown.
	seconds float64
	// exactLength is set if a video that ends before that length must be truncated.
	exactLength bool
	// truncated is set if the header itself shows that the file's end is missing.
	truncated bool
	// openError says why the input could not be opened. It holds no part of the address.
	openError string
}

// step is the outcome of one attempt to decode a picture.
type step struct {
	// read is false once the input has ended.
	decoded, read bool
	// complete is false for a picture that refers to ones sent before we joined the stream.
	complete bool
	// errors counts the errors that FFmpeg found in the input.
	errors int
	// stamp is the picture's timestamp in seconds, or NaN.
	stamp float64
	// rate is the frame rate according to the codec, or 0.
	rate float64
}
