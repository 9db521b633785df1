package featurecache_test

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/kinetrace/kinetrace/internal/scene"
	"github.com/kinetrace/kinetrace/internal/testkit/rendered"
	"github.com/kinetrace/kinetrace/internal/training/dataset"
	"github.com/kinetrace/kinetrace/internal/training/featurecache"
	"github.com/kinetrace/kinetrace/model"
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

// digest sums all that the first video's recording holds.
func digest(t *testing.T, f *featurecache.Footage) string {
	t.Helper()
	hash, take := sha256.New(), f.Takes[0]
	check(t, take.Recording.Read(take.From, take.To, func(_ int, o *observe.Observation) { fmt.Fprint(hash, *o) }))
	return fmt.Sprintf("%x", hash.Sum(nil))
}

func TestCache(t *testing.T) {
	dir, features := rendered.Render(t, 1, scene.Waving), model.DefaultFeatures()
	filled := func(t *testing.T) (featurecache.Cache, *featurecache.Footage) {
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
	t.Run("other content under the same name is a miss", func(t *testing.T) {
		cache, edited := featurecache.Cache(t.TempDir()), rendered.Render(t, 1, scene.Waving)
		first := rendered.Load(t, edited, features, cache)
		check(t, scene.Clip(scene.Waving, 7, rendered.Size).WriteVideo(first.Takes[0].Path))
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
		t.Run("an entry that is "+name+" is made anew", func(t *testing.T) {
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
	t.Run("a folder in an entry's place gives way", func(t *testing.T) {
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
	f := rendered.Load(t, dir, model.DefaultFeatures(), featurecache.Cache(t.TempDir()))
	if duplicate, other, original := f.Takes[0].Group, f.Takes[1].Group, f.Takes[2].Group; duplicate != original || duplicate == other {
		t.Errorf("the groups are %s, %s and %s", duplicate, other, original)
	}
	if !slices.ContainsFunc(f.Notes, func(note string) bool { return strings.Contains(note, "are the same video") }) {
		t.Errorf("the notes are %q", f.Notes)
	}
}

// moving is 40 s in which actors 1 and 2 move throughout, on the left and, less, on the right.
func moving(rows ...dataset.Row) *featurecache.Take {
	t := &featurecache.Take{Recording: &featurecache.Recording{Slices: make([]featurecache.Slice, 200)}, To: 200, End: 40, Rows: rows}
	for i := range t.Recording.Slices {
		s := &t.Recording.Slices[i]
		s.Offset, s.Motions = float64(i+1)/5, []observe.Motion{{To: 30}, {Actor: 1, To: 20}, {Actor: 2, From: 20, To: 30}}
		s.Motions[1].Box.X, s.Motions[2].Box.X = 0.2, 0.8
	}
	return t
}

func TestARowsClipHasTheWindowsWhoseMiddleItCovers(t *testing.T) {
	take := moving(dataset.Row{Start: 10.1, End: 12.1})
	clip := take.RowClip(0, false)
	first, last := take.Recording.Slices[clip.From+clip.Lead].Offset, take.Recording.Slices[clip.From+len(clip.Motions)-1].Offset
	if first != 10.8 || last != 12.6 {
		t.Errorf("its windows end from %v s to %v s", first, last)
	}
}

func TestARowsClipFollowsTheActorInItsBoxOrElseTheBusiest(t *testing.T) {
	take := moving(dataset.Row{Start: 10, End: 12}, dataset.Row{Start: 10, End: 12, Box: &dataset.Box{X: 0.5, W: 0.5, H: 1}})
	for row, want := range []int{1, 2} {
		if clip := take.RowClip(row, true); clip.Motions[clip.Lead].Actor != want {
			t.Errorf("row %d follows actor %d, want %d", row, clip.Motions[clip.Lead].Actor, want)
		}
	}
}

func TestWhatNoRowCoversIsBackgroundApartFromTheRows(t *testing.T) {
	take := moving(dataset.Row{Start: 10, End: 14}, dataset.Row{Start: 12, End: 20})
	clips, seconds := take.Uncovered(false)
	if len(clips) != 2 || math.Abs(seconds-30) > 1e-9 {
		t.Fatalf("%d clips in %v s", len(clips), seconds)
	}
	for _, clip := range clips {
		for i := clip.Lead; i < len(clip.Motions); i++ {
			if middle := featurecache.Middle(take.Recording.Slices[clip.From+i].Offset); clip.Label != dataset.Background || (middle >= 10 && middle <= 20) {
				t.Fatalf("the window around %v s is taught as %s", middle, clip.Label)
			}
		}
	}
}

func TestALongClipIsCutIntoPiecesThatLoseNothing(t *testing.T) {
	clip, total := moving(dataset.Row{End: 40}).RowClip(0, false), 0
	for _, piece := range clip.Pieces() {
		if total += piece.Moving(); float64(piece.Moving())*model.SliceSeconds > 30.01 {
			t.Errorf("a piece has %d slices", piece.Moving())
		}
	}
	if total != clip.Moving() {
		t.Errorf("the pieces have %d of %d slices", total, clip.Moving())
	}
}
