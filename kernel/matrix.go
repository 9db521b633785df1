package kernel

// Dots sets dst[i*n+j] to the dot product of row i of a and row j of b, where n is the
// number of rows of b. All rows have dim values.
func Dots(dst, a, b []float32, dim int) {
	// Work on a block of b that fits the second-level cache, while the rows of a are
	// streamed through.
	const blockRows, blockDim = 48, 1024
	rowsA, rowsB := len(a)/dim, len(b)/dim
	clear(dst[:rowsA*rowsB])
	tiledRows, tiledDim := vectored(rowsB, 4), vectored(dim, lanes)
	for k := 0; k < tiledDim; k += blockDim {
		n := min(blockDim, tiledDim-k)
		for first := 0; first < tiledRows; first += blockRows {
			last := min(first+blockRows, tiledRows)
			for i := 0; i < rowsA; {
				tile, rows := dots3x4AVX2, 3
				if rowsA-i < rows {
					tile, rows = dots1x4AVX2, 1
				}
				for j := first; j < last; j += 4 {
					tile(dst[i*rowsB+j:], rowsB, a[i*dim+k:], b[j*dim+k:], dim, n)
				}
				i += rows
			}
		}
	}
	for j := range rowsB {
		from := 0
		if j < tiledRows {
			from = tiledDim
		}
		for i := 0; i < rowsA && from < dim; i++ {
			dst[i*rowsB+j] += Dot(a[i*dim+from:(i+1)*dim], b[j*dim+from:])
		}
	}
}

// Combine adds weights[k] times row k to dst, for each weight. Row k begins at
// rows[k*stride].
func Combine(dst, weights, rows []float32, stride int) {
	if len(weights) == 0 {
		return
	}
	rows = rows[:(len(weights)-1)*stride+len(dst)]
	n := vectored(len(dst), lanes)
	if n > 0 {
		combineAVX2(dst[:n], weights, rows, stride)
	}
	for ; n+4 <= len(dst); n += 4 {
		var s0, s1, s2, s3 float32
		for k, w := range weights {
			row := (*[4]float32)(rows[k*stride+n:])
			s0 += w * row[0]
			s1 += w * row[1]
			s2 += w * row[2]
			s3 += w * row[3]
		}
		dst[n] += s0
		dst[n+1] += s1
		dst[n+2] += s2
		dst[n+3] += s3
	}
	for ; n < len(dst); n++ {
		for k, w := range weights {
			dst[n] += w * rows[k*stride+n]
		}
	}
}
