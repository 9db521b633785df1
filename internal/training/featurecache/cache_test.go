package featurecache_test

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/kinetrace/kinetrace/feature"
	"github.com/kinetrace/kinetrace/internal/scene"
	"github.com/kinetrace/kinetrace/internal/testkit/rendered"
	"github.com/kinetrace/kinetrace/internal/training/augment"
	"github.com/kinetrace/kinetrace/internal/training/dataset"
	"github.com/kinetrace/kinetrace/internal/training/featurecache"
	"github.com/kinetrace/kinetrace/stream/observe"
)

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// entries returns the files of a cache.
func entries(t *testing.T, cache featurecache.Cache) (infos []fs.FileInfo) {
	t.Helper()
	files, err := os.ReadDir(string(cache))
	check(t, err)
	for _, file := range files {
		info, err := file.Info()
		check(t, err)
		infos = append(infos, info)
	}
	return infos
}

// digest returns a hash of all the features of the first video.
func digest(t *testing.T, f *featurecache.Set) string {
	t.Helper()
	hash, segment := sha256.New(), f.Segments[0]
	check(t, segment.Entry.Read(segment.From, segment.To, func(_ int, o *observe.Observation) { fmt.Fprint(hash, *o) }))
	return fmt.Sprintf("%x", hash.Sum(nil))
}

func TestCache(t *testing.T) {
	dir, features := rendered.Render(t, 1, scene.Waving), feature.Default()
	filled := func(t *testing.T) (featurecache.Cache, *featurecache.Set) {
		cache := featurecache.Cache(t.TempDir())
		return cache, rendered.Load(t, dir, features, cache)
	}
	t.Run("a copy under another name is a hit", func(t *testing.T) {
		cache, first := filled(t)
		before, other := entries(t, cache), t.TempDir()
		check(t, os.CopyFS(filepath.Join(other, "greeting"), os.DirFS(filepath.Join(dir, "waving"))))
		check(t, os.Rename(filepath.Join(other, "greeting", "waving-001.y4m"), filepath.Join(other, "greeting", "hello.y4m")))
		second := rendered.Load(t, other, features, cache)
		if after := entries(t, cache); len(after) != 1 || !os.SameFile(before[0], after[0]) || digest(t, first) != digest(t, second) {
			t.Errorf("the cache was written again, and has %d entries", len(after))
		}
	})
	t.Run("other settings are a miss", func(t *testing.T) {
		cache, first := filled(t)
		longer := features
		longer.Steps++
		if second := rendered.Load(t, dir, longer, cache); len(entries(t, cache)) != 2 || digest(t, first) == digest(t, second) {
			t.Error("the features of other settings were used")
		}
	})
	t.Run("another tuned threshold is a miss", func(t *testing.T) {
		cache, first := filled(t)
		stricter := features
		stricter.Tuning.Tracker.MinLevelsPerSecond *= 2
		if second := rendered.Load(t, dir, stricter, cache); len(entries(t, cache)) != 2 || digest(t, first) == digest(t, second) {
			t.Error("the features of another threshold were used")
		}
	})
	t.Run("a variant has an entry of its own, and leaves the original alone", func(t *testing.T) {
		cache, first := filled(t)
		set, err := dataset.Load(dir)
		check(t, err)
		load := func(cache featurecache.Cache, transforms ...augment.Transform) (digests []string) {
			f, err := featurecache.LoadVariants(t.Context(), set, features, func([sha256.Size]byte) []augment.Transform { return transforms }, cache, func(float64) {})
			check(t, err)
			digests = append(digests, digest(t, f))
			for _, v := range f.Segments[0].Variants {
				digests = append(digests, digest(t, &featurecache.Set{Segments: []featurecache.Segment{f.Segments[0].Under(v)}}))
			}
			return digests
		}
		rolled, noisy := augment.Transform{RollDegrees: 20}, augment.Transform{NoiseLevels: 2, FPS: 6}
		together, alone := load(featurecache.Cache(t.TempDir()), rolled, noisy), load(cache, noisy)
		if together[0] != digest(t, first) || together[2] != alone[1] || len(slices.Compact(together)) != 3 || len(entries(t, cache)) != 2 {
			t.Errorf("decoded together: %q; alone: %q", together, alone)
		}
	})
	t.Run("other content under the same name is a miss", func(t *testing.T) {
		cache, edited := featurecache.Cache(t.TempDir()), rendered.Render(t, 1, scene.Waving)
		first := rendered.Load(t, edited, features, cache)
		check(t, scene.Clip(scene.Waving, 7, rendered.Size).WriteVideo(first.Segments[0].Path))
		check(t, os.Remove(filepath.Join(edited, "labels.csv")))
		if digest(t, first) == digest(t, rendered.Load(t, edited, features, cache)) {
			t.Error("the features of the old video were used")
		}
	})
	for name, damage := range map[string]func([]byte) []byte{
		"empty":             func([]byte) []byte { return nil },
		"truncated":         func(b []byte) []byte { return b[:len(b)/2] },
		"zeroed at its end": func(b []byte) []byte { clear(b[len(b)-16:]); return b },
		"zeroed in between": func(b []byte) []byte { clear(b[4096:8192]); return b },
		"changed by a bit":  func(b []byte) []byte { b[len(b)-20] ^= 1; return b },
	} {
		t.Run("an entry that is "+name+" is recomputed", func(t *testing.T) {
			cache, first := filled(t)
			want, path := digest(t, first), filepath.Join(string(cache), entries(t, cache)[0].Name())
			data, err := os.ReadFile(path)
			check(t, err)
			check(t, os.WriteFile(path, damage(data), 0o600))
			if digest(t, rendered.Load(t, dir, features, cache)) != want {
				t.Error("the damaged features were used")
			}
		})
	}
	t.Run("a folder at an entry's path is replaced", func(t *testing.T) {
		cache, first := filled(t)
		want, path := digest(t, first), filepath.Join(string(cache), entries(t, cache)[0].Name())
		check(t, errors.Join(os.Remove(path), os.MkdirAll(filepath.Join(path, "within"), 0o700)))
		if digest(t, rendered.Load(t, dir, features, cache)) != want {
			t.Error("the features differ")
		}
	})
	t.Run("an interruption leaves no entry", func(t *testing.T) {
		set, err := dataset.Load(dir)
		check(t, err)
		ctx, interrupt := context.WithCancel(t.Context())
		defer interrupt()
		cache := featurecache.Cache(t.TempDir())
		if _, err := featurecache.Load(ctx, set, features, cache, func(float64) { interrupt() }); !errors.Is(err, context.Canceled) || len(entries(t, cache)) > 0 {
			t.Errorf("got %v, and %d entries", err, len(entries(t, cache)))
		}
	})
}

func TestCopiesOfAVideoShareAGroup(t *testing.T) {
	dir := rendered.Render(t, 2, scene.Waving)
	check(t, os.Remove(filepath.Join(dir, "labels.csv")))
	data, err := os.ReadFile(filepath.Join(dir, "waving", "waving-002.y4m"))
	check(t, err)
	check(t, os.WriteFile(filepath.Join(dir, "waving", "copy.y4m"), data, 0o600))
	f := rendered.Load(t, dir, feature.Default(), featurecache.Cache(t.TempDir()))
	if duplicate, other, original := f.Segments[0].Group, f.Segments[1].Group, f.Segments[2].Group; duplicate != original || duplicate == other {
		t.Errorf("the groups are %s, %s and %s", duplicate, other, original)
	}
	if !slices.ContainsFunc(f.Notes, func(note string) bool { return strings.Contains(note, "are the same video") }) {
		t.Errorf("the notes are %q", f.Notes)
	}
}
