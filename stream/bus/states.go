package bus

import (
	"context"
	"encoding/json"
	"errors"
	"slices"
	"sync"

	"github.com/nats-io/nats.go/jetstream"
	"golang.org/x/time/rate"

	"github.com/kinetrace/kinetrace/stream/bus/broker"
	"github.com/kinetrace/kinetrace/stream/link"
	"github.com/kinetrace/kinetrace/stream/message"
	"github.com/kinetrace/kinetrace/stream/wait"
)

// states keeps each camera's message.CameraState in the state bucket. Only the latest state
// matters, so changes are merged if they come faster than they can be written.
type states struct {
	options  Options
	broker   *broker.Broker // nil with an outside server
	wake     wait.Bell
	closing  <-chan struct{}
	errorLog rate.Sometimes

	mu      sync.Mutex
	cameras map[string]*cameraState
}

type cameraState struct {
	message.CameraState
	changed bool
}

func newStates(o Options, embedded *broker.Broker, closing <-chan struct{}) *states {
	return &states{
		options: o, broker: embedded, wake: wait.NewBell(), closing: closing,
		errorLog: rate.Sometimes{Interval: errorLogInterval}, cameras: map[string]*cameraState{},
	}
}

// record applies a status or an event message to its camera's state. An update causes no write, and
// is saved with the next change.
func (s *states) record(m *message.Message) {
	own := *m
	own.Scores = nil
	if m.Drift != nil {
		own.Drift = new(*m.Drift)
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	camera := s.cameras[m.Camera]
	if camera == nil {
		camera = &cameraState{CameraState: message.CameraState{Camera: m.Camera, Events: []message.Message{}}}
		s.cameras[m.Camera] = camera
	}
	same := func(open message.Message) bool { return open.ID == m.ID }
	switch m.Type {
	case message.Start:
		camera.Events = append(camera.Events, own)
	case message.Update:
		if i := slices.IndexFunc(camera.Events, same); i >= 0 {
			camera.Events[i] = own
		}
		return
	case message.End:
		camera.Events = slices.DeleteFunc(camera.Events, same)
	default:
		camera.Status = &own
	}
	camera.changed = true
	s.wake.Ring()
}

func (s *states) run(ctx context.Context, conn *link.Conn) error {
	js, err := conn.JetStream()
	if err != nil {
		return err
	}
	var bucket jetstream.KeyValue
	work := func(ctx context.Context) (err error) {
		if err := storeFault(s.broker); err != nil {
			return err
		}
		if bucket != nil {
			return s.write(ctx, bucket, false)
		}
		if bucket, err = s.ensureBucket(ctx, js); errors.Is(err, link.ErrNoJetStream) {
			return nil
		} else if err != nil {
			return err
		}
		return s.write(ctx, bucket, true) // the bucket may be new, or a write may have failed
	}
	// A single recognizer can do without the bucket. A fleet's status is read from it, so a node
	// tries another server.
	return retryLoop(ctx, s.options.Leases != nil, s.wake, s.closing, func() error {
		return js.Ask(ctx, work, s.options.stateSubjects())
	}, func(err error) {
		bucket = nil
		s.errorLog.Do(func() {
			s.options.Logger.Error("cannot write the state bucket", "bucket", message.StateBucket(s.options.Prefix), "error", err)
		})
	})
}

func (s *states) ensureBucket(ctx context.Context, js jetstream.JetStream) (jetstream.KeyValue, error) {
	if s.options.CoreOnly {
		return nil, link.ErrNoJetStream
	}
	if err := link.CheckJetStream(ctx, js); err != nil {
		return nil, err
	}
	name := message.StateBucket(s.options.Prefix)
	bucket, err := js.KeyValue(ctx, name)
	if !errors.Is(err, jetstream.ErrBucketNotFound) {
		return bucket, err
	}
	return createBucket(ctx, js, s.options, name)
}

func createBucket(ctx context.Context, js jetstream.JetStream, o Options, name string) (jetstream.KeyValue, error) {
	return replicated(o, func(replicas int) (jetstream.KeyValue, error) {
		return link.Sized(ctx, js, link.BucketSize, replicas, func(maxBytes int64) (jetstream.KeyValue, error) {
			return js.CreateKeyValue(ctx, jetstream.KeyValueConfig{Bucket: name, Description: "Kinetrace cameras", TTL: o.Retention, Replicas: replicas, MaxBytes: maxBytes})
		})
	})
}

// stateSubjects matches the writes to the state bucket.
func (o Options) stateSubjects() string { return "$KV." + message.StateBucket(o.Prefix) + ".*" }

// write puts the states that have changed, or all of them.
func (s *states) write(ctx context.Context, bucket jetstream.KeyValue, all bool) error {
	for _, state := range s.take(all) {
		value, err := json.Marshal(state)
		if err != nil {
			return err
		}
		if _, err := bucket.Put(ctx, message.StateKey(state.Camera), value); err != nil {
			return err
		}
	}
	return nil
}

func (s *states) take(all bool) []message.CameraState {
	s.mu.Lock()
	defer s.mu.Unlock()
	var taken []message.CameraState
	for name, camera := range s.cameras {
		// In a fleet, only the holder of a camera's lease writes its entry. The one write that a
		// node makes after giving up the lease is the status "ended".
		if status := camera.Status; s.options.Leases != nil && (status == nil || !s.options.holds(status)) {
			ended := status != nil && status.State == message.Ended
			if lease, held := s.options.Leases.Held(name); held && status != nil && !ended && lease.Epoch == status.Epoch {
				continue // a lapsed lease may be renewed, and then its events are still open
			}
			delete(s.cameras, name)
			if !ended || status.Lapsed || !camera.changed {
				continue
			}
		}
		if camera.changed || all {
			camera.changed = false
			state := camera.CameraState
			state.Events = slices.Clone(state.Events)
			taken = append(taken, state)
		}
	}
	return taken
}
