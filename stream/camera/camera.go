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
	// Heartbeat is the time between the statuses of a camera whose state does not change.
	Heartbeat = 5 * time.Second
	// DefaultTimeout lets a camera that was silent be back within 10 s of its return.
	DefaultTimeout = 5 * time.Second
	// DefaultFrozenAfter outlasts the longest key-frame intervals. Between two
	// key frames, compression can make a still room's pictures the same.
	DefaultFrozenAfter = 2 * time.Minute
)

// Settings are all of a camera but its source and bundle. A zero stands for the default.
//
// A fleet stores them as JSON, so those keys must stay. A field with a YAML key is
// read from a config as it is; package config converts the others from what users write.
type Settings struct {
	// A file heeds only the corrections among these.
	worker.Options `yaml:"-"`
	// FrozenAfter is how long a live camera's pictures may be the same in every bit.
	FrozenAfter time.Duration `json:"frozen_after,omitempty" yaml:"frozen_after"`
	// Record asks for a clip of each event.
	Record bool `json:"record,omitempty" yaml:"record"`
	// Zones has at least one.
	Zones []observe.Zone `json:"zones" yaml:"-"`
	// Labels change when the events of a label start.
	Labels map[string]detect.LabelSettings `json:"rules,omitempty" yaml:"-"`
}

// Camera is a source, and what to recognise in it.
type Camera struct {
	Source
	Bundle *bundle.Bundle
	Settings

	// Preview, if set, gets the images that it asks for.
	Preview preview.Viewer
	// Viewer, if set, is shown a file as it is played.
	Viewer Viewer
	// Latest, if set, gives the bundle that a file is to change to as it is played.
	Latest func() *bundle.Bundle
}

// New returns a camera with the default settings, which watches its whole picture.
func New(source Source, b *bundle.Bundle) Camera {
	return Camera{Source: source, Bundle: b, Settings: Settings{Zones: []observe.Zone{{}}}}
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

// decidesLike reports whether two cameras would give the same events for the same video.
func (c *Camera) decidesLike(other *Camera) bool {
	return c.Bundle.ID == other.Bundle.ID && reflect.DeepEqual(c.Zones, other.Zones) && reflect.DeepEqual(c.Labels, other.Labels)
}

func (c *Camera) previewRequest() preview.Request {
	if c.Preview == nil {
		return preview.Request{}
	}
	return c.Preview.Request()
}
