package evaluate

import (
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/kinetrace/kinetrace/internal/training/train"
	"github.com/kinetrace/kinetrace/model/papers/generative"
	"github.com/kinetrace/kinetrace/model/papers/manifold"
)

// Method is one line of a comparison.
type Method struct {
	Name     string
	Settings train.Settings
	// Base measures the distance before the pullback, not the learned one.
	Base bool
}

// Methods returns the default method and its ablations, then the methods of the first and the
// second paper, optionally with their further variants. The first paper's methods use only the seed
// from the user's settings.
func Methods(user, firstPaper train.Settings, variants bool) []Method {
	firstPaper.Seed = user.Seed
	return slices.Concat(ablations(user), paperMethods(firstPaper, variants), generativeMethods(user, variants))
}

func ablations(s train.Settings) []Method {
	s.Method = "pullback"
	pooled := s
	// With one state there is no order of states, so there is no weight for order to choose.
	pooled.Pullback.States, pooled.Pullback.Orders = 1, []float64{0}
	counts := pooled
	counts.Pullback.Rhos = []float64{0.5}
	counts.Vocabulary.Words, counts.Vocabulary.Components, counts.Vocabulary.Residuals = 256, 0, false
	return []Method{
		{Name: "default", Settings: s}, {Name: "default-base", Settings: s, Base: true},
		{Name: "default-pooled", Settings: pooled}, {Name: "pooled-counts", Settings: counts},
	}
}

func paperMethods(exact train.Settings, variants bool) []Method {
	var methods []Method
	add := func(name string, distance manifold.Distance, objective manifold.Objective, stretch manifold.Stretch) {
		s := exact
		s.Paper.Distance, s.Paper.Objective, s.Paper.Stretch = distance, objective, stretch
		methods = append(methods, Method{Name: "paper-" + strings.ReplaceAll(name, "_", "-"), Settings: s})
	}
	p := exact.Paper
	// The base distance is trained on its own, so that its events have their own thresholds.
	add("base", p.Distance, manifold.None, p.Stretch)
	add("grid", p.Distance, p.Objective, p.Stretch)
	if !variants {
		return methods
	}
	for _, distance := range []manifold.Distance{manifold.KullbackLeibler, manifold.Bhattacharyya} {
		add("base-"+string(distance), distance, manifold.None, p.Stretch)
		add("grid-"+string(distance), distance, p.Objective, p.Stretch)
	}
	add("grid-nonlinear", p.Distance, p.Objective, manifold.Nonlinear)
	for _, objective := range []manifold.Objective{manifold.Supervised, manifold.SemiSupervised, manifold.InverseVolume} {
		add(string(objective), p.Distance, objective, p.Stretch)
	}
	return methods
}

func generativeMethods(s train.Settings, variants bool) []Method {
	maps := []generative.Normalization{generative.Linear, generative.Power}
	if variants {
		maps = append(maps, generative.Logarithm, generative.Logistic)
	}
	// The paper classifies the whole picture, not each actor, and by motion alone.
	s.Method, s.Actors, s.Posture = "generative", "off", "off"
	var methods []Method
	for _, embedding := range []generative.Embedding{generative.Fisher, generative.State, generative.Marginalized, generative.Transition} {
		for _, normalization := range maps {
			s.Generative.Embedding, s.Generative.Normalization = embedding, normalization
			methods = append(methods, Method{Name: fmt.Sprintf("%s-%s", embedding, normalization), Settings: s})
		}
	}
	return methods
}

// Pick returns the methods whose names match any of the patterns, as in [path.Match], or all
// methods if there is no pattern. A pattern that matches no method is an error.
func Pick(methods []Method, patterns []string) ([]Method, error) {
	if len(patterns) == 0 {
		return methods, nil
	}
	matches := func(pattern string, m Method) bool {
		ok, err := path.Match(strings.TrimSpace(pattern), m.Name)
		return ok && err == nil
	}
	for _, pattern := range patterns {
		if !slices.ContainsFunc(methods, func(m Method) bool { return matches(pattern, m) }) {
			var names []string
			for _, m := range methods {
				names = append(names, m.Name)
			}
			return nil, fmt.Errorf("%q is none of %s", pattern, strings.Join(names, ", "))
		}
	}
	return slices.DeleteFunc(slices.Clone(methods), func(m Method) bool {
		return !slices.ContainsFunc(patterns, func(pattern string) bool { return matches(pattern, m) })
	}), nil
}
