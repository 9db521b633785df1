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
	// KeptBundles is how many of the fleet's bundles are kept, the one in use among them.
	KeptBundles = 10
	// litterAge is how long an object that nothing names is kept, since a change under way may be about to.
	litterAge = 24 * time.Hour
)

// Admin changes a fleet's orders and reads its status. Each change is whole or
// not made, also when several are made at once.
type Admin struct {
	store
	now func() time.Time
}

// Dial connects to a fleet's server. Only Apply and Rehearse need the fleet's key.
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

// Order is an accepted change of the orders.
type Order struct {
	// Revision is that of the new orders, and Made is when they were written.
	Revision uint64
	Made     time.Time
	// Bundle is the id of the fleet's bundle now, and Before that before the change. Either may be empty.
	Bundle, Before string
}

// Bundle returns the fleet's bundle, or nil if it has none.
func (a *Admin) Bundle(ctx context.Context) (*bundle.Bundle, error) {
	v, err := a.survey(ctx)
	if errors.Is(err, ErrNoFleet) || err == nil && v.orders.value.bundle() == "" {
		return nil, nil
	}
	if err != nil {
		return nil, err
	}
	return a.getBundle(ctx, v.orders.value.bundle())
}

// Rehearse loads the orders as a node would, and returns the number of cameras.
// Its errors include ErrNoFleet and ErrWrongKey.
func (a *Admin) Rehearse(ctx context.Context) (cameras int, err error) {
	seal, err := newSeal(a.options.Settings)
	if err != nil {
		return 0, err
	}
	v, err := a.survey(ctx)
	if err != nil {
		return 0, err
	}
	d := new(duty).next(ctx, a.store, seal, v.orders)
	return len(d.names), d.problem
}

// Publish makes b the bundle of all cameras that name none. Its errors include ErrNoFleet.
func (a *Admin) Publish(ctx context.Context, b *bundle.Bundle) (Order, error) {
	// Without this, a mistyped name would get an object store.
	if _, err := persist(ctx, func() (jetstream.KeyValue, error) { return a.find(ctx) }); err != nil {
		return Order{}, err
	}
	id, err := a.putBundle(ctx, b)
	if err != nil {
		return Order{}, err
	}
	return a.change(ctx, func(o *orders) error {
		o.push(id)
		return nil
	})
}

func (o *orders) push(id string) {
	if id != o.bundle() {
		o.Bundles = slices.Concat([]string{id}, o.Bundles[:min(len(o.Bundles), KeptBundles-1)])
	}
}

// RollBack returns to the bundle before the one in use.
func (a *Admin) RollBack(ctx context.Context) (Order, error) {
	return a.change(ctx, func(o *orders) error {
		if len(o.Bundles) < 2 {
			return errors.New("the fleet has no earlier bundle to roll back to")
		}
		o.Bundles = o.Bundles[1:]
		return nil
	})
}

// change edits the orders, again if somebody else was quicker.
func (a *Admin) change(ctx context.Context, edit func(*orders) error) (Order, error) {
	for backoff := (wait.Backoff{}); ; backoff.Wait(ctx) {
		v, err := a.survey(ctx)
		if err != nil {
			return Order{}, err
		}
		next := v.orders.value
		if err := edit(&next); err != nil {
			return Order{}, err
		}
		made := time.Now()
		revision, err := write(ctx, a.store, ordersKey, next, v.orders.revision)
		if err == nil {
			a.tidy(ctx, next, func(o *jetstream.ObjectInfo) bool { return a.now().Sub(o.ModTime) > litterAge })
			return Order{revision, made, next.bundle(), v.orders.value.bundle()}, nil
		}
		if !errors.Is(err, errOvertaken) {
			return Order{}, fmt.Errorf("the change may not have been made; see 'recognizer fleet status': %w", err)
		}
	}
}

// tidy deletes the objects that are unwanted and that the orders do not name. What
// it fails to delete waits for the next change.
func (a *Admin) tidy(ctx context.Context, o orders, unwanted func(*jetstream.ObjectInfo) bool) {
	ctx, cancel := context.WithTimeout(ctx, link.ReplyTimeout)
	defer cancel()
	listings, rosterErr := a.getRoster(ctx, o.Roster)
	objects, err := a.js.ObjectStore(ctx, a.options.bucket())
	if err != nil || rosterErr != nil {
		return
	}
	named := map[string]bool{o.Roster: true}
	for _, id := range o.Bundles {
		named[bundlePrefix+id] = true
	}
	for _, l := range listings {
		named[bundlePrefix+l.Bundle] = true
	}
	all, _ := objects.List(ctx)
	for _, object := range all {
		if !named[object.Name] && unwanted(object) {
			_ = objects.Delete(ctx, object.Name)
		}
	}
}
