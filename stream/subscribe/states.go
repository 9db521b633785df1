package subscribe

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/nats-io/nats.go/jetstream"

	"github.com/kinetrace/kinetrace/stream/link"
	"github.com/kinetrace/kinetrace/stream/message"
)

// States returns each camera's latest status and open events, sorted by
// camera. Without JetStream it returns link.ErrNoJetStream.
func States(ctx context.Context, o link.Options) ([]message.CameraState, error) {
	js, err := link.Dialer{Options: o}.DialJetStream(ctx)
	if err != nil {
		return nil, err
	}
	defer js.Conn().Close()
	bucket, err := js.KeyValue(ctx, message.StateBucket(o.SubjectPrefix()))
	if errors.Is(err, jetstream.ErrBucketNotFound) {
		return nil, nil
	}
	if err != nil {
		return nil, err
	}
	return readStates(ctx, bucket)
}

func readStates(ctx context.Context, bucket jetstream.KeyValue) ([]message.CameraState, error) {
	watcher, err := bucket.WatchAll(ctx, jetstream.IgnoreDeletes())
	if err != nil {
		return nil, err
	}
	defer func() { _ = watcher.Stop() }() // it fails only if it has stopped already
	states := map[string]message.CameraState{}
	for entry := range watcher.Updates() {
		if entry == nil { // follows the last current value
			return slices.SortedFunc(maps.Values(states), func(a, b message.CameraState) int {
				return strings.Compare(a.Camera, b.Camera)
			}), nil
		}
		var state message.CameraState
		if err := json.Unmarshal(entry.Value(), &state); err != nil {
			return nil, fmt.Errorf("state of %s: %w", entry.Key(), err)
		}
		states[entry.Key()] = state
	}
	return nil, errors.Join(errors.New("the state bucket was not read to its end"), ctx.Err())
}
