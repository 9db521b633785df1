package manifold

import (
	"cmp"
	"context"
	"math"
	"slices"
	"sync"

	"gonum.org/v1/gonum/floats"

	"github.com/kinetrace/kinetrace/model"
)

// grid is the sampled parameter space of §3.2: each vector of weights with each density.
type grid struct {
	identity  Automorphism
	weights   [][]float64
	densities []float64
}

// grid samples both parameters regularly. It lists the neutral value of each
// first, whether or not it is a sample, and then the others by their distance from it.
func (s Settings) grid() grid {
	g := grid{identity: s.identity(), weights: fromCentre(lattice(s.States, s.SimplexBins-1))}
	for _, convex := range fromCentre(lattice(2, s.DensitySamples-1)) {
		g.densities = append(g.densities, convex[0])
	}
	return g
}

func fromCentre(points [][]float64) [][]float64 {
	centre := neutralWeights(len(points[0]))
	points = slices.DeleteFunc(points, func(p []float64) bool { return slices.Min(p) == slices.Max(p) })
	slices.SortStableFunc(points, func(p, q []float64) int {
		return cmp.Compare(floats.Distance(p, centre, 2), floats.Distance(q, centre, 2))
	})
	return slices.Insert(points, 0, centre)
}

func (g grid) size() int { return len(g.weights) * len(g.densities) }

// at returns a grid point, counting in the order of [gridMeter.measure].
func (g grid) at(point int) Automorphism {
	f := g.identity
	f.Weights, f.Density = g.weights[point%len(g.weights)], g.densities[point/len(g.weights)]
	return f
}

// images returns a clip under all points of the grid.
func (g grid) images(clip Prototype, atlas Atlas, d Distance) images {
	var all images
	for w := range g.weights {
		all.transitions = append(all.transitions, d.prepare(g.at(w).transitions(clip.Transitions)))
	}
	for c := range g.densities {
		all.means = append(all.means, g.at(c*len(g.weights)).means(clip.Means, atlas))
	}
	return all
}

// searchGrid returns the automorphism under which the nearest neighbour is
// right most often across the folds (§4). A tie goes to the milder stretch.
func (s Settings) searchGrid(ctx context.Context, folds []split) (Automorphism, error) {
	g := s.grid()
	right, err := s.validate(ctx, g, folds)
	return g.at(slices.Index(right, slices.Max(right))), err
}

// validate counts, for each grid point, the validation clips that it classifies correctly.
func (s Settings) validate(ctx context.Context, g grid, folds []split) ([]int, error) {
	var mutex sync.Mutex
	right := make([]int, g.size())
	for _, fold := range folds {
		training := make([]images, len(fold.training))
		for i, clip := range fold.training {
			training[i] = g.images(clip, fold.pullback.Atlas, s.Distance)
		}
		if err := model.Parallel(ctx, len(fold.validation), func(v int) error {
			query, r := g.images(fold.validation[v], fold.pullback.Atlas, s.Distance), newGridMeter(s.Distance, s.States, fold.variance)
			same := slices.Repeat([]float64{math.Inf(1)}, g.size())
			other := slices.Clone(same)
			for i, clip := range training {
				nearest := other
				if fold.training[i].Class == fold.validation[v].Class {
					nearest = same
				}
				for point, distance := range r.measure(query, clip)[:len(nearest)] {
					if distance < nearest[point] {
						nearest[point] = distance
					}
				}
			}
			mutex.Lock()
			defer mutex.Unlock()
			for point := range right {
				if same[point] < other[point] {
					right[point]++
				}
			}
			return nil
		}); err != nil {
			return right, err
		}
	}
	return right, nil
}
