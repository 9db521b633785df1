// Package modeltest makes synthetic sets whose classes are known, and checks
// that a method keeps the promises of [model.Method]. Only tests import it.
package modeltest

import (
	"math/rand/v2"
	"testing"

	"github.com/kinetrace/kinetrace/model"
)

const (
	trajectoriesPerSlice = 40
	// themeWords is the number of words that a theme favours in each vocabulary. A theme
	// stands for one kind of motion.
	themeWords = 6
	// clutter is the share of trajectories whose word is drawn uniformly from all words.
	clutter = 0.4
	// phases is the number of themes that a clip passes through.
	phases = 3
)

// Size describes a synthetic set. Sets that differ only in Seed have the same
// classes and other clips, so one can test what was learned on the other.
type Size struct {
	Classes, ClipsPerClass, Folds int
	// Lead and Length count each clip's slices. The lead is empty slices.
	Lead, Length int
	// Words is the size of each vocabulary. There are no residuals.
	Words []int
	// Gaps is the share of a clip's slices, after its first, in which nothing moves.
	Gaps float64
	Seed uint64
}

// Small is a size that any method learns in a moment.
func Small() Size {
	return Size{Classes: 3, ClipsPerClass: 8, Folds: 2, Lead: 2, Length: 24, Words: []int{40}, Seed: 1}
}

// Words returns a set in which each class has words of its own.
func Words(size Size) *model.Set {
	return newSet(size, phases, func(class, phase int) int { return class*phases + phase })
}

// Order returns a set of up to 6 classes, which pass through the same three themes in
// different orders. The counts summed over a clip are alike in all of them.
func Order(size Size) *model.Set {
	return Sequences(size, []string{"ABC", "CBA", "ACB", "BCA", "BAC", "CAB"}[:size.Classes]...)
}

// Sequences returns a set with a class for each string. A letter stands for a theme,
// and the strings must be equally long.
func Sequences(size Size, themes ...string) *model.Set {
	size.Classes = len(themes)
	return newSet(size, len(themes[0]), func(class, part int) int { return int(themes[class][part] - 'A') })
}

// Strangers returns a set like that of [Words], but with classes that are in no other
// set.
func Strangers(size Size) *model.Set {
	return newSet(size, phases, func(class, phase int) int { return -1 - class*phases - phase })
}

// newSet returns a set whose clips pass through so many themes, each for the same time.
func newSet(size Size, parts int, theme func(class, phase int) int) *model.Set {
	set := &model.Set{
		Shape:   model.Shape{Words: size.Words, Residual: make([]int, len(size.Words))},
		Classes: size.Classes,
		Folds:   size.Folds,
		Seed:    size.Seed,
	}
	for i := range size.Classes * size.ClipsPerClass {
		set.Clips = append(set.Clips, model.TrainingClip{Class: i / size.ClipsPerClass, Fold: i % size.Folds, Lead: size.Lead, Length: size.Length})
	}
	draw := func(index int) []model.Slice {
		clip, random := set.Clips[index], rand.New(rand.NewPCG(size.Seed, uint64(index)))
		slices := make([]model.Slice, clip.End())
		for i := range slices {
			slices[i] = set.Shape.NewSlice()
			if t := i - clip.Lead; t == 0 || t > 0 && random.Float64() >= size.Gaps {
				fill(&slices[i], size.Words, theme(clip.Class, t*parts/clip.Length), random)
			}
		}
		return slices
	}
	set.Read = func(clip, from, to int, _ bool, visit func(*model.Slice)) error {
		for _, s := range draw(clip)[from:to] {
			visit(&s)
		}
		return nil
	}
	set.Trajectories = func(clip int) (counts []int) {
		for _, s := range draw(clip) {
			counts = append(counts, s.Trajectories)
		}
		return counts
	}
	return set
}

// Slices returns all slices of a clip, its lead included.
func Slices(tb testing.TB, set *model.Set, clip int) []model.Slice {
	tb.Helper()
	var slices []model.Slice
	err := set.Read(clip, 0, set.Clips[clip].End(), false, func(s *model.Slice) { slices = append(slices, s.Clone()) })
	if err != nil {
		tb.Fatal(err)
	}
	return slices
}

// fill draws the words of one slice.
func fill(s *model.Slice, vocabularies []int, theme int, random *rand.Rand) {
	s.Trajectories = trajectoriesPerSlice
	counts, themed := s.Counts, rand.New(rand.NewPCG(uint64(theme), 0))
	for _, words := range vocabularies {
		var favoured [themeWords]int
		for i := range favoured {
			favoured[i] = themed.IntN(words)
		}
		for range trajectoriesPerSlice {
			if random.Float64() < clutter {
				counts[random.IntN(words)]++
			} else {
				counts[favoured[random.IntN(themeWords)]]++
			}
		}
		counts = counts[words:]
	}
}
