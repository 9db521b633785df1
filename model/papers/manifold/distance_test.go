package manifold

import (
	"math"
	"testing"

	"pgregory.net/rapid"

	"github.com/kinetrace/kinetrace/model/modeltest"
)

var distances = []Distance{Frobenius, KullbackLeibler, Bhattacharyya}

// drawPrototype draws from so few means that states often share one, and matchings tie.
func drawPrototype(t *rapid.T, states int) Prototype {
	p := Prototype{Means: rapid.SliceOfN(rapid.SampledFrom([]float32{0, 0.3, 1}), 2*states, 2*states).Draw(t, "means")}
	for range states {
		p.Transitions = append(p.Transitions, drawSimplex(t, states, 0)...)
	}
	return p
}

func between(d Distance, states int, a, b Prototype) []float64 {
	return newGridMeter(d, states, 0.5).measure(d.single(a), d.single(b))
}

func TestTheDistancesOnAnExample(t *testing.T) {
	// The states match crosswise: ‖C - C'‖² = 9 + 16, and one row of A differs.
	a := Prototype{Transitions: []float64{0.5, 0.5, 0.1, 0.9}, Means: []float32{0, 100}}
	b := Prototype{Transitions: []float64{0.9, 0.1, 0.2, 0.8}, Means: []float32{104, 3}}
	divergences := 0.5*math.Log(0.5/0.8) + 0.5*math.Log(0.5/0.2) + 0.8*math.Log(0.8/0.5) + 0.2*math.Log(0.2/0.5)
	for d, want := range map[Distance]float64{
		Frobenius:       math.Sqrt(0.18) + 5,
		KullbackLeibler: (divergences/2 + 25) / 2,
		Bhattacharyya:   25.0 / 4 / 2,
	} {
		modeltest.Near(t, string(d), between(d, 2, a, b), []float64{want}, 1e-9)
	}
}

func TestDistancesAreSymmetricAndIgnoreTheNumberingOfStates(t *testing.T) {
	atlas := Atlas{{Mean: []float64{0.2, 0.1}, Precision: []float64{1, 0, 0, 2}, Depth: 0.5}}
	rapid.Check(t, func(t *rapid.T) {
		d, n := rapid.SampledFrom(distances).Draw(t, "distance"), rapid.IntRange(2, 4).Draw(t, "states")
		a, b := drawPrototype(t, n), drawPrototype(t, n)
		renumbered := a.renumbered(rapid.Permutation([]int{0, 1, 2, 3}[:n]).Draw(t, "order"))
		f := Automorphism{
			Stretch: stretches.Draw(t, "stretch"), Weights: drawSimplex(t, n, 0),
			Columns: rapid.IntRange(1, n).Draw(t, "columns"), Density: rapid.Float64Range(0, 1).Draw(t, "density"),
		}
		for name, image := range map[string]func(Prototype) Prototype{
			"base":     func(p Prototype) Prototype { return p },
			"pullback": func(p Prototype) Prototype { return f.apply(p.canonical(n), atlas) },
		} {
			want := between(d, n, image(a), image(b))
			modeltest.Near(t, name+", swapped", between(d, n, image(b), image(a)), want, 1e-9)
			modeltest.Near(t, name+", renumbered", between(d, n, image(renumbered), image(b)), want, 1e-9)
			modeltest.Near(t, name+", to itself", between(d, n, image(renumbered), image(a)), []float64{0}, 1e-9)
		}
	})
}

func TestTheFactoredGridEqualsEachPointAlone(t *testing.T) {
	atlas := Atlas{{Mean: []float64{0.2, 0.1}, Precision: []float64{1, 0, 0, 2}, Depth: 0.5}}
	s := Default()
	s.SimplexBins, s.DensitySamples = 3, 4
	g := s.grid()
	rapid.Check(t, func(t *rapid.T) {
		d, a, b := rapid.SampledFrom(distances).Draw(t, "distance"), drawPrototype(t, 3), drawPrototype(t, 3)
		var want []float64
		for point := range g.size() {
			want = append(want, between(d, 3, g.at(point).apply(a, atlas), g.at(point).apply(b, atlas))...)
		}
		modeltest.Near(t, "distances", newGridMeter(d, 3, 0.5).measure(g.images(a, atlas, d), g.images(b, atlas, d)), want, 0)
	})
}
