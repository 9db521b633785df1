package fleet

import "github.com/kinetrace/kinetrace/stream/message"

// The keys of the bucket. Their values are the types below, as JSON. A node or a
// lease that is gone has the zero value, so that its key keeps a revision.
const (
	ordersKey   = "orders"
	sweptKey    = "swept"
	nodePrefix  = "node."
	leasePrefix = "lease."
)

func nodeKey(name string) string { return nodePrefix + message.StateKey(name) }

func leaseKey(camera string) string { return leasePrefix + message.StateKey(camera) }

// orders is what the fleet is to run.
type orders struct {
	// Roster names the object with the cameras. It is empty before the first are applied.
	Roster string `json:"roster"`
	// Bundles has the ids of the one for cameras that name none, and of those before it.
	Bundles []string `json:"bundles"`
	// Applied is the id of the bundle that last came with the cameras.
	Applied string `json:"applied"`
}

// bundle returns the id of the fleet's bundle, or "".
func (o orders) bundle() string {
	if len(o.Bundles) == 0 {
		return ""
	}
	return o.Bundles[0]
}

// Heartbeat is what a node says of itself.
type Heartbeat struct {
	Node string `json:"node,omitempty"`
	// Term tells this stay in the fleet from every other.
	Term    string `json:"term,omitempty"`
	Release string `json:"release,omitempty"`
	// Capacity is 0 while it has not read the cameras. It then keeps those that it has.
	Capacity int `json:"capacity"`
	// Orders is the revision that it has tried to follow, and Problem says where it could not.
	Orders  uint64 `json:"orders"`
	Problem string `json:"problem,omitempty"`
	// Bundle is the id of the one that it gives to cameras that name none.
	Bundle string `json:"bundle,omitempty"`
	// Lapsed counts the cameras that it still watches under the leases of an earlier term.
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

// lease gives a camera to one term of a node.
type lease struct {
	Node string `json:"node,omitempty"`
	Term string `json:"term,omitempty"`
	// Beat is the revision of a heartbeat of that term. A later one of another term voids the lease.
	Beat uint64 `json:"beat,omitempty"`
}

// swept is a place in the stream of events, and all that was open there.
type swept struct {
	// Stream tells the stream from an earlier one of the same name: it is when it was created.
	Stream   int64  `json:"stream"`
	Sequence uint64 `json:"sequence"`
	// Open has the sequence of the latest message of each open event.
	Open []uint64 `json:"open"`
}
