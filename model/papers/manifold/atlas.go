package manifold

import (
	"cmp"
	"errors"
	"math"

	"gonum.org/v1/gonum/mat"

	"github.com/kinetrace/kinetrace/model/internal/bounds"
)

const (
	// maxDepthNats bounds the region of a Gaussian that no other comes near: 10 standard deviations.
	maxDepthNats = 50
	// maxCoordinate is far beyond any embedded mean, and keeps squared distances within float32.
	maxCoordinate = 1e6
	// bisections locate a point of a ridgeline to the precision of float64.
	bisections = 52
)

// Atlas covers the embedded means with the components of a mixture of Gaussians (§3.1).
type Atlas []Chart

// Chart is one Gaussian Γ of an atlas, with the region that belongs to it alone, which
// the paper calls its proprietary region (§3.2).
type Chart struct {
	Mean []float64 `cbor:"mean"`
	// Precision is the inverse of the covariance.
	Precision []float64 `cbor:"precision"`
	// Depth is log(Γ(mean)/T). The region is where Γ exceeds T, and T is the highest
	// density that any other Gaussian has at a point where Γ is the highest. A depth of 0
	// means an empty region.
	Depth float64 `cbor:"depth"`
}

// newAtlas finds the proprietary region of each Gaussian. T is the highest
// level that a Gaussian shares with another, so the regions never overlap.
func newAtlas(mixture []gaussian) (Atlas, error) {
	atlas := make(Atlas, len(mixture))
	for k, g := range mixture {
		atlas[k] = Chart{Mean: g.Mean, Precision: g.Precision, Depth: maxDepthNats}
		for l, other := range mixture {
			if l == k {
				continue
			}
			level, err := sharedLevel(g, other)
			if err != nil {
				return nil, err
			}
			atlas[k].Depth = min(atlas[k].Depth, max(g.logPeak-level, 0))
		}
	}
	return atlas, nil
}

// sharedLevel returns the maximum over y of min(log Γa(y), log Γb(y)). It lies
// on the ridgeline, the maxima of (1-t) log Γa + t log Γb, along which Γa falls and Γb rises.
func sharedLevel(a, b gaussian) (float64, error) {
	dim := len(a.Mean)
	pa, pb := mat.NewDense(dim, dim, a.Precision), mat.NewDense(dim, dim, b.Precision)
	ma, mb := mat.NewVecDense(dim, a.Mean), mat.NewVecDense(dim, b.Mean)
	low, high, level := 0.0, 1.0, 0.0
	for range bisections {
		t := (low + high) / 2
		var wa, wb mat.Dense
		var ra, rb, y mat.VecDense
		wa.Scale(1-t, pa)
		wb.Scale(t, pb)
		ra.MulVec(&wa, ma)
		rb.MulVec(&wb, mb)
		wa.Add(&wa, &wb)
		ra.AddVec(&ra, &rb)
		if err := y.SolveVec(&wa, &ra); err != nil {
			return 0, errors.Join(errors.New("the atlas has a degenerate Gaussian"), err)
		}
		la, lb := a.logPeak-drop(a.Chart, y.RawVector().Data), b.logPeak-drop(b.Chart, y.RawVector().Data)
		if level = min(la, lb); la > lb {
			low = t
		} else {
			high = t
		}
	}
	return level, nil
}

// drop is log(Γ(mean)/Γ(y)): half the squared Mahalanobis distance.
func drop[T float32 | float64](c Chart, y []T) float64 {
	sum := 0.0
	for i, mi := range c.Mean {
		row := 0.0
		for j, mj := range c.Mean {
			row += c.Precision[i*len(y)+j] * (float64(y[j]) - mj)
		}
		sum += row * (float64(y[i]) - mi)
	}
	return sum / 2
}

// stretch applies the density stretch, steps 1 to 6 of §3.2, to y in place.
// Above 1/2 the parameter moves y towards the edge of its region, and below
// 1/2 towards the mean.
func (a Atlas) stretch(y []float32, s Stretch, parameter float64) {
	// A point this close to a mean has no direction from it.
	const minDrop = 1e-12
	for _, c := range a {
		before := drop(c, y)
		if before < minDrop || before >= c.Depth {
			continue
		}
		// As shares of the peak, Γ(y) = μ T + (1-μ).
		edge, span := math.Exp(-c.Depth), -math.Expm1(-c.Depth)
		var convex [2]float64
		s.apply(convex[:], []float64{-math.Expm1(-before) / span, max(math.Exp(-before)-edge, 0) / span}, []float64{parameter, 1 - parameter})
		after := max(-math.Log(convex[0]*edge+convex[1]), 0)
		along := math.Sqrt(after / before)
		for i, mean := range c.Mean {
			y[i] = float32(mean + along*(float64(y[i])-mean))
		}
		return
	}
}

func (a Atlas) check(dim int) error {
	err := bounds.Range("the number of charts", len(a), 1, maxComponents)
	for _, c := range a {
		err = cmp.Or(err,
			bounds.Each("a chart's mean", c.Mean, dim, -maxCoordinate, maxCoordinate),
			bounds.Each("a chart's precision", c.Precision, dim*dim, -2/varianceFloor, 2/varianceFloor),
			bounds.Range("a chart's depth", c.Depth, 0, maxDepthNats),
		)
	}
	return err
}
