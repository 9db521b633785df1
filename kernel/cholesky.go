package kernel

import "math"

// Cholesky replaces the lower triangle of a symmetric matrix of n rows by the factor L
// for which L·Lᵀ is the matrix. It reports whether the matrix is positive definite. The
// values above the diagonal are ignored, and may be overwritten.
//
// It is several times as fast as gonum's, whose assembly uses only SSE2.
func Cholesky(a []float64, n int) bool {
	// Work on a band of rows that fits the second-level cache, while the rows above it are
	// streamed through.
	const bandRows, panel = 24, 4
	a = a[:n*n]
	for first := 0; first < n; first += bandRows {
		last := min(first+bandRows, n)
		for j := 0; j < last; j += panel {
			top, columns := max(first, j), min(panel, n-j)
			subtractDots(a[top*n+j:], a[top*n:], a[j*n:], last-top, columns, n, j)
			for k := j; k < j+columns; k++ {
				pivot := a[k*n+j : k*n+k+1]
				for i := max(top, k); i < last; i++ {
					row := a[i*n+j:][:len(pivot)]
					rest := row[k-j]
					for c, p := range pivot[:k-j] {
						rest -= row[c] * p
					}
					switch {
					case i > k:
						row[k-j] = rest / pivot[k-j]
					case rest > 0:
						row[k-j] = math.Sqrt(rest)
					default:
						return false
					}
				}
			}
		}
	}
	return true
}

// subtractDots subtracts the dot product of row i of a and row j of b from
// dst[i*stride+j]. Rows are stride apart and have dim values, which must be a multiple
// of 4.
func subtractDots(dst, a, b []float64, rowsA, rowsB, stride, dim int) {
	i := 0
	for ; rowsB == 4 && i < vectored(rowsA, 3); i += 3 {
		subtractDots3x4AVX2(dst[i*stride:], a[i*stride:], b, stride, dim)
	}
	for ; i < rowsA; i++ {
		for j := range rowsB {
			var s0, s1, s2, s3 float64
			for x, y := a[i*stride:][:dim], b[j*stride:][:dim]; len(x) >= 4 && len(y) >= 4; x, y = x[4:], y[4:] {
				s0 += x[0] * y[0]
				s1 += x[1] * y[1]
				s2 += x[2] * y[2]
				s3 += x[3] * y[3]
			}
			dst[i*stride+j] -= s0 + s1 + s2 + s3
		}
	}
}
