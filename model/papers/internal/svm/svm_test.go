package svm_test

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/kinetrace/kinetrace/model/papers/internal/svm"
)

func train(t *testing.T, points []float32, members []bool, costs ...float64) svm.Machine {
	t.Helper()
	p, err := svm.NewProblem(t.Context(), slices.Clone(points), len(points)/len(members))
	if err != nil {
		t.Fatal(err)
	}
	return p.Train(members, costs)[len(costs)-1]
}

func TestTheBoundaryLiesMidwayBetweenTheNearestPoints(t *testing.T) {
	points := []float32{100, 7, 104, 7, 90, 9, 109, 2, 95, -3}
	m := train(t, points, []bool{false, true, false, true, false}, 1, 1000)
	for x, want := range map[float32]float64{100: -1, 102: 0, 104: 1} {
		if got := m.Margin([]float32{x, 7}); math.Abs(got-want) > 0.05 {
			t.Errorf("margin %g at %g, want %g", got, x, want)
		}
	}
}

func TestNoNearbyMachineHasALowerObjective(t *testing.T) {
	const n, cost = 60, 0.5
	random := rand.New(rand.NewPCG(1, 2))
	points, members := make([]float32, 2*n), make([]bool, n)
	for i := 0; i < n; i += 2 { // opposite points on the unit circle need no centring or scaling
		y, x := math.Sincos(random.Float64() * 2 * math.Pi)
		copy(points[2*i:], []float32{float32(x), float32(y), float32(-x), float32(-y)})
		members[i], members[i+1] = x+random.NormFloat64()/2 > 0.3, -x+random.NormFloat64()/2 > 0.3
	}
	objective := func(m svm.Machine) float64 {
		sum := (float64(m.Weights[0]*m.Weights[0]+m.Weights[1]*m.Weights[1]) + m.Bias*m.Bias) / 2
		for i, member := range members {
			margin := m.Margin(points[2*i:])
			if !member {
				margin = -margin
			}
			sum += cost * max(1-margin, 0)
		}
		return sum
	}
	m := train(t, points, members, 10, cost)
	jitter := func() float32 { return float32(random.NormFloat64() / 5) }
	for range 500 {
		other := svm.Machine{Weights: []float32{m.Weights[0] + jitter(), m.Weights[1] + jitter()}, Bias: m.Bias + float64(jitter())}
		if got, rival := objective(m), objective(other); rival < got*0.998 {
			t.Fatalf("%v has the objective %g, but %v has %g", m, got, other, rival)
		}
	}
}

func TestIdenticalPointsGiveTheMajority(t *testing.T) {
	m := train(t, []float32{3, 3, 3}, []bool{true, true, false}, 10)
	if got := m.Margin([]float32{3}); math.Abs(got-1) > 0.05 {
		t.Errorf("margin %g, want 1", got)
	}
}
