package lle

import (
	"errors"
	"math"
	"math/rand/v2"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
)

const (
	// shift makes the cost matrix positive definite in spite of its null
	// vector and of float32 rounding. It moves no eigenvector.
	shift = 1e-4
	// spareVectors is the number of extra vectors that are iterated, to make the wanted
	// ones converge faster.
	spareVectors = 10
	// eigenTolerance is the relative residual at which an eigenvector counts as found.
	eigenTolerance = 1e-3
	// eigenSteps bounds the iterations. It is reached only if eigenvalues are so close
	// that any mix of their vectors will do.
	eigenSteps = 60
)

// smoothest returns the dim eigenvectors of the cost matrix with the smallest
// eigenvalues, leaving out the constant one, as columns of variance 1. It uses subspace
// iteration with the inverse matrix, which is far cheaper than finding all eigenvectors.
// It overwrites the matrix.
func smoothest(cost *mat.SymDense, dim int, random *rand.Rand) (*mat.Dense, error) {
	n := cost.SymmetricDim()
	for i := range n {
		cost.SetSym(i, i, cost.At(i, i)+shift)
	}
	var factor mat.Cholesky
	if !factor.Factorize(cost) {
		return nil, errors.New("locally linear embedding: the cost matrix is not positive definite")
	}
	width := min(dim+spareVectors, n-1)
	block := mat.NewDense(n, width, nil)
	block.Apply(func(int, int, float64) float64 { return random.NormFloat64() }, block)
	for step := 0; ; step++ {
		basis, err := centredBasis(block)
		if err != nil {
			return nil, err
		}
		if err := factor.SolveTo(block, basis); err != nil {
			return nil, err
		}
		vectors, residual, err := ritz(basis, block, dim)
		if err != nil {
			return nil, err
		}
		if residual < eigenTolerance || step == eigenSteps {
			vectors.Scale(math.Sqrt(float64(n)), vectors)
			return vectors, nil
		}
	}
}

// centredBasis subtracts each column's mean, and returns an orthonormal basis of the
// columns.
func centredBasis(block *mat.Dense) (*mat.Dense, error) {
	n, width := block.Dims()
	mean := make([]float64, width)
	for i := range n {
		floats.AddScaled(mean, 1/float64(n), block.RawRowView(i))
	}
	for i := range n {
		floats.Sub(block.RawRowView(i), mean)
	}
	var svd mat.SVD
	if !svd.Factorize(block, mat.SVDThinU) {
		return nil, errors.New("locally linear embedding: a singular value decomposition failed")
	}
	var basis mat.Dense
	svd.UTo(&basis)
	return &basis, nil
}

// ritz is the Rayleigh-Ritz step. Given a basis and its product with a symmetric matrix,
// it returns the best approximations within the basis of the dim leading eigenvectors,
// and the largest of their relative residuals.
func ritz(basis, image *mat.Dense, dim int) (vectors *mat.Dense, residual float64, err error) {
	n, width := basis.Dims()
	var small, rotation, moved mat.Dense
	small.Mul(basis.T(), image)
	small.Scale(-1, &small) // eigenvalues come in ascending order
	var eigen mat.EigenSym
	if !eigen.Factorize(mat.NewSymDense(width, small.RawMatrix().Data), true) {
		return nil, 0, errors.New("locally linear embedding: an eigendecomposition failed")
	}
	eigen.VectorsTo(&rotation)
	leading := rotation.Slice(0, width, 0, dim)
	vectors = mat.NewDense(n, dim, nil)
	vectors.Mul(basis, leading)
	moved.Mul(image, leading)
	for k, negated := range eigen.Values(nil)[:dim] {
		var miss mat.VecDense
		miss.AddScaledVec(vectors.ColView(k), 1/negated, moved.ColView(k))
		residual = max(residual, miss.Norm(2))
	}
	return vectors, residual, nil
}
