package manifold

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"gonum.org/v1/gonum/diff/fd"
	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
	"pgregory.net/rapid"

	"github.com/kinetrace/kinetrace/model/modeltest"
)

var stretches = rapid.SampledFrom([]Stretch{Linear, Nonlinear})

// drawSimplex draws a point of the simplex: inside it unless least is 0.
func drawSimplex(t *rapid.T, n, least int) []float64 {
	p := make([]float64, n)
	for i := range p {
		p[i] = float64(rapid.IntRange(least, 20).Draw(t, "odds"))
	}
	p[rapid.IntRange(0, n-1).Draw(t, "vertex")]++
	floats.Scale(1/floats.Sum(p), p)
	return p
}

func stretched(s Stretch, p, weights []float64) []float64 {
	q := make([]float64, len(p))
	s.apply(q, p, weights)
	return q
}

// unstretched inverts a stretch: p_i = (c q_i/λ_i)^(1/e_i), with the one c that makes the sum 1.
func unstretched(s Stretch, q, weights []float64) []float64 {
	p, low, high := make([]float64, len(q)), 0.0, 10.0
	for range 100 {
		c := (low + high) / 2
		for i, w := range weights {
			p[i] = math.Pow(c*q[i]/w, 1/s.exponent(w, len(q)))
		}
		if floats.Sum(p) < 1 {
			low = c
		} else {
			high = c
		}
	}
	return p
}

func TestTheSimplexStretchOnAnExample(t *testing.T) {
	p, weights := []float64{0.25, 0.75}, []float64{0.75, 0.25}
	modeltest.Near(t, "linear", stretched(Linear, p, weights), []float64{0.5, 0.5}, 1e-12)
	odds := 0.75 * 0.125 / (0.25 * math.Sqrt(0.75))
	modeltest.Near(t, "nonlinear", stretched(Nonlinear, p, weights), []float64{odds / (1 + odds), 1 / (1 + odds)}, 1e-12)
}

func TestTheSimplexStretchIsAnAutomorphism(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		s, n := stretches.Draw(t, "stretch"), rapid.IntRange(2, maxStates).Draw(t, "n")
		p, weights := drawSimplex(t, n, 0), drawSimplex(t, n, 1)
		modeltest.Near(t, "at the neutral weights", stretched(s, p, neutralWeights(n)), p, 1e-12)
		modeltest.Near(t, "there and back", unstretched(s, stretched(s, p, weights), weights), p, 1e-6)
		if q := stretched(s, p, drawSimplex(t, n, 0)); floats.Min(q) < 0 || !(math.Abs(floats.Sum(q)-1) < 1e-12) {
			t.Fatalf("%v is off the simplex", q)
		}
	})
}

func TestOnlyTheChosenColumnsAreStretched(t *testing.T) {
	f := Automorphism{Stretch: Linear, Weights: []float64{0.2, 0.8}, Columns: 1}
	modeltest.Near(t, "transitions", f.transitions([]float64{0.5, 0.5, 0.5, 0.5}), []float64{0.2, 0.8, 0.5, 0.5}, 1e-12)
}

func TestTheGramianIsThatOfThePulledBackFisherMetric(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		s, n := stretches.Draw(t, "stretch"), rapid.IntRange(2, 4).Draw(t, "n")
		p, weights := drawSimplex(t, n, 2), drawSimplex(t, n, 2)
		// The Fisher metric is the Euclidean one of 2√p.
		jacobian := mat.NewDense(n, n-1, nil)
		fd.Jacobian(jacobian, func(y, x []float64) {
			for i, q := range stretched(s, append(slices.Clone(x), 1-floats.Sum(x)), weights) {
				y[i] = 2 * math.Sqrt(q)
			}
		}, p[:n-1], &fd.JacobianSettings{Formula: fd.Central})
		var metric mat.Dense
		metric.Mul(jacobian.T(), jacobian)
		modeltest.Near(t, "log Gramian", []float64{s.logGramian(p, weights)}, []float64{math.Log(mat.Det(&metric))}, 1e-4)
	})
}

func unitGaussian(mean, deviation float64) gaussian {
	chart := Chart{Mean: []float64{mean}, Precision: []float64{1 / (deviation * deviation)}}
	return gaussian{Chart: chart, logPeak: -math.Log(deviation * math.Sqrt(2*math.Pi))}
}

func TestTheDensityStretchOnAnExample(t *testing.T) {
	// The first two meet at 2, and the third has its peak below the second.
	atlas, err := newAtlas([]gaussian{unitGaussian(0, 1), unitGaussian(4, 1), unitGaussian(4, 100)})
	if err != nil {
		t.Fatal(err)
	}
	modeltest.Near(t, "depths", []float64{atlas[0].Depth, atlas[1].Depth, atlas[2].Depth}, []float64{2, 2, 0}, 1e-3)
	edge := math.Exp(-2)
	even := math.Sqrt(-2 * math.Log(0.5*edge+0.5)) // μ = 1/2, so the stretched μ is the parameter
	for parameter, want := range map[float64]float64{0: 0, 0.8: -math.Sqrt(-2 * math.Log(0.8*edge+0.2)), 1: -2} {
		y := []float32{float32(-even)}
		atlas.stretch(y, Linear, parameter)
		modeltest.Near(t, "image", modeltest.Widen(y), []float64{want}, 1e-6)
	}
}

// blobs returns points around three centres, and the mixture fitted to them.
func blobs(t *testing.T) ([][]float32, []gaussian) {
	t.Helper()
	random := rand.New(rand.NewPCG(1, 2))
	points := make([][]float32, 900)
	for i := range points {
		u, v, k := random.NormFloat64(), random.NormFloat64(), float64(i%3)
		points[i] = []float32{float32(1.5*k + 0.3*u), float32(k*k/2 + 0.1*(1+k)*v + 0.1*u)}
	}
	mixture, err := fitMixture(points, 3, random)
	if err != nil {
		t.Fatal(err)
	}
	return points, mixture
}

func TestTheMixtureFindsMeansAndCovariances(t *testing.T) {
	_, mixture := blobs(t)
	slices.SortFunc(mixture, func(a, b gaussian) int { return slices.Compare(a.Mean, b.Mean) })
	for i, g := range mixture {
		k := float64(i)
		modeltest.Near(t, "mean", g.Mean, []float64{1.5 * k, k * k / 2}, 0.06)
		var covariance mat.Dense
		if err := covariance.Inverse(mat.NewDense(2, 2, g.Precision)); err != nil {
			t.Fatal(err)
		}
		modeltest.Near(t, "covariance", covariance.RawMatrix().Data, []float64{0.09, 0.03, 0.03, 0.01*(1+k)*(1+k) + 0.01}, 0.02)
	}
}

func TestARegionEndsAtTheHighestRivalDensity(t *testing.T) {
	_, mixture := blobs(t)
	atlas, err := newAtlas(mixture)
	if err != nil {
		t.Fatal(err)
	}
	// T by its definition, searched on a fine grid.
	rival, logs := slices.Repeat([]float64{math.Inf(-1)}, 3), make([]float64, 3)
	for x := -1.0; x < 4; x += 0.005 {
		for y := -1.0; y < 3; y += 0.005 {
			for k, g := range mixture {
				logs[k] = g.logPeak - drop(g.Chart, []float64{x, y})
			}
			k := floats.MaxIdx(logs)
			rival[k] = max(rival[k], logs[(k+1)%3], logs[(k+2)%3])
		}
	}
	for k, g := range mixture {
		modeltest.Near(t, "depth", []float64{atlas[k].Depth}, []float64{g.logPeak - rival[k]}, 0.01)
	}
}

func TestTheDensityStretchIsAnAutomorphism(t *testing.T) {
	points, mixture := blobs(t)
	atlas, err := newAtlas(mixture)
	if err != nil {
		t.Fatal(err)
	}
	image := func(y []float32, s Stretch, parameter float64) []float32 {
		y = slices.Clone(y)
		atlas.stretch(y, s, parameter)
		return y
	}
	region := func(y []float32) int {
		return slices.IndexFunc(atlas, func(c Chart) bool { return drop(c, y) < c.Depth })
	}
	rapid.Check(t, func(t *rapid.T) {
		s, y := stretches.Draw(t, "stretch"), rapid.SampledFrom(points).Draw(t, "point")
		parameter := rapid.Float64Range(0.1, 0.9).Draw(t, "parameter")
		modeltest.Near(t, "at the neutral parameter", modeltest.Widen(image(y, s, neutralDensity)), modeltest.Widen(y), 1e-6)
		modeltest.Near(t, "there and back", modeltest.Widen(image(image(y, Linear, parameter), Linear, 1-parameter)), modeltest.Widen(y), 1e-4)
		k, moved := region(y), image(y, s, parameter)
		if k < 0 {
			modeltest.Near(t, "outside the regions", modeltest.Widen(moved), modeltest.Widen(y), 0)
			return
		}
		// A map that keeps each half-line from the mean, and the order on it, is invertible.
		mean := atlas[k].Mean
		from, to := floats.SubTo(make([]float64, 2), modeltest.Widen(y), mean), floats.SubTo(make([]float64, 2), modeltest.Widen(moved), mean)
		modeltest.Near(t, "direction", []float64{floats.Dot(from, to)}, []float64{floats.Norm(from, 2) * floats.Norm(to, 2)}, 1e-6)
		inner := image([]float32{float32(mean[0] + 0.9*from[0]), float32(mean[1] + 0.9*from[1])}, s, parameter)
		if region(moved) != k || drop(atlas[k], inner) >= drop(atlas[k], moved) {
			t.Fatalf("%v went to %v, out of its region or past %v", y, moved, inner)
		}
	})
}
