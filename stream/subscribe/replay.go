package subscribe

import (
	"context"
	"errors"
	"fmt"
	"strings"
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

// place is the last stored message that was received.
type place struct {
	created  time.Time // of its stream
	sequence uint64
}

// replay takes events from the stream and the other messages from core NATS,
// so that no message has two ways to arrive.
func (w *watcher) replay(ctx context.Context, conn *link.Conn) error {
	o := w.options
	prefix := o.SubjectPrefix()
	events := overlaps(o.Subject, message.EventSubjects(prefix))
	if len(events) == 0 {
		o.Logger.Warn("nothing to replay: only events are stored", "events", message.EventSubjects(prefix))
		return w.listenOnly(ctx, conn)
	}
	js, err := conn.JetStream()
	if err != nil {
		return err
	}
	stream, err := link.FindStream(ctx, js, prefix)
	if errors.Is(err, link.ErrNoJetStream) {
		o.Logger.Warn("nothing to replay, so only new messages follow", "error", err)
		return w.listenOnly(ctx, conn)
	}
	if err := w.listen(conn, overlaps(o.Subject, message.WindowSubjects(prefix), message.StatusSubjects(prefix))...); err != nil {
		return err
	}
	// Until a recognizer creates the stream, there are no events to miss.
	for backoff := (wait.Backoff{}); errors.Is(err, jetstream.ErrStreamNotFound); {
		backoff.Wait(ctx)
		stream, err = link.FindStream(ctx, js, prefix)
	}
	if err != nil {
		return err
	}
	return w.follow(ctx, stream, events)
}

// follow passes on the stored messages behind w.place, and then each new one.
func (w *watcher) follow(ctx context.Context, stream jetstream.Stream, subjects []string) error {
	config := jetstream.OrderedConsumerConfig{FilterSubjects: subjects}
	created := stream.CachedInfo().Created
	if w.place.created.Equal(created) {
		config.DeliverPolicy, config.OptStartSeq = jetstream.DeliverByStartSequencePolicy, w.place.sequence+1
	} else {
		config.DeliverPolicy, config.OptStartTime = jetstream.DeliverByStartTimePolicy, &w.options.Since
	}
	return link.Follow(ctx, stream, config, func(msg jetstream.Msg, sequence uint64) {
		select {
		case w.stored <- &nats.Msg{Subject: msg.Subject(), Data: msg.Data()}:
			w.place = place{created: created, sequence: sequence}
		case <-ctx.Done():
		}
	})
}

// overlaps narrows each pattern to the subjects that also match subject, and
// leaves out those with none. The patterns do not use ">".
func overlaps(subject string, patterns ...string) []string {
	var narrowed []string
	for _, pattern := range patterns {
		if both := strings.Split(pattern, "."); narrow(both, strings.Split(subject, ".")) {
			narrowed = append(narrowed, strings.Join(both, "."))
		}
	}
	return narrowed
}

func narrow(pattern, subject []string) bool {
	for i, token := range subject {
		switch {
		case i == len(pattern):
			return false
		case token == ">":
			return true
		case pattern[i] == "*":
			pattern[i] = token
		case token != "*" && token != pattern[i]:
			return false
		}
	}
	return len(subject) == len(pattern)
}
