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

// candidate is a pair of settings with its record in validation.
type candidate struct {
	rho, cost float64
	right     int
	// leads sums the true class's lead over its best rival, held within -1 and
	// 1. It breaks ties, which are the rule on a small set.
	leads float64
}

// choose returns the rho and the cost with the best cross-validated accuracy.
// Each fold's classifier has its HMMs.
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

// validate adds one fold to the record of each candidate. Those with the same
// rho stand together, in the order of the costs.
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

// lead is a class's evidence less the highest of the others. It overwrites the evidence.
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
