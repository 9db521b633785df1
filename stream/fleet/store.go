package fleet

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/kinetrace/kinetrace/model/bundle"
	"github.com/kinetrace/kinetrace/stream/link"
	"github.com/kinetrace/kinetrace/stream/wait"
	"github.com/kinetrace/kinetrace/vision/pose"
)

const (
	bundlePrefix = "bundle-"
	// slowBytesPerSecond is the lowest transfer speed that the timeouts for objects allow.
	slowBytesPerSecond = 100 << 10
)

// objectsSize holds hundreds of ordinary bundles, or a few of the largest. It is greedy, since a store
// that is smaller than one bundle is of no use.
var objectsSize = link.Size{Bytes: 3 * bundle.MaxBytes, Share: 1.0 / 3, IfRequired: true, Greedy: true}

// store is the fleet's bucket and object store, through one connection.
type store struct {
	options Options
	js      jetstream.JetStream
}

// dialStore makes a connection for objects.
func dialStore(ctx context.Context, o Options) (store, error) {
	js, err := link.Dialer{Options: o.NATS, Bulk: true}.DialJetStream(ctx)
	return store{o, js}, err
}

func (s store) close() { s.js.Conn().Close() }

// persist retries step while JetStream has no leader for it. That happens briefly after a bucket is
// created, and for some seconds after a server is lost.
func persist[T any](ctx context.Context, step func() (T, error)) (T, error) {
	const codeUnavailable jetstream.ErrorCode = 10008
	began := time.Now()
	for backoff := (wait.Backoff{}); ; backoff.Wait(ctx) {
		result, err := step()
		temporary := errors.Is(err, nats.ErrNoResponders) || errors.Is(err, jetstream.ErrNoStreamResponse) ||
			errors.Is(err, context.DeadlineExceeded) || errors.Is(err, errSilent) || link.Refused(err, codeUnavailable)
		if !temporary || ctx.Err() != nil || time.Since(began) > sessionTimeout {
			return result, err
		}
	}
}

// bucket finds the key-value bucket. Its errors include jetstream.ErrBucketNotFound.
func (s store) bucket(ctx context.Context) (jetstream.KeyValue, error) {
	ctx, cancel := context.WithTimeout(ctx, writeTimeout)
	defer cancel()
	return s.js.KeyValue(ctx, s.options.bucket())
}

// ensureBucket returns the fleet's bucket, and creates it if there is none.
func (s store) ensureBucket(ctx context.Context) (jetstream.KeyValue, error) {
	bucket, err := s.bucket(ctx)
	if !errors.Is(err, jetstream.ErrBucketNotFound) {
		return bucket, err
	}
	return link.Replicated(s.options.Replicas, func(replicas int) (jetstream.KeyValue, error) {
		return link.Sized(ctx, s.js, link.BucketSize, replicas, func(maxBytes int64) (jetstream.KeyValue, error) {
			return s.js.CreateKeyValue(ctx, jetstream.KeyValueConfig{Bucket: s.options.bucket(), Description: "Kinetrace fleet", Replicas: replicas, MaxBytes: maxBytes})
		})
	})
}

// streamInfo asks for the state of the stream behind a bucket.
func streamInfo(ctx context.Context, bucket jetstream.KeyValue) (*jetstream.StreamInfo, error) {
	status, err := bucket.Status(ctx)
	if err != nil {
		return nil, err
	}
	return status.(*jetstream.KeyValueBucketStatus).StreamInfo(), nil
}

// write replaces one revision of a key, and returns the new revision. If the key has changed
// meanwhile, it returns errOvertaken. It publishes the same message as the client's Update, but
// needs no bucket handle, which is unavailable while a cluster has no leader.
func write[T any](ctx context.Context, s store, key string, value T, revision uint64) (uint64, error) {
	data, err := json.Marshal(value)
	if err != nil {
		return 0, err
	}
	ctx, cancel := context.WithTimeout(ctx, writeTimeout)
	defer cancel()
	ack, err := s.js.Publish(ctx, "$KV."+s.options.bucket()+"."+key, data, jetstream.WithExpectLastSequencePerSubject(revision), jetstream.WithRetryAttempts(0))
	if link.Overtaken(err) {
		return 0, errOvertaken
	}
	if err != nil {
		return 0, err
	}
	return ack.Sequence, nil
}

var errOvertaken = errors.New("another wrote the key first")

// errSilent ends a watch that has received nothing for several heartbeats. The client would take
// longer to notice that its server is lost.
var errSilent = errors.New("the fleet's bucket has gone silent")

// watch calls take with the bucket's current entries, then with nil, and then with each change,
// until take returns false.
func watch(ctx context.Context, bucket jetstream.KeyValue, take func(jetstream.KeyValueEntry) bool) error {
	const silenceTimeout = 4 * beatInterval
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	silence := time.AfterFunc(link.ConsumerTimeout, func() { cancel(errSilent) })
	defer silence.Stop()
	watcher, err := bucket.WatchAll(ctx)
	if err != nil {
		return err
	}
	// The client blocks on a full channel, and closes it some time after ctx has ended.
	defer func() { go drain(watcher.Updates()) }()
	for {
		select {
		case entry, open := <-watcher.Updates():
			if !open {
				return errors.Join(errors.New("the watch of the fleet's bucket has ended"), context.Cause(ctx))
			}
			if silence.Reset(silenceTimeout); !take(entry) {
				return nil
			}
		case <-ctx.Done():
			return context.Cause(ctx)
		}
	}
}

func drain(entries <-chan jetstream.KeyValueEntry) {
	for range entries {
	}
}

func transferTime(bytes uint64) time.Duration {
	return link.ReplyTimeout + time.Duration(bytes/slowBytesPerSecond)*time.Second
}

func (s store) put(ctx context.Context, name string, data []byte) error {
	if _, err := persist(ctx, func() (*jetstream.ObjectInfo, error) { return s.putOnce(ctx, name, data) }); err != nil {
		return fmt.Errorf("cannot store %s: %w", name, link.Explain(err))
	}
	return nil
}

func (s store) putOnce(ctx context.Context, name string, data []byte) (*jetstream.ObjectInfo, error) {
	objects, err := s.js.ObjectStore(ctx, s.options.bucket())
	if errors.Is(err, jetstream.ErrBucketNotFound) {
		objects, err = link.Replicated(s.options.Replicas, func(replicas int) (jetstream.ObjectStore, error) {
			return link.Sized(ctx, s.js, objectsSize, replicas, func(maxBytes int64) (jetstream.ObjectStore, error) {
				return s.js.CreateObjectStore(ctx, jetstream.ObjectStoreConfig{Bucket: s.options.bucket(), Description: "Kinetrace cameras and bundles", Replicas: replicas, MaxBytes: maxBytes})
			})
		})
	}
	if err != nil {
		return nil, err
	}
	ctx, cancel := context.WithTimeout(ctx, transferTime(uint64(len(data))))
	defer cancel()
	return objects.PutBytes(ctx, name, data)
}

// get returns an object. The client checks it against the digest that it was stored with.
func (s store) get(ctx context.Context, name string) ([]byte, error) {
	return persist(ctx, func() ([]byte, error) { return s.getOnce(ctx, name) })
}

func (s store) getOnce(ctx context.Context, name string) ([]byte, error) {
	objects, err := s.js.ObjectStore(ctx, s.options.bucket())
	if err != nil {
		return nil, err
	}
	info, err := objects.GetInfo(ctx, name)
	if err != nil {
		return nil, err
	}
	if info.Size > bundle.MaxBytes {
		return nil, fmt.Errorf("it has over %d MB", bundle.MaxBytes>>20)
	}
	ctx, cancel := context.WithTimeout(ctx, transferTime(info.Size))
	defer cancel()
	// The client's read honours only the deadline. It ignores both cancellation and a closed
	// connection.
	type result struct {
		data []byte
		err  error
	}
	got, closed := make(chan result, 1), s.js.Conn().StatusChanged(nats.CLOSED)
	defer s.js.Conn().RemoveStatusListener(closed)
	go func() {
		data, err := objects.GetBytes(ctx, name)
		got <- result{data, err}
	}()
	select {
	case r := <-got:
		return r.data, r.err
	case <-closed:
		return nil, nats.ErrConnectionClosed
	case <-ctx.Done():
		return nil, ctx.Err()
	}
}

// putBundle stores a bundle under its id, and the network that it needs.
func (s store) putBundle(ctx context.Context, b *bundle.Bundle) (id string, err error) {
	data, id, err := b.File()
	if err != nil {
		return "", err
	}
	if err := pose.Known(b.Features); err != nil {
		return "", fmt.Errorf("bundle %s: %w", id, err)
	}
	if err := s.put(ctx, bundlePrefix+id, data); err != nil {
		return id, err
	}
	// A small store may have no room for the network, which nodes can download too.
	if err := s.putNetwork(ctx, b.Features); err != nil {
		link.OrDiscard(s.options.Logger).Warn("the pose network is not in the fleet's store, so each node must have it or download it", "error", err)
	}
	return id, nil
}

// getBundle returns a bundle that has passed all the checks that its file would.
func (s store) getBundle(ctx context.Context, id string) (b *bundle.Bundle, err error) {
	data, err := s.get(ctx, bundlePrefix+id)
	if err == nil {
		b, err = bundle.Decode(data)
	}
	if err == nil && b.ID != id {
		err = fmt.Errorf("the store holds bundle %s in its place", b.ID)
	}
	if err != nil {
		return nil, fmt.Errorf("bundle %s: %w", id, err)
	}
	return b, nil
}
