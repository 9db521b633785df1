package relay

import (
	"bufio"
	"bytes"
	"errors"
	"slices"
	"strconv"
	"strings"
)

// The limits of one message. A session description has a few kilobytes.
const mostHeaderLines, mostBodyBytes = 256, 1 << 20

var errMalformed = errors.New("the message is malformed")

// message is a request or a response of RTSP, or the head of one of HTTP. Its headers keep their order and
// spelling, which some cameras mind.
type message struct {
	first   string
	headers []string
	body    []byte
}

// readHead reads a message up to its body. No line may be longer than the reader's buffer.
func readHead(r *bufio.Reader) (*message, error) {
	m := &message{}
	for range mostHeaderLines {
		raw, err := r.ReadSlice('\n')
		if err != nil {
			return nil, err
		}
		switch line := string(bytes.TrimRight(raw, "\r\n")); {
		case m.first == "":
			m.first = line
		case line == "":
			return m, nil
		case len(m.headers) > 0 && (line[0] == ' ' || line[0] == '\t'): // a folded line
			m.headers[len(m.headers)-1] += line
		default:
			m.headers = append(m.headers, line)
		}
	}
	return nil, errMalformed
}

// word returns a word of the first line, or "".
func (m *message) word(i int) string {
	if words := strings.Fields(m.first); i < len(words) {
		return words[i]
	}
	return ""
}

// status is a response's code, and 0 for a request.
func (m *message) status() int {
	code, _ := strconv.Atoi(m.word(1))
	return code
}

func headerValue(line, name string) (string, bool) {
	key, value, _ := strings.Cut(line, ":")
	return strings.TrimSpace(value), strings.EqualFold(strings.TrimSpace(key), name)
}

// values returns those of all headers of a name.
func (m *message) values(name string) (values []string) {
	for _, line := range m.headers {
		if value, found := headerValue(line, name); found {
			values = append(values, value)
		}
	}
	return values
}

// header returns the first value of a name, or "".
func (m *message) header(name string) string { return append(m.values(name), "")[0] }

// set replaces the headers of a name, in the place of the first. An empty value removes them.
func (m *message) set(name, value string) {
	named := func(line string) bool { _, found := headerValue(line, name); return found }
	at := slices.IndexFunc(m.headers, named)
	if m.headers = slices.DeleteFunc(slices.Clone(m.headers), named); at < 0 {
		at = len(m.headers)
	}
	if value != "" {
		m.headers = slices.Insert(m.headers, at, name+": "+value)
	}
}

func (m *message) bytes() []byte {
	return append([]byte(strings.Join(slices.Concat([]string{m.first}, m.headers, []string{"", ""}), "\r\n")), m.body...)
}
