// Package fleet shares cameras among recognizers. JetStream is the only thing
// that they have in common: there is no leader, and no clock that they agree on.
//
// One key-value bucket holds the fleet, and every write to it names the revision
// that it replaces, so that of two rivals one fails.
//
//	orders         which cameras and which bundle, by their names in the object store
//	node.<name>    a node's heartbeat, written each second
//	lease.<camera> the node that has the camera; the key's revision is the epoch
//	swept          how far the stored events have been searched for unended ones
//
// A lease is never renewed. It lasts as long as its holder's term, which lapses
// holdTime after the last heartbeat that was accepted, by the holder's own clock.
// The others wait for the longer silenceTime by theirs, then strike the node out,
// and only then take its leases. So of two nodes that decide for one camera, one
// knows that its lease has lapsed. It marks its messages or, under [Stop], stops.
//
// A heartbeat that is accepted after a lapse proves that the node was not struck
// out, so its term and its leases go on. A node that was struck out joins with a
// new term, and watches each of its old cameras until that has a new lease.
//
// A [Node] is a recognizer's part in all this, and an [Admin] changes the orders.
package fleet

import "time"

const (
	beatInterval = time.Second
	// holdTime outlasts the 9 s that JetStream may take to replace a lost server.
	holdTime = 11 * time.Second
	// silenceTime leaves 3 s of the 15 in which a dead node's cameras must be running again.
	silenceTime = holdTime + time.Second
	// steadyTime is how long a node's own heartbeats must have been accepted before
	// it judges others. After a short outage of NATS, that lets them all come back.
	steadyTime = 3 * time.Second
	// writeTimeout is short because a write to a lost leader is never answered.
	writeTimeout = 2 * time.Second
	// tick is how often a node acts on what it knows.
	tick = 100 * time.Millisecond
)
