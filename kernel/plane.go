package kernel

// Filter sets dst[i] to the sum of taps[k]*src[i+k*step].
func Filter(dst, src []float32, step int, taps *[5]float32) {
	src = src[:len(dst)+4*step]
	n := vectored(len(dst), lanes)
	if n > 0 {
		filterAVX2(dst[:n], src, step, taps)
	}
	dst, src = dst[n:], src[n:]
	n = len(dst)
	s0, s1, s2, s3, s4 := src[:n], src[step:][:n], src[2*step:][:n], src[3*step:][:n], src[4*step:][:n]
	t0, t1, t2, t3, t4 := taps[0], taps[1], taps[2], taps[3], taps[4]
	for i := range dst {
		dst[i] = t0*s0[i] + t1*s1[i] + t2*s2[i] + t3*s3[i] + t4*s4[i]
	}
}

// Halve sets dst to the means of the 2x2 blocks in the first two rows of src.
func Halve(dst, src []float32, stride int) {
	src = src[:stride+2*len(dst)]
	n := vectored(len(dst), lanes)
	if n > 0 {
		halveAVX2(dst[:n], src, stride)
	}
	for i := n; i < len(dst); i++ {
		dst[i] = 0.25 * ((src[2*i] + src[stride+2*i]) + (src[2*i+1] + src[stride+2*i+1]))
	}
}

// Double writes each value of src to dst twice, doubled: a row of flow at the
// next finer level.
func Double(dst, src []float32) {
	dst = dst[:2*len(src)]
	n := vectored(len(src), lanes)
	if n > 0 {
		doubleAVX2(dst, src[:n])
	}
	for i := n; i < len(src); i++ {
		dst[2*i], dst[2*i+1] = 2*src[i], 2*src[i]
	}
}

// CountChanged counts the places at which a and b differ by more than limit.
func CountChanged(a, b []uint8, limit uint8) int {
	b = b[:len(a)]
	count, n := 0, vectored(len(a), 4*lanes)
	if n > 0 {
		count = countChangedAVX2(a[:n], b, int(limit))
	}
	for i := n; i < len(a); i++ {
		if d := int(a[i]) - int(b[i]); max(d, -d) > int(limit) {
			count++
		}
	}
	return count
}
