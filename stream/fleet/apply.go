package fleet

import (
	"cmp"
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"

	"github.com/nats-io/nats.go/jetstream"

	"github.com/kinetrace/kinetrace/model/bundle"
	"github.com/kinetrace/kinetrace/stream/camera"
)

// Cameras is the complete list of a fleet's cameras.
type Cameras struct {
	// Each camera must have a unique name and a URL. A camera without a bundle uses the fleet's.
	Each []camera.Camera
	// Bundle, if set, is published unless the previous Apply gave the same one. So changing a
	// camera does not undo a later Publish or RollBack.
	Bundle *bundle.Bundle
	// NewKey allows Apply to replace cameras that were encrypted with a different key.
	NewKey bool
}

// Applied is the result of Apply. It lists cameras by name.
type Applied struct {
	Update
	Added, Changed, Removed []string
}

// Apply replaces the fleet's cameras, and creates the fleet if it does not exist. Its errors
// include ErrWrongKey.
func (a *Admin) Apply(ctx context.Context, c Cameras) (Applied, error) {
	seal, err := newSeal(a.options.Settings)
	if err = cmp.Or(err, c.check()); err != nil {
		return Applied{}, err
	}
	if _, err := persist(ctx, func() (jetstream.KeyValue, error) { return a.ensureBucket(ctx) }); err != nil {
		return Applied{}, err
	}
	ids := map[*bundle.Bundle]string{nil: ""}
	store := func(b *bundle.Bundle) (err error) {
		if _, stored := ids[b]; !stored {
			ids[b], err = a.putBundle(ctx, b)
		}
		return err
	}
	next := make(cameraList, len(c.Each))
	for i, camera := range c.Each {
		if err = store(camera.Bundle); err == nil {
			next[i], err = seal.lock(camera, ids[camera.Bundle])
		}
		if err != nil {
			return Applied{}, err
		}
	}
	slices.SortFunc(next, func(a, b listedCamera) int { return cmp.Compare(a.Name, b.Name) })
	name := cameraListPrefix + rand.Text()
	data, err := json.Marshal(next)
	if err = cmp.Or(err, store(c.Bundle)); err != nil {
		return Applied{}, err
	}

	var done Applied
	update, err := a.updateSpec(ctx, func(o *spec) error {
		old, err := a.getCameraList(ctx, o.CameraList)
		var unread error
		if done, unread = compare(seal, old, next); !c.NewKey && cmp.Or(err, unread) != nil {
			return cmp.Or(err, unread)
		}
		if id := ids[c.Bundle]; id != "" && id != o.Applied {
			o.Applied = id
			o.push(id)
		}
		if o.bundle() == "" && slices.ContainsFunc(next, func(l listedCamera) bool { return l.Bundle == "" }) {
			return errors.New("a camera names no bundle, and the fleet has none")
		}
		o.CameraList = name
		return a.put(ctx, name, data)
	})
	if done.Update = update; err == nil && c.NewKey { // the old key may have leaked
		a.deleteUnused(ctx, spec{CameraList: name}, func(o *jetstream.ObjectInfo) bool { return strings.HasPrefix(o.Name, cameraListPrefix) })
	}
	return done, err
}

func (c Cameras) check() error {
	if len(c.Each) > MaxCameras {
		return fmt.Errorf("there are %d cameras, and a fleet's limit is %d", len(c.Each), MaxCameras)
	}
	for _, each := range c.Each {
		if each.Kind != camera.URL {
			return fmt.Errorf("camera %q is a file or a device, which other nodes could not reach: a fleet's cameras have URLs", each.Name)
		}
	}
	return nil
}

// compare lists the differences between two camera lists. An old camera that cannot be decrypted
// counts as changed, and is also reported as an error.
func compare(s seal, old, next cameraList) (done Applied, unread error) {
	before := map[string]listedCamera{}
	opened := map[string]camera.Camera{}
	for _, l := range old {
		c, err := s.open(l)
		before[l.Name], opened[l.Name], unread = l, c, cmp.Or(unread, err)
	}
	for _, l := range next {
		was, existed := before[l.Name]
		delete(before, l.Name)
		if now, _ := s.open(l); !existed {
			done.Added = append(done.Added, l.Name)
		} else if was.Bundle != l.Bundle || !reflect.DeepEqual(opened[l.Name], now) {
			done.Changed = append(done.Changed, l.Name)
		}
	}
	done.Removed = slices.Sorted(maps.Keys(before))
	return done, unread
}
