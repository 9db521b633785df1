package posture

import "math"

// bins writes measurements into a slice's counts, one run of bins after another.
type bins struct {
	counts []float32
	at     int
}

// next returns the next n bins.
func (b *bins) next(n int) []float32 {
	b.at += n
	return b.counts[b.at-n : b.at]
}

// share adds a weight to the three bins around a position, as a quadratic B-spline does. A
// circle's last bin is next to its first.
func share(run []float32, position, weight float64, circle bool) {
	n, nearest := len(run), math.Round(position)
	d := position - nearest
	for i, part := range [3]float64{(0.5 - d) * (0.5 - d) / 2, 0.75 - d*d, (0.5 + d) * (0.5 + d) / 2} {
		bin := int(nearest) + i - 1
		if circle {
			bin = (bin + 2*n) % n
		}
		run[max(0, min(bin, n-1))] += float32(weight * part)
	}
}

// scale adds a value to bins that span low to high.
func scale(run []float32, value, low, high, weight float64) {
	share(run, max(0, min((value-low)/(high-low), 1))*float64(len(run)-1), weight, false)
}

// speed adds a value to bins that span -most to most, and are narrower near 0.
func speed(run []float32, value, most, weight float64) {
	const linearShare = 0.15
	scale(run, math.Asinh(value/most/linearShare), -math.Asinh(1/linearShare), math.Asinh(1/linearShare), weight)
}

// direction adds a vector to bins around the circle. One that is much shorter than usual points
// at the camera, so its direction counts for less.
func direction(run []float32, v point, usual, weight float64) {
	share(run, math.Atan2(v.x, v.y)/(2*math.Pi)*float64(len(run)), weight*v.weight*min(1, v.length()/(0.6*usual)), true)
}

// grid shares a weight among rows of bins by one value, which spans low to high. It calls add to put a
// second value into each row.
func grid(run []float32, rows int, value, low, high, weight float64, add func(row []float32, weight float64)) {
	var shares [8]float32
	scale(shares[:rows], value, low, high, weight)
	for row, w := range shares[:rows] {
		if columns := len(run) / rows; w > 0 {
			add(run[row*columns:][:columns], float64(w))
		}
	}
}
