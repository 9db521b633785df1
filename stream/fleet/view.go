package fleet

import (
	"cmp"
	"encoding/json"
	"slices"
	"strings"
	"time"

	"github.com/nats-io/nats.go/jetstream"
)

// versioned is the latest known value of a key, with its revision.
type versioned[T any] struct {
	value    T
	revision uint64
	// seen is when the value arrived, by this machine's clock.
	seen time.Time
}

// view is a node's copy of the bucket. It may lag, and at first it may lack a frequently written
// key. So a missing key proves nothing: a lease is invalid only once a later revision shows that.
type view struct {
	// synced is true once the view has caught up with the bucket.
	synced bool
	// begun is true once the watch has delivered an entry.
	begun bool
	// changes counts the updates that may alter which node should run which camera.
	changes int

	spec       versioned[spec]
	checkpoint versioned[checkpoint]
	nodes      map[string]versioned[Heartbeat] // by key
	leases     map[string]versioned[lease]     // by key
}

func newView() *view {
	return &view{nodes: map[string]versioned[Heartbeat]{}, leases: map[string]versioned[lease]{}}
}

// ingest applies one entry from a watch of the bucket.
func (v *view) ingest(e jetstream.KeyValueEntry, now time.Time) {
	if e == nil {
		v.synced = v.synced || !v.begun // the bucket is empty
		return
	}
	v.begun, v.synced = true, v.synced || e.Delta() == 0
	switch key := e.Key(); {
	case strings.HasPrefix(key, nodePrefix):
		v.setNode(key, decode[Heartbeat](e, now))
	case strings.HasPrefix(key, leasePrefix):
		v.setLease(key, decode[lease](e, now))
	case key == specKey && e.Revision() > v.spec.revision:
		v.spec = decode[spec](e, now)
		v.changes++
	case key == checkpointKey && e.Revision() > v.checkpoint.revision:
		v.checkpoint = decode[checkpoint](e, now)
	}
}

// decode returns the zero value for a key that was deleted or holds invalid JSON.
func decode[T any](e jetstream.KeyValueEntry, now time.Time) versioned[T] {
	k := versioned[T]{revision: e.Revision(), seen: now}
	_ = json.Unmarshal(e.Value(), &k.value)
	return k
}

func (v *view) setNode(key string, node versioned[Heartbeat]) {
	old := v.nodes[key]
	if node.revision <= old.revision {
		return
	}
	if v.nodes[key] = node; old.value.Session != node.value.Session || old.value.Capacity != node.value.Capacity {
		v.changes++
	}
}

func (v *view) setLease(key string, l versioned[lease]) {
	if l.revision <= v.leases[key].revision {
		return
	}
	v.leases[key] = l
	v.changes++
	// Record a holder whose heartbeat has not been seen, so that it is evicted like any other node
	// if it stays silent.
	if _, heard := v.nodes[nodeKey(l.value.Node)]; l.value.Session != "" && !heard {
		v.nodes[nodeKey(l.value.Node)] = versioned[Heartbeat]{value: Heartbeat{Node: l.value.Node, Session: l.value.Session}, seen: l.seen}
	}
}

// lease returns a camera's latest lease, and whether that lease may still be valid.
func (v *view) lease(camera string) (versioned[lease], bool) {
	l := v.leases[leaseKey(camera)]
	return l, v.valid(l.value)
}

func (v *view) valid(l lease) bool {
	if l.Session == "" {
		return false
	}
	node := v.nodes[nodeKey(l.Node)]
	return node.value.Session == l.Session || node.revision <= l.Beat
}

// lost reports whether the lease with this epoch is known to have ended.
func (v *view) lost(camera string, epoch uint64) bool {
	l, valid := v.lease(camera)
	return l.revision > epoch || l.revision == epoch && !valid
}

// members returns the nodes that have neither left nor been evicted, sorted by name.
func (v *view) members() []versioned[Heartbeat] {
	var members []versioned[Heartbeat]
	for _, node := range v.nodes {
		if node.value.Session != "" {
			members = append(members, node)
		}
	}
	slices.SortFunc(members, func(a, b versioned[Heartbeat]) int { return cmp.Compare(a.value.Node, b.value.Node) })
	return members
}

// shares returns the cameras that each node should have; see share.
func (v *view) shares(cameras []string) map[string][]string {
	capacities, holders := map[string]int{}, map[string]string{}
	for _, m := range v.members() {
		capacities[m.value.Node] = m.value.Capacity
	}
	for _, camera := range cameras {
		if l, valid := v.lease(camera); valid {
			holders[camera] = l.value.Node
		}
	}
	return share(cameras, capacities, holders)
}
