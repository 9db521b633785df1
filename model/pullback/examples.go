package pullback

import (
	"context"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/kinetrace/kinetrace/model"
)

// example is a window that is used for training.
type example struct {
	clip, class, fold int
	mirrored          bool
	// motion is its weight among the windows of its clip, which grows with the number of
	// its trajectories.
	motion float64
}

// examples are windows, with their vectors under one embedding.
type examples struct {
	embedding      Embedding
	windows        []example
	content, order []float32 // the two parts of each vector
}

// vector returns the two parts of a window's vector.
func (x *examples) vector(i int) (content, order []float32) {
	dim, orderDim := x.embedding.dim(), x.embedding.orderDim()
	return x.content[i*dim:][:dim], x.order[i*orderDim:][:orderDim]
}

// outside lists the windows that are not in a fold, with or without the mirror images.
func (x *examples) outside(fold int, mirror bool) (rows []int) {
	for i, w := range x.windows {
		if w.fold != fold && (mirror || !w.mirrored) {
			rows = append(rows, i)
		}
	}
	return rows
}

// shares returns each of these windows' share of its class, in which each clip has the same
// total, and the number of their clips.
func (x *examples) shares(rows []int) (shares []float64, clips float64) {
	perClip, perClass := map[int]float64{}, map[int]float64{}
	for _, i := range rows {
		w := x.windows[i]
		if perClip[w.clip] == 0 {
			perClass[w.class]++
		}
		perClip[w.clip] += w.motion
	}
	for _, i := range rows {
		w := x.windows[i]
		shares = append(shares, w.motion/perClip[w.clip]/perClass[w.class])
	}
	return shares, float64(len(perClip))
}

// quotas divides a budget of windows among the clips. Each class gets the same number,
// unless it has too few distinct windows. Within a class, a clip's share is proportional
// to the square root of its length.
func quotas(set *model.Set, clips []model.TrainingClip, budget int) []int {
	// Neighbouring windows share most of their slices, so a long clip offers only every
	// second one.
	useful := func(c model.TrainingClip) int { return max((c.Length+1)/2, min(c.Length, 6)) }
	offered, weights := make([]int, set.Classes), make([]float64, set.Classes)
	for _, c := range clips {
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
	quota, owed := make([]int, len(clips)), make([]float64, set.Classes*set.Folds)
	for i, c := range clips {
		quota[i] = useful(c)
		if offered[c.Class] > share {
			// Round up and carry the difference, so that each fold gets a window of each class
			// that it has.
			due := &owed[c.Class*set.Folds+c.Fold]
			*due += float64(share) * math.Sqrt(float64(c.Length)) / weights[c.Class]
			quota[i] = min(quota[i], int(math.Ceil(*due)))
			*due -= float64(quota[i])
		}
	}
	return quota
}

// pick lists the windows that are taken from one clip, or from its mirror image.
type pick struct {
	clip     int
	mirrored bool
	// ends holds the last slice of each window. first is the index of the pick's first
	// window in the list of all windows.
	ends  []int
	first int
}

// pickWindows returns about budget windows and, if asked, as many mirror images after them.
// If the set has variants, as many windows again come from those.
func pickWindows(set *model.Set, budget int, mirror bool) (picks []pick, windows []example) {
	// add takes windows from a clip or a variant, and counts them for the clip original.
	add := func(index, original int, clip model.TrainingClip, count int, mirrored bool) {
		if count == 0 {
			return
		}
		trajectories := set.Trajectories(index)
		ends := spread(trajectories, clip.Lead, count, mirrored)
		picks = append(picks, pick{index, mirrored, ends, len(windows)})
		for _, end := range ends {
			motion := 1
			for _, n := range trajectories[max(0, end+1-model.WindowSlices) : end+1] {
				motion += n
			}
			windows = append(windows, example{original, clip.Class, clip.Fold, mirrored, float64(motion)})
		}
	}
	for _, mirrored := range []bool{false, true} {
		for i, count := range quotas(set, set.Clips, budget) {
			if mirror || !mirrored {
				add(i, i, set.Clips[i], count, mirrored)
			}
		}
	}
	var variants []model.TrainingClip
	for _, v := range set.Variants {
		variants = append(variants, v.TrainingClip)
	}
	// Half the variants are mirrored. Taking every second one could give them all one
	// direction, since people often go to and fro.
	random := rand.New(rand.NewPCG(set.Seed, 0))
	for i, count := range quotas(set, variants, len(windows)) {
		add(len(set.Clips)+i, set.Variants[i].Of, variants[i], count, mirror && random.IntN(2) == 1)
	}
	return picks, windows
}

// start is the slice at which to start an HMM of this horizon, so that it has settled by
// the first window.
func (p pick) start(horizon int) int { return max(0, p.ends[0]-2*horizon) }

// maxVectorBytes bounds the memory of the examples. With the default vocabulary they take at most 0.13 GiB.
const maxVectorBytes = 4 << 30

// embedAll returns the windows of [pickWindows] under each embedding. Their vectors must be
// equally long.
func embedAll(ctx context.Context, set *model.Set, budget int, mirror bool, embeddings []Embedding) ([]*examples, error) {
	picks, windows := pickWindows(set, budget, mirror)
	dim, orderDim, all, longest := embeddings[0].dim(), embeddings[0].orderDim(), make([]*examples, len(embeddings)), 0
	if size := int64(len(embeddings)*len(windows)) * int64(dim+orderDim) * 4; size > maxVectorBytes {
		return nil, fmt.Errorf("learning would take %.1f GiB of vectors, over the limit of %d: use fewer words or components",
			float64(size)/(1<<30), maxVectorBytes>>30)
	}
	for k, e := range embeddings {
		all[k] = &examples{e, windows, make([]float32, len(windows)*dim), make([]float32, len(windows)*orderDim)}
		longest = max(longest, e.Horizon)
	}
	// Each job takes several clips, so that few embedders have to be allocated.
	const runClips = 8
	runs := slices.Collect(slices.Chunk(picks, runClips))
	return all, model.Parallel(ctx, len(runs), func(r int) error {
		embedders := make([]*embedder, len(embeddings))
		for k, e := range embeddings {
			embedders[k] = newEmbedder(e)
		}
		for _, p := range runs[r] {
			for _, e := range embedders {
				e.Reset()
			}
			t := p.start(longest)
			err := set.Read(p.clip, t, slices.Max(p.ends)+1, p.mirrored, func(s *model.Slice) {
				for k, e := range embedders {
					if t >= p.start(e.Horizon) {
						e.Push(s)
						e.rolling.Refit()
					}
					for i, end := range p.ends {
						if end == t {
							e.embed(all[k].vector(p.first + i))
						}
					}
				}
				t++
			})
			if err != nil {
				return err
			}
		}
		return nil
	})
}

// spread picks n windows evenly from a clip's own slices that have motion, and returns
// the last slice of each. The picks for a mirror image lie between those for the
// original.
func spread(trajectories []int, lead, n int, mirrored bool) []int {
	var moving []int
	for t := lead; t < len(trajectories); t++ {
		if trajectories[t] > 0 {
			moving = append(moving, t)
		}
	}
	if moving == nil {
		moving = []int{len(trajectories) - 1}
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
