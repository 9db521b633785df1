package sequence

import (
	"cmp"
	"context"
	"fmt"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/kinetrace/kinetrace/kernel"
	"github.com/kinetrace/kinetrace/model"
	"github.com/kinetrace/kinetrace/model/hmm"
)

const (
	// varianceClips is enough clips to estimate one number.
	varianceClips = 100
	// minSpread is the least expected squared distance of a histogram from its
	// clip's mean. It applies where clips have one observation, or never change.
	minSpread = 1e-4
)

// Sample is some clips of a set. Their order is random but seeded, and goes round all
// pairs of a class and a fold, so that any prefix is balanced.
type Sample struct {
	// Clips are the chosen ones.
	Clips []model.TrainingClip

	set     *model.Set
	indices []int // of Clips in the set
	cells   int   // pairs of a class and a fold that have a clip; Clips begins with one of each
}

// NewSample returns all clips of a set.
func NewSample(set *model.Set) Sample {
	type cell struct{ class, fold int }
	s := Sample{set: set, indices: rand.New(rand.NewPCG(set.Seed, 0)).Perm(len(set.Clips))}
	seen, turn := map[cell]int{}, make([]int, len(set.Clips))
	for _, i := range s.indices {
		c := cell{set.Clips[i].Class, set.Clips[i].Fold}
		turn[i] = seen[c]
		seen[c]++
	}
	slices.SortStableFunc(s.indices, func(i, j int) int { return cmp.Compare(turn[i], turn[j]) })
	for _, i := range s.indices {
		s.Clips = append(s.Clips, set.Clips[i])
	}
	s.cells = len(seen)
	return s
}

// First returns the first n clips, or more if a class would lose one of its folds.
func (s Sample) First(n int) Sample {
	n = min(max(n, s.cells), len(s.Clips))
	s.Clips, s.indices = s.Clips[:n], s.indices[:n]
	return s
}

// Split returns the positions in Clips of the clips outside a fold, and of those inside
// it. The fold number after the last has no clips, so it gives the split for learning
// from all.
func (s Sample) Split(fold int) (outside, inside []int) {
	for i, clip := range s.Clips {
		if clip.Fold == fold {
			inside = append(inside, i)
		} else {
			outside = append(outside, i)
		}
	}
	return outside, inside
}

// Each calls use, on all cores, with each clip's position and its sequence. The sequence
// leaves out the clip's lead.
func (s Sample) Each(ctx context.Context, o Observer, use func(i int, observations hmm.Sequence)) error {
	return model.Parallel(ctx, len(s.Clips), func(i int) error {
		clip := s.Clips[i]
		whole := o.newWhole(clip.Length)
		if err := s.set.Read(s.indices[i], clip.Lead, clip.End(), false, whole.Push); err != nil {
			return fmt.Errorf("read clip %d: %w", s.indices[i], err)
		}
		use(i, whole.Sequence())
		return nil
	})
}

// Options returns the options of EM, with a variance that is estimated from the clips.
func (s Sample) Options(ctx context.Context, settings Settings) (hmm.Options, error) {
	s = s.First(varianceClips)
	o := settings.Observer(s.set.Shape)
	spreads := make([]float64, len(s.Clips))
	err := s.Each(ctx, o, func(i int, observations hmm.Sequence) { spreads[i] = Spread(observations) })
	return settings.options(max(floats.Sum(spreads)/float64(len(spreads)), minSpread) / float64(o.Words)), err
}

// Spread is the mean squared distance of some vectors from their mean.
func Spread(vectors [][]float32) float64 {
	mean, sum := make([]float32, len(vectors[0])), 0.0
	for _, x := range vectors {
		kernel.Axpy(mean, 1/float32(len(vectors)), x)
	}
	for _, x := range vectors {
		sum += float64(kernel.SquaredDistance(x, mean))
	}
	return sum / float64(len(vectors))
}
