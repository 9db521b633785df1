package manifold

import (
	"errors"
	"math"
	"math/rand/v2"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/kinetrace/kinetrace/model/hmm"
)

const (
	// varianceFloor is added to each variance of a Gaussian, so that none collapses onto a
	// few points. The embedded points have variance 1.
	varianceFloor = 1e-3
	mixtureStarts = 4
	mixtureSteps  = 100
	// mixtureToleranceNats is the gain in log-likelihood per point below which EM has
	// converged.
	mixtureToleranceNats = 1e-4
	// minResponsibility keeps a Gaussian defined when no point belongs to it.
	minResponsibility = 1e-12
)

// gaussian is a component of a mixture. Its chart has no region yet.
type gaussian struct {
	Chart
	logPeak, logShare float64
}

// fitMixture fits Gaussians with full covariances to points of about unit variance, by EM.
func fitMixture(points [][]float32, components int, random *rand.Rand) ([]gaussian, error) {
	responsibilities := isotropicResponsibilities(points, components, random)
	mixture, before := make([]gaussian, components), math.Inf(-1)
	for range mixtureSteps {
		for k := range mixture {
			var err error
			if mixture[k], err = fitGaussian(points, mat.Col(nil, k, responsibilities)); err != nil {
				return nil, err
			}
		}
		logLikelihood := 0.0
		for i, y := range points {
			row := responsibilities.RawRowView(i)
			for k, g := range mixture {
				row[k] = g.logShare + g.logPeak - drop(g.Chart, y)
			}
			total := floats.LogSumExp(row)
			for k := range row {
				row[k] = math.Exp(row[k] - total)
			}
			logLikelihood += total / float64(len(points))
		}
		if math.Abs(logLikelihood-before) < mixtureToleranceNats {
			break
		}
		before = logLikelihood
	}
	return mixture, nil
}

// isotropicResponsibilities gives EM its start, by fitting a mixture with one fixed
// covariance. Package hmm can fit that, as an HMM of sequences that have one observation
// each.
func isotropicResponsibilities(points [][]float32, components int, random *rand.Rand) *mat.Dense {
	// This is well below the variance of the points, so that the components separate.
	const variance = 0.1
	singles := make([]hmm.Sequence, len(points))
	for i := range points {
		singles[i] = points[i : i+1]
	}
	options := hmm.Options{States: components, Variance: variance, Steps: mixtureSteps, Tolerance: mixtureToleranceNats}
	m, _ := hmm.Fit(options, singles, mixtureStarts, random)
	responsibilities := mat.NewDense(len(points), components, nil)
	var p hmm.Posterior
	for i, single := range singles {
		p.Infer(&m.Chain, m.LogDensities(nil, single))
		responsibilities.SetRow(i, p.States)
	}
	return responsibilities
}

// fitGaussian is the M-step of one component. It overwrites the responsibilities.
func fitGaussian(points [][]float32, responsibilities []float64) (gaussian, error) {
	dim := len(points[0])
	floats.AddConst(minResponsibility, responsibilities)
	total := floats.Sum(responsibilities)
	g := gaussian{Chart: Chart{Mean: make([]float64, dim)}, logShare: math.Log(total / float64(len(points)))}
	for i, y := range points {
		for j, v := range y {
			g.Mean[j] += responsibilities[i] / total * float64(v)
		}
	}
	offsets := mat.NewDense(dim, len(points), nil)
	offsets.Apply(func(j, i int, _ float64) float64 {
		return math.Sqrt(responsibilities[i]/total) * (float64(points[i][j]) - g.Mean[j])
	}, offsets)
	var covariance, precision mat.SymDense
	covariance.SymOuterK(1, offsets)
	for j := range dim {
		covariance.SetSym(j, j, covariance.At(j, j)+varianceFloor)
	}
	var factor mat.Cholesky
	if !factor.Factorize(&covariance) || factor.InverseTo(&precision) != nil {
		return g, errors.New("a covariance of the atlas has no inverse")
	}
	g.Precision = mat.DenseCopyOf(&precision).RawMatrix().Data
	g.logPeak = -(float64(dim)*math.Log(2*math.Pi) + factor.LogDet()) / 2
	return g, nil
}
