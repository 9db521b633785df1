package accuracy

import (
	"slices"
	"testing"

	"github.com/kinetrace/kinetrace/internal/starter"
	"github.com/kinetrace/kinetrace/internal/training/dataset"
	"github.com/kinetrace/kinetrace/internal/training/featurecache"
	"github.com/kinetrace/kinetrace/internal/training/score"
	"github.com/kinetrace/kinetrace/internal/training/train"
	"github.com/kinetrace/kinetrace/model/bundle"
)

// base is a bundle to build on, with videos of its own labels that it was not trained on.
type base struct {
	*bundle.Bundle
	old     *featurecache.Set
	replays []*score.Replay // of old
}

// eachBase runs a test on KTH bundles with posture and without, and on the starter. The lax
// bundle calls hardly anything unknown, so that scenes without people raise events.
func eachBase(t *testing.T, run func(*testing.T, base)) {
	slow(t)
	for _, name := range []string{"posture", "motion", "lax", starter.Name} {
		t.Run(name, func(t *testing.T) {
			var b base
			if s := settings(t); name == starter.Name {
				b.Bundle = must[*bundle.Bundle](t)(starter.Bundle())
			} else {
				if name != "posture" {
					s.Features = s.Features.WithoutPosture()
				}
				if name == "lax" {
					s.NoveltyMargin = 1.5
				}
				f := decodeFor(t, s, videos(t, "kth/train.csv"))
				b.Bundle = must[*train.Trained](t)(train.Train(t.Context(), f.Segments, s, quiet)).Bundle
			}
			b.old = b.plain(t, videos(t, "kth/validation.csv"))
			b.replays = test(t, b.old, b.Bundle).Replays
			run(t, b)
		})
	}
}

func decodeFor(t *testing.T, s train.Settings, videos []dataset.Video) *featurecache.Set {
	set := &dataset.Set{Videos: videos, Grouped: true}
	return must[*featurecache.Set](t)(featurecache.LoadVariants(t.Context(), set, s.Features, s.Variants(set), featurecache.Cache(*cache), quiet))
}

// plain decodes videos without variants.
func (b base) plain(t *testing.T, videos []dataset.Video) *featurecache.Set {
	s := train.SettingsOf(b.Bundle)
	s.Augment = false
	return decodeFor(t, s, videos)
}

func buildOn(t *testing.T, on *bundle.Bundle, videos []dataset.Video) *bundle.Bundle {
	s := train.SettingsOf(on)
	s.Seed = seed
	return must[*train.Trained](t)(train.From(t.Context(), on, decodeFor(t, s, videos).Segments, s, quiet)).Bundle
}

// keeps checks that a bundle loses at most 1 in 30 of the rows that the base finds.
func (b base) keeps(t *testing.T, built *bundle.Bundle) {
	var found, lost float64
	after := test(t, b.old, built).Replays
	for i, before := range b.replays {
		kept := after[i].Events()
		for _, e := range before.Events() {
			if e.Row < 0 {
				continue
			}
			if found++; !slices.ContainsFunc(kept, func(k score.Event) bool { return k.Row == e.Row }) {
				lost++
			}
		}
	}
	t.Logf("%g of %g old events are lost", lost, found)
	atMost(t, "old events lost in 30", 30*lost/found, 1)
}

func TestBuildingOnABundle(t *testing.T) {
	eachBase(t, func(t *testing.T, b base) {
		others := videos(t, "kth/other.csv")
		var scenes []dataset.Video
		for _, name := range []string{"waving-tree.mp4", "shelf.mp4", "cars.mp4", "highway.mpg"} {
			scenes = append(scenes, whole(dataPath(t, "scenes/"+name), dataset.Background, name))
		}
		for _, v := range labelled(others, "handclapping") {
			scenes = append(scenes, whole(v.Path, dataset.Background, v.Name))
		}
		starts, rests := filtered(t, scenes, "trim=end=5"), filtered(t, scenes, "trim=start=5,setpts=PTS-STARTPTS")
		events := func(t *testing.T, built *bundle.Bundle, videos []dataset.Video) float64 {
			return float64(test(t, b.plain(t, videos), built).Events.False)
		}
		for i, scene := range scenes {
			t.Run("5 s of "+scene.Group, func(t *testing.T) {
				built := buildOn(t, b.Bundle, starts[i:i+1])
				t.Logf("%g events on the rest before", events(t, b.Bundle, rests[i:i+1]))
				atMost(t, "events on the rest", events(t, built, rests[i:i+1]), 0)
				b.keeps(t, built)
			})
		}
		t.Run("ten backgrounds in a row", func(t *testing.T) {
			built := b.Bundle
			for i := range 10 {
				built = buildOn(t, built, starts[i%len(starts):][:1])
			}
			atMost(t, "events on the rest", events(t, built, rests), 0)
			b.keeps(t, built)
		})
		t.Run("five clips of boxing", func(t *testing.T) {
			boxing := labelled(others, "boxing")
			clips := filtered(t, boxing[:5], "trim=end=4")
			for i, clip := range clips {
				clips[i] = whole(clip.Path, "boxing", clip.Group)
			}
			built := buildOn(t, b.Bundle, clips)
			atLeast(t, "other people's videos with boxing", raising(test(t, b.plain(t, boxing[5:]), built), "boxing"), float64(len(boxing[5:])))
			rest := slices.DeleteFunc(slices.Clone(others), func(v dataset.Video) bool { return v.Rows[0].Label == "boxing" })
			atMost(t, "videos of other actions with boxing, of 9", raising(test(t, b.plain(t, rest), built), "boxing"), 2)
			b.keeps(t, built)
		})
	})
}
