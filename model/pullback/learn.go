package pullback

import (
	"context"
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/stat"

	"github.com/kinetrace/kinetrace/model"
)

const (
	// searchWindows is the number of windows on which settings are compared.
	searchWindows = 700
	// The final regression takes windowsAClip, mirror images included, within
	// limits: its time grows with the cube of their number.
	windowsAClip, leastWindows, mostWindows = 3, 2200, 5000
)

// Learn implements [model.Method].
func (s Settings) Learn(ctx context.Context, set *model.Set) (*model.Learned, error) {
	if err := s.Check(); err != nil {
		return nil, err
	}
	best, err := s.search(ctx, set)
	if err != nil {
		return nil, err
	}
	budget := max(leastWindows, min(windowsAClip*len(set.Clips), mostWindows))
	if best.mirror {
		budget /= 2
	}
	all, err := embedAll(ctx, set, budget, best.mirror, []Embedding{best.embedding})
	if err != nil {
		return nil, err
	}
	r, err := newRegression(ctx, all[0], set.Classes)
	if err != nil {
		return nil, err
	}
	// No example is in the fold after the last, so that one learns from all.
	classifiers := make([]model.Classifier, set.Folds+1)
	err = model.Parallel(ctx, len(classifiers), func(i int) (err error) {
		fold := set.Folds - i
		classifiers[fold], err = r.classifier(best.options, fold, set.Seed)
		return err
	})
	return &model.Learned{Classifier: classifiers[set.Folds], HeldOut: classifiers[:set.Folds], Choices: []model.Choice{
		{Name: "horizon", Value: fmt.Sprintf("%.1f s", float64(best.embedding.Horizon)*model.SliceSeconds)},
		{Name: "rho", Value: fmt.Sprint(best.embedding.Rho)},
		{Name: "order", Value: fmt.Sprint(best.order)},
		{Name: "ridge", Value: fmt.Sprint(best.ridge)},
		{Name: "mirror", Value: fmt.Sprint(best.mirror)},
	}}, err
}

// trial is a choice of settings, with its loss on each held-out clip.
type trial struct {
	embedding Embedding
	options
	losses []float64
}

// search tries the settings' alternatives one after the other.
func (s Settings) search(ctx context.Context, set *model.Set) (trial, error) {
	first := observed(set.Shape)
	first.States, first.Horizon, first.Rho = s.States, s.Horizons[0], s.Rhos[0]
	embeddings := []Embedding{first}
	for _, horizon := range s.Horizons[1:] {
		embeddings = append(embeddings, first)
		embeddings[len(embeddings)-1].Horizon = horizon
	}
	for _, rho := range s.Rhos[1:] {
		embeddings = append(embeddings, first)
		embeddings[len(embeddings)-1].Rho = rho
	}
	all, err := embedAll(ctx, set, searchWindows, false, embeddings)
	if err != nil {
		return trial{}, err
	}
	var best trial
	try := func(r *regression, o options) {
		if err != nil {
			return
		}
		t := trial{embedding: r.embedding, options: o}
		if t.losses, err = r.validate(ctx, set, o); err == nil && (best.losses == nil || t.beats(best)) {
			best = t
		}
	}
	prepare := func(x *examples) (r *regression) {
		if err == nil {
			r, err = newRegression(ctx, x, set.Classes)
		}
		return r
	}
	// Order shows only over a horizon that is long enough, so they are tried together.
	for _, x := range all {
		r := prepare(x)
		for _, order := range s.Orders {
			try(r, options{order: order, ridge: s.Ridges[0]})
		}
	}
	if err == nil {
		all, err = embedAll(ctx, set, searchWindows*2/3, slices.Contains(s.Mirrors, true), []Embedding{best.embedding})
	}
	if err != nil {
		return trial{}, err
	}
	r, o := prepare(all[0]), best.options
	best.losses = nil
	for _, o.mirror = range s.Mirrors {
		try(r, o)
	}
	o = best.options
	for _, o.ridge = range s.Ridges[1:] {
		try(r, o)
	}
	return best, err
}

// beats reports whether t's loss is lower than another's by well over its
// standard error. A longer horizon must gain more, since it is slower to let go
// of one action for the next, which trimmed clips cannot show.
func (t trial) beats(other trial) bool {
	const doublingCost = 1.15
	cost := math.Pow(doublingCost, max(0, math.Log2(float64(t.embedding.Horizon)/float64(other.embedding.Horizon))))
	gains := make([]float64, len(t.losses))
	for i, loss := range t.losses {
		gains[i] = other.losses[i] - cost*loss
	}
	mean, deviation := stat.MeanStdDev(gains, nil)
	// Where nearly every window is right, a trifling gain can be a sure one.
	const leastGain = 0.005
	// With few clips, each fold lacks a large share of them, and misleads.
	clips := float64(len(gains))
	return mean > max(leastGain, (1.5+40/clips)*deviation/math.Sqrt(clips))
}

// validate returns the Brier score of each clip that has examples, when held
// out, at the best temperature. Each class weighs the same.
func (r *regression) validate(ctx context.Context, set *model.Set, o options) ([]float64, error) {
	var scored []model.Scored
	for _, w := range r.windows {
		if !w.mirrored {
			scored = append(scored, model.Scored{Clip: w.clip, Class: w.class, Evidence: make([]float64, r.classes)})
		}
	}
	err := model.Parallel(ctx, set.Folds, func(fold int) error {
		s, err := r.solve(o, fold)
		for i := 0; err == nil && i < len(scored); i++ {
			if r.windows[i].fold == fold {
				r.evidence(scored[i].Evidence, s, o, i)
			}
		}
		return err
	})
	if err != nil {
		return nil, err
	}
	temperature, weights := model.FitTemperature(scored), model.Balance(scored)
	var losses []float64
	for i, s := range scored {
		if i == 0 || s.Clip != scored[i-1].Clip {
			losses = append(losses, 0)
		}
		model.Softmax(s.Evidence, s.Evidence, temperature)
		s.Evidence[s.Class]--
		for _, miss := range s.Evidence {
			losses[len(losses)-1] += weights[i] * miss * miss
		}
	}
	for i := range losses {
		losses[i] *= float64(len(losses))
	}
	return losses, nil
}
