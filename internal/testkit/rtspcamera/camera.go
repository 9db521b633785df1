package rtspcamera

import (
	"context"
	"crypto/tls"
	"net"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/bluenviron/gortsplib/v5"
	"github.com/bluenviron/gortsplib/v5/pkg/auth"
	"github.com/bluenviron/gortsplib/v5/pkg/base"
	"github.com/bluenviron/gortsplib/v5/pkg/liberrors"
	"github.com/pion/rtp"
)

// The login that a camera demands. The password needs percent-encoding in a URL.
const (
	User     = "viewer"
	Password = "s3cr3t/p@ss #1"
)

// Mode is how a camera answers.
type Mode int

// The modes.
const (
	Working  Mode = iota
	Dead          // it closes each connection at once
	Silent        // it accepts connections, and never answers on them
	Refusing      // it refuses the password
)

// Camera is an RTSP server that plays its video to each client from the start.
type Camera struct {
	Faults
	// Plays counts the clients that have begun to play.
	Plays atomic.Int64
	// Logins counts the DESCRIBE requests that had a login, right or wrong.
	Logins atomic.Int64

	settings Settings
	server   *gortsplib.Server
	playing  sync.WaitGroup

	mu    sync.Mutex
	video *H264Video
	mode  Mode
	conns []net.Conn // that Change closes
	held  []net.Conn // that are never answered
}

// Settings are a camera's authentication settings.
type Settings struct {
	Password string
	// Methods are offered in this order. The default is Basic, and Digest with MD5.
	Methods []auth.VerifyMethod
	// TLS, if set, makes it an rtsps camera.
	TLS *tls.Config
}

// NewCamera returns a camera that stops with the test.
func NewCamera(t testing.TB, video *H264Video, mode Mode, changes ...func(*Settings)) *Camera {
	t.Helper()
	c := &Camera{video: video, mode: mode, settings: Settings{Password: Password}}
	for _, change := range changes {
		change(&c.settings)
	}
	c.server = &gortsplib.Server{Handler: handler{c}, RTSPAddress: "127.0.0.1:0", Listen: func(network, address string) (net.Listener, error) {
		l, err := net.Listen(network, address)
		return gate{l, c}, err
	}}
	c.server.AuthMethods, c.server.TLSConfig = c.settings.Methods, c.settings.TLS
	if err := c.server.Start(); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		c.server.Close()
		c.playing.Wait()
		for _, conn := range c.held {
			_ = conn.Close()
		}
	})
	return c
}

// URL returns the camera's address, without the login.
func (c *Camera) URL() string {
	scheme := "rtsp"
	if c.settings.TLS != nil {
		scheme = "rtsps"
	}
	return scheme + "://" + c.server.NetListener().Addr().String() + "/stream"
}

// Change disconnects all clients, and sets the video and mode for later ones.
func (c *Camera) Change(video *H264Video, mode Mode) {
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, conn := range c.conns {
		_ = conn.Close()
	}
	c.video, c.mode, c.conns = video, mode, nil
}

// gate is a listener that withholds connections from the server while the camera is dead or silent.
// The port stays open, so that another test cannot take it.
type gate struct {
	net.Listener
	camera *Camera
}

func (g gate) Accept() (net.Conn, error) {
	for {
		conn, err := g.Listener.Accept()
		if err != nil || g.camera.admit(conn) {
			return conn, err
		}
	}
}

func (c *Camera) admit(conn net.Conn) bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	switch c.mode {
	case Dead:
		_ = conn.Close()
		return false
	case Silent:
		c.held = append(c.held, conn)
		return false
	}
	c.conns = append(c.conns, conn)
	return true
}

// handler gives each connection a stream of its own.
type handler struct{ *Camera }

type client struct {
	video  *H264Video
	stream *gortsplib.ServerStream
	asked  bool // PLAY was requested, and not yet answered
	ctx    context.Context
	stop   context.CancelFunc
}

func clientOf(conn *gortsplib.ServerConn) *client {
	c, _ := conn.UserData().(*client)
	return c
}

func (h handler) OnDescribe(x *gortsplib.ServerHandlerOnDescribeCtx) (*base.Response, *gortsplib.ServerStream, error) {
	h.mu.Lock()
	video, mode := h.video, h.mode
	h.mu.Unlock()
	if len(x.Request.Header["Authorization"]) > 0 {
		h.Logins.Add(1)
	}
	if !x.Conn.VerifyCredentials(x.Request, User, h.settings.Password) || mode == Refusing {
		return &base.Response{StatusCode: base.StatusUnauthorized}, nil, liberrors.ErrServerAuth{}
	}
	c := &client{video: video, stream: &gortsplib.ServerStream{Server: h.server, Desc: video.Describe()}}
	if err := c.stream.Initialize(); err != nil {
		return &base.Response{StatusCode: base.StatusInternalServerError}, nil, err
	}
	c.ctx, c.stop = context.WithCancel(context.Background())
	x.Conn.SetUserData(c)
	return &base.Response{StatusCode: base.StatusOK}, c.stream, nil
}

func (h handler) OnSetup(x *gortsplib.ServerHandlerOnSetupCtx) (*base.Response, *gortsplib.ServerStream, error) {
	return &base.Response{StatusCode: base.StatusOK}, clientOf(x.Conn).stream, nil
}

func (h handler) OnPlay(x *gortsplib.ServerHandlerOnPlayCtx) (*base.Response, error) {
	h.Plays.Add(1)
	clientOf(x.Conn).asked = true
	return &base.Response{StatusCode: base.StatusOK}, nil
}

// OnResponse starts the video once the session is ready for its first frame.
func (h handler) OnResponse(conn *gortsplib.ServerConn, _ *base.Response) {
	c := clientOf(conn)
	if c == nil || !c.asked {
		return
	}
	c.asked = false
	h.playing.Go(func() {
		// It fails only when the client has gone.
		_ = c.video.Play(c.ctx, c.video.First, &h.Faults, func(p *rtp.Packet) error { return c.stream.WritePacketRTP(c.stream.Desc.Medias[0], p) })
	})
}

func (h handler) OnConnClose(x *gortsplib.ServerHandlerOnConnCloseCtx) {
	if c := clientOf(x.Conn); c != nil {
		c.stop()
		c.stream.Close()
	}
}
