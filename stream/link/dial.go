package link

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"math/rand/v2"
	"slices"
	"strings"
	"time"

	"github.com/nats-io/nats.go"

	"github.com/kinetrace/kinetrace/stream/wait"
)

const (
	// dialTimeout bounds the attempt on each server.
	dialTimeout = 2 * time.Second
	// A link is dead after missedPings unanswered pings: within 6 s.
	pingInterval     = 2 * time.Second
	missedPings      = 2
	bulkPingInterval = 30 * time.Second

	// LoopbackRetry is how often a closed loopback port is tried. It is short
	// so that a waiting subscriber catches a run that lasts a fraction of a second.
	LoopbackRetry = 25 * time.Millisecond
	// A session that ends within shortSession counts as a failure, and the next attempt is delayed.
	shortSession = 500 * time.Millisecond

	// ReplyTimeout is how long a server may take to answer or to accept data.
	ReplyTimeout = 5 * time.Second
)

// Conn is one connection. It never reconnects and so never replays a stale
// buffer: once it is lost, it stays closed.
type Conn struct {
	*nats.Conn
	// Lost is closed when the connection is.
	Lost    <-chan struct{}
	denials *denials
}

// Dialer makes connections to one server or cluster.
type Dialer struct {
	Options Options
	// Logger receives connection changes and the server's errors. It may be nil.
	Logger *slog.Logger
	// InProcess, if set, is a server in this process to use in place of the network.
	InProcess nats.InProcessConnProvider
	// Bulk lengthens the timeouts for large transfers, which can delay a ping on a slow link.
	Bulk bool
	// FailOnRefusal makes Keep give up on a login that is refused and has never worked.
	FailOnRefusal bool
	// Failed, if set, is called by Keep with the reason why an attempt or a session ended.
	Failed func(error)
}

// OrDiscard returns log, or a logger that writes nothing if log is nil.
func OrDiscard(log *slog.Logger) *slog.Logger {
	if log == nil {
		return slog.New(slog.DiscardHandler)
	}
	return log
}

// Dial makes one attempt on each server. It reads credential and certificate
// files afresh, so they can be rotated.
func (d Dialer) Dial() (*Conn, error) { return d.dial(firstTurn()) }

// firstTurn spreads clients over a cluster's servers.
func firstTurn() int { return rand.IntN(1 << 16) }

// dial tries the servers in order, starting at the index turn modulo their number.
func (d Dialer) dial(turn int) (*Conn, error) {
	servers, options, err := d.Options.client()
	if err != nil {
		return nil, err
	}
	servers = slices.Concat(servers[turn%len(servers):], servers[:turn%len(servers)])
	lost := make(chan struct{})
	denied := &denials{known: map[Denial]bool{}, waiting: map[*func(Denial)]bool{}}
	options = append(options,
		nats.Name("kinetrace"),
		nats.NoReconnect(),
		nats.DontRandomize(),
		nats.Timeout(dialTimeout),
		nats.FlusherTimeout(ReplyTimeout),
		nats.ReconnectOnFlusherError(), // with NoReconnect, a failed write closes the connection
		nats.PingInterval(pingInterval),
		nats.MaxPingsOutstanding(missedPings),
		nats.ClosedHandler(func(*nats.Conn) { close(lost) }),
		nats.ErrorHandler(func(_ *nats.Conn, _ *nats.Subscription, err error) {
			if denied.take(err) {
				OrDiscard(d.Logger).Warn("NATS reported a problem", "error", err)
			}
		}),
	)
	if d.Bulk {
		options = append(options, nats.PingInterval(bulkPingInterval), nats.FlusherTimeout(2*bulkPingInterval))
	}
	if d.InProcess != nil {
		// A pipe cannot die silently, so it needs no frequent pings.
		options = append(options, nats.InProcessServer(d.InProcess), nats.PingInterval(time.Hour), nats.Timeout(time.Minute), nats.FlusherTimeout(time.Minute))
	}
	nc, err := nats.Connect(strings.Join(servers, ","), options...)
	if err != nil {
		return nil, fmt.Errorf("cannot connect to NATS at %s: %w", d.Options, err)
	}
	return &Conn{Conn: nc, Lost: lost, denials: denied}, nil
}

// ErrUnserved is the error of a session that has closed its connection, since JetStream did not answer on it.
var ErrUnserved = errors.New("JetStream does not answer")

// Session uses one connection. Its context ends when the connection is lost or
// Keep is stopped.
type Session func(ctx context.Context, conn *Conn) error

// Keep runs session on one connection after another until ctx ends. A session
// that returns gives up its connection, and the next one tries another server
// first. Each new kind of failure is logged once. It returns an error only under
// FailOnRefusal.
func (d Dialer) Keep(ctx context.Context, session Session) error {
	log := OrDiscard(d.Logger)
	loopback := d.Options.onLoopback()
	var backoff wait.Backoff
	var logged string
	var gaveUp bool
	for turn := firstTurn(); ctx.Err() == nil; turn++ {
		conn, err := d.dial(turn)
		if d.FailOnRefusal && errors.Is(err, nats.ErrAuthorization) {
			return err
		}
		if err == nil {
			d.FailOnRefusal = false
			if logged != "" && !gaveUp {
				log.Info("connected to NATS", "url", d.Options.String())
			}
			began := time.Now()
			if gaveUp, err = conn.run(ctx, session); !gaveUp {
				logged = ""
			}
			// A session that fails at once on a sound connection is likely to do so again.
			if !gaveUp || time.Since(began) > shortSession {
				backoff.Reset()
			}
			err = fmt.Errorf("NATS at %s: %w", d.Options, err)
		}
		if ctx.Err() != nil {
			break
		}
		if d.Failed != nil {
			d.Failed(err)
		}
		closedPort := errors.Is(err, nats.ErrNoServers)
		if logged == "" || err.Error() != logged && !closedPort {
			logged = err.Error()
			log.Warn("waiting for NATS", "error", err)
		}
		if loopback && closedPort {
			wait.Sleep(ctx, LoopbackRetry)
		} else {
			backoff.Wait(ctx)
		}
	}
	return nil //nolint:nilerr // the end of ctx is the way to stop
}

// run runs session, closes the connection and says why the session ended.
// gaveUp is true if it left a connection that was still open.
func (c *Conn) run(ctx context.Context, session Session) (gaveUp bool, err error) {
	defer c.Close()
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	go func() {
		<-c.Lost
		cancel()
	}()
	err = session(ctx, c)
	if c.IsConnected() || errors.Is(err, ErrUnserved) {
		return true, cmp.Or(err, nats.ErrConnectionClosed)
	}
	return false, fmt.Errorf("connection lost: %w", cmp.Or(c.LastError(), nats.ErrConnectionClosed))
}
