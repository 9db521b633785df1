package pullback

import (
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/stat"

	"github.com/kinetrace/kinetrace/model"
)

// searchWindows is the number of windows on which settings are compared.
const searchWindows = 700

// choice has a value from each list of the settings.
type choice struct {
	embedding Embedding
	options
}

// trial is one choice of settings, with the examples of its embedding. After validation,
// losses holds its loss on each held-out clip.
type trial struct {
	*regression
	options
	losses []float64
}

// search tries the settings' alternatives one after the other.
func (s Settings) search(ctx context.Context, set *model.Set) (choice, error) {
	best, err := s.searchEmbeddings(ctx, set)
	if err != nil || len(s.Mirrors)*len(s.Ridges) == 1 {
		best.mirror = s.Mirrors[0]
		return best, err
	}
	regressions, err := newRegressions(ctx, set, searchWindows*2/3, slices.Contains(s.Mirrors, true), best.embedding)
	if err != nil {
		return choice{}, err
	}
	var trials []trial
	for _, mirror := range s.Mirrors {
		trials = append(trials, trial{regression: regressions[0], options: options{best.order, best.ridge, mirror}})
	}
	winner, err := bestOf(ctx, set, trials)
	if err != nil {
		return choice{}, err
	}
	trials = []trial{winner}
	for _, ridge := range s.Ridges[1:] {
		trials = append(trials, trial{regression: regressions[0], options: options{best.order, ridge, winner.mirror}})
	}
	winner, err = bestOf(ctx, set, trials)
	return choice{best.embedding, winner.options}, err
}

// searchEmbeddings chooses the horizon or rho, together with the weight of order. Order
// is visible only over a long enough horizon, so they cannot be chosen separately.
func (s Settings) searchEmbeddings(ctx context.Context, set *model.Set) (choice, error) {
	first := observed(set.Shape)
	first.States, first.Horizon, first.Rho, first.Tuning = s.States, s.Horizons[0], s.Rhos[0], DefaultTuning()
	axes, err := learnAxes(ctx, set, first, slices.Contains(s.Mirrors, true))
	if err != nil {
		return choice{}, err
	}
	embedding := func(horizon int, rho float64) Embedding {
		e := first
		e.Horizon, e.Rho, e.Axes = horizon, rho, axes
		return e
	}
	var embeddings []Embedding
	for _, horizon := range s.Horizons {
		embeddings = append(embeddings, embedding(horizon, s.Rhos[0]))
	}
	for _, rho := range s.Rhos[1:] {
		embeddings = append(embeddings, embedding(s.Horizons[0], rho))
	}
	if len(embeddings)*len(s.Orders) == 1 {
		return choice{embeddings[0], options{order: s.Orders[0], ridge: s.Ridges[0]}}, nil
	}
	regressions, err := newRegressions(ctx, set, searchWindows, false, embeddings...)
	if err != nil {
		return choice{}, err
	}
	var trials []trial
	for _, r := range regressions {
		for _, order := range s.Orders {
			trials = append(trials, trial{regression: r, options: options{order: order, ridge: s.Ridges[0]}})
		}
	}
	winner, err := bestOf(ctx, set, trials)
	return choice{winner.embedding, winner.options}, err
}

// bestOf validates the trials that are new, and keeps the first unless a later one beats it.
func bestOf(ctx context.Context, set *model.Set, trials []trial) (trial, error) {
	err := model.Parallel(ctx, len(trials), func(i int) (err error) {
		if t := &trials[i]; t.losses == nil {
			t.losses, err = t.validate(ctx, set, t.options)
		}
		return err
	})
	best := trials[0]
	for _, t := range trials[1:] {
		if err == nil && t.beats(best) {
			best = t
		}
	}
	return best, err
}

// beats reports whether t's loss is lower than another's by well over its standard
// error. A longer horizon must gain more, because it reacts more slowly when one action
// follows another. Trimmed clips cannot show that cost.
func (t trial) beats(other trial) bool {
	const doublingCost = 1.15
	cost := math.Pow(doublingCost, max(0, math.Log2(float64(t.embedding.Horizon)/float64(other.embedding.Horizon))))
	gains := make([]float64, len(t.losses))
	for i, loss := range t.losses {
		gains[i] = other.losses[i] - cost*loss
	}
	mean, deviation := stat.MeanStdDev(gains, nil)
	// Where nearly every window is right, even a negligible gain can be statistically
	// significant.
	const leastGain = 0.005
	// With few clips, ask for more standard errors: each fold then leaves out much of the
	// data, and its result is unreliable.
	clips := float64(len(gains))
	return mean > max(leastGain, (1.5+40/clips)*deviation/math.Sqrt(clips))
}

// validate returns the held-out Brier score (the squared error of the probabilities) of
// each clip that has examples, at the best temperature. Each class has the same total
// weight.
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
