package relay

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"errors"
	"io"
	"net"
	"net/http"
	"strconv"
	"strings"
	"sync/atomic"
	"time"
)

// transport makes HTTP/1.1 requests to a camera, with its login. Go's own transport
// refuses much that cameras send and FFmpeg accepts: a header line without a colon,
// a negative length, "Transfer-Encoding: identity", chunks that end in a bare line feed.
type transport struct {
	*Relay
	// idle is the connection of the last answer that was read to its end, for the next snapshot.
	idle atomic.Pointer[httpConn]
}

type httpConn struct {
	net.Conn
	reader *bufio.Reader
	origin string
	// release undoes the closing of the connection at the relay's end.
	release func() bool
}

func (c *httpConn) close() {
	if c != nil {
		c.release()
		_ = c.Close()
	}
}

// RoundTrip sends the login only if the URL may get it, and has asked for it.
func (t *transport) RoundTrip(request *http.Request) (*http.Response, error) {
	for repeated := false; ; repeated = true {
		attempt := request.Clone(request.Context())
		if value := t.login.authorization(request.URL, request.Method, request.URL.RequestURI()); value != "" {
			attempt.Header.Set("Authorization", value)
		}
		response, err := t.send(attempt)
		if err != nil || response.StatusCode != http.StatusUnauthorized {
			return response, err
		}
		_ = response.Body.Close()
		if err := t.login.challenged(request.URL, response.Header.Values("WWW-Authenticate"), repeated); err != nil {
			return nil, err
		}
	}
}

// send tries the idle connection, which the camera may have closed, and then a new one.
func (t *transport) send(request *http.Request) (*http.Response, error) {
	origin := request.URL.Scheme + "://" + hostPort(request.URL)
	if c := t.idle.Swap(nil); c == nil || c.origin != origin {
		c.close()
	} else if response, err := t.exchange(c, request); err == nil {
		return response, nil
	}
	conn, err := t.dial(t.ctx, request.URL)
	if err != nil {
		return nil, err
	}
	return t.exchange(&httpConn{conn, bufio.NewReaderSize(conn, 1<<15), origin, context.AfterFunc(t.ctx, func() { _ = conn.Close() })}, request)
}

func (t *transport) exchange(c *httpConn, request *http.Request) (*http.Response, error) {
	var head *message
	err := errors.Join(c.SetDeadline(time.Now().Add(t.camera.Timeout)), request.Write(c))
	for err == nil && (head == nil || head.status()/100 == 1) {
		head, err = readHead(c.reader)
	}
	if err == nil && head.status() == 0 {
		err = errMalformed
	}
	if err = cmp.Or(err, c.SetDeadline(time.Time{})); err != nil {
		c.close()
		return nil, err
	}
	response := &http.Response{StatusCode: head.status(), Header: http.Header{}, Request: request}
	for _, line := range head.headers {
		if name, value, found := strings.Cut(line, ":"); found {
			response.Header.Add(strings.TrimSpace(name), strings.TrimSpace(value))
		}
	}
	b := &body{transport: t, conn: c, reader: c.reader, reusable: head.word(0) == "HTTP/1.1" && !strings.EqualFold(head.header("Connection"), "close")}
	length, err := strconv.ParseInt(head.header("Content-Length"), 10, 64)
	switch {
	case strings.Contains(strings.ToLower(head.header("Transfer-Encoding")), "chunked"):
		b.reader, length = &chunks{reader: c.reader}, -1
	case err == nil && length >= 0:
		b.reader = io.LimitReader(c.reader, length)
	default:
		b.reusable, length = false, -1
	}
	response.Body, response.ContentLength = b, length
	return response, nil
}

// body is an answer's body. Once it has been read to its end, its connection can be used again.
type body struct {
	transport *transport
	conn      *httpConn
	reader    io.Reader
	reusable  bool
	done      atomic.Bool
}

func (b *body) Read(p []byte) (int, error) {
	if b.done.Load() {
		return 0, io.EOF
	}
	n, err := b.reader.Read(p)
	if errors.Is(err, io.EOF) && b.reusable && !b.done.Swap(true) {
		b.transport.idle.Swap(b.conn).close()
	}
	return n, err
}

func (b *body) Close() error {
	if !b.done.Swap(true) {
		b.conn.close()
	}
	return nil
}

// chunks decodes chunked transfer encoding (RFC 9112 §7.1), with either kind of line end.
type chunks struct {
	reader *bufio.Reader
	left   uint64 // in the current chunk
}

func (c *chunks) Read(p []byte) (int, error) {
	for c.left == 0 {
		line, err := c.reader.ReadSlice('\n')
		if err != nil {
			return 0, err
		}
		size, _, _ := bytes.Cut(bytes.TrimSpace(line), []byte(";"))
		if len(size) == 0 { // the end of the chunk before
			continue
		}
		if c.left, err = strconv.ParseUint(string(bytes.TrimSpace(size)), 16, 32); err != nil {
			c.left = 0
			return 0, errMalformed
		} else if c.left == 0 { // the empty line after it is skipped with the next answer's head
			return 0, io.EOF
		}
	}
	n, err := c.reader.Read(p[:min(uint64(len(p)), c.left)])
	c.left -= uint64(n)
	return n, err
}
