package fleet

import (
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/nats-io/nats.go/jetstream"

	"github.com/kinetrace/kinetrace/stream/camera"
	"github.com/kinetrace/kinetrace/stream/detect"
	"github.com/kinetrace/kinetrace/stream/natstest"
	"github.com/kinetrace/kinetrace/stream/observe"
)

// awaitBundles waits until a host's cameras, in the order of their names, have these bundles.
func (h *host) awaitBundles(ids ...string) {
	h.fleet.t.Helper()
	natstest.Await(h.fleet.t, fmt.Sprint("the bundles ", ids), func() bool {
		running := h.running()
		return len(running) == len(ids) && slices.EqualFunc(cameras(len(ids)), ids, func(c camera.Camera, id string) bool { return running[c.Name].Bundle.ID == id })
	})
}

// objects counts the stored objects whose names have this prefix.
func (s *testFleet) objects(prefix string) int {
	store, err := s.admin.js.ObjectStore(s.t.Context(), s.options.bucket())
	must(s.t, err)
	all, err := store.List(s.t.Context())
	must(s.t, err)
	return len(slices.DeleteFunc(all, func(o *jetstream.ObjectInfo) bool { return !strings.HasPrefix(o.Name, prefix) }))
}

func TestACameraReachesItsNodeUnchangedAndNATSNeverSeesItsPassword(t *testing.T) {
	s, server := setUp(t)
	spy, err := natstest.Connect(t, server.URL()).Conn().SubscribeSync(">")
	must(t, err)
	want := cameras(1)[0]
	want.UDP, want.Timeout, want.FrozenAfter, want.Record, want.Bundle = true, time.Minute, time.Hour, true, newBundle(t, 1)
	want.Zones = []observe.Zone{{Name: "stairs", Outline: observe.Polygon{{0, 0}, {1, 0}, {1, 0.5}}, Masks: []observe.Polygon{{{0, 0}, {0.1, 0}, {0, 0.1}}}}}
	want.Labels = map[string]detect.LabelSettings{"waving": {Sensitivity: new(0.0), Threshold: 0.7, MinSeconds: 2}}
	s.apply(Cameras{Each: []camera.Camera{want}})
	a := s.join("a", 1)
	a.awaitBundles(want.Bundle.ID)
	if got := a.running()[want.Name]; !reflect.DeepEqual(got, want) {
		t.Errorf("the node runs %+v", got.Source)
	}
	var traffic strings.Builder
	for pending, _, _ := spy.Pending(); pending > 0; pending-- {
		msg, err := spy.NextMsg(natstest.Patience)
		must(t, err)
		traffic.Write(msg.Data)
	}
	if all := traffic.String(); !strings.Contains(all, `"sealed"`) || strings.Contains(all, "s3cr3t") || strings.Contains(all, "camera.example") || strings.Contains(all, s.options.Key) {
		t.Error("the traffic lacks the encrypted cameras, or contains a secret")
	}
}

func TestABundleIsPublishedAndRolledBackAndSurvivesAChangeOfCameras(t *testing.T) {
	s, _ := setUp(t)
	ctx, first, second, own := t.Context(), newBundle(t, 1), newBundle(t, 2), newBundle(t, 3)
	if _, err := s.admin.RollBack(ctx); !errors.Is(err, ErrNoFleet) {
		t.Errorf("rolling back no fleet gave %v", err)
	}
	three := cameras(3)
	three[1].Bundle = own
	s.apply(Cameras{Each: three[:2], Bundle: first})
	a := s.join("a", 10)
	a.awaitBundles(first.ID, own.ID)
	update, err := s.admin.Publish(ctx, second)
	must(t, err)
	if problems := s.awaitProblems(update); len(problems) > 0 || update.Bundle != second.ID || update.Before != first.ID {
		t.Errorf("the update %+v was acknowledged with the problems %q", update, problems)
	}
	a.awaitBundles(second.ID, own.ID)

	three[0].UDP = true
	if done := s.apply(Cameras{Each: three, Bundle: first}); fmt.Sprint(done.Added, done.Changed, done.Removed) != "[door 0002] [door 0000] []" {
		t.Errorf("applied %+v", done)
	}
	a.awaitBundles(second.ID, own.ID, second.ID)
	_, err = s.admin.RollBack(ctx)
	must(t, err)
	a.awaitBundles(first.ID, own.ID, first.ID)
	if _, err := s.admin.RollBack(ctx); err == nil || s.starts != 3 {
		t.Errorf("a second roll-back gave %v, and 3 cameras were started %d times", err, s.starts)
	}
}

func TestADamagedBundleIsRefusedAndTheOneBeforeRunsOnEveryNode(t *testing.T) {
	s, _ := setUp(t)
	good, bad := newBundle(t, 1), newBundle(t, 2)
	s.apply(Cameras{Each: cameras(2), Bundle: good})
	a := s.join("a", 10)
	a.awaitBundles(good.ID, good.ID)
	data, err := bad.Encode()
	must(t, err)
	data[len(data)/2] ^= 1
	must(t, s.admin.put(t.Context(), bundlePrefix+bad.ID, data))
	update, err := s.admin.updateSpec(t.Context(), func(o *spec) error { o.push(bad.ID); return nil })
	must(t, err)
	if problems := s.awaitProblems(update); len(problems) != 1 || !strings.Contains(problems[0], bad.ID+": the bundle is damaged") {
		t.Errorf("the nodes' problems are %q", problems)
	}
	b := s.join("b", 10)
	s.await(map[string]int{"a": 1, "b": 1})
	a.stop()
	b.awaitBundles(good.ID, good.ID)
	_, err = s.admin.Publish(t.Context(), bad) // undamaged, this time
	must(t, err)
	b.awaitBundles(bad.ID, bad.ID)
}

func TestTheKeyChangesOnlyOnPurposeAndNodeByNode(t *testing.T) {
	s, _ := setUp(t)
	s.apply(Cameras{Each: cameras(4), Bundle: newBundle(t, 1)})
	a := s.join("a", 10)
	s.join("b", 10)
	s.await(map[string]int{"a": 2, "b": 2})
	newKey := func(o *Options) { o.Key = "another key altogether" }
	s.admin = s.dial(newKey)
	_, dryRunErr := s.admin.DryRun(t.Context())
	if _, err := s.admin.Apply(t.Context(), Cameras{Each: cameras(1)}); !errors.Is(err, ErrWrongKey) || !errors.Is(dryRunErr, ErrWrongKey) {
		t.Fatalf("another key gave %v and %v", err, dryRunErr)
	}
	if problems := s.awaitProblems(s.apply(Cameras{Each: cameras(5), NewKey: true}).Update); len(problems) != 2 {
		t.Errorf("the nodes with the old key answer %q", problems)
	}
	if lists := s.objects(cameraListPrefix); lists != 1 {
		t.Errorf("%d camera lists are stored, so some are encrypted with the old key", lists)
	}
	s.await(map[string]int{"a": 2, "b": 2})
	a.stop()
	s.join("a", 10, newKey)
	s.await(map[string]int{"a": 3, "b": 2})
}

func TestConcurrentUpdatesAllApplyAndUnreferencedObjectsAreDeleted(t *testing.T) {
	s, _ := setUp(t)
	own := cameras(1)
	own[0].Bundle = newBundle(t, 100)
	s.apply(Cameras{Each: own})
	s.apply(Cameras{Each: own})
	var publishing sync.WaitGroup
	for seed := range uint64(KeptBundles) {
		b := newBundle(t, seed)
		publishing.Go(func() {
			if _, err := s.admin.Publish(t.Context(), b); err != nil {
				t.Error(err)
			}
		})
	}
	publishing.Wait()
	s.admin.now = func() time.Time { return time.Now().Add(2 * unusedObjectAge) }
	_, err := s.admin.Publish(t.Context(), newBundle(t, 50))
	must(t, err)
	status, err := s.admin.Status(t.Context())
	must(t, err)
	kept := s.objects("")
	if _, err := s.admin.DryRun(t.Context()); err != nil || len(status.Bundles) != KeptBundles || kept != KeptBundles+2 {
		t.Errorf("there are %d bundles and %d objects, which load with %v", len(status.Bundles), kept, err)
	}
}

func TestCamerasThatNoOtherNodeCouldRunAreRefused(t *testing.T) {
	s, _ := setUp(t)
	device := cameras(1)
	device[0].Kind = camera.Device
	for want, c := range map[string]Cameras{"a file or a device": {Each: device}, "limit is 10000": {Each: cameras(MaxCameras + 1)}, "has none": {Each: cameras(1)}} {
		if _, err := s.admin.Apply(t.Context(), c); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}
