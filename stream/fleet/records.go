package fleet

import "github.com/kinetrace/kinetrace/stream/message"

// The keys of the bucket. Their values are the types below, as JSON. A departed node or a released
// lease is written as the zero value and not deleted, so that its key keeps a revision.
const (
	specKey       = "orders"
	checkpointKey = "swept"
	nodePrefix    = "node."
	leasePrefix   = "lease."
)

func nodeKey(name string) string { return nodePrefix + message.StateKey(name) }

func leaseKey(camera string) string { return leasePrefix + message.StateKey(camera) }

// spec is the desired state: what the fleet should run.
type spec struct {
	// CameraList is the name of the object that lists the cameras. It is empty until the first
	// Apply.
	CameraList string `json:"roster"`
	// Bundles has the id of the default bundle, followed by the ids of earlier ones.
	Bundles []string `json:"bundles"`
	// Applied is the id of the last bundle that was given to Apply.
	Applied string `json:"applied"`
}

// bundle returns the id of the fleet's bundle, or "".
func (o spec) bundle() string {
	if len(o.Bundles) == 0 {
		return ""
	}
	return o.Bundles[0]
}

// Heartbeat is the status that a node reports about itself.
type Heartbeat struct {
	Node string `json:"node,omitempty"`
	// Session identifies this period of the node's membership.
	Session string `json:"term,omitempty"`
	Release string `json:"release,omitempty"`
	// Capacity is 0 while the node has not loaded the current camera list. It then keeps its
	// cameras and takes no others.
	Capacity int `json:"capacity"`
	// SpecRevision is the last revision of the spec that the node tried to load. Problem says what
	// failed.
	SpecRevision uint64 `json:"orders"`
	Problem      string `json:"problem,omitempty"`
	// Bundle is the id of the node's default bundle.
	Bundle string `json:"bundle,omitempty"`
	// Lapsed counts the cameras that the node still runs under the leases of an earlier session.
	Lapsed int `json:"lapsed,omitempty"`
	Load
}

// Load is how busy a node is.
type Load struct {
	// Busy is the number of cores that its cameras use, out of Cores.
	Busy  float64 `json:"busy"`
	Cores int     `json:"cores"`
	// Outbox is the number of event messages that wait for NATS.
	Outbox int `json:"outbox"`
}

// lease assigns a camera to one session of a node.
type lease struct {
	Node    string `json:"node,omitempty"`
	Session string `json:"term,omitempty"`
	// Beat is the revision of a heartbeat of that session. A later heartbeat of a different session
	// invalidates the lease.
	Beat uint64 `json:"beat,omitempty"`
}

// checkpoint is a position in the event stream, with the events that were open at that position.
type checkpoint struct {
	// Stream is the stream's creation time, which distinguishes it from an earlier stream of the
	// same name.
	Stream   int64  `json:"stream"`
	Sequence uint64 `json:"sequence"`
	// Open has the sequence of the latest message of each open event.
	Open []uint64 `json:"open"`
}
