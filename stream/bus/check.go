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

// Check describes the server that a run would use, or returns an error that names the setting which
// would keep events from it. Permissions and streams must cover the given cameras, or all cameras
// if none is given. With a StateDir it also checks the outbox, the embedded server's files and
// their disk. A running recognizer may be using those.
//
// It publishes nothing that a subscriber to the prefix receives. Where a run would create a stream
// or a bucket, it creates one under another name, and deletes it again.
func Check(ctx context.Context, o Options, cameras ...string) (found string, err error) {
	o = o.withDefaults()
	if found = "a run starts its own server"; !o.embedded() {
		if len(cameras) == 0 {
			cameras = []string{""}
		}
		found, err = checkServer(ctx, o, cameras)
	}
	if o.StateDir != "" {
		err = errors.Join(err, outbox.Check(o.StateDir))
	}
	if dir := o.broker().StoreDir; dir != "" && o.embedded() {
		err = errors.Join(err, broker.CheckStore(dir))
	}
	if err != nil {
		return "", err
	}
	// Some faults, such as an outside server's full disk, show only in their effect.
	if age := outbox.RunningBacklog(o.StateDir); age > 2*lateAfter {
		return "", fmt.Errorf("the running recognizer has events that have waited for NATS for %v: its /readyz and its log give the cause", age.Round(time.Second))
	}
	return found, nil
}

func checkServer(ctx context.Context, o Options, cameras []string) (string, error) {
	conn, err := link.Dialer{Options: o.Options}.Dial()
	if err != nil {
		return "", err
	}
	defer conn.Close()
	for _, camera := range cameras {
		if err := checkPublishing(ctx, conn, o, camera); err != nil {
			return "", err
		}
	}
	js, err := conn.JetStream()
	if err != nil {
		return "", err
	}
	c := checker{o, conn, js}
	err = js.Ask(ctx, func(ctx context.Context) error { return c.streams(ctx, cameras) })
	if errors.Is(err, link.ErrNoJetStream) {
		return o.String() + ", without JetStream: events are published, but not stored", nil
	}
	if _, denied := errors.AsType[link.Denial](err); denied {
		return "", noStream(o, err)
	}
	if err == nil && o.StateDir != "" {
		if err = js.Ask(ctx, c.bucket); err != nil {
			err = fmt.Errorf("cannot write the state bucket: %w", err)
		}
	}
	return o.String() + ", with JetStream", err
}

// sampleEvent returns an event message for a camera, about as long as real ones get.
func sampleEvent(o Options, camera string) *nats.Msg {
	const digits = 0.1234
	m := message.Message{
		Type: message.End, Reason: message.Reconfigured, Camera: cmp.Or(camera, "a camera's name"), Label: "a label of some length", ID: message.NewID(),
		Seq: 1000, Actor: 1000, Offset: 1e6 + digits, Since: 1e6 + digits, Time: time.Now(), SinceTime: time.Now(),
		Confidence: digits, Box: message.Box{digits, digits, digits, digits}, Bundle: "0123456789ab",
	}
	body, _ := m.MarshalJSON() // these values can be encoded
	return natsMsg(outbox.Entry{Subject: cameraEvents(o.Prefix, camera), Key: m.Key(), Body: body})
}

func checkPublishing(ctx context.Context, conn *link.Conn, o Options, camera string) error {
	event := sampleEvent(o, camera)
	if bytes := int64(event.Size() - len(event.Subject)); bytes > conn.MaxPayload() {
		return fmt.Errorf("the NATS server's max_payload is %d bytes, and an event may need %d", conn.MaxPayload(), bytes)
	}
	own := strings.TrimSuffix(event.Subject, "event.*")
	return cmp.Or(conn.MayPublish(ctx, event.Subject), conn.MayPublish(ctx, own+"window.*"), conn.MayPublish(ctx, own+"status"))
}

type checker struct {
	options Options
	conn    *link.Conn
	js      *link.Client
}

func (c checker) streams(ctx context.Context, cameras []string) error {
	d, err := inspect(ctx, c.js, c.options)
	if err != nil {
		return err
	}
	if len(d.streams) == 0 {
		config := c.options.streamConfig()
		return c.tryCreating(ctx, "", config.Name, func(name string) error {
			config.Name, config.Subjects = name, []string{name}
			if err := link.Explain(createStream(ctx, c.js, c.options, config)); err != nil {
				return noStream(c.options, err)
			}
			return nil
		})
	}
	for _, camera := range cameras {
		s, err := d.admit(sampleEvent(c.options, camera))
		if err != nil {
			return err
		}
		if s.Config.Retention != jetstream.LimitsPolicy {
			return s.limit("has %s retention, so an event is gone once it is consumed: "+
				"watch --since cannot replay it, after a crash it may be stored twice, and a fleet may not end the events of a node that has died",
				strings.ToLower(s.Config.Retention.String()))
		}
		if _, _, err := search(ctx, s, cameraEvents(c.options.Prefix, camera), s.State.LastSeq, func(*jetstream.RawStreamMsg) bool { return true }); err != nil {
			return err
		}
	}
	return nil
}

func (c checker) bucket(ctx context.Context) error {
	name := message.StateBucket(c.options.Prefix)
	_, err := c.js.KeyValue(ctx, name)
	if errors.Is(err, jetstream.ErrBucketNotFound) {
		err = c.tryCreating(ctx, "KV_", name, func(name string) error {
			_, err := createBucket(ctx, c.js, c.options, name)
			return err
		})
	}
	return cmp.Or(err, c.conn.MayPublish(ctx, c.options.stateSubjects()))
}

// tryCreating calls create to make a trial stream or bucket, and deletes that again. If the login
// may create only the real one, the server's limits are not tested.
func (c checker) tryCreating(ctx context.Context, kind, name string, create func(trialName string) error) error {
	const creating, deleting = "$JS.API.STREAM.CREATE.", "$JS.API.STREAM.DELETE."
	trialName := name + "-check-" + message.NewID()[:8]
	if err := c.conn.MayPublish(ctx, creating+kind+name); err != nil {
		return err
	}
	if cmp.Or(c.conn.MayPublish(ctx, creating+kind+trialName), c.conn.MayPublish(ctx, deleting+kind+trialName)) != nil {
		return nil //nolint:nilerr // a run needs neither permission
	}
	err := create(trialName)
	// Even a request that failed or was interrupted may have made it.
	if deleted := c.js.DeleteStream(context.WithoutCancel(ctx), kind+trialName); err == nil {
		return deleted
	}
	return err
}
