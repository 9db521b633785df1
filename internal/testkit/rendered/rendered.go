// Package rendered renders small sets of labelled video for tests.
package rendered

import (
	"image"
	"testing"

	"github.com/kinetrace/kinetrace/feature"
	"github.com/kinetrace/kinetrace/internal/scene"
	"github.com/kinetrace/kinetrace/internal/training/dataset"
	"github.com/kinetrace/kinetrace/internal/training/featurecache"
)

// Size is that of the rendered pictures.
var Size = image.Pt(160, 120)

// Render writes clipsEach clips of each action, with their manifest, and returns the folder.
func Render(tb testing.TB, clipsEach int, actions ...scene.Action) string {
	tb.Helper()
	dir := tb.TempDir()
	if err := scene.WriteSet(dir, actions, clipsEach, 1, Size); err != nil {
		tb.Fatal(err)
	}
	return dir
}

// Load decodes a folder or a manifest.
func Load(tb testing.TB, path string, features feature.Settings, cache featurecache.Cache) *featurecache.Set {
	tb.Helper()
	set, err := dataset.Load(path)
	if err != nil {
		tb.Fatal(err)
	}
	f, err := featurecache.Load(tb.Context(), set, features, cache, func(float64) {})
	if err != nil {
		tb.Fatal(err)
	}
	return f
}

// New renders some clips of each action, and decodes them with the default features.
func New(tb testing.TB, clipsEach int, actions ...scene.Action) *featurecache.Set {
	tb.Helper()
	return Load(tb, Render(tb, clipsEach, actions...), feature.Default(), featurecache.Cache(tb.TempDir()))
}
