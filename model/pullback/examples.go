package pullback

import (
	"context"
	"math"
	"slices"

	"github.com/kinetrace/kinetrace/kernel"
	"github.com/kinetrace/kinetrace/model"
)

// example is a window that is learned from.
type example struct {
	clip, class, fold int
	mirrored          bool
	// motion is how much it counts among its clip's: more with more trajectories.
	motion float64
}

// examples are windows, with their vectors under one embedding.
type examples struct {
	embedding    Embedding
	windows      []example
	shown, order []float32 // the two halves of each vector
}

// quotas shares a number of windows out: evenly among the classes, as far as
// each has windows that differ, and among a class's clips by the root of their length.
func quotas(set *model.Set, budget int) []int {
	// Neighbouring windows share most of their slices.
	useful := func(c model.Clip) int { return max((c.Length+1)/2, min(c.Length, 6)) }
	offered, weights := make([]int, set.Classes), make([]float64, set.Classes)
	for _, c := range set.Clips {
		offered[c.Class] += useful(c)
		weights[c.Class] += math.Sqrt(float64(c.Length))
	}
	share := 0
	for k, offer := range slices.Sorted(slices.Values(offered)) {
		share = max(budget/(set.Classes-k), set.Folds)
		if offer >= share {
			break
		}
		budget -= offer
	}
	quota, owed := make([]int, len(set.Clips)), make([]float64, set.Classes*set.Folds)
	for i, c := range set.Clips {
		quota[i] = useful(c)
		if offered[c.Class] > share {
			// Rounding up first gives each fold a window of each class that it has.
			due := &owed[c.Class*set.Folds+c.Fold]
			*due += float64(share) * math.Sqrt(float64(c.Length)) / weights[c.Class]
			quota[i] = min(quota[i], int(math.Ceil(*due)))
			*due -= float64(quota[i])
		}
	}
	return quota
}

// embedAll returns about budget windows under each embedding and, if asked, as
// many mirror images after them.
func embedAll(ctx context.Context, set *model.Set, budget int, mirror bool, embeddings []Embedding) ([]*examples, error) {
	type job struct {
		example
		first, count int // among the windows
	}
	var jobs []job
	var windows []example
	for _, mirrored := range []bool{false, true} {
		for i, count := range quotas(set, budget) {
			if count > 0 && (mirror || !mirrored) {
				w := example{i, set.Clips[i].Class, set.Clips[i].Fold, mirrored, 0}
				jobs, windows = append(jobs, job{w, len(windows), count}), append(windows, slices.Repeat([]example{w}, count)...)
			}
		}
	}
	dim, all := embeddings[0].dim(), make([]*examples, len(embeddings))
	for k, e := range embeddings {
		all[k] = &examples{e, windows, make([]float32, len(windows)*dim), make([]float32, len(windows)*dim)}
	}
	// A job takes a run of clips, so that embedders are made only a few times.
	const run = 16
	return all, model.Parallel(ctx, (len(jobs)+run-1)/run, func(r int) error {
		vector, embedders := make([]float32, 2*dim), make([]*embedder, len(embeddings))
		for k, e := range embeddings {
			embedders[k] = newEmbedder(e)
		}
		for _, j := range jobs[r*run : min((r+1)*run, len(jobs))] {
			clip, err := set.Load(j.clip, j.mirrored)
			if err != nil {
				return err
			}
			ends := spread(clip, set.Clips[j.clip].Lead, j.count, j.mirrored)
			for k, end := range ends {
				trajectories := 1
				for _, s := range clip[max(0, end+1-model.WindowSlices) : end+1] {
					trajectories += s.Trajectories
				}
				windows[j.first+k].motion = float64(trajectories)
			}
			for k, e := range embedders {
				e.Reset()
				for t, next := max(0, ends[0]-2*e.Horizon), 0; next < len(ends); t++ {
					e.Push(&clip[t])
					e.rolling.Refit()
					for ; next < len(ends) && ends[next] == t; next++ {
						e.embed(vector)
						copy(all[k].shown[(j.first+next)*dim:], vector[:dim])
						copy(all[k].order[(j.first+next)*dim:], vector[dim:])
					}
				}
			}
		}
		return nil
	})
}

// spread picks the last slices of n windows evenly from a clip's own moving
// slices. The picks for a mirror image lie between the others.
func spread(clip []model.Slice, lead, n int, mirrored bool) []int {
	var moving []int
	for t := lead; t < len(clip); t++ {
		if clip[t].Trajectories > 0 {
			moving = append(moving, t)
		}
	}
	if moving == nil {
		moving = []int{len(clip) - 1}
	}
	ends, quarters := make([]int, n), 1
	if mirrored {
		quarters = 3
	}
	for i := range ends {
		ends[i] = moving[(4*i+quarters)*len(moving)/(4*n)]
	}
	return ends
}

// gram returns the dot products of the rows of x: only those at and below the diagonal.
func gram(ctx context.Context, x []float32, dim int) ([]float32, error) {
	const band = 96
	n := len(x) / dim
	products := make([]float32, n*n)
	return products, model.Parallel(ctx, (n+band-1)/band, func(b int) error {
		first, last := b*band, min((b+1)*band, n)
		part := make([]float32, (last-first)*last)
		kernel.Dots(part, x[first*dim:last*dim], x[:last*dim], dim)
		for i := first; i < last; i++ {
			copy(products[i*n:], part[(i-first)*last:][:last])
		}
		return nil
	})
}
