package relay

import (
	"errors"
	"io"
	"net"
	"net/http"
	"strconv"
	"strings"
	"sync"
	"time"
)

// openRTSP stands between FFmpeg and the camera on their control connection.
// FFmpeg stays the client. The relay puts the camera's URL and the login into
// its requests, and passes all else on as it is.
func (r *Relay) openRTSP() error {
	conn, err := r.dial(r.ctx, r.address.URL)
	if err != nil {
		return err
	}
	r.closeAtEnd(conn)
	// FFmpeg's UDP sockets are of the family by which it reaches the relay.
	loopback, transport := "127.0.0.1", "tcp"
	if r.camera.UDP {
		if transport = "udp"; conn.RemoteAddr().(*net.TCPAddr).IP.To4() == nil {
			loopback = "::1"
		}
	}
	listener, err := r.listen(loopback)
	if err != nil {
		return err
	}
	r.URL = "rtsp://" + listener.Addr().String() + "/" + secret
	r.Options = map[string]string{"protocol_whitelist": "tcp,udp,rtp", "rtsp_transport": transport, "allowed_media_types": "video"}
	r.running.Go(func() { r.Fail(r.serveRTSP(listener, conn)) })
	return nil
}

// serveRTSP runs a session, and another after each redirect.
func (r *Relay) serveRTSP(listener net.Listener, camera net.Conn) error {
	for target, redirects := r.address, 1; ; redirects++ {
		s := &rtspSession{relay: r, target: target, camera: camera}
		if err := s.accept(listener); err != nil {
			return err
		}
		location, err := s.run()
		if location == "" {
			return err
		}
		if target, err = Parse(location); err != nil {
			return cannotOpen("the camera redirects to a URL that is not valid")
		}
		if err := r.address.checkRedirect(target.URL, redirects); err != nil {
			return err
		}
		if camera, err = r.dial(r.ctx, target.URL); err != nil {
			return err
		}
		r.closeAtEnd(camera)
	}
}

// rtspSession is one connection from FFmpeg, and one to the camera.
type rtspSession struct {
	relay           *Relay
	target          *Address
	camera, decoder net.Conn
	fromDecoder     rtspReader

	mu sync.Mutex
	// request is FFmpeg's latest, and repeated says that it was sent again with a login.
	request  *message
	repeated bool
	sent     int // requests, which are numbered anew since some are repeated
}

// accept waits for a connection whose first request shows the secret.
func (s *rtspSession) accept(listener net.Listener) (err error) {
	const patience = time.Second
	for {
		if s.decoder, err = listener.Accept(); err != nil {
			return errClosed
		}
		_ = s.decoder.SetReadDeadline(time.Now().Add(patience)) // a TCP connection takes it
		s.fromDecoder = newRTSPReader(s.decoder)
		if s.request, err = readRTSP(s.fromDecoder.Reader); err == nil && s.request.word(1) == s.relay.URL {
			s.relay.closeAtEnd(s.decoder)
			return s.decoder.SetReadDeadline(time.Time{})
		}
		_ = s.decoder.Close()
	}
}

// run passes everything on until either side hangs up, or the camera redirects to a location.
func (s *rtspSession) run() (location string, err error) {
	var forwarding sync.WaitGroup
	defer forwarding.Wait()
	defer s.decoder.Close()
	defer s.camera.Close()
	forwarding.Go(func() {
		defer s.camera.Close()
		s.forwardDecoder()
	})
	for from := newRTSPReader(s.camera); ; {
		m, data, err := from.next()
		if err != nil && (s.relay.Answered() || errors.Is(err, net.ErrClosed)) {
			return "", errClosed
		} else if err != nil {
			return "", s.fail(s.hungUp(err))
		}
		if m == nil {
			s.relay.sending.Store(true)
		} else if data, location, err = s.answer(m); err != nil {
			return "", s.fail(err)
		}
		if _, err := s.decoder.Write(data); err != nil || location != "" {
			return location, errClosed
		}
	}
}

// hungUp explains an error in reading the camera's answer.
func (s *rtspSession) hungUp(err error) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.repeated && errors.Is(err, io.EOF) {
		return refusal("the camera hung up on the login, so the user or the password may be wrong")
	}
	return s.relay.explain(err)
}

// fail records a cause before FFmpeg can notice the end.
func (s *rtspSession) fail(cause error) error {
	s.relay.Fail(cause)
	return cause
}

// forwardDecoder passes on FFmpeg's requests and receiver reports.
func (s *rtspSession) forwardDecoder() {
	m, data, err := s.request, []byte(nil), error(nil)
	for ; err == nil; m, data, err = s.fromDecoder.next() {
		if m != nil && m.status() == 0 {
			s.mu.Lock()
			s.request, s.repeated = m, false
			data = s.translate()
			s.mu.Unlock()
		} else if m != nil {
			data = m.bytes()
		}
		if _, err := s.camera.Write(data); err != nil {
			return
		}
	}
}

// translate returns FFmpeg's latest request as the camera is to get it.
func (s *rtspSession) translate() []byte {
	m := *s.request
	// FFmpeg puts a slash between its URL and a track's name, and the camera's URL may end in one.
	m.first = strings.Replace(m.first, s.relay.URL+"/", strings.TrimSuffix(s.target.Plain, "/")+"/", 1)
	m.first = strings.Replace(m.first, s.relay.URL, s.target.Plain, 1)
	s.sent++
	m.set("CSeq", strconv.Itoa(s.sent))
	m.set("Authorization", s.relay.login.authorization(s.target.URL, m.word(0), m.word(1)))
	return m.bytes()
}

// answer takes a message of the camera. It returns what FFmpeg is to get for it,
// and the location to which it redirects, if any.
func (s *rtspSession) answer(m *message) (data []byte, location string, err error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	r, code, method := s.relay, m.status(), s.request.word(0)
	switch {
	case code == 0: // a request of the camera's own
		return m.bytes(), "", nil
	case code == http.StatusUnauthorized:
		if err = r.login.challenged(s.target.URL, m.values("WWW-Authenticate"), s.repeated); err == nil {
			s.repeated = true
			_, err = s.camera.Write(s.translate())
			return nil, "", r.explain(err)
		}
		// A camera that is playing may refuse a keep-alive, and play on.
		if !r.Answered() {
			return nil, "", err
		}
	case r.Answered():
	case code >= http.StatusBadRequest:
		return nil, "", r.login.statusError(code)
	case code >= http.StatusMultipleChoices:
		location = m.header("Location")
		m.set("Location", r.URL)
	case method == "SETUP" && r.camera.UDP && !strings.Contains(m.header("Transport"), "source="):
		// Without this, FFmpeg would send its reports to the relay's address.
		m.set("Transport", m.header("Transport")+";source="+s.camera.RemoteAddr().(*net.TCPAddr).IP.String())
	case method == "PLAY":
		r.sending.CompareAndSwap(false, r.camera.UDP)
		r.answered.Store(true)
	}
	s.repeated = false
	m.set("CSeq", s.request.header("CSeq"))
	return m.bytes(), location, nil
}
