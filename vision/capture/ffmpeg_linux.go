package capture

// OpenCV hides things of the FFmpeg below it that a camera needs. So on Linux
// this program defines five of FFmpeg's functions itself. The dynamic linker
// routes OpenCV's calls through them, and they pass each on:
//
//   - A decoder gets one thread. Before 4.7, OpenCV gives it one for each of the
//     machine's cores, and each delays the pictures by one and holds buffers.
//   - The decoded picture's luma is read in place. OpenCV offers only a copy in
//     colour, which costs a quarter as much as decoding, and for which 4.6 reads
//     out of bounds once a stream has changed its size or pixel format.
//   - Timestamps, rotation and pixel aspect are read as FFmpeg gives them.
//   - Sound and cover art are left out.
//   - A live stream is not probed, which would take tens of its pictures.
//   - The reason why an input cannot be opened is kept.
//   - FFmpeg's complaints, which can hold a password, are counted and not printed.
//
// The FFmpeg that pkg-config finds, 5.0 or later, must be the one that OpenCV
// links. Wherever the calls do not come through, as on other systems, all works
// through OpenCV alone.

/*
#cgo pkg-config: libavformat libavcodec libavutil libswscale
#cgo LDFLAGS: -ldl
#include "ffmpeg_linux.h"
*/
import "C"

import (
	"math"
	"os"
	"runtime"
	"slices"
	"strings"
	"sync"
	"unsafe"
)

func setUpFFmpeg() {
	// With either, OpenCV prints FFmpeg's complaints itself.
	_ = os.Unsetenv("OPENCV_FFMPEG_LOGLEVEL") // fails only on a malformed name
	_ = os.Unsetenv("OPENCV_FFMPEG_DEBUG")
	C.set_up(MaxPixels)
}

// fileFormats lists all that FFmpeg reads, but for those that name other files or
// hosts, and those that draw text as a terminal would.
var fileFormats = sync.OnceValue(func() string {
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

// tap follows what FFmpeg does for one video.
type tap struct {
	stream C.struct_stream
	// frame is OpenCV's, and holds the last picture until its next call.
	frame        *C.AVFrame
	grey, colour converter
}

// watch runs a call of OpenCV, and returns what FFmpeg did in it.
func watch(call func()) C.struct_seen {
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	C.take_seen()
	call()
	return C.take_seen()
}

// open runs OpenCV's call that opens an input.
func (t *tap) open(call func()) header {
	seen := watch(call)
	s := seen.stream
	t.stream = s
	h := header{
		tapped: bool(s.found), width: int(s.width), height: int(s.height),
		timeless: ratio(s.time_base) == 0, seconds: float64(s.seconds), binding: bool(s.binding), truncated: bool(s.truncated),
	}
	if seen.refusal < 0 {
		var text [C.AV_ERROR_MAX_STRING_SIZE]C.char
		C.av_strerror(seen.refusal, &text[0], C.size_t(len(text)))
		h.refusal = C.GoString(&text[0])
	}
	return h
}

// grab runs OpenCV's call that decodes a picture.
func (t *tap) grab(call func()) step {
	seen := watch(call)
	t.frame = seen.frame
	s := step{read: seen.packets > 0, complaints: int(seen.complaints), stamp: math.NaN(), rate: ratio(seen.rate)}
	if t.frame != nil {
		s.decoded, s.whole = true, bool(seen.whole)
		if stamp, unit := t.frame.best_effort_timestamp, ratio(t.stream.time_base); stamp != C.AV_NOPTS_VALUE && unit > 0 {
			s.stamp = float64(stamp) * unit
		}
	}
	return s
}

// ratio is 0 where FFmpeg's is unknown.
func ratio(r C.AVRational) float64 {
	if r.num <= 0 || r.den <= 0 {
		return 0
	}
	return float64(r.num) / float64(r.den)
}

func (t *tap) close() {
	t.frame = nil
	t.grey.close()
	t.colour.close()
}
