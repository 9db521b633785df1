package accuracy

import (
	"fmt"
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
	// leftShare is the share of a background's false events that may be left after it is taught.
	leftShare float64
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
					s.NoveltyMargin, b.leftShare = 1.5, 0.25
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

// lost returns how many in 30 of the rows that the base finds a bundle does not.
func (b base) lost(t *testing.T, built *bundle.Bundle) float64 {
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
	return 30 * lost / found
}

// sample is 5 s of a scene, from a time on.
type sample struct {
	scene, clip []dataset.Video
	start       float64
}

const sampleSeconds = 5

// samples cuts each scene as a user would: around the base's first false event, if there is one.
func (b base) samples(t *testing.T, scenes []dataset.Video) (samples []sample) {
	for i, r := range test(t, b.plain(t, scenes), b.Bundle).Replays {
		s := sample{scene: scenes[i : i+1]}
		if events := r.Events(); len(events) > 0 {
			s.start = max(0, min(events[0].Start-sampleSeconds/2, r.Segment.End-sampleSeconds))
		}
		s.clip = filtered(t, s.scene, fmt.Sprintf("setpts=PTS-STARTPTS,trim=start=%g:duration=%d,setpts=PTS-STARTPTS", s.start, sampleSeconds))
		samples = append(samples, s)
	}
	return samples
}

// eventsOutside counts a bundle's events in the rest of the samples' scenes.
func (b base) eventsOutside(t *testing.T, built *bundle.Bundle, samples []sample) (n float64) {
	for _, s := range samples {
		for _, e := range test(t, b.plain(t, s.scene), built).Replays[0].Events() {
			if e.Start < s.start || e.Start > s.start+sampleSeconds {
				n++
			}
		}
	}
	return n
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
		samples := b.samples(t, scenes)
		before := b.eventsOutside(t, b.Bundle, samples)
		t.Logf("%g events on the rest before", before)
		t.Run("5 s of one background", func(t *testing.T) {
			left, lost := 0.0, 0.0
			for _, s := range samples {
				built := buildOn(t, b.Bundle, s.clip)
				left, lost = left+b.eventsOutside(t, built, []sample{s}), max(lost, b.lost(t, built))
			}
			atMost(t, "events on the rest", left, b.leftShare*before)
			atMost(t, "most old events lost in 30", lost, 1)
		})
		t.Run("ten backgrounds in a row", func(t *testing.T) {
			built := b.Bundle
			for i := range 10 {
				built = buildOn(t, built, samples[i%len(samples)].clip)
			}
			atMost(t, "events on the rest", b.eventsOutside(t, built, samples), b.leftShare*before)
			atMost(t, "old events lost in 30", b.lost(t, built), 1)
		})
		if b.leftShare > 0 {
			return // a lax bundle is not meant to tell similar actions apart
		}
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
			atMost(t, "old events lost in 30", b.lost(t, built), 1)
		})
	})
}
