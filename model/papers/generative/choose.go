package generative

import (
	"cmp"
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/kinetrace/kinetrace/model"
)

// searchValues bounds the values in the embeddings that validation works on,
// since it normalises them anew for each fold and rho.
const searchValues = 8 << 20

// candidate is a value of rho and a cost, with their results in validation.
type candidate struct {
	rho, cost float64
	right     int
	// leads is the sum, over the clips, of the true class's evidence minus the best other
	// class's, each clamped to -1 to 1. It breaks ties in accuracy, which are common on a
	// small set.
	leads float64
}

// choose returns the rho and the cost with the best cross-validated accuracy. Each
// fold's classifier must already have its HMMs.
func (l *learner) choose(ctx context.Context, folds []Classifier) (rho, cost float64, err error) {
	rhos, costs := l.Rhos, slices.Sorted(slices.Values(l.Costs))
	if !l.Normalization.hasRho() {
		rhos = rhos[:1]
	}
	var candidates []candidate
	for _, rho := range rhos {
		for _, cost := range costs {
			candidates = append(candidates, candidate{rho: rho, cost: cost})
		}
	}
	for fold := 0; fold < len(folds) && len(candidates) > 1; fold++ {
		if err := l.validate(ctx, folds[fold], fold, candidates, costs); err != nil {
			return 0, 0, err
		}
	}
	best := slices.MaxFunc(candidates, func(a, b candidate) int {
		return cmp.Or(cmp.Compare(a.right, b.right), cmp.Compare(a.leads, b.leads))
	})
	return best.rho, best.cost, nil
}

// validate adds the results on one fold to each candidate. Candidates with the same rho
// must be adjacent, in the order of the costs.
func (l *learner) validate(ctx context.Context, c Classifier, fold int, candidates []candidate, costs []float64) error {
	training, validation := l.sample.First(searchValues / l.embeddingValues()).Split(fold)
	rows, err := l.embed(ctx, &c, slices.Concat(training, validation))
	if err != nil {
		return err
	}
	dim := c.dim()
	taught, heldOut := rows[:len(training)*dim], rows[len(training)*dim:]
	for group := range slices.Chunk(candidates, len(costs)) {
		trained, err := l.fitMachines(ctx, c, slices.Clone(taught), training, group[0].rho, costs)
		if err != nil {
			return err
		}
		leads := make([]float64, len(validation)*len(costs))
		if err := model.Parallel(ctx, len(validation), func(v int) error {
			point, evidence := make([]float32, dim), make([]float64, l.set.Classes)
			trained[0].Normalizer.apply(point, heldOut[v*dim:(v+1)*dim])
			for i := range trained {
				trained[i].weigh(evidence, point)
				leads[v*len(costs)+i] = lead(evidence, l.sample.Clips[validation[v]].Class)
			}
			return nil
		}); err != nil {
			return err
		}
		for i, lead := range leads {
			group[i%len(costs)].record(lead)
		}
	}
	return nil
}

// lead is a class's evidence minus the highest evidence of the others. It overwrites the
// evidence.
func lead(evidence []float64, class int) float64 {
	own := evidence[class]
	evidence[class] = math.Inf(-1)
	return own - floats.Max(evidence)
}

func (c *candidate) record(lead float64) {
	if lead > 0 {
		c.right++
	}
	c.leads += min(max(lead, -1), 1)
}
