//go:build !linux

package capture

import (
	"os"

	"github.com/kinetrace/kinetrace/vision"
)

func setUpFFmpeg() {
	for name, value := range map[string]string{"OPENCV_FFMPEG_LOGLEVEL": "-8", "OPENCV_FFMPEG_THREADS": "1"} {
		_ = os.Setenv(name, value) // fails only on a malformed name
	}
}

// fileFormats cannot ask FFmpeg for its list on this system.
func fileFormats() string { return commonFormats }

// tap sees nothing of what FFmpeg does on this system.
type tap struct{}

func (tap) open(call func()) header {
	call()
	return header{}
}

func (tap) grab(call func()) step {
	call()
	return step{}
}

func (tap) picture(*vision.Picture, bool) error { return errNoPicture }

func (tap) close() {}
