package fleet

import (
	"cmp"
	"encoding/json"
	"slices"
	"strings"
	"time"

	"github.com/nats-io/nats.go/jetstream"
)

// known is the latest value of a key that is known.
type known[T any] struct {
	value    T
	revision uint64
	// seen is when it became known, by this machine's clock.
	seen time.Time
}

// view is a copy of the bucket. It may lag, and at first it may lack a key that
// is often written. So nothing follows from what it lacks: a lease is void only
// once a later revision says so.
type view struct {
	// whole is true once it has caught up with the bucket.
	whole bool
	// begun is true once the watch has brought an entry.
	begun bool
	// changes counts those that may alter who should run what.
	changes int

	orders known[orders]
	swept  known[swept]
	nodes  map[string]known[Heartbeat] // by key
	leases map[string]known[lease]     // by key
}

func newView() *view {
	return &view{nodes: map[string]known[Heartbeat]{}, leases: map[string]known[lease]{}}
}

// take learns from a watch of the bucket.
func (v *view) take(e jetstream.KeyValueEntry, now time.Time) {
	if e == nil {
		v.whole = v.whole || !v.begun // the bucket is empty
		return
	}
	v.begun, v.whole = true, v.whole || e.Delta() == 0
	switch key := e.Key(); {
	case strings.HasPrefix(key, nodePrefix):
		v.setNode(key, decode[Heartbeat](e, now))
	case strings.HasPrefix(key, leasePrefix):
		v.setLease(key, decode[lease](e, now))
	case key == ordersKey && e.Revision() > v.orders.revision:
		v.orders = decode[orders](e, now)
		v.changes++
	case key == sweptKey && e.Revision() > v.swept.revision:
		v.swept = decode[swept](e, now)
	}
}

// decode gives the zero value for a key that someone has deleted or spoiled.
func decode[T any](e jetstream.KeyValueEntry, now time.Time) known[T] {
	k := known[T]{revision: e.Revision(), seen: now}
	_ = json.Unmarshal(e.Value(), &k.value)
	return k
}

func (v *view) setNode(key string, node known[Heartbeat]) {
	old := v.nodes[key]
	if node.revision <= old.revision {
		return
	}
	if v.nodes[key] = node; old.value.Term != node.value.Term || old.value.Capacity != node.value.Capacity {
		v.changes++
	}
}

func (v *view) setLease(key string, l known[lease]) {
	if l.revision <= v.leases[key].revision {
		return
	}
	v.leases[key] = l
	v.changes++
	// A holder that nothing is known of is struck out, like any other, if it stays silent.
	if _, heard := v.nodes[nodeKey(l.value.Node)]; l.value.Term != "" && !heard {
		v.nodes[nodeKey(l.value.Node)] = known[Heartbeat]{value: Heartbeat{Node: l.value.Node, Term: l.value.Term}, seen: l.seen}
	}
}

// lease returns a camera's latest lease, and whether that may still be held.
func (v *view) lease(camera string) (known[lease], bool) {
	l := v.leases[leaseKey(camera)]
	return l, v.stands(l.value)
}

func (v *view) stands(l lease) bool {
	if l.Term == "" {
		return false
	}
	node := v.nodes[nodeKey(l.Node)]
	return node.value.Term == l.Term || node.revision <= l.Beat
}

// lost reports whether the lease with this epoch is known to be over.
func (v *view) lost(camera string, epoch uint64) bool {
	l, stands := v.lease(camera)
	return l.revision > epoch || l.revision == epoch && !stands
}

// members returns the nodes that have not left or been struck out, by name.
func (v *view) members() []known[Heartbeat] {
	var members []known[Heartbeat]
	for _, node := range v.nodes {
		if node.value.Term != "" {
			members = append(members, node)
		}
	}
	slices.SortFunc(members, func(a, b known[Heartbeat]) int { return cmp.Compare(a.value.Node, b.value.Node) })
	return members
}

// shares returns the cameras that each node should have; see share.
func (v *view) shares(cameras []string) map[string][]string {
	capacities, holders := map[string]int{}, map[string]string{}
	for _, m := range v.members() {
		capacities[m.value.Node] = m.value.Capacity
	}
	for _, camera := range cameras {
		if l, stands := v.lease(camera); stands {
			holders[camera] = l.value.Node
		}
	}
	return share(cameras, capacities, holders)
}
