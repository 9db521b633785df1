package bus

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/kinetrace/kinetrace/stream/bus/broker"
	"github.com/kinetrace/kinetrace/stream/bus/outbox"
	"github.com/kinetrace/kinetrace/stream/link"
	"github.com/kinetrace/kinetrace/stream/message"
)

// sender sends the relay's messages on one connection, and tracks how far they have been stored.
type sender struct {
	options    Options
	broker     *broker.Broker // nil with an outside server
	conn       *link.Conn
	js         *link.Client
	dest       *destination // nil without JetStream, and after a failure
	checkpoint outbox.Checkpoint
	// maybeStored is true while the front of the outbox may already be in the stream. That is
	// always assumed for a camera in checkpoint.Behind.
	maybeStored bool
}

// publishedError is the failure to store a message that live subscribers may have received anyway.
// certain is true if they are known to have received it.
type publishedError struct {
	error
	certain bool
}

func (e publishedError) Unwrap() error { return e.error }

// afterPublishing wraps err in a publishedError, unless err shows that the message reached nobody.
func afterPublishing(err error, certain bool) error {
	if err == nil || errors.Is(err, jetstream.ErrNoStreamResponse) || errors.Is(err, nats.ErrMaxPayload) {
		return err
	}
	return publishedError{err, certain}
}

func (s *sender) sentLive(entry outbox.Entry) bool {
	return entry.Number <= s.checkpoint.Behind[entry.Camera].SentLive
}

// trackSeparately gives a camera its own position in the checkpoint, so that other cameras can
// overtake it. Its messages up to the number sentLive have reached live subscribers.
func (s *sender) trackSeparately(camera string, sentLive uint64) {
	position, behind := s.checkpoint.Behind[camera]
	if !behind {
		position.Sequence = s.checkpoint.Sequence
	}
	position.SentLive = max(position.SentLive, sentLive)
	s.checkpoint.Behind[camera] = position
}

// position returns the stream's sequence number after which to search for a camera's oldest
// message.
func (s *sender) position(camera string) uint64 {
	if position, behind := s.checkpoint.Behind[camera]; behind {
		return position.Sequence
	}
	return s.checkpoint.Sequence
}

func (s *sender) advance(camera string, sequence uint64) {
	if position, behind := s.checkpoint.Behind[camera]; behind {
		s.checkpoint.Behind[camera] = outbox.Position{Sequence: max(position.Sequence, sequence), SentLive: position.SentLive}
	} else {
		s.checkpoint.Sequence = max(s.checkpoint.Sequence, sequence)
	}
}

// adoptStream resets the checkpoint if it does not belong to the first stream, and reports whether
// it did so.
func (s *sender) adoptStream() bool {
	first := s.dest.streams[0]
	if s.checkpoint.Created.Equal(first.Created) && s.checkpoint.Sequence <= first.State.LastSeq {
		return false
	}
	s.checkpoint.Sequence = 0 // the stream was replaced, so our messages could be anywhere in it
	if s.checkpoint.Created.IsZero() {
		s.checkpoint.Sequence, s.maybeStored = first.State.LastSeq, false
	}
	s.checkpoint.Created = first.Created
	clear(s.checkpoint.Unended)
	for camera, position := range s.checkpoint.Behind {
		s.checkpoint.Behind[camera] = outbox.Position{SentLive: position.SentLive}
	}
	return true
}

// publishLive publishes entry for live subscribers. Unless storable is set, a header makes the
// stream reject the message, so that it is not stored ahead of its camera's earlier ones.
func (s *sender) publishLive(ctx context.Context, entry outbox.Entry, storable bool) error {
	msg := natsMsg(entry)
	if !storable {
		msg.Header.Set(jetstream.ExpectedStreamHeader, "-")
	}
	return link.Explain(s.conn.Send(ctx, msg))
}

// send returns nil once the server has entry, and has stored it if there is a stream.
func (s *sender) send(ctx context.Context, entry outbox.Entry) error {
	if s.dest == nil {
		if s.sentLive(entry) {
			return nil
		}
		return s.publishLive(ctx, entry, true)
	}
	stream, err := s.dest.admit(natsMsg(entry))
	if err != nil {
		return err
	}
	err = s.js.Ask(ctx, func(ctx context.Context) error { return s.sendTo(ctx, stream, entry) }, entry.Subject)
	if err == nil && s.sentLive(entry) {
		s.dest.count(stream, natsMsg(entry)) // a backlog may fill the stream again before the next snapshot
	}
	return err
}

// sendTo stores entry in stream.
//
// In a fleet, another node may already have ended the event, but only after this node lost the
// lease, so the search for an end starts at the position in checkpoint.Unended. An end does not
// clear maybeStored: whether the stream has it says nothing about the entries behind it.
func (s *sender) sendTo(ctx context.Context, stream *eventStream, entry outbox.Entry) error {
	m, err := message.Decode(entry.Body)
	if err != nil {
		return err
	}
	if m.Epoch != 0 && m.Type == message.End {
		if _, err = StoreEnd(ctx, s.js, stream, entry.Subject, m, s.checkpoint.Unended[m.ID]); err == nil {
			delete(s.checkpoint.Unended, m.ID)
		}
		return afterPublishing(err, link.IsSetting(link.Explain(err)))
	}
	if stream != s.dest.streams[0] { // the checkpoint is not for this stream, so only its deduplication window prevents a duplicate
		_, err := s.publish(ctx, entry, entry.Key)
		return err
	}
	if err := s.store(ctx, stream, entry); err != nil {
		return err
	}
	if m.Epoch != 0 && (m.Type == message.Start || s.options.holds(m)) {
		s.checkpoint.Unended[m.ID] = s.position(entry.Camera)
	}
	return nil
}

// store puts entry in the stream unless it is already there, and advances the checkpoint to it.
func (s *sender) store(ctx context.Context, stream *eventStream, entry outbox.Entry) error {
	_, behind := s.checkpoint.Behind[entry.Camera]
	if s.maybeStored || behind {
		if found, err := s.find(ctx, stream, entry); found || err != nil {
			return err
		}
		s.maybeStored = s.maybeStored && behind
	}
	ack, err := s.publish(ctx, entry, entry.Key)
	// Older servers remember the id even of a message that they refused, and then drop the retry as
	// a duplicate.
	if err == nil && ack.Duplicate && behind && stream.Config.Retention == jetstream.LimitsPolicy {
		if found, err := s.find(ctx, stream, entry); found || err != nil {
			return err
		}
		ack, err = s.publish(ctx, entry, fmt.Sprint(entry.Key, " ", message.NewID()))
	}
	if err == nil {
		s.advance(entry.Camera, ack.Sequence)
	}
	return err
}

func (s *sender) publish(ctx context.Context, entry outbox.Entry, id string) (*jetstream.PubAck, error) {
	if entry.Key = id; s.broker != nil {
		return s.publishEmbedded(ctx, entry)
	}
	ack, err := s.js.PublishMsg(ctx, natsMsg(entry), jetstream.WithRetryAttempts(0))
	return ack, afterPublishing(err, true)
}

// publishEmbedded is publish for the embedded server, which sends no answer when its disk fails. It
// stops waiting as soon as the server reports the failure. If the server's restart ended the wait,
// the relay could not tell whether subscribers had received the message, and would repeat it.
func (s *sender) publishEmbedded(ctx context.Context, entry outbox.Entry) (*jetstream.PubAck, error) {
	const pollInterval = 20 * time.Millisecond
	if s.sentLive(entry) {
		entry.Subject = storeOnlyPrefix + entry.Subject
	}
	future, err := s.js.PublishMsgAsync(natsMsg(entry), jetstream.WithRetryAttempts(0))
	if err != nil {
		return nil, err
	}
	for err == nil {
		select {
		case ack := <-future.Ok():
			return ack, nil
		case err = <-future.Err():
		case <-time.After(pollInterval):
			err = cmp.Or(s.broker.Fault(), ctx.Err())
		}
	}
	return nil, afterPublishing(err, true)
}

// find reports whether the stream has entry, and if so advances the checkpoint to it.
func (s *sender) find(ctx context.Context, stream jetstream.Stream, entry outbox.Entry) (bool, error) {
	at, found, err := search(ctx, stream, entry.Subject, s.position(entry.Camera), func(stored *jetstream.RawStreamMsg) bool {
		key, _, _ := strings.Cut(stored.Header.Get(jetstream.MsgIDHeader), " ")
		return key == entry.Key
	})
	if found {
		s.advance(entry.Camera, at)
	}
	return found, err
}

// search reads a subject's messages that follow the sequence number after, until wanted accepts
// one. It returns the sequence number of the last message that it read, or after if it read none.
func search(ctx context.Context, stream jetstream.Stream, subject string, after uint64, wanted func(*jetstream.RawStreamMsg) bool) (at uint64, found bool, err error) {
	for {
		stored, err := stream.GetMsg(ctx, after+1, jetstream.WithGetMsgSubject(subject))
		if errors.Is(err, jetstream.ErrMsgNotFound) {
			return after, false, nil
		}
		if err != nil {
			return after, false, err
		}
		if after = stored.Sequence; wanted(stored) {
			return after, true, nil
		}
	}
}
