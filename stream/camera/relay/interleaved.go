package relay

import (
	"bufio"
	"io"
	"slices"
	"strconv"
	"strings"
)

// rtspReader reads a connection on which media packets may be interleaved with
// the messages (RFC 2326 §10.12).
type rtspReader struct {
	*bufio.Reader
}

// packetHeaderBytes are a $, a channel and a length of 16 bits.
const packetHeaderBytes = 4

func newRTSPReader(r io.Reader) rtspReader {
	return rtspReader{bufio.NewReaderSize(r, packetHeaderBytes+1<<16)}
}

// next returns a message, or else all the whole packets that have arrived, which
// are valid until the next call. It skips stray bytes, as FFmpeg does.
func (r rtspReader) next() (m *message, packets []byte, err error) {
	for {
		head, err := r.Peek(packetHeaderBytes)
		switch {
		case err != nil:
			return nil, nil, err
		case head[0] == '$':
			packets, err = r.packets(packetBytes(head))
			return nil, packets, err
		case !slices.ContainsFunc(head, func(b byte) bool { return b != '_' && (b < 'A' || b > 'Z') }):
			m, err = readRTSP(r.Reader)
			return m, nil, err
		}
		_, _ = r.Discard(1) // it has been peeked at
	}
}

func packetBytes(head []byte) int { return packetHeaderBytes + int(head[2])<<8 + int(head[3]) }

// packets takes the first packet, of n bytes, and those behind it that need no waiting.
func (r rtspReader) packets(n int) ([]byte, error) {
	if _, err := r.Peek(n); err != nil {
		return nil, err
	}
	arrived, _ := r.Peek(r.Buffered())
	for n+packetHeaderBytes <= len(arrived) && arrived[n] == '$' && n+packetBytes(arrived[n:]) <= len(arrived) {
		n += packetBytes(arrived[n:])
	}
	_, err := r.Discard(n)
	return arrived[:n], err
}

// readRTSP reads one message with its body.
func readRTSP(r *bufio.Reader) (*message, error) {
	m, err := readHead(r)
	if err != nil {
		return nil, err
	}
	length, _ := strconv.Atoi(m.header("Content-Length")) // most have none
	if length < 0 || length > mostBodyBytes || !strings.Contains(m.first, "RTSP/") {
		return nil, errMalformed
	}
	m.body = make([]byte, length)
	_, err = io.ReadFull(r, m.body)
	return m, err
}
