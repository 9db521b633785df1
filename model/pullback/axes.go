package pullback

import (
	"context"
	"errors"
	"math"
	"slices"

	"gonum.org/v1/gonum/mat"

	"github.com/kinetrace/kinetrace/kernel"
	"github.com/kinetrace/kinetrace/model"
)

const (
	// learnedAxes is enough to tell the phases of actions apart. maxAxes bounds those of a
	// stored embedding.
	learnedAxes, maxAxes = 16, 64
	// axesWindows is the number of windows from which the axes are learned.
	axesWindows = 300
)

// learnAxes returns the principal axes of the content of short windows, for an embedding
// that has none yet. Like the vocabularies, they depend on no label.
func learnAxes(ctx context.Context, set *model.Set, e Embedding, mirror bool) ([]float32, error) {
	// A clip's first windows reach back into its lead, so the axes must cover that too.
	seen := *set
	seen.Clips = slices.Clone(set.Clips)
	for i, c := range seen.Clips {
		lead := max(0, c.Lead-e.Horizon+1)
		seen.Clips[i].Lead, seen.Clips[i].Length = lead, c.End()-lead
	}
	e.States, e.Horizon = 1, model.WindowSlices
	budget := axesWindows
	if mirror {
		budget /= 2
	}
	all, err := embedAll(ctx, &seen, budget, mirror, []Embedding{e})
	if err != nil {
		return nil, err
	}
	// There are fewer windows than dimensions, so decompose their dot products. Rounding up
	// gives a large set more windows than were asked for: keep an even sample.
	dim, found := e.dim(), len(all[0].windows)
	n := min(found, axesWindows)
	sample, dots, gram := make([]float32, 0, n*dim), make([]float32, n*n), mat.NewSymDense(n, nil)
	for i := range n {
		sample = append(sample, all[0].content[i*found/n*dim:][:dim]...)
	}
	kernel.Dots(dots, sample, sample, dim)
	for i, dot := range dots {
		gram.SetSym(i/n, i%n, float64(dot))
	}
	var eigen mat.EigenSym
	if !eigen.Factorize(gram, true) {
		return nil, errors.New("the windows' principal axes did not converge")
	}
	var vectors mat.Dense
	eigen.VectorsTo(&vectors)
	energies := eigen.Values(nil) // ascending

	// An axis without energy stays 0.
	const leastEnergy = 1e-4
	axes, second := make([]float32, learnedAxes*dim), max(energies[max(0, n-2)], leastEnergy)
	for k := 0; k < min(learnedAxes, n) && energies[n-1-k] > leastEnergy; k++ {
		axis, energy := axes[k*dim:][:dim], energies[n-1-k]
		for i := range n {
			kernel.Axpy(axis, float32(vectors.At(i, n-1-k)), sample[i*dim:])
		}
		// The first axis is mostly what all windows share, so it gets no more energy than the
		// second. The others are half whitened: more would magnify those that are only noise.
		wanted := math.Sqrt(min(energy, second) * second)
		kernel.Scale(axis, unit(axis)*float32(math.Sqrt(wanted/energy)), axis)
	}
	return axes, nil
}
