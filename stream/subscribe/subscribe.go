// Package subscribe receives a recognizer's messages. It needs neither OpenCV
// nor the NATS server's code.
package subscribe

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"strings"
	"sync"
	"time"

	"github.com/nats-io/nats.go"

	"github.com/kinetrace/kinetrace/stream/link"
	"github.com/kinetrace/kinetrace/stream/message"
)

// backlogLength is how many live messages can wait for a slow handler, which is about 14 hours of
// one camera's. Further ones are dropped, with a warning.
const backlogLength = 1 << 18

// Options configures Watch. The zero value receives everything from the
// default embedded server.
type Options struct {
	link.Options
	// Subject may hold wildcards. The default is everything under the prefix.
	Subject string
	// Since, if set, first replays the events stored from then on. Later events
	// come from the stream too, so none is missed or repeated across a reconnect.
	Since time.Time
	// Ready, if set, is called each time the subscription is in place.
	Ready func()
	// Logger may be nil.
	Logger *slog.Logger
}

// Received is one message.
type Received struct {
	*message.Message
	Subject string
	// Body is the JSON as it was published.
	Body []byte
}

// Watch calls handle with each message, one at a time. It returns nil when ctx ends, and handle's
// error if that fails. It waits for a server that is down and reconnects after a restart, but
// returns an error if the server refuses the login before it has ever worked. It skips messages
// that it cannot decode.
func Watch(ctx context.Context, o Options, handle func(Received) error) error {
	o.Subject = cmp.Or(o.Subject, message.AllSubjects(o.SubjectPrefix()))
	o.Logger = link.OrDiscard(o.Logger)
	if err := errors.Join(o.Check(), CheckSubject(o.Subject)); err != nil {
		return err
	}
	w := &watcher{options: o, live: make(chan *nats.Msg, backlogLength), events: make(chan *nats.Msg)}
	ctx, stop := context.WithCancel(ctx)
	var connection sync.WaitGroup
	defer connection.Wait()
	defer stop()
	refused := make(chan error, 1)
	connection.Go(func() {
		dialer := link.Dialer{Options: o.Options, Logger: o.Logger, FailOnRefusal: true}
		refused <- dialer.Keep(ctx, w.session)
	})
	for {
		var msg *nats.Msg
		select {
		case msg = <-w.live:
		case msg = <-w.events:
		case err := <-refused:
			return err
		case <-ctx.Done():
			return nil
		}
		if err := w.deliver(msg, handle); err != nil {
			return err
		}
	}
}

// watcher holds the state that is kept across connections.
type watcher struct {
	options  Options
	live     chan *nats.Msg
	events   chan *nats.Msg // of a replay
	position position
	skipped  sync.Once
}

func (w *watcher) deliver(msg *nats.Msg, handle func(Received) error) error {
	m, err := message.Decode(msg.Data)
	if err != nil {
		w.skipped.Do(func() { w.options.Logger.Warn("skipping unreadable messages", "subject", msg.Subject, "error", err) })
		return nil //nolint:nilerr // a foreign body must not end the subscription
	}
	return handle(Received{Message: m, Subject: msg.Subject, Body: msg.Data})
}

func (w *watcher) session(ctx context.Context, conn *link.Conn) error {
	if !w.options.Since.IsZero() {
		return w.replay(ctx, conn)
	}
	return w.listenOnly(ctx, conn)
}

// listenOnly takes everything from core NATS until ctx ends.
func (w *watcher) listenOnly(ctx context.Context, conn *link.Conn) error {
	if err := w.listen(ctx, conn, w.options.Subject); err != nil {
		return err
	}
	<-ctx.Done()
	return nil
}

// listen subscribes to subjects on core NATS and reports that it is ready.
func (w *watcher) listen(ctx context.Context, conn *link.Conn, subjects ...string) error {
	for _, subject := range subjects {
		if _, err := conn.ChanSubscribe(subject, w.live); err != nil {
			return err
		}
	}
	if err := conn.Settle(ctx); err != nil {
		return err
	}
	if w.options.Ready != nil {
		w.options.Ready()
	}
	return nil
}

// CheckSubject says why subject cannot be subscribed to, if it cannot.
func CheckSubject(subject string) error {
	tokens := strings.Split(subject, ".")
	for i, token := range tokens {
		if token == "" || strings.ContainsAny(token, " \t\r\n") || token == ">" && i < len(tokens)-1 {
			return fmt.Errorf("%q is not a subject: join words or * with dots, and use > only at the end", subject)
		}
	}
	return nil
}
