package kernel

import "math"

// Dot returns the dot product of a and b.
func Dot(a, b []float32) float32 {
	b = b[:len(a)]
	var sum float32
	n := vectored(len(a), lanes)
	if n > 0 {
		sum = dotAVX2(a[:n], b)
	}
	// Four independent sums let the processor overlap the additions.
	var s1, s2, s3 float32
	for a, b = a[n:], b[n:]; len(a) >= 4 && len(b) >= 4; a, b = a[4:], b[4:] {
		sum += a[0] * b[0]
		s1 += a[1] * b[1]
		s2 += a[2] * b[2]
		s3 += a[3] * b[3]
	}
	for i, x := range a {
		sum += x * b[i]
	}
	return sum + s1 + s2 + s3
}

// SquaredDistance returns the squared Euclidean distance of a and b.
func SquaredDistance(a, b []float32) float32 {
	b = b[:len(a)]
	var sum float32
	n := vectored(len(a), lanes)
	if n > 0 {
		sum = squaredDistanceAVX2(a[:n], b)
	}
	for i := n; i < len(a); i++ {
		d := a[i] - b[i]
		sum += d * d
	}
	return sum
}

// Axpy adds a*x to dst.
func Axpy(dst []float32, a float32, x []float32) {
	x = x[:len(dst)]
	n := vectored(len(dst), lanes)
	if n > 0 {
		axpyAVX2(dst[:n], a, x)
	}
	for i := n; i < len(dst); i++ {
		dst[i] += a * x[i]
	}
}

// Scale sets dst to a*x. They may be the same slice.
func Scale(dst []float32, a float32, x []float32) {
	x = x[:len(dst)]
	n := vectored(len(dst), lanes)
	if n > 0 {
		scaleAVX2(dst[:n], a, x)
	}
	for i := n; i < len(dst); i++ {
		dst[i] = a * x[i]
	}
}

// BlockSquares sets dst[k] to the squared length of block k of x, which has
// len(dst) blocks of one size.
func BlockSquares(dst, x []float32) {
	size := len(x) / len(dst)
	if vectored(size, lanes) == size {
		blockSquaresAVX2(dst, x, size)
		return
	}
	for k := range dst {
		dst[k] = Dot(x[k*size:][:size], x[k*size:])
	}
}

// AddBlocks adds a[k] times block k of x to dst, which has len(a) blocks of one size.
func AddBlocks(dst, a, x []float32) {
	size := len(dst) / len(a)
	if x = x[:len(dst)]; vectored(size, lanes) == size {
		addBlocksAVX2(dst, a, x, size)
		return
	}
	for k, factor := range a {
		Axpy(dst[k*size:][:size], factor, x[k*size:])
	}
}

// ArgMax returns the index of the first largest value of x, which is not empty.
func ArgMax(x []float32) int {
	best, n := 0, vectored(len(x), lanes)
	if n > 0 {
		best = argMaxAVX2(x[:n])
	}
	for i := n; i < len(x); i++ {
		if x[i] > x[best] {
			best = i
		}
	}
	return best
}

// Widen converts bytes to float32.
func Widen(dst []float32, x []uint8) {
	x = x[:len(dst)]
	n := vectored(len(dst), lanes)
	if n > 0 {
		widenAVX2(dst[:n], x)
	}
	for i := n; i < len(dst); i++ {
		dst[i] = float32(x[i])
	}
}

// Narrow converts float32 to bytes, rounded and held within 0 to 255.
func Narrow(dst []uint8, x []float32) {
	x = x[:len(dst)]
	n := vectored(len(dst), lanes)
	if n > 0 {
		narrowAVX2(dst[:n], x)
	}
	for i := n; i < len(dst); i++ {
		dst[i] = uint8(min(int32(positive(x[i])+0.5), math.MaxUint8))
	}
}

// RootBytes sets dst to sqrt(a*x), rounded and held within 0 to 255.
func RootBytes(dst []uint8, a float32, x []float32) {
	x = x[:len(dst)]
	n := vectored(len(dst), lanes)
	if n > 0 {
		rootBytesAVX2(dst[:n], a, x)
	}
	for i := n; i < len(dst); i++ {
		dst[i] = uint8(min(int32(root(positive(a*x[i]))+0.5), math.MaxUint8))
	}
}

func root(x float32) float32 { return float32(math.Sqrt(float64(x))) }

// positive is max(x, 0) without a branch. It is faster than the builtin, which must
// handle NaN.
func positive(x float32) float32 {
	bits := math.Float32bits(x)
	return math.Float32frombits(bits &^ uint32(int32(bits)>>31))
}
