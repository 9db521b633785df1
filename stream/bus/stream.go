package bus

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/kinetrace/kinetrace/stream/bus/outbox"
	"github.com/kinetrace/kinetrace/stream/link"
	"github.com/kinetrace/kinetrace/stream/message"
)

// duplicateWindow is longer than TCP keeps retransmitting on an abandoned connection. Such a late
// message is the only duplicate that searching the stream cannot prevent.
const duplicateWindow = 10 * time.Minute

// storeOnlyPrefix, put before an event's subject, stores the event in the embedded server's stream
// without delivering it to subscribers. It is for events that they have already received.
const storeOnlyPrefix = "$KINETRACE.store."

// noJetStream is the warning for a server on which events are not stored.
const noJetStream = "NATS is used without JetStream: events reach only the subscribers connected at that moment, " +
	"they cannot be replayed, there is no state bucket, and a broken link may repeat one"

func (o Options) streamConfig() jetstream.StreamConfig {
	events := message.EventSubjects(o.Prefix)
	config := jetstream.StreamConfig{
		Name:        message.EventStream(o.Prefix),
		Description: "Kinetrace events",
		Subjects:    []string{events},
		MaxAge:      o.Retention,
		MaxBytes:    int64(o.StreamMegabytes) << 20,
		Duplicates:  min(duplicateWindow, o.Retention),
	}
	if o.embedded() {
		config.Subjects = append(config.Subjects, storeOnlyPrefix+events)
		config.SubjectTransform = &jetstream.SubjectTransformConfig{Source: storeOnlyPrefix + ">", Destination: ">"}
	}
	return config
}

// ensureStreams inspects the streams of events, and creates one if there is none.
// It returns link.ErrNoJetStream if there can be none.
func ensureStreams(ctx context.Context, js *link.Client, o Options) (d *destination, err error) {
	config := o.streamConfig()
	err = js.Ask(ctx, func(ctx context.Context) error {
		d, err = inspect(ctx, js, o)
		switch {
		case err != nil:
			return err
		case o.embedded() && !d.has(config): // no operator manages this server
			_, err = js.CreateOrUpdateStream(ctx, config)
		case len(d.streams) > 0:
			return nil
		default:
			err = createStream(ctx, js, o, config)
		}
		// Either another recognizer has just created the stream, or a stream with other subjects
		// has this name.
		if errors.Is(err, jetstream.ErrStreamNameAlreadyInUse) {
			if d, err = inspect(ctx, js, o); err != nil || len(d.streams) > 0 {
				return err
			}
			config.Name += "-events"
			err = createStream(ctx, js, o, config)
		}
		if err != nil {
			return err
		}
		if d, err = inspect(ctx, js, o); err == nil && len(d.streams) == 0 {
			return jetstream.ErrStreamNotFound
		}
		return err
	})
	if err != nil && !errors.Is(err, link.ErrNoJetStream) {
		return nil, noStream(o, err)
	}
	return d, err
}

func noStream(o Options, err error) error {
	hint := ""
	if link.IsSetting(err) {
		hint = "; change that, or set nats.core_only to do without a stream"
	}
	return fmt.Errorf("cannot open a stream for %s: %w%s", message.EventSubjects(o.Prefix), err, hint)
}

func createStream(ctx context.Context, js jetstream.JetStream, o Options, config jetstream.StreamConfig) error {
	// Leave some room for the buckets, in case the server's limit is the same round number.
	size := link.Size{Bytes: config.MaxBytes - config.MaxBytes/64, Share: 0.5}
	_, err := replicated(o, func(replicas int) (jetstream.Stream, error) {
		return link.Sized(ctx, js, size, replicas, func(maxBytes int64) (jetstream.Stream, error) {
			config.Replicas, config.MaxBytes = replicas, maxBytes
			return js.CreateStream(ctx, config)
		})
	})
	return err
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
