// Package fleet distributes cameras among recognizers, which it calls nodes. The nodes share only
// a NATS JetStream server: there is no leader, and their clocks need not agree.
//
// One key-value bucket holds the fleet's state. Every write is a compare-and-swap: it names the
// revision that it replaces, so one of two concurrent writes fails. The keys are:
//
//	orders         the spec: which cameras and bundle to run, as names in the object store
//	node.<name>    a node's heartbeat, written each second
//	lease.<camera> the node that holds the camera; the key's revision is the lease's epoch
//	swept          how far the stored events have been searched for those that lack an end
//
// A session is one period of a node's membership. Leases are not renewed one by one: each lasts as
// long as its holder's session. By the holder's own clock, the session lapses sessionTimeout after
// its last accepted heartbeat. The other nodes wait for the longer evictionTimeout by their clocks,
// evict the node, and only then take its leases. So if two nodes run the same camera, one of them
// knows that its lease has lapsed. That node marks its messages as lapsed or, with the [Stop]
// policy, stops the camera.
//
// If a heartbeat is accepted after a lapse, the node was not evicted, so its session and its leases
// continue. An evicted node joins again with a new session, and keeps running each of its old
// cameras until that camera has a new lease.
//
// A [Node] is one recognizer's part in a fleet. An [Admin] changes the spec.
package fleet

import "time"

const (
	beatInterval = time.Second
	// sessionTimeout is longer than the 9 s that JetStream may need to replace a lost server.
	sessionTimeout = 11 * time.Second
	// evictionTimeout leaves 3 s to restart a dead node's cameras, which must be running again
	// within 15 s.
	evictionTimeout = sessionTimeout + time.Second
	// steadyTime is how long a node's own heartbeats must have been accepted before it may evict
	// other nodes. After a short NATS outage, this gives all nodes time to reconnect.
	steadyTime = 3 * time.Second
	// writeTimeout is short because a write to a JetStream leader that has died is never answered.
	writeTimeout = 2 * time.Second
	// tick is the interval of a node's control loops.
	tick = 100 * time.Millisecond
)
