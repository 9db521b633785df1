package kernel

const (
	// RowUnit is what the weights of [MixRows] add up to.
	RowUnit = 1 << 7
	// ColumnUnit is the most that the weights for one value of [MixColumns] may add up to.
	ColumnUnit = 1 << 14
	// TapStep is what the number of taps (weights per value) of [MixColumns] must be a
	// multiple of.
	TapStep = 16
)

// MixRows sets dst[i] to the sum of weights[k]*src[k*stride+i].
func MixRows(dst []int16, src []uint8, stride int, weights []int16) {
	src = src[:(len(weights)-1)*stride+len(dst)]
	n := vectored(len(dst), TapStep)
	if n > 0 {
		mixRowsAVX2(dst[:n], src, stride, weights)
	}
	dst = dst[n:]
	clear(dst)
	for k, w := range weights {
		for i, v := range src[k*stride+n:][:len(dst)] {
			dst[i] += w * int16(v)
		}
	}
}

// MixColumns sets dst[i] to the sum of weights[i*taps+k]*src[starts[i]+k], in
// the units of the bytes that [MixRows] read. Starts ascend from 0 or more.
func MixColumns(dst []uint8, src []int16, starts []int32, weights []int16, taps int) {
	starts, weights = starts[:len(dst)], weights[:len(dst)*taps]
	src = src[:int(starts[len(dst)-1])+taps]
	n := vectored(len(dst), lanes)
	if n > 0 {
		mixColumnsAVX2(dst[:n], src, starts, weights, taps)
	}
	for i := n; i < len(dst); i++ {
		sum := int32(RowUnit * ColumnUnit / 2)
		values := src[starts[i]:][:taps]
		for k, w := range weights[i*taps:][:taps] {
			sum += int32(w) * int32(values[k])
		}
		dst[i] = uint8(sum / (RowUnit * ColumnUnit))
	}
}
