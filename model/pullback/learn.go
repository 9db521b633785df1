package pullback

import (
	"context"
	"fmt"

	"github.com/kinetrace/kinetrace/model"
)

// The final regression uses windowsAClip windows per clip, mirror images included, but
// at least leastWindows and at most mostWindows. Its time grows with the cube of their
// number.
const windowsAClip, leastWindows, mostWindows = 3, 2200, 5000

// Learn implements [model.Method].
func (s Settings) Learn(ctx context.Context, set *model.Set) (*model.Learned, error) {
	if err := s.Check(); err != nil {
		return nil, err
	}
	originals := *set
	originals.Variants = nil
	best, err := s.search(ctx, &originals)
	if err != nil {
		return nil, err
	}
	budget := max(leastWindows, min(windowsAClip*len(set.Clips), mostWindows))
	if len(set.Variants) > 0 { // they get as many windows again
		budget = min(budget, mostWindows/2)
	}
	if s.Windows > 0 {
		budget = min(budget, s.Windows)
	}
	if best.mirror {
		budget /= 2
	}
	regressions, err := newRegressions(ctx, set, budget, best.mirror, best.embedding)
	if err != nil {
		return nil, err
	}
	learned, err := learnEachFold(ctx, set, func(fold int) (*Classifier, error) { return regressions[0].classifier(best.options, fold, set.Seed) })
	learned.Choices = []model.Choice{
		{Name: "horizon", Value: fmt.Sprintf("%.1f s", float64(best.embedding.Horizon)*model.SliceSeconds)},
		{Name: "rho", Value: fmt.Sprint(best.embedding.Rho)},
		{Name: "order", Value: fmt.Sprint(best.order)},
		{Name: "ridge", Value: fmt.Sprint(best.ridge)},
		Mirrored(best.mirror),
	}
	return learned, err
}

// Mirrored is the choice that records whether mirror images were learned.
func Mirrored(mirror bool) model.Choice {
	return model.Choice{Name: "mirror", Value: fmt.Sprint(mirror)}
}

// learnEachFold calls learn with each fold to hold out. Fold number set.Folds has no
// examples, so the classifier that holds it out learns from all.
func learnEachFold(ctx context.Context, set *model.Set, learn func(heldOut int) (*Classifier, error)) (*model.Learned, error) {
	classifiers := make([]model.Classifier, set.Folds+1)
	err := model.Parallel(ctx, len(classifiers), func(i int) (err error) {
		fold := set.Folds - i
		classifiers[fold], err = learn(fold)
		return err
	})
	return &model.Learned{Classifier: classifiers[set.Folds], HeldOut: classifiers[:set.Folds]}, err
}
