package link

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"sync/atomic"
	"time"

	"github.com/nats-io/nats.go/jetstream"

	"github.com/kinetrace/kinetrace/stream/message"
)

// ErrNoJetStream means that the server, or the account on it, stores nothing.
var ErrNoJetStream = errors.New("the NATS server has no JetStream")

// Client is a JetStream client that can tell a denied request from an unanswered one.
type Client struct {
	jetstream.JetStream
	conn  *Conn
	asked atomic.Pointer[string] // the subject of its latest request to the API
}

// JetStream returns a new client. Goroutines that call Ask need one each.
func (c *Conn) JetStream() (client *Client, err error) {
	client = &Client{conn: c}
	client.asked.Store(new(""))
	client.JetStream, err = jetstream.New(c.Conn, jetstream.WithDefaultTimeout(ReplyTimeout), jetstream.WithPublishAsyncTimeout(ReplyTimeout),
		jetstream.WithClientTrace(&jetstream.ClientTrace{RequestSent: func(subject string, _ []byte) { client.asked.Store(&subject) }}))
	return client, err
}

// Ask calls requests, which may use the JetStream API and publish on subjects that match patterns.
// If the server denies one of them, Ask cancels the call and returns the Denial, in place of a
// timeout. It passes other errors through Explain.
func (c *Client) Ask(ctx context.Context, requests func(context.Context) error, patterns ...string) error {
	if err := c.conn.checkInbox(ctx); err != nil {
		return err
	}
	return Explain(c.conn.untilDenied(ctx, func(d Denial) bool {
		return d == inboxDenial || !d.Subscription && (d.Subject == *c.asked.Load() || AnyCovers(patterns, d.Subject))
	}, requests))
}

// CheckJetStream returns nil if JetStream answers, and ErrNoJetStream if the
// server says that there is none.
func CheckJetStream(ctx context.Context, js jetstream.JetStream) error {
	_, err := Account(ctx, js)
	return err
}

// Account returns the account's limits and usage. Its errors include ErrNoJetStream.
func Account(ctx context.Context, js jetstream.JetStream) (*jetstream.AccountInfo, error) {
	account, err := js.AccountInfo(ctx)
	if errors.Is(err, jetstream.ErrJetStreamNotEnabled) || errors.Is(err, jetstream.ErrJetStreamNotEnabledForAccount) {
		return nil, ErrNoJetStream
	}
	return account, err
}

// DialJetStream connects to a server whose JetStream answers, and so skips one that is cut off from
// its cluster. Its errors include ErrNoJetStream.
func (d Dialer) DialJetStream(ctx context.Context) (js *Client, err error) {
	servers, _, err := d.Options.parse()
	turn := firstTurn()
	for i := range servers {
		var conn *Conn
		if conn, err = d.dial(turn + i); err != nil {
			break
		}
		if js, err = conn.JetStream(); err == nil {
			err = js.Ask(ctx, func(ctx context.Context) error { return CheckJetStream(ctx, js) })
		}
		if err == nil {
			return js, nil
		}
		conn.Close()
	}
	return nil, err
}

// FleetReplicas is the fewest copies that outlast the loss of a server.
const FleetReplicas = 3

// The server's error codes for replicas that it cannot create.
const (
	codeTooFewServers jetstream.ErrorCode = 10005
	codeNotClustered  jetstream.ErrorCode = 10074
)

// Replicated calls create to make a fleet's stream or bucket with that many replicas. Zero means
// FleetReplicas in a cluster, and one on a single server.
func Replicated[T any](replicas int, create func(replicas int) (T, error)) (T, error) {
	copies := cmp.Or(replicas, FleetReplicas)
	made, err := create(copies)
	switch {
	case replicas == 0 && Refused(err, codeNotClustered):
		return create(1)
	case Refused(err, codeTooFewServers) && !tooLarge(err):
		err = fmt.Errorf("the cluster cannot keep %d copies; start its other servers, or lower nats.replicas: %w", copies, err)
	}
	return made, err
}

// Refused reports whether err is JetStream's answer with one of these codes.
func Refused(err error, codes ...jetstream.ErrorCode) bool {
	refusal, ok := errors.AsType[*jetstream.APIError](err)
	return ok && slices.Contains(codes, refusal.ErrorCode)
}

// Overtaken reports whether a conditional write failed because another message had been stored on
// its subject first.
func Overtaken(err error) bool {
	return Refused(err, jetstream.JSErrCodeStreamWrongLastSequence, jetstream.JSErrCodeStreamWrongLastSequenceConstant)
}

// In a cluster, a consumer lives on one server, which need not be the connection's.
const (
	// ConsumerTimeout limits the time to create a consumer, which may be assigned to a server that
	// has just died.
	ConsumerTimeout = 1500 * time.Millisecond
	// followHeartbeat is how often the server says that it is alive.
	followHeartbeat = time.Second
)

// Follow calls take with each of a stream's messages and its sequence number, in order, until ctx
// ends or the stream cannot be read. For a work queue it returns a Limit.
func Follow(ctx context.Context, stream jetstream.Stream, config jetstream.OrderedConsumerConfig, take func(jetstream.Msg, uint64)) error {
	if c := stream.CachedInfo().Config; c.Retention == jetstream.WorkQueuePolicy {
		return Limit{Setting: "stream " + c.Name + " has workqueue retention, so reading its events would remove them: use limits retention"}
	}
	config.InactiveThreshold, config.MaxResetAttempts = time.Minute, 1
	making, cancel := context.WithTimeout(ctx, ConsumerTimeout)
	defer cancel()
	consumer, err := stream.OrderedConsumer(making, config)
	if err != nil {
		return err
	}
	messages, err := consumer.Messages(jetstream.PullHeartbeat(followHeartbeat))
	if err != nil {
		return err
	}
	defer messages.Stop()
	for ctx.Err() == nil {
		msg, err := messages.Next(jetstream.NextContext(ctx))
		if err != nil {
			return err
		}
		meta, err := msg.Metadata()
		if err != nil {
			return err
		}
		take(msg, meta.Sequence.Stream)
	}
	return ctx.Err()
}

// FindStream returns the stream that holds the events under prefix, whatever
// its name. Its errors include ErrNoJetStream and jetstream.ErrStreamNotFound.
func FindStream(ctx context.Context, js jetstream.JetStream, prefix string) (jetstream.Stream, error) {
	if err := CheckJetStream(ctx, js); err != nil {
		return nil, err
	}
	streams, err := FindStreams(ctx, js, prefix)
	if len(streams) == 0 {
		return nil, cmp.Or[error](err, jetstream.ErrStreamNotFound)
	}
	return streams[0], nil
}

// FindStreams returns each stream that holds some of the events under prefix, sorted by name.
func FindStreams(ctx context.Context, js jetstream.JetStream, prefix string) ([]jetstream.Stream, error) {
	var names []string
	list := js.StreamNames(ctx, jetstream.WithStreamListSubject(message.EventSubjects(prefix)))
	for name := range list.Name() {
		names = append(names, name)
	}
	if err := list.Err(); err != nil {
		return nil, err
	}
	var streams []jetstream.Stream
	for _, name := range slices.Sorted(slices.Values(names)) {
		stream, err := js.Stream(ctx, name)
		if err != nil {
			return nil, err
		}
		streams = append(streams, stream)
	}
	return streams, nil
}
