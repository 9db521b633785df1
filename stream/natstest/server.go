// Package natstest gives tests real NATS servers on loopback, and ways to make
// them fail.
package natstest

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"net"
	"strings"
	"testing"
	"time"

	"github.com/nats-io/nats-server/v2/server"
	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/kinetrace/kinetrace/stream/link"
	"github.com/kinetrace/kinetrace/stream/message"
)

// Patience is the timeout of every wait in a test. Only a failing test reaches it.
const Patience = time.Minute

// Server is a NATS server that keeps its port and its files across restarts.
type Server struct {
	t       testing.TB
	options server.Options
	running *server.Server
}

// New returns a server that has not been started. It has JetStream unless one
// of changes turns that off, and it stops with the test.
func New(t testing.TB, changes ...func(*server.Options)) *Server {
	t.Helper()
	s := &Server{t: t, options: server.Options{
		Host: "127.0.0.1", Port: freePort(t), NoSigs: true, NoLog: true,
		JetStream: true, StoreDir: t.TempDir(), TLSTimeout: Patience.Seconds(), AuthTimeout: Patience.Seconds(),
	}}
	for _, change := range changes {
		change(&s.options)
	}
	t.Cleanup(s.Stop)
	return s
}

// Run returns a started server.
func Run(t testing.TB, changes ...func(*server.Options)) *Server {
	t.Helper()
	s := New(t, changes...)
	s.Start()
	return s
}

// CoreOnly is a change that turns JetStream off.
func CoreOnly(o *server.Options) { o.JetStream = false }

// freePort reserves a TCP port until the test ends. The port is below the range that the kernel
// assigns, so no connection takes it while its server is down. The reservation is a UDP socket with
// the same number, which other tests see even if they run in another process.
func freePort(t testing.TB) int {
	t.Helper()
	for range 100 {
		port := 12000 + rand.IntN(20000)
		address := fmt.Sprint("127.0.0.1:", port)
		reservation, err := net.ListenPacket("udp", address)
		if err != nil {
			continue
		}
		t.Cleanup(func() { Must(t, reservation.Close()) })
		if listener, err := net.Listen("tcp", address); err == nil {
			Must(t, listener.Close())
			return port
		}
	}
	t.Fatal("found no free port")
	return 0
}

// Address returns "host:port".
func (s *Server) Address() string { return fmt.Sprintf("%s:%d", s.options.Host, s.options.Port) }

// URL returns the address for clients.
func (s *Server) URL() string { return "nats://" + s.Address() }

// Start starts or restarts the server, with changes for this run only.
func (s *Server) Start(changes ...func(*server.Options)) {
	s.t.Helper()
	options := s.options.Clone()
	for _, change := range changes {
		change(options)
	}
	running, err := server.NewServer(options)
	Must(s.t, err)
	s.running = running
	running.Start()
	if running.Addr() == nil {
		s.t.Fatalf("NATS did not start on %s", s.Address())
	}
}

// Stop stops the server if it is running.
func (s *Server) Stop() {
	if s.running != nil {
		s.running.Shutdown()
		s.running.WaitForShutdown()
		s.running = nil
	}
}

// Connect returns a client of url that is closed with the test.
func Connect(t testing.TB, url string) jetstream.JetStream {
	t.Helper()
	js, err := connect(url)
	Must(t, err)
	t.Cleanup(js.Conn().Close)
	return js
}

func connect(url string) (jetstream.JetStream, error) {
	conn, err := nats.Connect(url, nats.NoReconnect(), nats.Timeout(Patience))
	if err != nil {
		return nil, err
	}
	return jetstream.New(conn, jetstream.WithDefaultTimeout(Patience))
}

// CreateStream makes the stream of events under the default prefix as an
// operator might: under another name, and with its own deduplication window.
func CreateStream(t testing.TB, url string, duplicates time.Duration) {
	t.Helper()
	_, err := Connect(t, url).CreateStream(t.Context(), jetstream.StreamConfig{
		Name: "SITE", Subjects: []string{message.EventSubjects(message.DefaultPrefix)}, Duplicates: duplicates,
	})
	Must(t, err)
}

// Stored returns every message in the stream of events under the default
// prefix, each checked against the schema.
func Stored(t testing.TB, url string) []*message.Message {
	t.Helper()
	ctx, js := context.Background(), Connect(t, url)
	defer js.Conn().Close()
	stream, err := link.FindStream(ctx, js, message.DefaultPrefix)
	if errors.Is(err, jetstream.ErrStreamNotFound) {
		return nil
	}
	Must(t, err)
	var stored []*message.Message
	for sequence := range stream.CachedInfo().State.LastSeq {
		raw, err := stream.GetMsg(ctx, sequence+1)
		if errors.Is(err, jetstream.ErrMsgNotFound) || err == nil && !strings.HasPrefix(raw.Subject, message.DefaultPrefix+".") {
			continue
		}
		Must(t, err)
		Must(t, Validate(raw.Data))
		m, err := message.Decode(raw.Data)
		Must(t, err)
		stored = append(stored, m)
	}
	return stored
}
