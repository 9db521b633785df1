package relay

import (
	"bufio"
	"bytes"
	"encoding/binary"
	"errors"
	"io"
	"slices"
)

// mostJPEGBytes is above a picture of 8K at the best quality.
const mostJPEGBytes = 64 << 20

// The markers of JPEG (ITU T.81, table B.1) that matter for finding a picture's end. Each follows a 0xFF.
const (
	markerLead       = 0xFF
	firstWithPayload = 0xC0
	firstRestart     = 0xD0
	startOfImage     = 0xD8
	endOfImage       = 0xD9
	startOfScan      = 0xDA
)

var (
	jpegStart, jpegEnd = []byte{markerLead, startOfImage, markerLead}, []byte{markerLead, endOfImage}

	errHugePicture = cannotOpen("a picture has over %d MB", mostJPEGBytes>>20)
)

// readJPEG returns the next picture in dst's storage, as soon as its last byte has
// come. It ignores all between pictures, since cameras get the boundaries, types and
// lengths of multipart bodies wrong in every way. Some leave out a picture's end
// marker, and the picture then ends where the next one starts or the body ends.
func readJPEG(r *bufio.Reader, dst []byte) ([]byte, error) {
	scanned := false // whether dst has reached the picture's data
	for dst = dst[:0]; len(dst) <= mostJPEGBytes; {
		ahead, err := r.Peek(2)
		if scanned && errors.Is(err, io.EOF) {
			return append(append(dst, ahead...), jpegEnd...), nil
		} else if err != nil {
			return nil, err
		}
		n := 1 // the bytes to pass
		switch marker := ahead[1]; {
		case ahead[0] != markerLead:
			ahead, _ = r.Peek(r.Buffered())
			if n = bytes.IndexByte(ahead, markerLead); n < 0 {
				n = len(ahead)
			}
		case marker == startOfImage && startsPicture(r):
			if scanned {
				return append(dst, jpegEnd...), nil
			}
			dst = append(dst[:0], markerLead)
			_, _ = r.Discard(1) // it has been peeked at
			continue
		case len(dst) == 0:
		case marker == endOfImage:
			_, err = r.Discard(len(jpegEnd))
			return append(dst, jpegEnd...), err
		case marker >= firstWithPayload && marker != markerLead && (marker < firstRestart || marker > endOfImage):
			// A segment is taken whole, since it may hold a thumbnail with markers of its own.
			if dst, err = appendSegment(r, dst); err != nil {
				return nil, err
			}
			scanned = scanned || marker == startOfScan
			continue
		}
		if ahead, _ = r.Peek(n); len(dst) > 0 {
			dst = append(dst, ahead...)
		}
		_, _ = r.Discard(n) // they have been peeked at
	}
	return nil, errHugePicture
}

func startsPicture(r *bufio.Reader) bool {
	ahead, _ := r.Peek(len(jpegStart)) // fewer bytes start none
	return bytes.Equal(ahead, jpegStart)
}

// appendSegment copies a marker, its length and its payload.
func appendSegment(r *bufio.Reader, dst []byte) ([]byte, error) {
	head, err := r.Peek(4)
	if err != nil {
		return nil, err
	}
	n := 2 + int(binary.BigEndian.Uint16(head[2:]))
	dst = slices.Grow(dst, n)[:len(dst)+n]
	_, err = io.ReadFull(r, dst[len(dst)-n:])
	return dst, err
}
