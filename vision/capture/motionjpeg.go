package capture

import "strings"

// MotionJPEG reports whether the pictures are JPEG images. Over HTTP those have
// no timestamps, and FFmpeg makes some up at 25 a second.
func (v *Video) MotionJPEG() bool {
	return strings.HasPrefix(strings.ToLower(v.capture.CodecString()), "mjp")
}
