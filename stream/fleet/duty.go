package fleet

import (
	"context"
	"errors"
	"time"

	"github.com/kinetrace/kinetrace/model/bundle"
	"github.com/kinetrace/kinetrace/stream/camera"
	"github.com/kinetrace/kinetrace/stream/wait"
)

const (
	// loadAttempts ride out a copy of the store that is a moment behind, before a problem is reported.
	loadAttempts = 4
	// reloadInterval is how often orders that could not be followed are tried again.
	reloadInterval = 10 * time.Second
)

// duty is the orders as a node has been able to read them. It is not changed.
type duty struct {
	revision uint64
	loaded   time.Time
	problem  error
	// outdated is true if the cameras are those of earlier orders.
	outdated bool

	roster  string
	names   []string
	cameras map[string]camera.Camera // those that follow the fleet's bundle have none
	common  *bundle.Bundle
	bundles map[string]*bundle.Bundle // those that cameras name, by id
}

// camera returns one that is ready to run.
func (d *duty) camera(name string) camera.Camera {
	c := d.cameras[name]
	if c.Bundle == nil {
		c.Bundle = d.common
	}
	return c
}

// follow loads the orders if they are new, or could not be followed some time ago.
func (n *Node) follow(ctx context.Context) error {
	n.mu.Lock()
	whole, wanted, old := n.view.whole, n.view.orders, n.duty
	n.mu.Unlock()
	if !whole || !old.loaded.IsZero() && old.revision == wanted.revision && (old.problem == nil || time.Since(old.loaded) < reloadInterval) {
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
		n.log.Error("cannot load all of the fleet's orders, so what ran before stands in for the rest", "error", d.problem)
	} else if len(d.names) == 0 {
		n.log.Info("the fleet has no cameras: add them with 'recognizer fleet apply'")
	} else {
		n.log.Info("following the fleet's orders", "cameras", len(d.names), "bundle", wanted.value.bundle())
	}
	n.mu.Lock()
	defer n.mu.Unlock()
	n.duty = d
	return nil
}

// load has a connection of its own, so that no heartbeat waits behind a bundle.
func (n *Node) load(ctx context.Context, old *duty, wanted known[orders]) *duty {
	s, err := dialStore(ctx, n.options)
	if err != nil {
		failed := *old
		failed.revision, failed.loaded, failed.problem, failed.outdated = wanted.revision, time.Now(), err, wanted.value.Roster != old.roster
		return &failed
	}
	defer s.close()
	return old.next(ctx, s, n.seal, wanted)
}

// next returns the duty under new orders. What cannot be loaded stays as it was.
func (d *duty) next(ctx context.Context, s store, seal seal, o known[orders]) *duty {
	next := *d
	next.revision, next.loaded, next.problem = o.revision, time.Now(), nil
	// Only a node that has no bundle yet goes back through the earlier ones.
	for _, id := range o.value.Bundles {
		b, err := d.bundle(ctx, s, id)
		if next.problem = errors.Join(next.problem, err); err == nil {
			next.common = b
		}
		if next.common != nil {
			break
		}
	}
	var err error
	if o.value.Roster != d.roster {
		err = next.loadRoster(ctx, s, seal, o.value.Roster)
	}
	next.outdated, next.problem = err != nil, errors.Join(next.problem, err)
	return &next
}

func (d *duty) bundle(ctx context.Context, s store, id string) (*bundle.Bundle, error) {
	if d.common != nil && d.common.ID == id {
		return d.common, nil
	}
	if b := d.bundles[id]; b != nil {
		return b, nil
	}
	return s.getBundle(ctx, id)
}

// loadRoster changes d only if every camera can be run.
func (d *duty) loadRoster(ctx context.Context, s store, seal seal, name string) error {
	listings, err := s.getRoster(ctx, name)
	if err != nil {
		return err
	}
	var names []string
	cameras, bundles := map[string]camera.Camera{}, map[string]*bundle.Bundle{}
	for _, l := range listings {
		c, err := seal.open(l)
		switch {
		case err != nil:
		case l.Bundle == "" && d.common == nil:
			err = errors.New("it has no bundle for the cameras that name none")
		case l.Bundle != "" && bundles[l.Bundle] == nil:
			bundles[l.Bundle], err = d.bundle(ctx, s, l.Bundle)
		}
		if err != nil {
			return err
		}
		c.Bundle = bundles[l.Bundle]
		names, cameras[l.Name] = append(names, l.Name), c
	}
	d.roster, d.names, d.cameras, d.bundles = name, names, cameras, bundles
	return nil
}
