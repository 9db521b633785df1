package link

import (
	"context"
	"errors"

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
