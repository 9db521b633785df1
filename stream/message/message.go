// Package message defines what a recognizer publishes: the messages, their
// JSON form and their subjects. It needs only the standard library.
package message

import (
	"crypto/rand"
	"math"
	"strconv"
	"time"
)

// SchemaVersion is the value of every body's "schema" field. New fields do not
// change it, so a reader must ignore those it does not know.
const SchemaVersion = 1

// Type is the kind of a message.
type Type string

// The types of message. Start, Update and End make up an event.
const (
	Window Type = "window"
	Start  Type = "start"
	Update Type = "update"
	End    Type = "end"
	Status Type = "status"
)

// IsEvent reports whether messages of this type belong to an event.
func (t Type) IsEvent() bool { return t == Start || t == Update || t == End }

// Reason says why an event ended.
type Reason string

// The reasons for an End.
const (
	Finished     Reason = "finished"     // the action stopped
	SourceEnded  Reason = "source_ended" // the file ran out
	SourceLost   Reason = "source_lost"  // the camera went away or froze
	Reconfigured Reason = "reconfigured" // the camera's settings or bundle changed
	Shutdown     Reason = "shutdown"     // the recognizer was stopped
	Recovered    Reason = "recovered"    // the recognizer crashed or lost its lease, and a later run or another node ended the event
)

// State is the condition of a camera.
type State string

// The states in a Status.
const (
	Connecting State = "connecting" // the first attempt to connect is still in progress
	Online     State = "online"
	Frozen     State = "frozen" // connected, but the picture is stuck
	Offline    State = "offline"
	Ended      State = "ended"
)

// Blindness says why a camera that is online cannot be analysed.
type Blindness string

// The causes of blindness. More may be added.
const (
	TooSlow    Blindness = "too_slow"   // too few frames a second to follow motion
	TooSmall   Blindness = "too_small"  // too few pixels in the picture or in a zone
	TooDark    Blindness = "too_dark"   // too little light or contrast
	Overloaded Blindness = "overloaded" // the machine drops most frames
	NoWindows  Blindness = "no_windows" // frames arrive but give no windows, for another reason
)

// The reserved labels. None of them starts an event.
const (
	Idle       = "idle"       // nothing moves
	Unknown    = "unknown"    // the motion is unlike anything in the training data
	Background = "background" // the motion is like the training data that must raise no event
)

// IsReserved reports whether label is Idle, Unknown or Background.
func IsReserved(label string) bool {
	return label == Idle || label == Unknown || label == Background
}

// Box is x, y, width and height, as fractions of the picture.
type Box [4]float64

// Scores maps each label to its probability.
type Scores map[string]float64

// Drift measures how much a scene differs from the bundle's training data.
type Drift struct {
	// QuantizerError is the running quantizer error divided by that of training.
	QuantizerError float64 `json:"quantizer_error"`
	// UnknownShare is the share of recent moving windows labelled Unknown.
	UnknownShare float64 `json:"unknown_share"`
}

// Lease identifies the node of a fleet that runs a camera.
type Lease struct {
	Fleet string `json:"fleet,omitempty"`
	Node  string `json:"node,omitempty"`
	// Epoch is higher than that of every earlier lease of the camera.
	Epoch uint64 `json:"epoch,omitempty"`
	// Lapsed means that the node had no contact with its fleet, so another node may have run the
	// camera at the same time, under a higher epoch. Unlike the other fields, it can differ between
	// the messages of one event.
	Lapsed bool `json:"lapsed,omitempty"`
}

// TakeoverSeq is the Seq of an end that one node of a fleet writes for another. It is higher than
// that of any update that the other node may still deliver.
const TakeoverSeq = math.MaxInt32

// Message is anything that a recognizer publishes. Type decides which fields
// apply; encoding leaves the others out.
type Message struct {
	// Schema is filled in by decoding. Encoding always writes SchemaVersion.
	Schema int    `json:"schema"`
	Type   Type   `json:"type"`
	Camera string `json:"camera"`
	// Offset is the number of seconds from the source's first frame to the frame that caused the
	// message. Time is when that frame was captured.
	Offset float64   `json:"offset"`
	Time   time.Time `json:"time"`
	// Lease is the lease under which the message was produced. Outside a fleet it is zero, and
	// absent from the JSON.
	Lease

	// Windows and events.
	Label      string  `json:"label"`
	Confidence float64 `json:"confidence"`
	Box        Box     `json:"box"`
	Bundle     string  `json:"bundle"`
	Zone       string  `json:"zone"`  // absent when empty
	Actor      int     `json:"actor"` // absent when 0

	// Windows in which something moves.
	Scores Scores `json:"scores"`

	// Events. Seq counts an event's messages from 0. Since and SinceTime are
	// the Offset and Time at which the action is estimated to have begun.
	ID        string    `json:"id"`
	Seq       int       `json:"seq"`
	Since     float64   `json:"since"`
	SinceTime time.Time `json:"since_time"`
	Reason    Reason    `json:"reason"` // ends only

	// Statuses. All but State are absent when zero.
	State   State   `json:"state"`
	Detail  string  `json:"detail"`  // why the camera is in this state
	FPS     float64 `json:"fps"`     // frames received a second
	Lag     float64 `json:"lag"`     // seconds from capture to analysis
	Dropped int64   `json:"dropped"` // frames dropped so far
	Drift   *Drift  `json:"drift"`
	// Blind is set while the camera is online and cannot be analysed. Detail then says more.
	Blind Blindness `json:"blind"`
	// Undelivered says why the camera's events are not reaching NATS or its stream.
	Undelivered string `json:"undelivered"`
}

// NewID returns an event id. It holds 128 random bits, so it depends on no
// clock, counter or host name to be unique.
func NewID() string { return rand.Text() }

// Key identifies one message of an event. Two messages with the same key are duplicates.
func (m *Message) Key() string { return m.ID + "." + strconv.Itoa(m.Seq) }

// RecoveredEnd returns an end for an abandoned event whose last known message is m. The end repeats
// m's offset and time.
func (m Message) RecoveredEnd() *Message {
	m.Type, m.Reason, m.Seq = End, Recovered, m.Seq+1
	return &m
}

// CameraState is what the state bucket holds for one camera.
type CameraState struct {
	Camera string `json:"camera"`
	// Status is the latest status, or nil before the first.
	Status *Message `json:"status,omitempty"`
	// Events holds a recent message of each open event, oldest event first.
	Events []Message `json:"events"`
}
