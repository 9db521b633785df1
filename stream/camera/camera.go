// Package camera owns the sources of a recognizer. It feeds each one's pictures
// through the stages of package stream, and reports its status. [PlayFile] plays
// a file in this process, and a [Set] keeps live cameras running, each in a
// process of package worker.
package camera

import (
	"cmp"
	"reflect"
	"time"

	"github.com/kinetrace/kinetrace/model/bundle"
	"github.com/kinetrace/kinetrace/stream/camera/preview"
	"github.com/kinetrace/kinetrace/stream/camera/worker"
	"github.com/kinetrace/kinetrace/stream/detect"
	"github.com/kinetrace/kinetrace/stream/message"
	"github.com/kinetrace/kinetrace/stream/observe"
)

const (
	// Heartbeat is the time between the statuses of a camera whose state holds.
	Heartbeat = 5 * time.Second
	// DefaultTimeout lets a camera that was silent be back within 10 s of its return.
	DefaultTimeout = 5 * time.Second
	// DefaultFrozenAfter outlasts the longest key-frame intervals. Between two
	// key frames, compression can make a still room's pictures the same.
	DefaultFrozenAfter = 2 * time.Minute
)

// Camera is a source, and what to recognise in it.
type Camera struct {
	Source
	Bundle *bundle.Bundle
	// Zones has at least one.
	Zones []observe.Zone
	Rules map[string]detect.LabelSettings
	// Viewer, if any, is shown a file as it is played.
	Viewer Viewer
	// Preview, if any, gets the shots that it asks for. Record tells whoever
	// sets it to keep a clip of each event.
	Preview preview.Viewer
	Record  bool
	// Latest, if any, gives the bundle that a file is to change to as it is played.
	Latest func() *bundle.Bundle

	// A zero in the rest stands for the default. A file heeds only the corrections.
	worker.Options
	// FrozenAfter is how long pictures may be the same in every bit.
	FrozenAfter time.Duration
}

// Publish takes a message, and copies what it keeps. It is safe for concurrent use.
type Publish func(*message.Message)

func (c *Camera) input() worker.Input {
	in := worker.Input{Options: c.Options}
	if in.Timeout = cmp.Or(c.Timeout, DefaultTimeout); c.Kind == Device {
		in.Device = c.Address
	} else {
		in.URL = c.Address
	}
	return in
}

// decidesLike reports whether two cameras make the same of the same pictures.
func (c *Camera) decidesLike(other *Camera) bool {
	return c.Bundle.ID == other.Bundle.ID && reflect.DeepEqual(c.Zones, other.Zones) && reflect.DeepEqual(c.Rules, other.Rules)
}

// drift is nil until something has moved.
func drift(quantizerError float64, reporter *detect.Reporter) *message.Drift {
	if quantizerError == 0 {
		return nil
	}
	return &message.Drift{QuantizerError: quantizerError, UnknownShare: reporter.UnknownShare()}
}
