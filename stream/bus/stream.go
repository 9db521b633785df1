package bus

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/kinetrace/kinetrace/stream/link"
	"github.com/kinetrace/kinetrace/stream/message"
	"github.com/kinetrace/kinetrace/stream/outbox"
)

// duplicateWindow outlasts the retransmissions of an abandoned TCP connection,
// the one source of doubles that looking in the stream cannot rule out.
const duplicateWindow = 10 * time.Minute

// The server's codes for a size limit that it cannot set aside.
const (
	codeStorageExceeded        jetstream.ErrorCode = 10047
	codeStreamMaxBytesExceeded jetstream.ErrorCode = 10122
)

// noJetStream is the warning for a server on which events are not stored.
const noJetStream = "NATS is used without JetStream: events reach only the subscribers connected at that moment, " +
	"they cannot be replayed, there is no state bucket, and a broken link may repeat one"

// ensureStream finds or creates the stream of events. It returns
// link.ErrNoJetStream if there can be none.
func ensureStream(ctx context.Context, js jetstream.JetStream, o Options) (jetstream.Stream, error) {
	if o.CoreOnly {
		return nil, link.ErrNoJetStream
	}
	config := jetstream.StreamConfig{
		Name:        message.EventStream(o.Prefix),
		Description: "Kinetrace events",
		Subjects:    []string{message.EventSubjects(o.Prefix)},
		MaxAge:      o.Retention,
		MaxBytes:    int64(o.StreamMegabytes) << 20,
		Duplicates:  min(duplicateWindow, o.Retention),
	}
	stream, err := link.FindStream(ctx, js, o.Prefix)
	switch {
	case errors.Is(err, link.ErrNoJetStream):
		return nil, err
	case err == nil && o.embedded():
		stream, err = js.CreateOrUpdateStream(ctx, config) // nobody else tends this server
	case errors.Is(err, jetstream.ErrStreamNotFound):
		stream, err = replicated(o, func(replicas int) (jetstream.Stream, error) {
			config.Replicas = replicas
			return createStream(ctx, js, o.Prefix, config)
		})
	}
	if err != nil {
		return nil, fmt.Errorf("cannot open a stream for %s (set core_only to do without one): %w", config.Subjects[0], err)
	}
	return stream, nil
}

func createStream(ctx context.Context, js jetstream.JetStream, prefix string, config jetstream.StreamConfig) (jetstream.Stream, error) {
	stream, err := js.CreateStream(ctx, config)
	if link.Refused(err, codeStorageExceeded, codeStreamMaxBytesExceeded) {
		config.MaxBytes = -1 // the server's own limit is the tighter one
		stream, err = js.CreateStream(ctx, config)
	}
	if errors.Is(err, jetstream.ErrStreamNameAlreadyInUse) {
		return link.FindStream(ctx, js, prefix) // another recognizer was quicker
	}
	return stream, err
}

// natsMsg returns entry as a NATS message. An event's key is the id by which
// JetStream drops a repeat, and by which the message is found in the stream.
func natsMsg(entry outbox.Entry) *nats.Msg {
	msg := &nats.Msg{Subject: entry.Subject, Data: entry.Body}
	if entry.Key != "" {
		msg.Header = nats.Header{jetstream.MsgIDHeader: {entry.Key}}
	}
	return msg
}
