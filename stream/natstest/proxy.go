package natstest

import (
	"net"
	"sync"
	"sync/atomic"
	"testing"
	"time"
)

// Proxy is a TCP proxy to a server that can silently drop data.
type Proxy struct {
	// LoseRequests and LoseReplies discard what goes to and comes from the server.
	LoseRequests, LoseReplies atomic.Bool
	// BytesPerSecond, unless it is 0, slows each direction of each connection.
	BytesPerSecond atomic.Int64

	listener net.Listener
	mu       sync.Mutex
	conns    []net.Conn
}

// NewProxy returns a proxy to a server's "host:port" that stops with the test.
func NewProxy(t testing.TB, address string) *Proxy {
	t.Helper()
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	Must(t, err)
	p := &Proxy{listener: listener}
	var accepting sync.WaitGroup
	accepting.Go(func() { p.accept(address) })
	t.Cleanup(func() {
		Must(t, listener.Close())
		accepting.Wait()
		p.Cut()
	})
	return p
}

// URL returns the address for clients.
func (p *Proxy) URL() string { return "nats://" + p.listener.Addr().String() }

// Sever makes the proxy drop all data, or stop dropping it. In the second case it closes its
// connections, as their ends would on finding data missing.
func (p *Proxy) Sever(severed bool) {
	p.LoseRequests.Store(severed)
	if p.LoseReplies.Store(severed); !severed {
		p.Cut()
	}
}

// Cut closes every connection.
func (p *Proxy) Cut() {
	p.mu.Lock()
	defer p.mu.Unlock()
	for _, conn := range p.conns {
		_ = conn.Close()
	}
	p.conns = nil
}

func (p *Proxy) accept(target string) {
	for {
		client, err := p.listener.Accept()
		if err != nil {
			return
		}
		server, err := net.Dial("tcp", target)
		if err != nil {
			_ = client.Close()
			continue
		}
		p.mu.Lock()
		p.conns = append(p.conns, client, server)
		p.mu.Unlock()
		go p.forward(server, client, &p.LoseRequests)
		go p.forward(client, server, &p.LoseReplies)
	}
}

func (p *Proxy) forward(to, from net.Conn, lose *atomic.Bool) {
	defer func() { _ = to.Close() }()
	buffer := make([]byte, 32<<10)
	for {
		n, err := from.Read(buffer)
		if rate := p.BytesPerSecond.Load(); rate > 0 {
			time.Sleep(time.Duration(n) * time.Second / time.Duration(rate))
		}
		if err == nil && !lose.Load() {
			_, err = to.Write(buffer[:n])
		}
		if err != nil {
			return
		}
	}
}
