package bus

import (
	"context"
	"errors"

	"github.com/nats-io/nats.go/jetstream"

	"github.com/kinetrace/kinetrace/stream/link"
	"github.com/kinetrace/kinetrace/stream/message"
)

// StoreEnd stores the end of an event unless the stream already has one, and reports whether it
// stored it. The caller guarantees that there is no end up to the sequence number after.
//
// The write succeeds only if no message has been added to the subject since it was searched. So if
// several nodes try, at any times, exactly one succeeds.
func StoreEnd(ctx context.Context, js jetstream.JetStream, stream jetstream.Stream, subject string, end *message.Message, after uint64) (bool, error) {
	body, err := end.MarshalJSON()
	if err != nil {
		return false, err
	}
	isEnd := func(stored *jetstream.RawStreamMsg) bool {
		m, err := message.Decode(stored.Data)
		return err == nil && m.Type == message.End && m.ID == end.ID
	}
	for {
		var ended bool
		if after, ended, err = search(ctx, stream, subject, after, isEnd); ended || err != nil {
			return false, err
		}
		// last differs from after if the stream has meanwhile dropped that message.
		last, err := lastSequence(ctx, stream, subject)
		if err != nil {
			return false, err
		}
		if last > after {
			continue
		}
		// The message gets no id, because some servers remember the id even of a write that they
		// refuse.
		_, err = js.Publish(ctx, subject, body, jetstream.WithExpectLastSequencePerSubject(last), jetstream.WithRetryAttempts(0))
		if !link.Overtaken(err) {
			return err == nil, err
		}
	}
}

// lastSequence returns the sequence of a subject's last message, or 0 if it has none.
func lastSequence(ctx context.Context, stream jetstream.Stream, subject string) (uint64, error) {
	last, err := stream.GetLastMsgForSubject(ctx, subject)
	if errors.Is(err, jetstream.ErrMsgNotFound) {
		return 0, nil
	}
	if err != nil {
		return 0, err
	}
	return last.Sequence, nil
}
