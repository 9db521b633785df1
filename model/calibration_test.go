package model_test

import (
	"math"
	"math/rand/v2"
	"testing"

	"gonum.org/v1/gonum/floats"

	"github.com/kinetrace/kinetrace/model"
)

func TestSoftmaxHasKnownValuesAndDoesNotOverflow(t *testing.T) {
	for _, c := range []struct {
		evidence, want []float64
		temperature    float64
	}{
		{[]float64{0, math.Log(3)}, []float64{0.25, 0.75}, 1},
		{[]float64{1e6, 1e6 + 2*math.Log(3)}, []float64{0.25, 0.75}, 2},
		{[]float64{-1e300, 1e300, 1e300}, []float64{0, 0.5, 0.5}, 1e-12},
		{[]float64{-7}, []float64{1}, 1},
	} {
		if model.Softmax(c.evidence, c.evidence, c.temperature); !floats.EqualApprox(c.evidence, c.want, 1e-9) {
			t.Errorf("%v, want %v", c.evidence, c.want)
		}
	}
}

func TestBalanceWeighsClassesAlikeAndThenClips(t *testing.T) {
	got := model.Balance([]model.Scored{{Clip: 0}, {Clip: 0}, {Clip: 1}, {Clip: 2, Class: 5}})
	if want := []float64{0.125, 0.125, 0.25, 0.5}; !floats.EqualApprox(got, want, 1e-12) {
		t.Errorf("%v, want %v", got, want)
	}
}

func TestFitTemperatureRecoversTheTrueOne(t *testing.T) {
	// Evidence that is normal with variance v, and higher by 1 for the true
	// class, is v times the log-likelihood.
	for _, variance := range []float64{0.3, 1} {
		for _, scale := range []float64{1e-3, 1, 1e4} {
			random, windows := rand.New(rand.NewPCG(1, 0)), make([]model.Scored, 4000)
			for i := range windows {
				evidence := make([]float64, 3)
				for k := range evidence {
					evidence[k] = scale * math.Sqrt(variance) * random.NormFloat64()
				}
				evidence[i%3] += scale
				windows[i] = model.Scored{Clip: i, Class: i % 3, Evidence: evidence}
			}
			if got := model.FitTemperature(windows); math.Abs(got/(variance*scale)-1) > 0.1 {
				t.Errorf("temperature %g, want %g", got, variance*scale)
			}
		}
	}
}

func TestAFewClipsWithoutAMistakeGiveNoCertainty(t *testing.T) {
	confidence := func(clips int) float64 {
		var windows []model.Scored
		for i := range clips {
			windows = append(windows, model.Scored{Clip: i, Class: i % 2, Evidence: []float64{float64(1 - i%2), float64(i % 2)}})
		}
		p := []float64{1, 0}
		model.Softmax(p, p, model.FitTemperature(windows))
		return p[0]
	}
	if few, many := confidence(4), confidence(400); few < 0.7 || few > 0.95 || many < 0.99 {
		t.Errorf("confidence %g after 4 clips, and %g after 400", few, many)
	}
}

func TestEvidenceThatSaysNothingGetsAUsableTemperature(t *testing.T) {
	for _, windows := range [][]model.Scored{nil, {{Evidence: []float64{3}}}, {{Evidence: []float64{2, 2}}}, {{Evidence: []float64{0, 1}}}} {
		if got := model.FitTemperature(windows); !(got > 0 && got < 1e6) {
			t.Errorf("%v gives the temperature %g", windows, got)
		}
	}
}
