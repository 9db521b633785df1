// Package relay connects to a network camera on FFmpeg's behalf, and hands the
// stream on through a loopback port.
//
// FFmpeg cannot pin a certificate, verifies none for RTSP, knows only Digest
// logins with MD5, cuts long passwords short, and takes a login along when it is
// redirected. So TLS, logins and redirects are handled here, and FFmpeg never
// sees an RTSP or HTTP password. RTMP is not relayed: its login is part of the
// protocol that FFmpeg speaks.
//
// No error of this package holds any part of a camera's address.
package relay

import (
	"context"
	"crypto/rand"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"net"
	"net/url"
	"sync"
	"sync/atomic"
	"syscall"
	"time"
)

// secret is what FFmpeg shows to a relay, whose port every local user can reach.
var secret = rand.Text()

// Camera says what to connect to.
type Camera struct {
	// URL may hold a login.
	URL   string
	Trust Trust
	// UDP carries RTSP's pictures over UDP. They then go straight to FFmpeg.
	UDP bool
	// Timeout bounds connecting, and each wait for an answer.
	Timeout time.Duration
	// Rate is how often a second to ask a URL that gives one picture, or 0 for [DefaultRate].
	Rate float64
	// Refusals counts the logins that the camera has refused. Some cameras offer
	// several digest algorithms and accept only one, so each refusal moves on to the next.
	Refusals int
}

// Relay is one attempt to receive a camera's stream. It is safe for concurrent use.
type Relay struct {
	// URL is what FFmpeg is to open, and Options are the options that it needs for that.
	URL     string
	Options map[string]string

	camera  Camera
	address *Address
	login   *login

	ctx     context.Context
	end     context.CancelCauseFunc
	running sync.WaitGroup

	answered, sending atomic.Bool
}

// errClosed is the cause of a relay's end when nothing has failed.
var errClosed = errors.New("the relay is closed")

// Open connects to a camera. Its errors include [ErrRefused]. The relay must be closed.
func Open(c Camera) (*Relay, error) {
	address, err := Parse(c.URL)
	if err != nil {
		return nil, err
	}
	r := &Relay{camera: c, address: address, login: &login{address: address, refusals: c.Refusals}}
	r.ctx, r.end = context.WithCancelCause(context.Background())
	switch address.URL.Scheme {
	case "rtsp", "rtsps":
		err = r.openRTSP()
	case "rtmp":
		r.openRTMP()
	default:
		err = r.openHTTP()
	}
	if err != nil {
		r.Close()
		return nil, err
	}
	return r, nil
}

// Answered reports whether the camera has agreed to send its stream.
func (r *Relay) Answered() bool { return r.answered.Load() }

// Silent reports whether the camera is known to have sent nothing since it answered.
func (r *Relay) Silent() bool { return !r.sending.Load() }

// Fail ends the stream for a cause, unless it has ended. FFmpeg then finds its connection closed.
func (r *Relay) Fail(cause error) { r.end(cause) }

// Err returns the cause for which the relay has ended the stream, or nil. Its errors include [ErrRefused].
func (r *Relay) Err() error {
	if err := context.Cause(r.ctx); !errors.Is(err, errClosed) {
		return err
	}
	return nil
}

// Close ends the stream.
func (r *Relay) Close() {
	r.end(errClosed)
	r.running.Wait()
}

// listen opens the port for FFmpeg, until the relay ends.
func (r *Relay) listen(loopback string) (net.Listener, error) {
	listener, err := net.Listen("tcp", net.JoinHostPort(loopback, "0"))
	if err != nil {
		return nil, fmt.Errorf("cannot open a loopback port for the decoder: %w", err)
	}
	r.closeAtEnd(listener)
	return listener, nil
}

// closeAtEnd closes c when the relay ends.
func (r *Relay) closeAtEnd(c io.Closer) { context.AfterFunc(r.ctx, func() { _ = c.Close() }) }

// dial connects to the host of a URL, with verified TLS if its scheme has that.
func (r *Relay) dial(ctx context.Context, u *url.URL) (net.Conn, error) {
	// A camera that has restarted answers a probe with a reset, which ends a wait on the old connection.
	const probeInterval = 2 * time.Second
	ctx, cancel := context.WithTimeout(ctx, r.camera.Timeout)
	defer cancel()
	conn, err := (&net.Dialer{KeepAlive: probeInterval}).DialContext(ctx, "tcp", hostPort(u))
	if err != nil || !secure(u) {
		return conn, r.explain(err)
	}
	encrypted := tls.Client(conn, r.camera.Trust.config(u.Hostname()))
	if err := encrypted.HandshakeContext(ctx); err != nil {
		_ = conn.Close()
		return nil, r.explain(err)
	}
	return encrypted, nil
}

// failure is an error whose text is fit to publish.
type failure string

func (f failure) Error() string { return string(f) }

func cannotOpen(format string, args ...any) error {
	return failure("cannot open the stream (" + fmt.Sprintf(format, args...) + ")")
}

// NoAnswer is the error of a camera that is silent for a whole time-out.
func NoAnswer(timeout time.Duration) error {
	return failure(fmt.Sprintf("no answer within %v", timeout))
}

// explain turns an error of the network, which may quote an address, into its cause alone.
func (r *Relay) explain(err error) error {
	var (
		fit     failure
		refused refusal
		name    *net.DNSError
		network net.Error
		number  syscall.Errno
		record  tls.RecordHeaderError
		remote  *net.OpError
	)
	switch {
	case err == nil:
		return nil
	case errors.As(err, &refused):
		return refused
	case errors.As(err, &fit):
		return fit
	case errors.As(err, &name):
		return cannotOpen("its host name cannot be resolved")
	case errors.As(err, &network) && network.Timeout():
		return NoAnswer(r.camera.Timeout)
	case errors.As(err, &number):
		return cannotOpen("%v", number)
	case errors.Is(err, io.EOF), errors.Is(err, io.ErrUnexpectedEOF):
		return cannotOpen("the camera closed the connection")
	case errors.As(err, &record):
		return cannotOpen("the port does not speak TLS")
	case errors.As(err, &remote) && remote.Op == "remote error":
		return cannotOpen("the camera refused the connection with %v", remote.Err)
	}
	return cannotOpen("the camera's answer is not valid %s", r.address.URL.Scheme)
}
