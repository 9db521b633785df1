package kernel

// Blur3 filters a plane with the weights 1 2 1, in x and in y. A row has stride values.
// Src must begin one row and one value before dst does, and end as much after it.
func Blur3(dst, src []float32, stride int) {
	src = src[:len(dst)+2*stride+2]
	n := vectored(stride, lanes)
	if n > 0 {
		blur3AVX2(dst, src, stride, n, len(dst)/stride)
	}
	across := func(i int) float32 { p := (*[3]float32)(src[i:]); return p[0] + p[2] + 2*p[1] }
	for x := n; x < stride; x++ {
		a, b := across(x), across(x+stride)
		for i := x; i < len(dst); i += stride {
			c := across(i + 2*stride)
			dst[i], a, b = (a+c+2*b)*(1.0/16), b, c
		}
	}
}

// Blur5 sets each value of dst to the mean of the 5x5 values around it. A row has stride
// values. Src must begin two rows and two values before dst does, and end as much after
// it.
func Blur5(dst, src []float32, stride int) {
	src = src[:len(dst)+4*stride+4]
	n := vectored(stride, lanes)
	if n > 0 {
		blur5AVX2(dst, src, stride, n, len(dst)/stride)
	}
	across := func(i int) float32 { p := (*[5]float32)(src[i:]); return p[0] + p[1] + p[2] + p[3] + p[4] }
	for x := n; x < stride; x++ {
		a, b, c, d := across(x), across(x+stride), across(x+2*stride), across(x+3*stride)
		for i := x; i < len(dst); i += stride {
			e := across(i + 4*stride)
			dst[i], a, b, c, d = (a+b+c+d+e)*(1.0/25), b, c, d, e
		}
	}
}

// Subtract sets dst to a-b.
func Subtract(dst, a, b []float32) {
	a, b = a[:len(dst)], b[:len(dst)]
	n := vectored(len(dst), lanes)
	if n > 0 {
		subtractAVX2(dst[:n], a, b)
	}
	for i := n; i < len(dst); i++ {
		dst[i] = a[i] - b[i]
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

// Double writes each value of src to dst twice, multiplied by 2. That converts a row of
// flow to the next finer level.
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

// Darkest sets dst to the least of a, b and c.
func Darkest(dst, a, b, c []uint8) {
	a, b, c = a[:len(dst)], b[:len(dst)], c[:len(dst)]
	n := vectored(len(dst), 4*lanes)
	if n > 0 {
		darkestAVX2(dst[:n], a, b, c)
	}
	for i := n; i < len(dst); i++ {
		dst[i] = min(a[i], b[i], c[i])
	}
}

// Brightest sets dst to the greatest of a, b and c.
func Brightest(dst, a, b, c []uint8) {
	a, b, c = a[:len(dst)], b[:len(dst)], c[:len(dst)]
	n := vectored(len(dst), 4*lanes)
	if n > 0 {
		brightestAVX2(dst[:n], a, b, c)
	}
	for i := n; i < len(dst); i++ {
		dst[i] = max(a[i], b[i], c[i])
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
