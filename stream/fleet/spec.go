package fleet

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/kinetrace/kinetrace/model/bundle"
	"github.com/kinetrace/kinetrace/stream/camera"
	"github.com/kinetrace/kinetrace/stream/wait"
)

const (
	// loadAttempts is how often a load is tried before a problem is reported, because a replica of
	// the store may lag briefly.
	loadAttempts = 4
	// reloadInterval is how often a spec that failed to load is tried again.
	reloadInterval = 10 * time.Second
)

// loadedSpec is the fleet's spec with its cameras and bundles, as far as the node could load them.
// It is immutable.
type loadedSpec struct {
	revision uint64
	loadedAt time.Time
	problem  error
	// outdated is true if the cameras come from an earlier spec.
	outdated bool

	cameraList    string
	names         []string
	cameras       map[string]camera.Camera // Bundle is nil in those that use the default bundle
	defaultBundle *bundle.Bundle
	bundles       map[string]*bundle.Bundle // the cameras' own bundles, by id
}

// camera returns the named camera with its bundle filled in.
func (d *loadedSpec) camera(name string) camera.Camera {
	c := d.cameras[name]
	if c.Bundle == nil {
		c.Bundle = d.defaultBundle
	}
	return c
}

// refreshSpec loads the spec if it has changed, or if the last load failed at least reloadInterval
// ago.
func (n *Node) refreshSpec(ctx context.Context) error {
	n.mu.Lock()
	synced, wanted, old := n.view.synced, n.view.spec, n.loaded
	n.mu.Unlock()
	if !synced || !old.loadedAt.IsZero() && old.revision == wanted.revision && (old.problem == nil || time.Since(old.loadedAt) < reloadInterval) {
		return nil
	}
	d := n.load(ctx, old, wanted)
	var backoff wait.Backoff
	for attempt := 1; attempt < loadAttempts && d.problem != nil && old.problem == nil; attempt++ {
		backoff.Wait(ctx)
		d = n.load(ctx, old, wanted)
	}
	if ctx.Err() != nil {
		return ctx.Err()
	}
	if d.problem != nil {
		n.log.Error("cannot load all of the fleet's cameras and bundles, so this node keeps the previous version of those that failed", "error", d.problem)
	} else if len(d.names) == 0 {
		n.log.Info("the fleet has no cameras: add them with 'recognizer fleet apply'")
	} else {
		n.log.Info("loaded the fleet's cameras and bundle", "cameras", len(d.names), "bundle", wanted.value.bundle())
	}
	n.mu.Lock()
	defer n.mu.Unlock()
	n.loaded = d
	return nil
}

// load uses a separate connection, so that a bundle's download does not delay heartbeats.
func (n *Node) load(ctx context.Context, old *loadedSpec, wanted versioned[spec]) *loadedSpec {
	s, err := dialStore(ctx, n.options)
	if err != nil {
		failed := *old
		failed.revision, failed.loadedAt, failed.problem, failed.outdated = wanted.revision, time.Now(), err, wanted.value.CameraList != old.cameraList
		return &failed
	}
	defer s.close()
	return old.next(ctx, s, n.seal, wanted)
}

// next loads a new spec. Parts that fail to load keep their current values.
func (d *loadedSpec) next(ctx context.Context, s store, seal seal, o versioned[spec]) *loadedSpec {
	next := *d
	next.revision, next.loadedAt, next.problem = o.revision, time.Now(), nil
	// A node falls back to earlier bundles only if it has no bundle yet.
	for _, id := range o.value.Bundles {
		b, err := d.bundle(ctx, s, id)
		if next.problem = errors.Join(next.problem, err); err == nil {
			next.defaultBundle = b
		}
		if next.defaultBundle != nil {
			break
		}
	}
	var err error
	if o.value.CameraList != d.cameraList {
		err = next.loadCameraList(ctx, s, seal, o.value.CameraList)
	}
	next.outdated, next.problem = err != nil, errors.Join(next.problem, err)
	return &next
}

func (d *loadedSpec) bundle(ctx context.Context, s store, id string) (*bundle.Bundle, error) {
	if d.defaultBundle != nil && d.defaultBundle.ID == id {
		return d.defaultBundle, nil
	}
	if b := d.bundles[id]; b != nil {
		return b, nil
	}
	b, err := s.getBundle(ctx, id)
	if err != nil {
		return nil, err
	}
	if err := s.prepareNetwork(ctx, b.Features); err != nil {
		return nil, fmt.Errorf("bundle %s: %w", id, err)
	}
	return b, nil
}

// loadCameraList changes d only if every camera can be run.
func (d *loadedSpec) loadCameraList(ctx context.Context, s store, seal seal, name string) error {
	listings, err := s.getCameraList(ctx, name)
	if err != nil {
		return err
	}
	var names []string
	cameras, bundles := map[string]camera.Camera{}, map[string]*bundle.Bundle{}
	for _, l := range listings {
		c, err := seal.open(l)
		switch {
		case err != nil:
		case l.Bundle == "" && d.defaultBundle == nil:
			err = errors.New("the fleet has no default bundle for the cameras without one of their own")
		case l.Bundle != "" && bundles[l.Bundle] == nil:
			bundles[l.Bundle], err = d.bundle(ctx, s, l.Bundle)
		}
		if err != nil {
			return err
		}
		c.Bundle = bundles[l.Bundle]
		names, cameras[l.Name] = append(names, l.Name), c
	}
	d.cameraList, d.names, d.cameras, d.bundles = name, names, cameras, bundles
	return nil
}
