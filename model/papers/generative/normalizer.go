package generative

import (
	"cmp"
	"math"

	"github.com/kinetrace/kinetrace/model/internal/bounds"
)

// Normalization is what is done to each coordinate g of an embedding. The
// nonlinear ones apply as sign(g) f(|g|), since a Fisher score can be negative.
type Normalization string

// The normalizations.
const (
	// None leaves g as it is.
	None Normalization = "none"
	// Linear standardises g to mean 0 and variance 1.
	Linear Normalization = "linear"
	// Power is g^ρ.
	Power Normalization = "power"
	// Logarithm is log(1 + g).
	Logarithm Normalization = "logarithm"
	// Logistic is tanh(ρ g).
	Logistic Normalization = "logistic"
)

const (
	// The range of ρ goes above 1, so that the paper's findings there can be reproduced.
	minRho, maxRho = 0.001, 3
	// minDeviation, in multiples of [Normalizer.Unit], keeps standardisation from
	// magnifying a coordinate that hardly varied in training.
	minDeviation = 0.01
	// minUnit stands in for the unit of embeddings that are all 0.
	minUnit = 1e-12
	// minCoordinate is the size below which a normalised coordinate is set to 0. That
	// keeps its products clear of slow subnormal numbers.
	minCoordinate = 1e-9
	// maxValue bounds normalised coordinates and stored numbers, so that their
	// inner products stay within float32.
	maxValue = 1e12
)

func (n Normalization) check() error {
	return bounds.OneOf("normalization", n, None, Linear, Power, Logarithm, Logistic)
}

func (n Normalization) hasRho() bool { return n == Power || n == Logistic }

// Normalizer is a normalization with its parameters.
type Normalizer struct {
	Normalization Normalization `cbor:"normalization"`
	Rho           float64       `cbor:"rho"`
	// Unit is the mean of |g| in training, and g is first divided by it. Otherwise the
	// logarithm and the logistic would be nearly linear, because frequencies are far below
	// 1.
	Unit float64 `cbor:"unit"`
	// Means and Deviations are those of each coordinate, in multiples of Unit. Only Linear
	// has them.
	Means      []float64 `cbor:"means"`
	Deviations []float64 `cbor:"deviations"`
}

// newNormalizer fits a normalization to embeddings, given as rows of dim values.
func newNormalizer(kind Normalization, rho float64, rows []float32, dim int) Normalizer {
	sum := 0.0
	for _, g := range rows {
		sum += math.Abs(float64(g))
	}
	n := Normalizer{Normalization: kind, Rho: rho, Unit: max(sum/float64(len(rows)), minUnit)}
	if kind != Linear {
		return n
	}
	count := float64(len(rows) / dim)
	n.Means, n.Deviations = make([]float64, dim), make([]float64, dim)
	for i, g := range rows {
		n.Means[i%dim] += float64(g) / n.Unit / count
	}
	for i, g := range rows {
		offset := float64(g)/n.Unit - n.Means[i%dim]
		n.Deviations[i%dim] += offset * offset / count
	}
	for j, variance := range n.Deviations {
		n.Deviations[j] = max(math.Sqrt(variance), minDeviation)
	}
	return n
}

// apply writes one normalised embedding to dst, which may be src.
func (n *Normalizer) apply(dst, src []float32) {
	for j, value := range src {
		g := float64(value) / n.Unit
		if n.Normalization == Linear {
			g = (g - n.Means[j]) / n.Deviations[j]
		}
		size := n.bend(math.Abs(g))
		if size < minCoordinate {
			size = 0
		}
		dst[j] = float32(math.Copysign(min(size, maxValue), g))
	}
}

// bend is the nonlinear mapping f.
func (n *Normalizer) bend(g float64) float64 {
	if g == 0 {
		return 0
	}
	switch n.Normalization {
	case Power:
		return math.Exp(n.Rho * math.Log(g)) // twice as fast as math.Pow
	case Logarithm:
		return math.Log1p(g)
	case Logistic:
		return math.Tanh(n.Rho * g)
	default:
		return g
	}
}

func (n *Normalizer) check(dim int) error {
	if n.Normalization != Linear {
		dim = 0
	}
	return cmp.Or(
		n.Normalization.check(),
		bounds.Range("rho", n.Rho, minRho, maxRho),
		bounds.Range("unit", n.Unit, minUnit, maxValue),
		bounds.Each("the normalizer's means", n.Means, dim, -maxValue, maxValue),
		bounds.Each("the normalizer's deviations", n.Deviations, dim, minDeviation, maxValue),
	)
}
