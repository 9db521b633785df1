package lle

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"
)

func cloud(random *rand.Rand, n, length int) [][]float32 {
	points := make([][]float32, n)
	for i := range points {
		for j := range length {
			points[i] = append(points[i], float32(random.NormFloat64())/float32(1+j))
		}
	}
	return points
}

func fit(tb testing.TB, points [][]float32, dim, neighbours int) *Embedding {
	tb.Helper()
	e, err := Fit(tb.Context(), points, dim, neighbours, rand.New(rand.NewPCG(1, 2)))
	if err != nil {
		tb.Fatal(err)
	}
	if err := e.Check(len(points[0])); err != nil {
		tb.Fatal(err)
	}
	return &e
}

// directWeights solves the regularised local system by factorisation, in float64.
func directWeights(t *testing.T, points [][]float32, i int, nearest []neighbour) []float64 {
	t.Helper()
	k := len(nearest)
	offsets := mat.NewDense(k, len(points[i]), nil)
	offsets.Apply(func(r, c int, _ float64) float64 { return float64(points[nearest[r].landmark][c] - points[i][c]) }, offsets)
	var gram mat.Dense
	gram.Mul(offsets, offsets.T())
	gram.Add(&gram, mat.NewDiagDense(k, slices.Repeat([]float64{ridge * gram.Trace()}, k)))
	var w mat.VecDense
	if err := w.SolveVec(&gram, mat.NewVecDense(k, slices.Repeat([]float64{1}, k))); err != nil {
		t.Fatal(err)
	}
	w.ScaleVec(1/mat.Sum(&w), &w)
	return w.RawVector().Data
}

func TestFitAgreesWithDirectSolvers(t *testing.T) {
	const n, dim, k = 90, 3, 30
	points := cloud(rand.New(rand.NewPCG(3, 4)), n, 20)
	e := fit(t, points, dim, k)
	m, residual := e.NewMapper(), mat.NewDense(n, n, nil)
	for i := range points {
		m.reconstruct(points[i], i)
		residual.Set(i, i, 1)
		for j, want := range directWeights(t, points, i, m.nearest[:k]) {
			if got := float64(m.weights[j]); !(math.Abs(got-want) < 1e-3) {
				t.Fatalf("point %d: weight %g, want %g", i, got, want)
			}
			residual.Set(i, m.nearest[j].landmark, -want)
		}
	}
	var cost mat.SymDense
	cost.SymOuterK(1, residual.T())
	var eigen mat.EigenSym
	if !eigen.Factorize(&cost, true) {
		t.Fatal("no eigendecomposition")
	}
	var vectors mat.Dense
	eigen.VectorsTo(&vectors)
	for d := range dim {
		got := make([]float64, n)
		for i := range got {
			got[i] = float64(e.Images[i*dim+d]) / math.Sqrt(n)
		}
		if cosine := floats.Dot(got, mat.Col(nil, d+1, &vectors)); !(math.Abs(math.Abs(cosine)-1) < 1e-3) {
			t.Errorf("coordinate %d has the inner product %g with its eigenvector", d, cosine)
		}
	}
}

func TestNewPointsOnASpiralAreUnrolled(t *testing.T) {
	spiral := func(offset float64) (points [][]float32, along []float64) {
		for i := range 150 {
			angle := (float64(i) + offset) / 15
			points = append(points, []float32{float32(math.Cos(angle)), float32(math.Sin(angle)), float32(angle / 5)})
			along = append(along, angle)
		}
		return points, along
	}
	landmarks, _ := spiral(0)
	points, along := spiral(0.5)
	images, err := fit(t, landmarks, 1, 8).MapAll(t.Context(), points)
	if err != nil {
		t.Fatal(err)
	}
	got := make([]float64, len(images))
	for i, image := range images {
		got[i] = float64(image[0])
	}
	if r := stat.Correlation(got, along, nil); !(math.Abs(r) > 0.99) {
		t.Errorf("correlation %g with the position along the spiral", r)
	}
}

func TestFewAndIdenticalPointsHaveFiniteImages(t *testing.T) {
	for _, n := range []int{2, 3, 40} {
		e := fit(t, slices.Repeat([][]float32{{1, 2}}, n), 6, 201)
		image := make([]float32, e.Dim)
		e.NewMapper().Map(image, []float32{1, 2})
		if e.Dim != min(6, n-1) || !(math.Abs(float64(image[0])) < 10) {
			t.Errorf("%d points: image %v", n, image)
		}
	}
}

func BenchmarkFit(b *testing.B) {
	points := cloud(rand.New(rand.NewPCG(3, 4)), 822, 200)
	for b.Loop() {
		fit(b, points, 6, 201)
	}
}
