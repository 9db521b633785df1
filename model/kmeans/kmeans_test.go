package kmeans_test

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"pgregory.net/rapid"

	"github.com/kinetrace/kinetrace/kernel"
	"github.com/kinetrace/kinetrace/model/kmeans"
)

const dim, clusters = 11, 6

func seeded(seed uint64) *rand.Rand { return rand.New(rand.NewPCG(seed, 0)) }

// blobs returns points of variance 1 around centres far apart, sorted by
// centre, the later with more points.
func blobs() (points, centres []float32) {
	random := seeded(1)
	centres = make([]float32, clusters*dim)
	for c := range clusters {
		centres[c*dim+c] = 200
		for range 200 * (c + 1) {
			for _, x := range centres[c*dim:][:dim] {
				points = append(points, x+float32(random.NormFloat64()))
			}
		}
	}
	return points, centres
}

func leastDistance(point, centres []float32) float32 {
	least := float32(math.Inf(1))
	for centre := range slices.Chunk(centres, len(point)) {
		least = min(least, kernel.SquaredDistance(point, centre))
	}
	return least
}

func TestFitFindsClustersOfUnequalSizes(t *testing.T) {
	points, truth := blobs()
	for seed := range uint64(5) {
		centres, meanError := kmeans.Fit(points, dim, clusters, seeded(seed))
		for centre := range slices.Chunk(truth, dim) {
			if d := leastDistance(centre, centres); d > 1 {
				t.Errorf("seed %d: a cluster is %g from the nearest centre, squared", seed, d)
			}
		}
		if math.Abs(meanError/dim-1) > 0.1 {
			t.Errorf("seed %d: the error is %g, want the variance, %d", seed, meanError, dim)
		}
	}
}

func TestTheSeedDecidesTheCentres(t *testing.T) {
	points, _ := blobs()
	fit := func(seed uint64) []float32 {
		centres, _ := kmeans.Fit(points, dim, 9, seeded(seed))
		return centres
	}
	if first := fit(1); !slices.Equal(first, fit(1)) || slices.Equal(first, fit(2)) {
		t.Error("the same seed gives other centres, or another seed the same")
	}
}

func TestFewerPointsThanCentresAreAllCentres(t *testing.T) {
	for _, points := range [][]float32{{3, 4}, {1, 1, 1, 1, 1, 1}, {0, 0, 5, 5, 0, 0, 9, 1}} {
		centres, meanError := kmeans.Fit(points, 2, 5, seeded(1))
		if len(centres) != 10 || !(meanError < 1e-6) {
			t.Errorf("%v gives the centres %v and the error %g", points, centres, meanError)
		}
	}
}

func TestNearestIsAsNearAsAnyCentre(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		dim, k, value := rapid.IntRange(1, 20).Draw(t, "dim"), rapid.IntRange(1, 40).Draw(t, "k"), rapid.Float32Range(-4, 4)
		centres, point := rapid.SliceOfN(value, k*dim, k*dim).Draw(t, "centres"), rapid.SliceOfN(value, dim, dim).Draw(t, "point")
		nearest := kmeans.NewIndex(centres, dim).Nearest(point, make([]float32, k))
		if got, want := kernel.SquaredDistance(point, centres[nearest*dim:]), leastDistance(point, centres); got > want+1e-3 {
			t.Fatalf("centre %d is %g away, and another %g", nearest, got, want)
		}
	})
}
