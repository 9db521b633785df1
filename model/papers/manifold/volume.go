package manifold

import (
	"fmt"
	"math"
	"math/rand/v2"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/optimize"
	"gonum.org/v1/gonum/stat/combin"
)

const (
	// maxLogit keeps the weights within a factor of e⁴ of each other. The
	// matching objectives often fall all the way to the edge of the simplex,
	// where the stretch is no automorphism.
	maxLogit = 2
	// volumeEvaluations bounds the search, which needs about a hundred.
	volumeEvaluations = 400
	// quadraturePoints is the least number of points that integrate over a simplex.
	quadraturePoints = 1500
)

// pair is two clips that are known to be of the same class or of different ones.
type pair struct {
	i, j int32
	sign float32 // 1 for the same class, -1 otherwise
}

// optimiseVolume chooses the transition weights by an objective of §5, with
// Nelder and Mead's search from the identity. The means have no Riemannian
// metric, so the density stretch stays neutral.
func (s Settings) optimiseVolume(clips []Prototype, random *rand.Rand) (Automorphism, error) {
	var loss func(Automorphism) float64
	switch s.Objective {
	case InverseVolume:
		loss = inverseVolumeLoss(clips, s.States)
	case SemiSupervised:
		loss = matchingLoss(clips, somePairs(allPairs(clips), s.Pairs, random))
	default:
		loss = matchingLoss(clips, allPairs(clips))
	}
	at := func(x []float64) Automorphism {
		f := s.identity()
		for i := range x {
			f.Weights[i] = math.Exp(maxLogit * math.Tanh(x[i]))
		}
		floats.Scale(1/floats.Sum(f.Weights), f.Weights)
		return f
	}
	result, err := optimize.Minimize(
		optimize.Problem{Func: func(x []float64) float64 { return loss(at(x)) }},
		make([]float64, s.States),
		&optimize.Settings{FuncEvaluations: volumeEvaluations, Converger: &optimize.FunctionConverge{Relative: 1e-7, Iterations: 20}},
		&optimize.NelderMead{SimplexSize: 0.3},
	)
	if err != nil {
		return Automorphism{}, fmt.Errorf("optimise the %s objective: %w", s.Objective, err)
	}
	return at(result.X), nil
}

func allPairs(clips []Prototype) []pair {
	var pairs []pair
	for i := range clips {
		for j := range i {
			p := pair{int32(i), int32(j), -1}
			if clips[i].Class == clips[j].Class {
				p.sign = 1
			}
			pairs = append(pairs, p)
		}
	}
	return pairs
}

// somePairs draws up to n pairs of each sign.
func somePairs(pairs []pair, n int, random *rand.Rand) []pair {
	random.Shuffle(len(pairs), func(i, j int) { pairs[i], pairs[j] = pairs[j], pairs[i] })
	drawn, kept := map[float32]int{}, pairs[:0]
	for _, p := range pairs {
		if drawn[p.sign]++; drawn[p.sign] <= n {
			kept = append(kept, p)
		}
	}
	return kept
}

// matchingLoss is O_semi of §5, or O_super if it is given all pairs. It is the sum of
// the distances between the Gramians of similar clips, minus that sum for dissimilar
// ones. The distance between two Gramians is the distance between their logarithms.
func matchingLoss(clips []Prototype, pairs []pair) func(Automorphism) float64 {
	logs := make([]float64, len(clips))
	return func(f Automorphism) float64 {
		for i, clip := range clips {
			logs[i] = f.logGramian(clip.Transitions)
		}
		sum := 0.0
		for _, p := range pairs {
			sum += float64(p.sign) * math.Abs(logs[p.i]-logs[p.j])
		}
		return sum
	}
}

// inverseVolumeLoss is -log O(D) of §5 for each clip, up to a constant. O(D) is
// the likelihood of the clips under a density proportional to (det g*)^(-1/2).
// Its integral over all A is a product of one integral for each simplex.
func inverseVolumeLoss(clips []Prototype, states int) func(Automorphism) float64 {
	points := quadrature(states)
	logs := make([]float64, len(points))
	return func(f Automorphism) float64 {
		for i, p := range points {
			logs[i] = -f.Stretch.logGramian(p, f.Weights) / 2
		}
		loss := float64(f.Columns) * floats.LogSumExp(logs)
		for _, clip := range clips {
			loss += f.logGramian(clip.Transitions) / 2 / float64(len(clips))
		}
		return loss
	}
}

// quadrature returns evenly spaced points inside the simplex, half a step from its faces.
func quadrature(n int) [][]float64 {
	steps := 1
	for combin.Binomial(steps+n-1, n-1) < quadraturePoints {
		steps++
	}
	points := lattice(n, steps)
	for _, p := range points {
		floats.AddConst(0.5/float64(steps), p)
		floats.Scale(1/floats.Sum(p), p)
	}
	return points
}
