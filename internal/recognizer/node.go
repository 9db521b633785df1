package recognizer

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"sync"
	"time"

	"github.com/kinetrace/kinetrace/internal/cli"
	"github.com/kinetrace/kinetrace/internal/config"
	"github.com/kinetrace/kinetrace/model/bundle"
	"github.com/kinetrace/kinetrace/stream/camera"
	"github.com/kinetrace/kinetrace/stream/fleet"
)

// loadInterval is the least time over which a node's load is measured.
const loadInterval = 3 * time.Second

// FleetOptions returns how to reach the fleet that a config names.
func FleetOptions(s config.Service) fleet.Options {
	return fleet.Options{Settings: s.Fleet, NATS: s.NATS.Options, Replicas: s.NATS.Replicas, Release: cli.Release()}
}

// planNode plans a run whose cameras and bundles come from its fleet.
func (q Request) planNode(c *config.Recognizer) (*Plan, error) {
	if len(q.Sources) > 0 || q.Bundle != "" {
		return nil, cli.Usagef("a node of a fleet takes no SOURCE or --bundle: give them to the whole fleet with 'recognizer fleet apply' and 'trainer publish'")
	}
	if c.NATS.CoreOnly {
		return nil, errors.New("a fleet needs JetStream, so nats.core_only cannot be set")
	}
	if err := c.ReadFleetKey(); err != nil {
		return nil, err
	}
	p := &Plan{Service: c.Service, Unused: c.HasCameras()}
	var err error
	if p.Fleet.Node == "" {
		p.Fleet.Node, err = p.nodeName()
	}
	return p, err
}

// nodeName is the same at each start, and differs between the nodes of one host.
func (p *Plan) nodeName() (string, error) {
	host, err := os.Hostname()
	if err != nil {
		return "", fmt.Errorf("give --node, since the host has no name: %w", err)
	}
	dir, err := p.StateFolder()
	if err == nil {
		dir, err = filepath.Abs(dir)
	}
	return fmt.Sprintf("%s-%.2x", host, sha256.Sum256([]byte(dir))), err
}

func (r *run) newNode(plan *Plan) (err error) {
	if plan.Fleet.Name == "" {
		return nil
	}
	if plan.Unused {
		r.log.Info("a node runs its fleet's cameras: those in its config count once 'recognizer fleet apply' is given it")
	}
	o := FleetOptions(plan.Service)
	o.Logger = r.log
	if o.StateDir, err = plan.StateFolder(); err != nil {
		return err
	}
	r.node, err = fleet.NewNode(o)
	return err
}

// host runs the cameras that a fleet gives this node.
type host struct {
	run  *run
	plan *Plan

	mu       sync.Mutex
	measured time.Time
	spent    map[string]time.Duration // by each camera until then
	busy     float64
}

func (h *host) Apply(cameras []camera.Camera, common *bundle.Bundle) error {
	for i := range cameras {
		cameras[i].Record = cameras[i].Record || h.run.Record
	}
	return h.run.apply(&Plan{Service: h.plan.Service, Live: cameras, Common: common})
}

func (h *host) Recover() error { return h.run.recover() }

func (h *host) Close() { h.run.cameras.Close() }

func (h *host) Load() fleet.Load {
	h.mu.Lock()
	defer h.mu.Unlock()
	if span := time.Since(h.measured); span >= loadInterval {
		var total time.Duration
		spent := map[string]time.Duration{}
		for _, c := range h.run.cameras.Snapshots() {
			spent[c.Name] = c.Capture + c.Analysis
			total += max(0, spent[c.Name]-h.spent[c.Name])
		}
		h.measured, h.spent, h.busy = time.Now(), spent, total.Seconds()/span.Seconds()
	}
	return fleet.Load{Busy: h.busy, Cores: runtime.GOMAXPROCS(0), Outbox: h.run.bus.Stats().OutboxDepth}
}
