package bus

import (
	"context"
	"errors"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/kinetrace/kinetrace/stream/link"
	"github.com/kinetrace/kinetrace/stream/message"
	"github.com/kinetrace/kinetrace/stream/outbox"
)

// route is the relay's way to the server, valid until something fails.
type route struct {
	js     jetstream.JetStream
	stream jetstream.Stream // nil without JetStream
	// holds reports whether the lease of a message is still held.
	holds func(*message.Message) bool
	mark  outbox.Mark
	// doubt is true while the front of the outbox may be in the stream already.
	doubt bool
}

// send returns how many of batch the server is known to have.
func (w *route) send(ctx context.Context, batch []outbox.Entry) (int, error) {
	if w.stream == nil {
		return sendCore(w.js.Conn(), batch)
	}
	for i, entry := range batch {
		if err := w.sendOne(ctx, entry); err != nil {
			return i, err
		}
	}
	return len(batch), nil
}

func sendCore(conn *nats.Conn, batch []outbox.Entry) (int, error) {
	for _, entry := range batch {
		if err := conn.PublishMsg(natsMsg(entry)); err != nil {
			return 0, err
		}
	}
	if err := conn.FlushTimeout(link.ReplyTimeout); err != nil {
		return 0, err
	}
	return len(batch), nil
}

// sendOne stores entry. The end of an event of a fleet may have been written by
// another node, but only since the lease was lost, so that is where to look for it.
func (w *route) sendOne(ctx context.Context, entry outbox.Entry) error {
	m, err := message.Decode(entry.Body)
	if err != nil {
		return err
	}
	if m.Epoch != 0 && m.Type == message.End {
		return w.end(ctx, entry.Subject, m)
	}
	if err := w.store(ctx, entry); err != nil {
		return err
	}
	if m.Epoch != 0 && (m.Type == message.Start || w.holds(m)) {
		if w.mark.Unended == nil {
			w.mark.Unended = map[string]uint64{}
		}
		w.mark.Unended[m.ID] = w.mark.Sequence
	}
	return nil
}

// end leaves the doubt as it is: that the stream has an end, or lacks it, says
// nothing of the entries behind this one.
func (w *route) end(ctx context.Context, subject string, end *message.Message) error {
	_, err := StoreEnd(ctx, w.js, w.stream, subject, end, w.mark.Unended[end.ID])
	if err == nil {
		delete(w.mark.Unended, end.ID)
	}
	return err
}

// store puts entry in the stream unless it is there, and moves the mark to it.
func (w *route) store(ctx context.Context, entry outbox.Entry) error {
	if w.doubt {
		at, found, err := search(ctx, w.stream, entry.Subject, w.mark.Sequence, func(stored *jetstream.RawStreamMsg) bool {
			return stored.Header.Get(jetstream.MsgIDHeader) == entry.Key
		})
		if found {
			w.mark.Sequence = at
		}
		if found || err != nil {
			return err
		}
		w.doubt = false
	}
	ack, err := w.js.PublishMsg(ctx, natsMsg(entry), jetstream.WithRetryAttempts(0))
	if err != nil {
		return err
	}
	w.mark.Sequence = max(w.mark.Sequence, ack.Sequence)
	return nil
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
