package fleet

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/nats-io/nats.go/jetstream"

	"github.com/kinetrace/kinetrace/stream/message"
	"github.com/kinetrace/kinetrace/stream/subscribe"
)

// awaitTime is how long Await waits for nodes to acknowledge an update.
const awaitTime = time.Minute

// ErrNoFleet means that the fleet does not exist: no node has joined it, and no cameras were
// applied to it.
var ErrNoFleet = errors.New("there is no such fleet")

// Status is a fleet at one moment.
type Status struct {
	Fleet string `json:"fleet"`
	// Replicas is the number of servers that have its bucket.
	Replicas int `json:"replicas"`
	// Bundles has the id of the fleet's bundle, followed by the ids of those that RollBack can
	// return to.
	Bundles []string       `json:"bundles"`
	Nodes   []NodeStatus   `json:"nodes"`
	Cameras []CameraStatus `json:"cameras"`
}

// NodeStatus is a node's last heartbeat.
type NodeStatus struct {
	Heartbeat
	// Age is the number of seconds since that heartbeat.
	Age     float64 `json:"age"`
	Cameras int     `json:"cameras"`
}

// Silent reports whether the node has missed several heartbeats.
func (n NodeStatus) Silent() bool { return n.Age > steadyTime.Seconds() }

// Missed reports whether the node was alive when an update was made, but has not acknowledged it.
func (n NodeStatus) Missed(o Update) bool {
	return n.SpecRevision < o.Revision && n.Age < (time.Since(o.Made)+steadyTime).Seconds()
}

// CameraStatus is a camera, and its lease if a node has it.
type CameraStatus struct {
	Camera string `json:"camera"`
	Node   string `json:"node,omitempty"`
	Epoch  uint64 `json:"epoch,omitempty"`
	Bundle string `json:"bundle"`
	// Status is the latest status message under that lease. It is nil if there is none, or if the
	// node is silent.
	Status *message.Message `json:"status,omitempty"`
}

// snapshot is the bucket at one moment. The seen time of each entry is when the server stored it.
type snapshot struct {
	*view
	stream *jetstream.StreamInfo
}

func (a *Admin) readSnapshot(ctx context.Context) (snapshot, error) {
	return persist(ctx, func() (snapshot, error) { return a.readUntil(ctx, func(*view) bool { return true }) })
}

// find returns the fleet's bucket. Its errors include ErrNoFleet.
func (a *Admin) find(ctx context.Context) (jetstream.KeyValue, error) {
	bucket, err := a.bucket(ctx)
	if errors.Is(err, jetstream.ErrBucketNotFound) {
		err = fmt.Errorf("%w as %q at %s, under the prefix %s; its first node, or 'recognizer fleet apply', creates it",
			ErrNoFleet, a.options.Name, a.options.NATS, a.options.NATS.SubjectPrefix())
	}
	return bucket, err
}

// readUntil reads the whole bucket, and then follows its changes until done returns true.
func (a *Admin) readUntil(ctx context.Context, done func(*view) bool) (snapshot, error) {
	bucket, err := a.find(ctx)
	if err != nil {
		return snapshot{}, err
	}
	info, err := streamInfo(ctx, bucket)
	if err != nil {
		return snapshot{}, err
	}
	v, asked := newView(), time.Now()
	err = watch(ctx, bucket, func(e jetstream.KeyValueEntry) bool {
		seen := asked
		if e != nil {
			seen = asked.Add(e.Created().Sub(cmp.Or(info.TimeStamp, asked))) // servers before 2.10 do not tell their time
		}
		v.ingest(e, seen)
		return !v.synced || !done(v)
	})
	return snapshot{v, info}, err
}

func (v *view) nodeStatuses() []NodeStatus {
	held := map[string]int{}
	for _, l := range v.leases {
		if v.valid(l.value) {
			held[l.value.Node]++
		}
	}
	nodes := []NodeStatus{}
	for _, m := range v.members() {
		nodes = append(nodes, NodeStatus{m.value, max(0, time.Since(m.seen).Round(time.Millisecond).Seconds()), held[m.value.Node]})
	}
	return nodes
}

// Await waits until every node that is not silent has tried to load an update, or for at most a
// minute. It returns the status at that moment.
func (a *Admin) Await(ctx context.Context, o Update) (*Status, error) {
	waiting, cancel := context.WithTimeout(ctx, awaitTime)
	defer cancel()
	// The error is ignored, because the status shows which nodes have acknowledged the update.
	_, _ = a.readUntil(waiting, func(v *view) bool {
		return !slices.ContainsFunc(v.nodeStatuses(), func(n NodeStatus) bool { return n.SpecRevision < o.Revision && !n.Silent() })
	})
	return a.Status(ctx)
}

// Status returns the fleet's nodes and cameras, each by name. Its errors include ErrNoFleet.
func (a *Admin) Status(ctx context.Context) (*Status, error) {
	v, err := a.readSnapshot(ctx)
	if err != nil {
		return nil, err
	}
	s := &Status{
		Fleet: a.options.Name, Replicas: v.stream.Config.Replicas, Bundles: append([]string{}, v.spec.value.Bundles...),
		Nodes: v.nodeStatuses(), Cameras: []CameraStatus{},
	}
	listings, err := a.getCameraList(ctx, v.spec.value.CameraList)
	if err != nil {
		return nil, err
	}
	states, err := subscribe.States(ctx, a.options.NATS)
	if err != nil {
		return nil, err
	}
	nodes, statuses := map[string]NodeStatus{}, map[string]*message.Message{}
	for _, node := range s.Nodes {
		nodes[node.Node] = node
	}
	for _, state := range states {
		statuses[state.Camera] = state.Status
	}
	for _, listedCamera := range listings {
		c := CameraStatus{Camera: listedCamera.Name, Bundle: cmp.Or(listedCamera.Bundle, v.spec.value.bundle())}
		if l, valid := v.lease(c.Camera); valid {
			node := nodes[l.value.Node]
			c.Node, c.Epoch, c.Bundle = node.Node, l.revision, cmp.Or(listedCamera.Bundle, node.Bundle)
			if m := statuses[c.Camera]; m != nil && m.Epoch == c.Epoch && !node.Silent() {
				c.Status = m
			}
		}
		s.Cameras = append(s.Cameras, c)
	}
	return s, nil
}
