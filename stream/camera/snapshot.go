package camera

import (
	"time"

	"github.com/kinetrace/kinetrace/stream/camera/worker"
	"github.com/kinetrace/kinetrace/stream/message"
)

// Snapshot is a camera at one moment. Its counts run from the camera's start.
type Snapshot struct {
	Name   string
	State  message.State
	Detail string
	// Blind is set while it is online and cannot be analysed. Assessed says that
	// enough pictures of this connection have come to tell.
	Blind    message.Blindness
	Assessed bool
	// Width and Height are those of the last picture.
	Width, Height int
	FPS           float64
	Lag           time.Duration
	// Drift is nil until something has moved.
	Drift *message.Drift

	worker.Work
	// Publishing is the time spent on deciding events and publishing.
	Publishing time.Duration
	// Reconnects counts the connections that gave pictures, after the first.
	Reconnects int64
	// Slices counts those that have been analysed, of all zones.
	Slices int64
	// Labels are its bundle's.
	Labels []string
}

// Analysed reports whether an action before the camera would be seen.
func (s Snapshot) Analysed() bool { return s.State == message.Online && s.Blind == "" }
