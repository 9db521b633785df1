package bundle_test

import (
	"bytes"
	"cmp"
	"errors"
	"math"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	"github.com/fxamacker/cbor/v2"

	"github.com/kinetrace/kinetrace/feature"
	"github.com/kinetrace/kinetrace/model/bundle"
	"github.com/kinetrace/kinetrace/model/pullback"
)

func decode(t *testing.T, data []byte) *bundle.Bundle {
	t.Helper()
	b, err := bundle.Decode(data)
	if err != nil {
		t.Fatal(err)
	}
	return b
}

// withKey returns a body with one more key at its top level.
func withKey(t *testing.T, body []byte, key string) []byte {
	t.Helper()
	var keys map[string]cbor.RawMessage
	if err := cbor.Unmarshal(body, &keys); err != nil {
		t.Fatal(err)
	}
	keys[key] = cbor.RawMessage{1}
	body, err := cbor.Marshal(keys)
	if err != nil {
		t.Fatal(err)
	}
	return body
}

// threshold is one tuned number of a bundle.
type threshold struct {
	key   string
	value reflect.Value
}

func thresholdsOf(b *bundle.Bundle) (all []threshold) {
	var walk func(v reflect.Value)
	walk = func(v reflect.Value) {
		for field, value := range v.Fields() {
			if value.Kind() == reflect.Struct {
				walk(value)
			} else {
				all = append(all, threshold{field.Tag.Get("cbor"), value})
			}
		}
	}
	walk(reflect.ValueOf(&b.Features.Tuning).Elem())
	walk(reflect.ValueOf(&b.Detection).Elem())
	walk(reflect.ValueOf(&b.Method.Pullback.Embedding.Tuning).Elem())
	return all
}

func TestFormat1IsWrittenOnlyWhereItsThresholdsAreTheBundles(t *testing.T) {
	old := small(t, "pullback")
	old.Features.Tuning = feature.Format1Tuning(old.Features.Pixels)
	c := old.Method.Pullback
	c.Embedding.Tuning = pullback.Format1Tuning()
	if encode(t, old); old.Format != 2 {
		t.Errorf("an embedding with axes is written in format %d", old.Format)
	}
	c.Embedding.Axes, c.Map = nil, make([]float32, len(old.Labels)*2*words)
	usual := encode(t, old)
	if b := decode(t, usual); b.Format != 1 || bytes.Contains(usual, []byte("tuning")) || bytes.Contains(usual, []byte("detection")) {
		t.Fatalf("a bundle with the thresholds of format 1 has format %d, or stores them", b.Format)
	}
	for i := range thresholdsOf(decode(t, usual)) {
		b := decode(t, usual)
		changed := thresholdsOf(b)[i]
		if changed.value.CanInt() {
			changed.value.SetInt(changed.value.Int() + 1)
		} else {
			changed.value.SetFloat(cmp.Or(changed.value.Float()*1.01, 0.5))
		}
		again := decode(t, encode(t, b))
		if got := thresholdsOf(again)[i].value; again.Format != 2 || !got.Equal(changed.value) {
			t.Errorf("%s is saved as %v, and comes back as %v in format %d", changed.key, changed.value, got, again.Format)
		}
	}
}

func TestEveryThresholdOutOfRangeIsNamed(t *testing.T) {
	usual := encode(t, small(t, "pullback"))
	for i := range thresholdsOf(decode(t, usual)) {
		for _, bad := range []float64{-1, 1e9, math.NaN()} {
			b := decode(t, usual)
			changed := thresholdsOf(b)[i]
			if !changed.value.CanInt() {
				changed.value.SetFloat(bad)
			} else if !math.IsNaN(bad) {
				changed.value.SetInt(int64(bad))
			} else {
				continue
			}
			body, err := cbor.Marshal(b)
			if err != nil {
				t.Fatal(err)
			}
			if _, err := bundle.Decode(seal(2, body)); !errors.Is(err, bundle.ErrDamaged) || !strings.Contains(err.Error(), "."+changed.key+" is") {
				t.Errorf("%s of %g: %v", changed.key, bad, err)
			}
		}
	}
}

func TestFormat1ReachesAsFarBetweenHandsAtAnyFrameSize(t *testing.T) {
	for _, pixels := range []int{64 * 48, 5000, 160 * 120, 43200, 1280 * 720} {
		b := small(t, "pullback")
		b.Features.Pixels, b.Features.Seeds = pixels, 100
		body, err := cbor.Marshal(b)
		if err != nil {
			t.Fatal(err)
		}
		// A release that knows only format 1 ignores the thresholds in this body, so this one must too.
		share := decode(t, seal(1, body)).Features.Tuning.Actor.HandsReachFrameShare
		if reach := float32(share * math.Sqrt(float64(pixels))); reach != 28 {
			t.Errorf("at %d pixels the reach is %v", pixels, reach)
		}
	}
}

func TestFormat2WithAnUnknownSettingIsRefusedAsNewer(t *testing.T) {
	b := small(t, "pullback")
	b.Detection.GraceSlices++
	if _, err := bundle.Decode(seal(2, withKey(t, bodyOf(encode(t, b)), "sound"))); !errors.Is(err, bundle.ErrNewer) {
		t.Errorf("got %v", err)
	}
}

func TestALoadedBundleKeepsItsBytesUntilItIsChanged(t *testing.T) {
	// This release would never write this file, because it drops the unknown key.
	file := seal(1, withKey(t, bodyOf(encode(t, small(t, "pullback"))), "remark"))
	b, path := decode(t, file), filepath.Join(t.TempDir(), "a.bundle")
	id := b.ID
	saved := func() []byte {
		err := b.Save(path)
		data, reading := os.ReadFile(path)
		if err := errors.Join(err, reading); err != nil {
			t.Fatal(err)
		}
		return data
	}
	if data, got, err := b.File(); err != nil || got != id || !bytes.Equal(data, file) {
		t.Errorf("bundle %s is passed on as %s: %v", id, got, err)
	}
	if !bytes.Equal(saved(), file) || b.ID != id {
		t.Errorf("bundle %s is saved as %s", id, b.ID)
	}

	b.Method.Pullback.Map[0]++
	changed := saved()
	if again := decode(t, changed); b.ID == id || again.ID != b.ID || again.Method.Pullback.Map[0] != b.Method.Pullback.Map[0] {
		t.Errorf("after a change, bundle %s calls itself %s, and is saved as %s", id, b.ID, again.ID)
	}
	if data, got, err := b.File(); err != nil || got != b.ID || !bytes.Equal(data, changed) {
		t.Errorf("the changed bundle %s is passed on as %s: %v", b.ID, got, err)
	}
}
