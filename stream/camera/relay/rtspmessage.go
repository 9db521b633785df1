package relay

import (
	"bufio"
	"bytes"
	"errors"
	"io"
	"slices"
	"strconv"
	"strings"
)

// The limits of one RTSP message. A session description has a few kilobytes.
const mostHeaderLines, mostBodyBytes = 256, 1 << 20

var errMalformed = errors.New("not an RTSP message")

// rtspMessage is a request or a response. Its headers keep their order and
// spelling, which some cameras mind.
type rtspMessage struct {
	first   string
	headers []string
	body    []byte
}

// readRTSP reads one message. No line may be longer than the reader's buffer.
func readRTSP(r *bufio.Reader) (*rtspMessage, error) {
	m := &rtspMessage{}
	for lines := 0; ; lines++ {
		raw, err := r.ReadSlice('\n')
		if err != nil {
			return nil, err
		}
		line := string(bytes.TrimRight(raw, "\r\n"))
		if lines > mostHeaderLines {
			return nil, errMalformed
		} else if m.first == "" {
			m.first = line
		} else if line != "" {
			m.headers = append(m.headers, line)
		} else {
			break
		}
	}
	length, _ := strconv.Atoi(m.header("Content-Length")) // most have none
	if length < 0 || length > mostBodyBytes || !strings.Contains(m.first, "RTSP/") {
		return nil, errMalformed
	}
	m.body = make([]byte, length)
	_, err := io.ReadFull(r, m.body)
	return m, err
}

// word returns a word of the first line, or "".
func (m *rtspMessage) word(i int) string {
	if words := strings.Fields(m.first); i < len(words) {
		return words[i]
	}
	return ""
}

// status is a response's code, and 0 for a request.
func (m *rtspMessage) status() int {
	code, _ := strconv.Atoi(m.word(1))
	return code
}

func headerValue(line, name string) (string, bool) {
	key, value, _ := strings.Cut(line, ":")
	return strings.TrimSpace(value), strings.EqualFold(strings.TrimSpace(key), name)
}

// values returns those of all headers of a name.
func (m *rtspMessage) values(name string) (values []string) {
	for _, line := range m.headers {
		if value, found := headerValue(line, name); found {
			values = append(values, value)
		}
	}
	return values
}

// header returns the first value of a name, or "".
func (m *rtspMessage) header(name string) string { return append(m.values(name), "")[0] }

// set replaces the headers of a name, in the place of the first. An empty value removes them.
func (m *rtspMessage) set(name, value string) {
	named := func(line string) bool { _, found := headerValue(line, name); return found }
	at := slices.IndexFunc(m.headers, named)
	if m.headers = slices.DeleteFunc(slices.Clone(m.headers), named); at < 0 {
		at = len(m.headers)
	}
	if value != "" {
		m.headers = slices.Insert(m.headers, at, name+": "+value)
	}
}

func (m *rtspMessage) bytes() []byte {
	return append([]byte(strings.Join(slices.Concat([]string{m.first}, m.headers, []string{"", ""}), "\r\n")), m.body...)
}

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
func (r rtspReader) next() (m *rtspMessage, packets []byte, err error) {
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
