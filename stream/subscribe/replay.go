package subscribe

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"sync"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/kinetrace/kinetrace/stream/link"
	"github.com/kinetrace/kinetrace/stream/message"
	"github.com/kinetrace/kinetrace/stream/wait"
)

// ParseSince reads a duration before now, such as "90m", or a time: RFC 3339,
// or "2006-01-02", "2006-01-02 15:04" or "2006-01-02 15:04:05" in now's zone.
func ParseSince(text string, now time.Time) (time.Time, error) {
	if d, err := time.ParseDuration(text); err == nil && d >= 0 {
		return now.Add(-d), nil
	}
	for _, layout := range []string{time.RFC3339, time.DateTime, "2006-01-02 15:04", time.DateOnly} {
		if t, err := time.ParseInLocation(layout, text, now.Location()); err == nil {
			return t, nil
		}
	}
	return time.Time{}, fmt.Errorf("%q is neither a duration such as 90m nor a time such as 2030-01-31T08:00:00Z", text)
}

// position identifies the last stored message that was received.
type position struct {
	created  time.Time // of its stream
	sequence uint64
}

// replay reads stored events from the stream, and all other messages from core NATS. Each message
// has only one source, so none arrives twice.
func (w *watcher) replay(ctx context.Context, conn *link.Conn) error {
	o := w.options
	prefix := o.SubjectPrefix()
	events := link.Overlap(o.Subject, message.EventSubjects(prefix))
	if events == "" {
		o.Logger.Warn("nothing to replay: only events are stored", "events", message.EventSubjects(prefix))
		return w.listenOnly(ctx, conn)
	}
	live := make(chan *nats.Msg, backlogLength)
	if _, err := conn.ChanSubscribe(events, live); err != nil {
		return err
	}
	if err := w.listen(ctx, conn, overlaps(o.Subject, message.WindowSubjects(prefix), message.StatusSubjects(prefix))...); err != nil {
		return err
	}
	js, err := conn.JetStream()
	if err != nil {
		return err
	}
	err = js.Ask(ctx, func(ctx context.Context) error { return w.readStream(ctx, js, events, live) })
	if !errors.Is(err, link.ErrNoJetStream) && !link.IsSetting(err) {
		return err
	}
	o.Logger.Warn("nothing to replay, so only new messages follow", "error", err)
	w.forwardLive(ctx, live, nil)
	return nil
}

// readStream delivers the stream's events, and from live only those on subjects that the stream
// does not store.
func (w *watcher) readStream(ctx context.Context, js jetstream.JetStream, events string, live <-chan *nats.Msg) error {
	stream, err := w.awaitStream(ctx, js, live)
	if err != nil {
		return err
	}
	config := stream.CachedInfo().Config
	stored := overlaps(events, config.Subjects...)
	switch {
	case config.Retention != jetstream.LimitsPolicy: // reading a work queue would empty it
		return link.Limit{Setting: fmt.Sprintf("stream %s has %s retention, which keeps events only for its own consumers", config.Name, strings.ToLower(config.Retention.String()))}
	case len(stored) == 0:
		return link.Limit{Setting: fmt.Sprintf("stream %s has only the subjects %s", config.Name, strings.Join(config.Subjects, ", "))}
	case !link.AnyCovers(stored, events):
		w.options.Logger.Warn("only some cameras' events can be replayed", "stream", config.Name, "subjects", config.Subjects)
	}
	var forwarding sync.WaitGroup
	defer forwarding.Wait()
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	forwarding.Go(func() { w.forwardLive(ctx, live, stored) })
	return w.follow(ctx, stream, stored)
}

// awaitStream returns the stream once a recognizer has created it. An event that
// came while there was still none has not been stored, so it is passed on.
func (w *watcher) awaitStream(ctx context.Context, js jetstream.JetStream, live <-chan *nats.Msg) (jetstream.Stream, error) {
	for backoff := (wait.Backoff{}); ; backoff.Wait(ctx) {
		unstored := len(live)
		stream, err := link.FindStream(ctx, js, w.options.SubjectPrefix())
		if !errors.Is(err, jetstream.ErrStreamNotFound) {
			return stream, err
		}
		for range unstored {
			w.deliverEvent(ctx, <-live)
		}
	}
}

// forwardLive delivers live events, except those on the stored subjects, until ctx ends.
func (w *watcher) forwardLive(ctx context.Context, live <-chan *nats.Msg, stored []string) {
	for {
		select {
		case msg := <-live:
			if !link.AnyCovers(stored, msg.Subject) {
				w.deliverEvent(ctx, msg)
			}
		case <-ctx.Done():
			return
		}
	}
}

// deliverEvent passes an event to the handler's goroutine. It returns false if ctx ends first.
func (w *watcher) deliverEvent(ctx context.Context, msg *nats.Msg) bool {
	select {
	case w.events <- msg:
		return true
	case <-ctx.Done():
		return false
	}
}

// follow delivers the stored messages after w.position, and then each new one.
func (w *watcher) follow(ctx context.Context, stream jetstream.Stream, subjects []string) error {
	config := jetstream.OrderedConsumerConfig{FilterSubjects: subjects}
	created := stream.CachedInfo().Created
	if w.position.created.Equal(created) {
		config.DeliverPolicy, config.OptStartSeq = jetstream.DeliverByStartSequencePolicy, w.position.sequence+1
	} else {
		config.DeliverPolicy, config.OptStartTime = jetstream.DeliverByStartTimePolicy, &w.options.Since
	}
	return link.Follow(ctx, stream, config, func(msg jetstream.Msg, sequence uint64) {
		if w.deliverEvent(ctx, &nats.Msg{Subject: msg.Subject(), Data: msg.Data()}) {
			w.position = position{created: created, sequence: sequence}
		}
	})
}

// overlaps narrows each pattern to the subjects that also match subject, and leaves out those with none.
func overlaps(subject string, patterns ...string) []string {
	var narrowed []string
	for _, pattern := range patterns {
		if both := link.Overlap(pattern, subject); both != "" {
			narrowed = append(narrowed, both)
		}
	}
	return narrowed
}
