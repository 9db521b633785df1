package capture

// OpenCV decodes with FFmpeg, but hides parts of it that a camera needs. So on
// Linux this program defines five of FFmpeg's functions itself: the hooks, in
// hooks_linux.c. The dynamic linker routes OpenCV's calls to them, and each
// forwards its call to FFmpeg. With the hooks:
//
//   - A decoder gets one thread. Before 4.7, OpenCV gives it one per core, and
//     each thread holds buffers and delays the video by one picture.
//   - The decoded picture's luma (brightness) plane is read in place. OpenCV offers
//     only a colour copy, which costs a quarter as much as decoding. In making it,
//     4.6 reads out of bounds once a stream has changed its size or pixel format.
//   - Timestamps, rotation and pixel aspect ratio are read as FFmpeg gives them.
//   - Audio and cover art are skipped.
//   - A live stream is not probed, which would wait for tens of pictures.
//   - We learn why an input could not be opened, and how many errors it has.
//
// The hooks read FFmpeg's structs, so the FFmpeg that pkg-config finds, 5.0 or
// later, must be the one that OpenCV links. link_linux.c checks that, and
// selftest_linux.go checks that OpenCV's calls reach every hook. If a check fails,
// video is read through OpenCV alone (opencv.go), as on other systems. For that
// reason, no safety check may depend on the hooks.

/*
#cgo pkg-config: libavformat libavcodec libavutil libswscale
#cgo LDFLAGS: -ldl
#include "hooks_linux.h"
*/
import "C"

import (
	"math"
	"runtime"
	"slices"
	"strings"
	"sync"
	"unsafe"
)

// allFileFormats lists the formats that FFmpeg reads, except those that refer to
// other files or hosts, and those that render text as a video of a terminal.
var allFileFormats = sync.OnceValue(func() string {
	refused := strings.Fields("concat hls dash imf sdp rtp rtsp sap image2 vobsub avisynth vapoursynth tty bin xbin adf idf")
	var names []string
	var place C.uintptr_t // an index, although FFmpeg types it as a pointer
	next := func() *C.AVInputFormat { return C.av_demuxer_iterate((*unsafe.Pointer)(unsafe.Pointer(&place))) }
	for format := next(); format != nil; format = next() {
		if name := C.GoString(format.name); !slices.Contains(refused, name) {
			names = append(names, name)
		}
	}
	return strings.Join(names, ",")
})

// hooks holds what the hooks have seen of one video.
type hooks struct {
	stream C.struct_stream
	// frame belongs to OpenCV, and holds the last picture until OpenCV is called again.
	frame        *C.AVFrame
	grey, colour converter
}

// watch runs a call to OpenCV, and returns what the hooks saw during it.
func watch(call func()) C.struct_seen {
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	C.take_seen()
	call()
	return C.take_seen()
}

// open runs OpenCV's call that opens an input.
func (h *hooks) open(call func()) header {
	seen := watch(call)
	s := seen.stream
	h.stream = s
	found := header{
		width: int(s.width), height: int(s.height),
		noTimestamps: ratio(s.time_base) == 0, seconds: float64(s.seconds), exactLength: bool(s.exact_length), truncated: bool(s.truncated),
	}
	if seen.open_error < 0 {
		var text [C.AV_ERROR_MAX_STRING_SIZE]C.char
		C.av_strerror(seen.open_error, &text[0], C.size_t(len(text)))
		found.openError = C.GoString(&text[0])
	}
	return found
}

// grab runs OpenCV's call that decodes a picture.
func (h *hooks) grab(call func()) step {
	seen := watch(call)
	h.frame = seen.frame
	s := step{read: seen.packets > 0, errors: int(seen.errors), stamp: math.NaN(), rate: ratio(seen.rate)}
	if h.frame != nil {
		s.decoded, s.complete = true, bool(seen.complete)
		if stamp, unit := h.frame.best_effort_timestamp, ratio(h.stream.time_base); stamp != C.AV_NOPTS_VALUE && unit > 0 {
			s.stamp = float64(stamp) * unit
		}
	}
	return s
}

// ratio returns a fraction's value, or 0 if FFmpeg left it unknown.
func ratio(r C.AVRational) float64 {
	if r.num <= 0 || r.den <= 0 {
		return 0
	}
	return float64(r.num) / float64(r.den)
}

func (h *hooks) close() {
	h.frame = nil
	h.grey.close()
	h.colour.close()
}
