package link

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/nats-io/nats.go/jetstream"

	"github.com/kinetrace/kinetrace/stream/message"
)

// ErrNoJetStream means that the server, or the account on it, stores nothing.
var ErrNoJetStream = errors.New("the NATS server has no JetStream")

// JetStream returns the connection's JetStream client.
func (c *Conn) JetStream() (jetstream.JetStream, error) {
	return jetstream.New(c.Conn, jetstream.WithDefaultTimeout(ReplyTimeout), jetstream.WithPublishAsyncTimeout(ReplyTimeout))
}

// CheckJetStream returns nil if JetStream answers, and ErrNoJetStream if the
// server says that there is none.
func CheckJetStream(ctx context.Context, js jetstream.JetStream) error {
	_, err := js.AccountInfo(ctx)
	if errors.Is(err, jetstream.ErrJetStreamNotEnabled) || errors.Is(err, jetstream.ErrJetStreamNotEnabledForAccount) {
		return ErrNoJetStream
	}
	return err
}

// DialJetStream connects to a server whose JetStream answers, as that of one which
// is cut off from its cluster does not. Its errors include ErrNoJetStream.
func (d Dialer) DialJetStream(ctx context.Context) (js jetstream.JetStream, err error) {
	servers, _, err := d.Options.parse()
	turn := firstTurn()
	for i := range servers {
		var conn *Conn
		if conn, err = d.dial(turn + i); err != nil {
			break
		}
		if js, err = conn.JetStream(); err == nil {
			err = CheckJetStream(ctx, js)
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

// The server's codes for copies that it cannot make.
const (
	codeTooFewServers jetstream.ErrorCode = 10005
	codeNotClustered  jetstream.ErrorCode = 10074
)

// Replicated creates a stream or a bucket of a fleet with so many copies. Zero
// stands for FleetReplicas in a cluster, and for one on a single server.
func Replicated[T any](replicas int, create func(replicas int) (T, error)) (T, error) {
	copies := cmp.Or(replicas, FleetReplicas)
	made, err := create(copies)
	switch {
	case replicas == 0 && Refused(err, codeNotClustered):
		return create(1)
	case Refused(err, codeTooFewServers):
		err = fmt.Errorf("the cluster cannot keep %d copies; start its other servers, or lower nats.replicas: %w", copies, err)
	}
	return made, err
}

// Refused reports whether err is JetStream's answer with one of these codes.
func Refused(err error, codes ...jetstream.ErrorCode) bool {
	refusal, ok := errors.AsType[*jetstream.APIError](err)
	return ok && slices.Contains(codes, refusal.ErrorCode)
}

// Overtaken reports whether err refuses a write whose subject no longer ends with the expected message.
func Overtaken(err error) bool {
	return Refused(err, jetstream.JSErrCodeStreamWrongLastSequence, jetstream.JSErrCodeStreamWrongLastSequenceConstant)
}

// In a cluster, a consumer lives on one server, which need not be the connection's.
const (
	// ConsumerTimeout bounds the making of one, since it may be placed on a server that has just died.
	ConsumerTimeout = 1500 * time.Millisecond
	// followHeartbeat is how often the server says that it is alive.
	followHeartbeat = time.Second
)

// Follow passes on a stream's messages, in order and each with its sequence,
// until ctx ends or the stream cannot be read.
func Follow(ctx context.Context, stream jetstream.Stream, config jetstream.OrderedConsumerConfig, take func(jetstream.Msg, uint64)) error {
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
	name, err := js.StreamNameBySubject(ctx, message.EventSubjects(prefix))
	if err != nil {
		return nil, err
	}
	return js.Stream(ctx, name)
}
