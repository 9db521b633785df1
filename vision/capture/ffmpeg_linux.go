package capture

// OpenCV hides four things of the FFmpeg below it, and a camera needs them all.
// So on Linux this program defines three of FFmpeg's functions itself. The
// dynamic linker routes OpenCV's calls through them, and they pass each on:
//
//   - A decoder gets one thread. Before 4.7, OpenCV gives it one for each of the
//     machine's cores, and each delays the pictures by one and holds buffers.
//   - The decoded picture's luma is read in place. OpenCV offers only a copy in
//     colour, which costs a quarter as much as decoding, and which 4.6 garbles
//     once a stream has changed its size.
//   - The reason why an input cannot be opened is kept.
//   - FFmpeg's complaints, which can hold a password, are counted and not printed.
//
// Wherever the calls do not come through, as on other systems, all works
// through OpenCV alone.

/*
#cgo LDFLAGS: -ldl
#include "ffmpeg_linux.h"
*/
import "C"

import (
	"runtime"
	"unsafe"
)

// watch runs a call of OpenCV, and returns what FFmpeg did in it.
func watch(call func()) seen {
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	C.take_seen()
	call()
	c := C.take_seen()
	s := seen{complaints: int(c.complaints)}
	if c.refusal[0] != 0 {
		refusal := c.refusal // a copy, so that c stays on the stack
		s.refusal = C.GoString(&refusal[0])
	}
	if f := c.frame; f != nil && f.data[0] != nil && f.linesize[0] > 0 {
		s.width, s.height, s.stride, s.format = int(f.width), int(f.height), int(f.linesize[0]), int(f.format)
		s.plane = unsafe.Slice((*uint8)(f.data[0]), s.stride*s.height)
	}
	return s
}

func pixelFormatName(format int) string { return C.GoString(C.pixel_format_name(C.int(format))) }
