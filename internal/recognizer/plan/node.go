package plan

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"github.com/kinetrace/kinetrace/internal/cli"
	"github.com/kinetrace/kinetrace/internal/config"
	"github.com/kinetrace/kinetrace/stream/fleet"
)

// FleetOptions returns how to reach the fleet that a config names.
func FleetOptions(s config.Service) fleet.Options {
	return fleet.Options{Settings: s.Fleet, NATS: s.NATS.Options, Replicas: s.NATS.Replicas, Release: cli.Release()}
}

// planNode plans a run whose cameras and bundles come from its fleet.
func (q Request) planNode(c *config.Recognizer) (*Plan, error) {
	if len(q.Sources) > 0 || q.Bundle != "" {
		return nil, cli.Usagef("a node of a fleet takes no SOURCE or --bundle: give them to the whole fleet with 'recognizer fleet apply' and 'trainer publish'")
	}
	if len(q.Sensitivities) > 0 {
		return nil, cli.Usagef("a node of a fleet takes no --sensitivity: set it under labels in the config, and give that to 'recognizer fleet apply'")
	}
	if c.NATS.CoreOnly {
		return nil, errors.New("a fleet needs JetStream, so nats.core_only cannot be set")
	}
	if err := c.ReadFleetKey(); err != nil {
		return nil, err
	}
	p := &Plan{Service: c.Service, Unused: c.HasCameras(), downloads: q.downloads(c.Log)}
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
