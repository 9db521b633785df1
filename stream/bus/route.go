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

// route is the relay's way to the server, on one connection.
type route struct {
	options Options
	broker  *broker.Broker // nil with an outside server
	conn    *link.Conn
	js      *link.Client
	to      *destination // nil without JetStream, and after a failure
	mark    outbox.Mark
	// doubt is true while the front of the outbox may be in the stream already.
	// For a camera that is behind, that is always so.
	doubt bool
}

// loud wraps the failure of a message that live subscribers may have heard all the same.
type loud struct {
	error
	surely bool
}

func (l loud) Unwrap() error { return l.error }

// afterPublishing wraps err in loud, unless the message reached nobody.
func afterPublishing(err error, surely bool) error {
	if err == nil || errors.Is(err, jetstream.ErrNoStreamResponse) || errors.Is(err, nats.ErrMaxPayload) {
		return err
	}
	return loud{err, surely}
}

func (w *route) heard(entry outbox.Entry) bool {
	return entry.Number <= w.mark.Behind[entry.Camera].Heard
}

// fallBehind gives a camera a place of its own, so that others may overtake it.
func (w *route) fallBehind(camera string, heard uint64) {
	place, behind := w.mark.Behind[camera]
	if !behind {
		place.Sequence = w.mark.Sequence
	}
	place.Heard = max(place.Heard, heard)
	w.mark.Behind[camera] = place
}

// place returns where to look for a camera's oldest message.
func (w *route) place(camera string) uint64 {
	if place, behind := w.mark.Behind[camera]; behind {
		return place.Sequence
	}
	return w.mark.Sequence
}

func (w *route) advance(camera string, sequence uint64) {
	if place, behind := w.mark.Behind[camera]; behind {
		w.mark.Behind[camera] = outbox.Place{Sequence: max(place.Sequence, sequence), Heard: place.Heard}
	} else {
		w.mark.Sequence = max(w.mark.Sequence, sequence)
	}
}

// adopt makes the mark one of the first stream, and reports whether it was not.
func (w *route) adopt() bool {
	s := w.to.streams[0]
	if w.mark.Created.Equal(s.Created) && w.mark.Sequence <= s.State.LastSeq {
		return false
	}
	w.mark.Sequence = 0 // another stream: any of it may be ours
	if w.mark.Created.IsZero() {
		w.mark.Sequence, w.doubt = s.State.LastSeq, false
	}
	w.mark.Created = s.Created
	clear(w.mark.Unended)
	for camera, place := range w.mark.Behind {
		w.mark.Behind[camera] = outbox.Place{Heard: place.Heard}
	}
	return true
}

// announce publishes entry for live subscribers. Unless storable, it tells the
// stream to ignore the message, which must not overtake its camera's earlier ones.
func (w *route) announce(ctx context.Context, entry outbox.Entry, storable bool) error {
	msg := natsMsg(entry)
	if !storable {
		msg.Header.Set(jetstream.ExpectedStreamHeader, "-")
	}
	return link.Explain(w.conn.Send(ctx, msg))
}

// send returns nil once the server has entry: in a stream, if there is one.
func (w *route) send(ctx context.Context, entry outbox.Entry) error {
	if w.to == nil {
		if w.heard(entry) {
			return nil
		}
		return w.announce(ctx, entry, true)
	}
	stream, err := w.to.admit(natsMsg(entry))
	if err != nil {
		return err
	}
	err = w.js.Ask(ctx, func(ctx context.Context) error { return w.sendTo(ctx, stream, entry) }, entry.Subject)
	if err == nil && w.heard(entry) {
		w.to.count(stream, natsMsg(entry)) // a backlog may fill the stream again before the next inspection
	}
	return err
}

// sendTo stores entry. The end of an event of a fleet may have been written by
// another node, but only since the lease was lost, so that is where to look for it.
// Such an end leaves the doubt as it is: that the stream has it, or lacks it, says
// nothing of the entries behind it.
func (w *route) sendTo(ctx context.Context, stream *eventStream, entry outbox.Entry) error {
	m, err := message.Decode(entry.Body)
	if err != nil {
		return err
	}
	if m.Epoch != 0 && m.Type == message.End {
		if _, err = StoreEnd(ctx, w.js, stream, entry.Subject, m, w.mark.Unended[m.ID]); err == nil {
			delete(w.mark.Unended, m.ID)
		}
		return afterPublishing(err, link.IsSetting(link.Explain(err)))
	}
	if stream != w.to.streams[0] { // the mark is not of this stream, so only its deduplication window guards against a double
		_, err := w.publish(ctx, entry, entry.Key)
		return err
	}
	if err := w.store(ctx, stream, entry); err != nil {
		return err
	}
	if m.Epoch != 0 && (m.Type == message.Start || w.options.holds(m)) {
		w.mark.Unended[m.ID] = w.place(entry.Camera)
	}
	return nil
}

// store puts entry in the stream unless it is there, and moves the mark to it.
func (w *route) store(ctx context.Context, stream *eventStream, entry outbox.Entry) error {
	_, behind := w.mark.Behind[entry.Camera]
	if w.doubt || behind {
		if found, err := w.find(ctx, stream, entry); found || err != nil {
			return err
		}
		w.doubt = w.doubt && behind
	}
	ack, err := w.publish(ctx, entry, entry.Key)
	// Older servers remember the id even of a message that they refused, and take the next attempt for a repeat.
	if err == nil && ack.Duplicate && behind && stream.Config.Retention == jetstream.LimitsPolicy {
		if found, err := w.find(ctx, stream, entry); found || err != nil {
			return err
		}
		ack, err = w.publish(ctx, entry, fmt.Sprint(entry.Key, " ", message.NewID()))
	}
	if err == nil {
		w.advance(entry.Camera, ack.Sequence)
	}
	return err
}

func (w *route) publish(ctx context.Context, entry outbox.Entry, id string) (*jetstream.PubAck, error) {
	if entry.Key = id; w.broker != nil {
		return w.publishEmbedded(ctx, entry)
	}
	ack, err := w.js.PublishMsg(ctx, natsMsg(entry), jetstream.WithRetryAttempts(0))
	return ack, afterPublishing(err, true)
}

// publishEmbedded is publish for the embedded server, which sends no answer when its disk fails. It
// stops waiting as soon as the server reports the failure. If the server's restart ended the wait,
// the relay could not tell whether subscribers had received the message, and would repeat it.
func (w *route) publishEmbedded(ctx context.Context, entry outbox.Entry) (*jetstream.PubAck, error) {
	const pollInterval = 20 * time.Millisecond
	if w.heard(entry) {
		entry.Subject = quietPrefix + entry.Subject
	}
	future, err := w.js.PublishMsgAsync(natsMsg(entry), jetstream.WithRetryAttempts(0))
	if err != nil {
		return nil, err
	}
	for err == nil {
		select {
		case ack := <-future.Ok():
			return ack, nil
		case err = <-future.Err():
		case <-time.After(pollInterval):
			err = cmp.Or(w.broker.Fault(), ctx.Err())
		}
	}
	return nil, afterPublishing(err, true)
}

// find moves the mark to entry if the stream has it.
func (w *route) find(ctx context.Context, stream jetstream.Stream, entry outbox.Entry) (bool, error) {
	at, found, err := search(ctx, stream, entry.Subject, w.place(entry.Camera), func(stored *jetstream.RawStreamMsg) bool {
		key, _, _ := strings.Cut(stored.Header.Get(jetstream.MsgIDHeader), " ")
		return key == entry.Key
	})
	if found {
		w.advance(entry.Camera, at)
	}
	return found, err
}

// search reads the messages of a subject behind a place, until one is wanted.
// It returns the place of the last one that it read, or else after.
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
