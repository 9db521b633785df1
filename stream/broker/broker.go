// Package broker runs a NATS server inside this process.
package broker

import (
	"cmp"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"strconv"
	"time"

	"github.com/nats-io/nats-server/v2/server"
	"github.com/nats-io/nats.go"

	"github.com/kinetrace/kinetrace/stream/link"
)

// Options configures a Broker.
type Options struct {
	// Listen is "host:port". Port 0 takes a free one.
	Listen string
	// AnyPort takes a free port if that of Listen cannot be had.
	AnyPort bool
	// StoreDir, if set, turns JetStream on and holds its files.
	StoreDir string
	// Access holds the login that clients must give, and the server's own
	// certificate. Without a login, Listen must be a loopback address.
	Access link.Options
	// Logger takes the server's warnings and errors. It may be nil.
	Logger *slog.Logger
}

// Broker is a running server.
type Broker struct {
	server *server.Server
	access link.Options
	log    *slog.Logger
}

// errListen marks a failure that another port may cure.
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
	options, err := o.server()
	if err != nil {
		return nil, err
	}
	s, err := server.NewServer(options)
	if err != nil {
		return nil, err
	}
	b := &Broker{server: s, access: o.Access, log: link.OrDiscard(o.Logger)}
	log := &serverLog{log: b.log, fatal: make(chan error, 1)}
	s.SetLogger(log, false, false)
	s.Start() // returns once it listens or has failed
	select {
	case err := <-log.fatal:
		if o.StoreDir == "" || s.JetStreamEnabled() {
			err = fmt.Errorf("%w: %w", errListen, err)
		}
		b.stop()
		return nil, err
	default:
		log.running.Store(true)
		return b, nil
	}
}

// storeLimitBytes replaces the server's default of a share of the free disk,
// under which it would not load its own stream once the disk had filled up.
// The stream's own limit is what bounds the files.
const storeLimitBytes = 1 << 50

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
func (b *Broker) URL() string { return b.server.ClientURL() }

// Dialer returns a dialer that reaches the server without the network.
func (b *Broker) Dialer() link.Dialer {
	access := b.access
	access.URL, access.TLS = "nats://"+b.server.Addr().String(), link.TLS{}
	return link.Dialer{Options: access, Logger: b.log, InProcess: b.server}
}

// Close hands what the server has accepted to its subscribers, and stops it.
// It gives up, with an error, once they have taken nothing for 5 s.
func (b *Broker) Close() error {
	defer b.stop()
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
	connections, err := b.server.Connz(&server.ConnzOptions{Sort: server.ByPending})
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
	b.server.Shutdown()
	b.server.WaitForShutdown()
}
