package bus

import (
	"cmp"
	"errors"
	"log/slog"
	"net"
	"time"

	"github.com/kinetrace/kinetrace/stream/bus/broker"
	"github.com/kinetrace/kinetrace/stream/link"
	"github.com/kinetrace/kinetrace/stream/message"
)

// These defaults replace a zero in Options.
const (
	DefaultOutboxMegabytes = 64
	DefaultStreamMegabytes = 1024
	DefaultRetention       = 30 * 24 * time.Hour
)

// Options configures a Bus. The zero value is a run on files with an embedded
// server.
type Options struct {
	// Options names an outside server. If its URL is empty, a server is embedded, which requires
	// this login from its clients and uses this TLS certificate as its own.
	link.Options `yaml:",inline"`

	// Listen is the embedded server's "host:port". The default is
	// link.DefaultAddress, or a free port if that one is taken.
	Listen string `yaml:"listen"`
	// CoreOnly leaves JetStream alone, for a login that may not use it.
	CoreOnly bool `yaml:"core_only"`
	// OutboxMegabytes bounds the events that wait on disk for the server.
	OutboxMegabytes int `yaml:"outbox_megabytes"`

	// These apply when the stream and the state bucket are created. An outside
	// server's existing ones are left as they are.
	Retention       time.Duration `yaml:"retention"`
	StreamMegabytes int           `yaml:"stream_megabytes"`
	// Replicas is 1 by default, and link.FleetReplicas for a fleet on a cluster.
	Replicas int `yaml:"replicas"`

	// StateDir is set for a run on cameras, and empty for a run on files alone.
	// It holds the outbox and the embedded server's stream.
	StateDir string `yaml:"-"`
	// Leases is set for a node of a fleet.
	Leases Leases `yaml:"-"`
	// Logger may be nil.
	Logger *slog.Logger `yaml:"-"`
}

// Leases tells which cameras a node of a fleet may decide for.
type Leases interface {
	// Held returns the camera's lease, if the node holds it at this moment.
	Held(camera string) (message.Lease, bool)
}

// Check reports the first setting that cannot work, and uses no network.
func (o Options) Check() error {
	if err := o.Options.Check(); err != nil {
		return err
	}
	if o.OutboxMegabytes < 0 || o.StreamMegabytes < 0 || o.Retention < 0 || o.Replicas < 0 {
		return errors.New("NATS outbox_megabytes, stream_megabytes, retention and replicas cannot be negative")
	}
	if o.Retention != 0 && o.Retention < time.Minute {
		return errors.New("NATS retention must be at least a minute: write it as, say, 720h")
	}
	if !o.embedded() {
		return nil
	}
	if o.Replicas > 1 {
		return errors.New("NATS replicas above 1 need an outside cluster: set url")
	}
	return o.broker().Check()
}

// Subscriber returns how another program on this machine reaches the server.
func (o Options) Subscriber() link.Options {
	client := o.Options
	if !o.embedded() {
		return client
	}
	if host, port, err := net.SplitHostPort(o.Listen); err == nil {
		if host == "" || net.ParseIP(host).IsUnspecified() {
			host = "127.0.0.1"
		}
		client.URL = net.JoinHostPort(host, port)
	}
	// The certificate is the server's, so the client trusts it and does not present it.
	client.TLS = link.TLS{CAFile: cmp.Or(o.TLS.CAFile, o.TLS.CertFile)}
	return client
}

func (o Options) embedded() bool { return o.URL == "" }

// holds reports whether the node still holds the lease under which m was produced.
func (o Options) holds(m *message.Message) bool {
	if o.Leases == nil {
		return false
	}
	lease, held := o.Leases.Held(m.Camera)
	return held && !lease.Lapsed && lease == m.Lease
}

// replicated calls create with the number of copies that a new stream or bucket gets.
func replicated[T any](o Options, create func(replicas int) (T, error)) (T, error) {
	if o.Leases == nil {
		return create(o.Replicas)
	}
	return link.Replicated(o.Replicas, create)
}

func (o Options) withDefaults() Options {
	o.Prefix = o.SubjectPrefix()
	o.OutboxMegabytes = cmp.Or(o.OutboxMegabytes, DefaultOutboxMegabytes)
	o.StreamMegabytes = cmp.Or(o.StreamMegabytes, DefaultStreamMegabytes)
	o.Retention = cmp.Or(o.Retention, DefaultRetention)
	o.Logger = link.OrDiscard(o.Logger)
	return o
}

func (o Options) broker() broker.Options {
	b := broker.Options{Listen: cmp.Or(o.Listen, link.DefaultAddress), AnyPort: o.Listen == "", Access: o.Options, Logger: o.Logger}
	if o.StateDir != "" && !o.CoreOnly {
		b.StoreDir = o.StateDir // the server makes a folder "jetstream" in it
	}
	return b
}

// headStart is how long the first messages are held back, so that subscribers
// that were waiting for the embedded server can connect to it.
func (o Options) headStart() time.Duration {
	if o.embedded() {
		return 6 * link.LoopbackRetry
	}
	return 0
}
