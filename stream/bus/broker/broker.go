// Package broker runs a NATS server inside this process.
package broker

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/nats-io/nats-server/v2/server"
	"github.com/nats-io/nats.go"

	"github.com/kinetrace/kinetrace/stream/link"
	"github.com/kinetrace/kinetrace/stream/wait"
)

// Options configures a Broker.
type Options struct {
	// Listen is "host:port". Port 0 takes a free one.
	Listen string
	// AnyPort falls back to a free port if the port in Listen is in use.
	AnyPort bool
	// StoreDir, if set, turns JetStream on and holds its files. Damaged files are set aside. While
	// the folder cannot be written, the server serves only live subscribers; see Fault.
	StoreDir string
	// Access holds the login that clients must give, and the server's own
	// certificate. Without a login, Listen must be a loopback address.
	Access link.Options
	// Logger takes the server's warnings and errors. It may be nil.
	Logger *slog.Logger
}

// Broker is a running server.
type Broker struct {
	options Options // with the port that it got
	log     *slog.Logger
	url     string
	server  atomic.Pointer[server.Server]

	fault          atomic.Pointer[error] // of the store
	failed         wait.Bell
	stopSupervisor context.CancelFunc
	supervisor     sync.WaitGroup
}

// errListen marks a failure that may not happen on another port.
var errListen = errors.New("cannot listen")

// Check reports a setting that Start would refuse, and opens no socket.
func (o Options) Check() error {
	_, err := o.server()
	return err
}

// Start returns a server that is accepting clients.
func Start(o Options) (*Broker, error) {
	b, err := start(o)
	if errors.Is(err, errListen) && o.AnyPort {
		taken := o.Listen
		host, _, _ := net.SplitHostPort(taken)
		o.Listen = net.JoinHostPort(host, "0")
		if b, err = start(o); err == nil {
			b.log.Warn("the usual NATS port is taken, so subscribers must be given this URL", "taken", taken, "url", b.URL())
		}
	}
	if err != nil {
		return nil, fmt.Errorf("embedded NATS server on %s: %w", o.Listen, err)
	}
	return b, nil
}

func start(o Options) (*Broker, error) {
	b := &Broker{options: o, log: link.OrDiscard(o.Logger), failed: wait.NewBell()}
	if err := b.launch(); err != nil {
		return nil, err
	}
	host, _, _ := net.SplitHostPort(o.Listen)
	_, port, _ := net.SplitHostPort(b.server.Load().Addr().String())
	b.url, b.options.Listen = b.server.Load().ClientURL(), net.JoinHostPort(host, port)
	var ctx context.Context
	ctx, b.stopSupervisor = context.WithCancel(context.Background())
	b.supervisor.Go(func() { b.supervise(ctx) })
	return b, nil
}

// launch starts a server. If JetStream cannot start, it starts one without JetStream, for live
// subscribers.
func (b *Broker) launch() error {
	o := b.options
	if o.StoreDir != "" {
		err := b.testDisk()
		if err == nil {
			err = repair(o.StoreDir, b.log)
		}
		if err == nil {
			err = b.serve(o)
		}
		if err == nil || errors.Is(err, errListen) {
			return err
		}
		b.Fail(err)
		o.StoreDir = ""
	}
	return b.serve(o)
}

func (b *Broker) serve(o Options) error {
	options, err := o.server()
	if err != nil {
		return err
	}
	s, err := server.NewServer(options)
	if err != nil {
		return err
	}
	log := &serverLog{log: b.log, fatal: make(chan error, 1), writeFailed: b.Fail}
	s.SetLogger(log, false, false)
	s.Start() // returns once it listens or has failed
	b.server.Store(s)
	select {
	case err := <-log.fatal:
		if o.StoreDir == "" || !strings.Contains(err.Error(), "JetStream") {
			err = fmt.Errorf("%w: %w", errListen, err)
		}
		b.stop()
		return err
	default:
		log.running.Store(true)
		return nil
	}
}

func (o Options) server() (*server.Options, error) {
	host, portText, err := net.SplitHostPort(o.Listen)
	port, portErr := strconv.ParseUint(portText, 10, 16)
	if err != nil || portErr != nil {
		return nil, fmt.Errorf("listen must be host:port, not %q", o.Listen)
	}
	options := &server.Options{
		Host: host, Port: cmp.Or(int(port), server.RANDOM_PORT), NoSigs: true,
		Username: o.Access.User, Password: o.Access.Password, Authorization: o.Access.Token,
	}
	if o.StoreDir != "" {
		options.JetStream, options.StoreDir, options.JetStreamMaxStore = true, o.StoreDir, storeLimitBytes
		options.SyncAlways = true // an acknowledged event leaves the outbox, so it must outlive a power cut
	}
	if o.Access.CredentialsFile != "" {
		return nil, errors.New("credentials_file needs an outside server: set url, or use user and password, token or nkey_file")
	}
	if o.Access.NKeyFile != "" {
		key, err := publicKey(o.Access.NKeyFile)
		if err != nil {
			return nil, fmt.Errorf("nkey_file: %w", err)
		}
		options.Nkeys = []*server.NkeyUser{{Nkey: key}}
	}
	if options.Password == "" && options.Authorization == "" && options.Nkeys == nil && !link.IsLoopback(host) {
		return nil, errors.New("an address that is not loopback needs credentials: set user and password, token or nkey_file")
	}
	if tls := o.Access.TLS; tls.CertFile != "" {
		options.TLSTimeout = link.ReplyTimeout.Seconds()
		options.TLSConfig, err = server.GenTLSConfig(&server.TLSConfigOpts{CertFile: tls.CertFile, KeyFile: tls.KeyFile})
	}
	return options, err
}

func publicKey(seedFile string) (string, error) {
	apply, err := nats.NkeyOptionFromSeed(seedFile)
	if err != nil {
		return "", err
	}
	var client nats.Options
	err = apply(&client)
	return client.Nkey, err
}

// URL returns the address for clients.
func (b *Broker) URL() string { return b.url }

// Dialer returns a dialer that reaches the server without the network.
func (b *Broker) Dialer() link.Dialer {
	access := b.options.Access
	access.URL, access.TLS = strings.Replace(b.url, "tls://", "nats://", 1), link.TLS{}
	return link.Dialer{Options: access, Logger: b.log, InProcess: b}
}

// InProcessConn connects to the server that is running at this moment.
func (b *Broker) InProcessConn() (net.Conn, error) {
	if s := b.server.Load(); s.Running() {
		return s.InProcessConn()
	}
	return nil, errors.New("the embedded server is restarting")
}

// Close sends subscribers all that the server has accepted, and stops it. It gives up with an error
// if they read nothing for 5 s.
func (b *Broker) Close() error {
	b.stopSupervisor()
	b.supervisor.Wait()
	defer b.stop()
	return b.flushSubscribers()
}

func (b *Broker) flushSubscribers() error {
	const poll = 2 * time.Millisecond
	var before int
	var deadline time.Time
	for {
		pending, err := b.pendingBytes()
		if pending == 0 || err != nil {
			return err
		}
		if pending != before {
			before, deadline = pending, time.Now().Add(link.ReplyTimeout)
		} else if time.Now().After(deadline) {
			return fmt.Errorf("a subscriber stopped reading, and misses the last %d bytes of messages", pending)
		}
		time.Sleep(poll)
	}
}

func (b *Broker) pendingBytes() (int, error) {
	connections, err := b.server.Load().Connz(&server.ConnzOptions{Sort: server.ByPending})
	if err != nil {
		return 0, err
	}
	var pending int
	for _, c := range connections.Conns {
		pending += c.Pending
	}
	return pending, nil
}

func (b *Broker) stop() {
	s := b.server.Load()
	s.Shutdown()
	s.WaitForShutdown()
}
