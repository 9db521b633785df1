package web

import (
	"cmp"
	"crypto/tls"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"time"

	"github.com/kinetrace/kinetrace/internal/config"
)

// Server is the recognizer's one HTTP listener.
type Server struct {
	scheme   string
	listener net.Listener
	server   *http.Server
}

// Listen takes the port. Requests wait until Serve.
func Listen(o config.HTTP, log *slog.Logger) (*Server, error) {
	listener, err := net.Listen("tcp", cmp.Or(o.Listen, config.DefaultHTTPAddress))
	if err != nil && o.Listen == "" {
		listener, err = net.Listen("tcp", "127.0.0.1:0")
	}
	if err != nil {
		return nil, fmt.Errorf("cannot serve HTTP: %w", err)
	}
	scheme := "http"
	if o.CertFile != "" {
		pair, err := tls.LoadX509KeyPair(o.CertFile, o.KeyFile)
		if err != nil {
			return nil, errors.Join(fmt.Errorf("cannot serve HTTPS: %w", err), listener.Close())
		}
		scheme, listener = "https", tls.NewListener(listener, &tls.Config{Certificates: []tls.Certificate{pair}})
	}
	return &Server{scheme, listener, &http.Server{
		ReadHeaderTimeout: 10 * time.Second, IdleTimeout: 2 * time.Minute, ErrorLog: slog.NewLogLogger(log.Handler(), slog.LevelWarn),
	}}, nil
}

// URL returns the address for clients.
func (s *Server) URL() string { return s.scheme + "://" + s.Address() }

// Address returns the host and port.
func (s *Server) Address() string { return s.listener.Addr().String() }

// Serve answers requests in the background, until Close.
func (s *Server) Serve(handler http.Handler) {
	s.server.Handler = handler
	go func() { _ = s.server.Serve(s.listener) }() // it logs its troubles, and returns on Close
}

// Close ends all connections.
func (s *Server) Close() {
	_ = s.server.Close()
	_ = s.listener.Close() // in case Serve has not taken it over
}
