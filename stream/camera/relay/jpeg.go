package relay

import (
	"bufio"
	"bytes"
	"encoding/binary"
	"io"
	"slices"
)

// mostJPEGBytes is above a picture of 8K at the best quality.
const mostJPEGBytes = 64 << 20

// The markers of JPEG (ITU T.81, table B.1) that matter for finding a picture's end. Each follows a 0xFF.
const (
	markerLead       = 0xFF
	firstRestart     = 0xD0
	startOfImage     = 0xD8
	endOfImage       = 0xD9
	firstWithPayload = 0xC0
)

var (
	jpegStart = []byte{markerLead, startOfImage, markerLead}

	errHugePicture = cannotOpen("a picture has over %d MB", mostJPEGBytes>>20)
)

// readJPEG returns the next whole picture in dst's storage, as soon as its last
// byte has come. It ignores all between pictures, since cameras get the
// boundaries, types and lengths of multipart bodies wrong in every way.
func readJPEG(r *bufio.Reader, dst []byte) ([]byte, error) {
	dst = dst[:0]
	for len(dst) <= mostJPEGBytes {
		data, err := r.ReadSlice(markerLead)
		if len(dst) > 0 {
			dst = append(dst, data...)
		}
		if err == bufio.ErrBufferFull { //nolint:errorlint // bufio does not wrap it, and this runs every few hundred bytes
			continue
		}
		ahead, err := r.Peek(1)
		if err != nil {
			return nil, err
		}
		switch marker := ahead[0]; {
		case marker == startOfImage: // this also gives up a picture that was cut short
			if ahead, _ = r.Peek(2); bytes.Equal(ahead, jpegStart[1:]) {
				dst = append(dst[:0], markerLead)
			}
		case len(dst) == 0:
		case marker == endOfImage:
			_, err = r.Discard(1)
			return append(dst, endOfImage), err
		case marker >= firstWithPayload && marker != markerLead && (marker < firstRestart || marker > endOfImage):
			// A segment is taken whole, since it may hold a thumbnail with markers of its own.
			if dst, err = appendSegment(r, dst); err != nil {
				return nil, err
			}
		}
	}
	return nil, errHugePicture
}

// appendSegment copies a marker's code, its length and its payload.
func appendSegment(r *bufio.Reader, dst []byte) ([]byte, error) {
	head, err := r.Peek(3)
	if err != nil {
		return nil, err
	}
	n := 1 + int(binary.BigEndian.Uint16(head[1:]))
	dst = slices.Grow(dst, n)[:len(dst)+n]
	_, err = io.ReadFull(r, dst[len(dst)-n:])
	return dst, err
}
