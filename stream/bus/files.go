package bus

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/nats-io/nats.go/jetstream"

	"github.com/kinetrace/kinetrace/stream/bus/outbox"
	"github.com/kinetrace/kinetrace/stream/link"
	"github.com/kinetrace/kinetrace/stream/message"
)

const (
	// queueLength is how many messages wait in memory for the connection.
	queueLength = 1024
	// maxUnacknowledged is how many events may be in flight: enough to hide the round trip, and too
	// few to flood the stream.
	maxUnacknowledged = 256
)

// filePublisher publishes a run on files. It sends every message, in order, on one connection.
type filePublisher struct {
	conn  *link.Conn
	js    jetstream.JetStream
	dest  *destination // nil if events are not stored
	queue chan outbox.Entry

	done chan struct{} // closed when run has returned; err is then set
	err  error
}

func startFiles(ctx context.Context, o Options, dialer link.Dialer) (*filePublisher, error) {
	conn, err := dialer.Dial()
	if err != nil {
		return nil, err
	}
	f := &filePublisher{conn: conn, queue: make(chan outbox.Entry, queueLength), done: make(chan struct{})}
	if !o.embedded() {
		if err := f.findStore(ctx, o); err != nil {
			conn.Close()
			return nil, err
		}
	}
	go func() {
		defer close(f.done)
		defer conn.Close()
		time.Sleep(o.headStart())
		if err := f.run(); err != nil {
			f.err = fmt.Errorf("NATS at %s may lack the last messages of this run: %w", dialer.Options, link.Explain(cmp.Or(conn.Denied(), err)))
		}
	}()
	return f, nil
}

func (f *filePublisher) findStore(ctx context.Context, o Options) error {
	js, err := f.conn.JetStream()
	if err != nil {
		return err
	}
	f.dest, err = ensureStreams(ctx, js, o)
	if errors.Is(err, link.ErrNoJetStream) {
		o.Logger.Warn(noJetStream)
		return nil
	}
	if f.js = js; err != nil {
		return err
	}
	return f.dest.fault()
}

// run sends the queue until it is closed, and waits until the server has it all.
func (f *filePublisher) run() error {
	var unacknowledged []jetstream.PubAckFuture
	settle := func(keep int) error {
		for ; len(unacknowledged) > keep; unacknowledged = unacknowledged[1:] {
			select {
			case <-unacknowledged[0].Ok():
			case err := <-unacknowledged[0].Err():
				return fmt.Errorf("an event was not stored: %w", err)
			}
		}
		return nil
	}
	for entry := range f.queue {
		if err := f.conn.Denied(); err != nil {
			return err
		}
		if f.dest == nil || entry.Key == "" {
			if err := f.conn.PublishMsg(natsMsg(entry)); err != nil {
				return err
			}
			continue
		}
		if _, err := f.dest.admit(natsMsg(entry)); err != nil {
			return err
		}
		// No retries: a second attempt would land behind later messages.
		future, err := f.js.PublishMsgAsync(natsMsg(entry), jetstream.WithRetryAttempts(0))
		if err != nil {
			return err
		}
		unacknowledged = append(unacknowledged, future)
		if err := settle(maxUnacknowledged); err != nil {
			return err
		}
	}
	if err := f.conn.Flush(); err != nil {
		return err
	}
	if err := cmp.Or(f.conn.Settle(context.Background()), f.conn.Denied(), f.conn.LastError()); err != nil {
		return err
	}
	return settle(0)
}

func (f *filePublisher) publish(_ *message.Message, entry outbox.Entry) error {
	select {
	case <-f.done:
		return f.err
	default:
	}
	select {
	case f.queue <- entry:
		return nil
	case <-f.done:
		return f.err
	}
}

func (*filePublisher) recover() ([]*message.Message, error) { return nil, nil }

func (*filePublisher) undelivered(string) string { return "" }

func (f *filePublisher) stats() Stats {
	select {
	case <-f.conn.Lost:
		return Stats{}
	default:
		return Stats{Connected: true, Storing: f.dest != nil}
	}
}

func (f *filePublisher) close() error {
	close(f.queue)
	<-f.done
	return f.err
}
