package natstest

import (
	"context"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/nats-io/nats-server/v2/server"
	"github.com/nats-io/nats.go/jetstream"
)

// configVariable, if set, makes a test binary run a NATS server with the config file that it names.
const configVariable = "KINETRACE_TEST_NATS_CONFIG"

// ServeIfAsked must be called first in the TestMain of a package that uses a Cluster. A Cluster's
// servers are child processes of the test binary, and in those it does not return.
func ServeIfAsked() {
	config := os.Getenv(configVariable)
	if config == "" {
		return
	}
	options, err := server.ProcessConfigFile(config)
	var s *server.Server
	if err == nil {
		s, err = server.NewServer(options)
	}
	if err == nil {
		s.Start()
		_, err = io.Copy(io.Discard, os.Stdin) // until the test is gone
	}
	fmt.Fprintln(os.Stderr, err)
	os.Exit(1)
}

// Cluster is three servers with JetStream, each in a process of its own.
type Cluster [3]*Peer

// Peer is a server of a Cluster. It keeps its port and its files across restarts.
type Peer struct {
	Name, Address string
	// Process is nil while it is down.
	Process *os.Process

	t      testing.TB
	config string
	routes []*Proxy // to the other two
	wait   func() error
}

// RunCluster returns a cluster that can keep three copies, and stops with the test.
// Limits, such as "max_file_store: 1MB", go in each server's jetstream block.
func RunCluster(t testing.TB, limits ...string) *Cluster {
	t.Helper()
	var c Cluster
	var routePorts [len(c)]int
	var inbound [len(c)]*Proxy
	for i := range c {
		routePorts[i] = freePort(t)
		inbound[i] = NewProxy(t, fmt.Sprint("127.0.0.1:", routePorts[i]))
	}
	// Servers advertise an address to each other. This one is dead, so they can connect only
	// through the ring of proxies.
	nowhere := NewProxy(t, fmt.Sprint("127.0.0.1:", routePorts[0]))
	nowhere.Sever(true)
	for i := range c {
		dir, outbound := t.TempDir(), inbound[(i+1)%len(c)]
		p := &Peer{Name: fmt.Sprint("nats", i), Address: fmt.Sprint("127.0.0.1:", freePort(t)), t: t, config: filepath.Join(dir, "nats.conf"), routes: []*Proxy{inbound[i], outbound}}
		text := fmt.Sprintf("server_name: %s\nlisten: %q\njetstream: {store_dir: %q\n%s}\ncluster: {name: test, listen: '127.0.0.1:%d', advertise: %q, routes: [%q]}\n",
			p.Name, p.Address, dir, strings.Join(limits, "\n"), routePorts[i], nowhere.listener.Addr(), outbound.URL())
		Must(t, os.WriteFile(p.config, []byte(text), 0o600))
		c[i] = p
		t.Cleanup(p.Kill)
		p.Start()
	}
	c.AwaitWhole()
	return &c
}

// URL lists the servers.
func (c *Cluster) URL() string {
	var addresses []string
	for _, p := range c {
		addresses = append(addresses, p.Address)
	}
	return strings.Join(addresses, ",")
}

// AwaitWhole returns once all three servers take part, and each has caught up with every stream.
func (c *Cluster) AwaitWhole() {
	t := c[0].t
	t.Helper()
	Await(t, "the cluster to be whole", func() bool {
		time.Sleep(100 * time.Millisecond)
		js, err := connect(c.URL())
		if err != nil {
			return false
		}
		defer js.Conn().Close()
		ctx, cancel := context.WithTimeout(t.Context(), 3*time.Second)
		defer cancel()
		if _, err := js.CreateStream(ctx, jetstream.StreamConfig{Name: "probe", Replicas: len(c)}); err != nil {
			return false
		}
		streams, whole := js.ListStreams(ctx), true
		for info := range streams.Info() {
			whole = whole && info.Cluster.Leader != ""
			for _, replica := range info.Cluster.Replicas {
				whole = whole && replica.Current && !replica.Offline
			}
		}
		return whole && streams.Err() == nil && js.DeleteStream(ctx, "probe") == nil
	})
}

// Leader returns the server that leads a stream.
func (c *Cluster) Leader(stream string) *Peer {
	t := c[0].t
	t.Helper()
	js := Connect(t, c.URL())
	defer js.Conn().Close()
	s, err := js.Stream(t.Context(), stream)
	Must(t, err)
	for _, p := range c {
		if p.Name == s.CachedInfo().Cluster.Leader {
			return p
		}
	}
	t.Fatalf("stream %s has no leader", stream)
	return nil
}

// Start starts the server, which must be down.
func (p *Peer) Start() {
	p.t.Helper()
	program, err := os.Executable()
	Must(p.t, err)
	command := exec.Command(program)
	command.Env, command.Stderr = append(os.Environ(), configVariable+"="+p.config), os.Stderr
	_, err = command.StdinPipe()
	Must(p.t, err)
	Must(p.t, command.Start())
	p.Process, p.wait = command.Process, command.Wait
}

// Kill kills the server if it is running.
func (p *Peer) Kill() {
	if p.Process != nil {
		Must(p.t, p.Process.Kill())
		_, p.Process = p.wait(), nil // it was killed
	}
}

// Sever cuts the server off from the other two, or reconnects it. Clients can still reach it.
func (p *Peer) Sever(severed bool) {
	for _, route := range p.routes {
		route.Sever(severed)
	}
}
