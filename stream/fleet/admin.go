package fleet

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/nats-io/nats.go/jetstream"

	"github.com/kinetrace/kinetrace/model/bundle"
	"github.com/kinetrace/kinetrace/stream/link"
	"github.com/kinetrace/kinetrace/stream/wait"
)

const (
	// KeptBundles is how many bundles a fleet keeps, including the active one.
	KeptBundles = 10
	// unusedObjectAge is how long an unreferenced object is kept, because an update in progress may
	// be about to refer to it.
	unusedObjectAge = 24 * time.Hour
)

// Admin updates a fleet's spec and reads its status. Each update is atomic, even when several are
// made at once.
type Admin struct {
	store
	now func() time.Time
}

// Dial connects to a fleet's server. Only Apply and DryRun need the fleet's key.
func Dial(ctx context.Context, o Options) (*Admin, error) {
	if err := o.check(); err != nil {
		return nil, err
	}
	s, err := dialStore(ctx, o)
	if errors.Is(err, link.ErrNoJetStream) {
		err = fmt.Errorf("%w, which a fleet needs: start it with --jetstream", err)
	}
	if err != nil {
		return nil, err
	}
	return &Admin{s, time.Now}, nil
}

// Close closes the connection.
func (a *Admin) Close() { a.close() }

// Update is an accepted change of the fleet's spec.
type Update struct {
	// Revision is the new spec's revision, and Made is when it was written.
	Revision uint64
	Made     time.Time
	// Bundle and Before are the ids of the fleet's bundle after and before the update. Either may
	// be empty.
	Bundle, Before string
}

// Bundle returns the fleet's bundle, or nil if it has none.
func (a *Admin) Bundle(ctx context.Context) (*bundle.Bundle, error) {
	v, err := a.readSnapshot(ctx)
	if errors.Is(err, ErrNoFleet) || err == nil && v.spec.value.bundle() == "" {
		return nil, nil
	}
	if err != nil {
		return nil, err
	}
	return a.getBundle(ctx, v.spec.value.bundle())
}

// DryRun loads the spec as a node would, and returns the number of cameras. Its errors include
// ErrNoFleet and ErrWrongKey.
func (a *Admin) DryRun(ctx context.Context) (cameras int, err error) {
	seal, err := newSeal(a.options.Settings)
	if err != nil {
		return 0, err
	}
	v, err := a.readSnapshot(ctx)
	if err != nil {
		return 0, err
	}
	d := new(loadedSpec).next(ctx, a.store, seal, v.spec)
	return len(d.names), d.problem
}

// Publish makes b the default bundle, which cameras without one of their own use. Its errors
// include ErrNoFleet.
func (a *Admin) Publish(ctx context.Context, b *bundle.Bundle) (Update, error) {
	// Check that the fleet exists, or a mistyped name would create an object store.
	if _, err := persist(ctx, func() (jetstream.KeyValue, error) { return a.find(ctx) }); err != nil {
		return Update{}, err
	}
	id, err := a.putBundle(ctx, b)
	if err != nil {
		return Update{}, err
	}
	return a.updateSpec(ctx, func(o *spec) error {
		o.push(id)
		return nil
	})
}

func (o *spec) push(id string) {
	if id != o.bundle() {
		o.Bundles = slices.Concat([]string{id}, o.Bundles[:min(len(o.Bundles), KeptBundles-1)])
	}
}

// RollBack makes the previous bundle the active one.
func (a *Admin) RollBack(ctx context.Context) (Update, error) {
	return a.updateSpec(ctx, func(o *spec) error {
		if len(o.Bundles) < 2 {
			return errors.New("the fleet has no earlier bundle to roll back to")
		}
		o.Bundles = o.Bundles[1:]
		return nil
	})
}

// updateSpec edits the spec, and retries if another writer changed it first.
func (a *Admin) updateSpec(ctx context.Context, edit func(*spec) error) (Update, error) {
	for backoff := (wait.Backoff{}); ; backoff.Wait(ctx) {
		v, err := a.readSnapshot(ctx)
		if err != nil {
			return Update{}, err
		}
		next := v.spec.value
		if err := edit(&next); err != nil {
			return Update{}, err
		}
		made := time.Now()
		revision, err := write(ctx, a.store, specKey, next, v.spec.revision)
		if err == nil {
			a.deleteUnused(ctx, next, func(o *jetstream.ObjectInfo) bool { return a.now().Sub(o.ModTime) > unusedObjectAge })
			return Update{revision, made, next.bundle(), v.spec.value.bundle()}, nil
		}
		if !errors.Is(err, errOvertaken) {
			return Update{}, fmt.Errorf("the change may not have been made; see 'recognizer fleet status': %w", err)
		}
	}
}

// deleteUnused deletes the objects that the spec does not refer to and that unwanted selects. An
// object that cannot be deleted is left for the next update.
func (a *Admin) deleteUnused(ctx context.Context, o spec, unwanted func(*jetstream.ObjectInfo) bool) {
	ctx, cancel := context.WithTimeout(ctx, link.ReplyTimeout)
	defer cancel()
	listings, listErr := a.getCameraList(ctx, o.CameraList)
	objects, err := a.js.ObjectStore(ctx, a.options.bucket())
	if err != nil || listErr != nil {
		return
	}
	referenced := map[string]bool{o.CameraList: true, networkObject: true}
	for _, id := range o.Bundles {
		referenced[bundlePrefix+id] = true
	}
	for _, l := range listings {
		referenced[bundlePrefix+l.Bundle] = true
	}
	all, _ := objects.List(ctx)
	for _, object := range all {
		if !referenced[object.Name] && unwanted(object) {
			_ = objects.Delete(ctx, object.Name)
		}
	}
}
