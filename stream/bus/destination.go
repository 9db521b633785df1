package bus

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/kinetrace/kinetrace/stream/link"
	"github.com/kinetrace/kinetrace/stream/message"
)

// destination is a snapshot of the server's event streams and of the account's limits. Live
// subscribers receive a message even if the stream then refuses it, so the relay uses the snapshot
// to avoid attempts that are sure to fail.
type destination struct {
	account *jetstream.AccountInfo
	// streams are sorted by name. There is one, unless an operator has split the cameras among several.
	streams []*eventStream
	seen    time.Time
}

type eventStream struct {
	jetstream.Stream
	jetstream.StreamInfo
	// wanted has the subjects of the durable consumers of a stream with interest retention. Such a
	// stream discards all other messages.
	wanted []string
}

// errNoAck is the fault of a stream that sends no acknowledgements, although it may store messages.
var errNoAck = errors.New("no_ack")

// inspect takes a snapshot, and changes nothing on the server. Its errors include
// link.ErrNoJetStream.
func inspect(ctx context.Context, js jetstream.JetStream, o Options) (*destination, error) {
	if o.CoreOnly {
		return nil, link.ErrNoJetStream
	}
	account, err := link.Account(ctx, js)
	if err != nil {
		return nil, err
	}
	streams, err := link.FindStreams(ctx, js, o.Prefix)
	if err != nil {
		return nil, err
	}
	d := &destination{account: account, seen: time.Now()}
	for _, stream := range streams {
		s := &eventStream{Stream: stream, StreamInfo: *stream.CachedInfo()}
		if s.Cluster != nil && len(s.Cluster.Replicas) > 0 && s.Cluster.Leader == "" {
			return nil, fmt.Errorf("stream %s has no leader", s.Config.Name)
		}
		if s.Config.Retention == jetstream.InterestPolicy {
			if s.wanted, err = durableSubjects(ctx, stream); err != nil {
				return nil, err
			}
		}
		d.streams = append(d.streams, s)
	}
	return d, nil
}

func durableSubjects(ctx context.Context, stream jetstream.Stream) (subjects []string, err error) {
	consumers := stream.ListConsumers(ctx)
	for consumer := range consumers.Info() {
		switch c := consumer.Config; {
		case c.Durable == "":
		case c.FilterSubject != "":
			subjects = append(subjects, c.FilterSubject)
		case len(c.FilterSubjects) > 0:
			subjects = append(subjects, c.FilterSubjects...)
		default:
			subjects = append(subjects, ">")
		}
	}
	return subjects, consumers.Err()
}

// has reports whether the embedded server's stream has the subjects and limits of config.
func (d *destination) has(config jetstream.StreamConfig) bool {
	return slices.ContainsFunc(d.streams, func(s *eventStream) bool {
		return slices.Equal(s.Config.Subjects, config.Subjects) && s.Config.MaxAge == config.MaxAge && s.Config.MaxBytes == config.MaxBytes
	})
}

// fault returns the setting that keeps every event from being stored, if there is one.
func (d *destination) fault() (err error) {
	for _, s := range d.streams {
		if err = s.fault(); err == nil {
			break
		}
	}
	return err
}

func (s *eventStream) limit(format string, v ...any) link.Limit {
	return link.Limit{Setting: "stream " + s.Config.Name + " " + fmt.Sprintf(format, v...)}
}

func (s *eventStream) fault() error {
	switch {
	case s.Config.Sealed:
		return s.limit("is sealed, so it takes no events")
	case s.Config.NoAck:
		return link.Limit{Setting: s.limit("does not acknowledge the events that it stores").Setting, Err: errNoAck}
	case s.Config.Retention == jetstream.InterestPolicy && len(s.wanted) == 0:
		return s.limit("has interest retention and no durable consumer, so it keeps no event")
	}
	return nil
}

// streamFor returns the stream that would store all of a subject, which may have wildcards.
func (d *destination) streamFor(subject string) (*eventStream, error) {
	var taken []string
	for _, s := range d.streams {
		if taken = append(taken, s.Config.Subjects...); !link.AnyCovers(s.Config.Subjects, subject) {
			continue
		}
		if len(s.wanted) > 0 && !link.AnyCovers(s.wanted, subject) {
			return s, s.limit("has interest retention and no durable consumer for %s, so it does not keep that", subject)
		}
		return s, s.fault()
	}
	return nil, d.streams[0].limit("has only the subjects %s, so no stream stores %s", strings.Join(taken, ", "), subject)
}

// recordBytes is the overhead of each message in JetStream's file store.
const recordBytes = 34

// admit returns the stream that would store msg, or an error that names the setting which prevents
// it.
func (d *destination) admit(msg *nats.Msg) (*eventStream, error) {
	s, err := d.streamFor(msg.Subject)
	if err != nil {
		return nil, err
	}
	c, bytes, limits := s.Config, uint64(msg.Size()+recordBytes), d.account.Limits
	exceeds := func(used uint64, limit int64) bool { return limit > 0 && used > uint64(limit) }
	switch discardsNew := c.Discard == jetstream.DiscardNew; {
	case exceeds(uint64(msg.Size()-len(msg.Subject)), int64(c.MaxMsgSize)):
		return nil, s.limit("has a max_msg_size of %d bytes, which is too small for an event", c.MaxMsgSize)
	case discardsNew && exceeds(s.State.Msgs+1, c.MaxMsgs):
		return nil, s.limit("is at its max_msgs of %d, and has discard: new", c.MaxMsgs)
	case discardsNew && exceeds(s.State.Bytes+bytes+1, c.MaxBytes):
		return nil, s.limit("is at its max_bytes of %d, and has discard: new", c.MaxBytes)
	case c.Storage == jetstream.FileStorage && exceeds(d.account.Store+bytes, limits.MaxStore):
		return nil, link.Limit{Setting: fmt.Sprintf("the NATS account has used up its JetStream max_file of %d bytes", limits.MaxStore)}
	}
	return s, nil
}

// count adds a stored message to the snapshot's usage figures.
func (d *destination) count(s *eventStream, msg *nats.Msg) {
	bytes := uint64(msg.Size() + recordBytes)
	s.State.Msgs++
	s.State.Bytes += bytes
	d.account.Store += bytes
}

// settings returns a fingerprint that changes when an operator reconfigures the streams or a new
// leader is elected.
func (d *destination) settings() string {
	text := fmt.Sprint(d.account.Limits)
	for _, s := range d.streams {
		c := s.Config
		text += fmt.Sprint(s.Created, c.Subjects, c.MaxBytes, c.MaxMsgs, c.MaxMsgsPerSubject, c.MaxMsgSize, c.Discard, c.DiscardNewPerSubject, c.Replicas)
		if s.Cluster != nil {
			text += s.Cluster.Leader
		}
	}
	return text
}

// cameraEvents returns the subject pattern of a camera's events, or of all events if camera is "".
func cameraEvents(prefix, camera string) string {
	if camera == "" {
		return message.EventSubjects(prefix)
	}
	return link.Overlap(message.EventSubjects(prefix), prefix+"."+message.Token(camera)+".>")
}
