package kernel

import "math"

const (
	// Bins is the number of orientations in a histogram. Bin k points k eighths
	// of a turn from +x towards +y.
	Bins = 8
	// Fields is the number of histograms in an entry of an integral image.
	Fields = 4
	// Entry is the number of values in such an entry.
	Entry = Fields * Bins
)

// edges describes each bin by two linear functions of a vector, each of which is 0 in
// the direction of one neighbouring bin. The smaller of the two values is what the
// vector adds to the bin.
var edges = func() (e [4][Bins]float32) {
	for k := range Bins {
		sinBefore, cosBefore := math.Sincos(float64(k-1) * math.Pi / 4)
		sinAfter, cosAfter := math.Sincos(float64(k+1) * math.Pi / 4)
		for i, v := range []float64{-sinBefore, cosBefore, sinAfter, -cosAfter} {
			e[i][k] = float32(math.Round(v*math.Sqrt2*1e7) / 1e7)
		}
	}
	return e
}()

// Orient computes one row of an integral image of orientation histograms. Each vector
// (x, y) is split between the two bins whose directions are nearest to it. The histogram
// at dst[b*Entry] becomes the one at above[b*Entry] plus those of all vectors in blocks
// 0 to b. The side of a block is 2 or 4.
func Orient(dst, above, x, y []float32, stride, side, blocks int) {
	dst, above = dst[:(blocks-1)*Entry+Bins], above[:(blocks-1)*Entry+Bins]
	x, y = x[:(side-1)*stride+blocks*side], y[:(side-1)*stride+blocks*side]
	switch {
	case useAVX2 && side == 2:
		orient2AVX2(dst, above, x, y, stride, blocks, &edges)
		return
	case useAVX2 && side == 4:
		orient4AVX2(dst, above, x, y, stride, blocks, &edges)
		return
	}
	var running [Bins]float32
	for b := range blocks {
		for r := range side {
			for i := r*stride + b*side; i < r*stride+(b+1)*side; i++ {
				bx, by := math.Float32bits(x[i]), math.Float32bits(y[i])
				ax, ay := bx&^(1<<31), by&^(1<<31) // the bits of the magnitudes, which compare as the magnitudes do
				octant := &octants[(bx>>31<<2|by>>31<<1|(ax-ay)>>31)&7]
				small := math.Float32frombits(min(ax, ay))
				running[octant[0]&7] += math.Float32frombits(max(ax, ay)) - small
				running[octant[1]&7] += math.Sqrt2 * small
			}
		}
		for k, sum := range running {
			dst[b*Entry+k] = above[b*Entry+k] + sum
		}
	}
}

// octants gives the bin along an axis and the diagonal bin between which a vector lies,
// indexed by the bits x<0, y<0, |x|<|y|.
var octants = [8][2]uint8{{0, 1}, {2, 1}, {0, 7}, {6, 7}, {4, 3}, {2, 3}, {4, 5}, {6, 5}}

// AddCells adds the histograms of 2x2 cells of an integral image to dst. Each field gets
// four consecutive histograms, and starts apart values after the previous field. The
// cells' corners are at integral[rows[i]+columns[j]]. Rows and columns must ascend, and
// must not be negative.
func AddCells(dst []float32, apart int, integral []float32, rows, columns *[3]int) {
	dst, integral = dst[:(Fields-1)*apart+4*Bins], integral[:rows[2]+columns[2]+Entry]
	if useAVX2 {
		addCellsAVX2(dst, apart, integral, rows, columns)
		return
	}
	for cell := range 4 {
		corner := func(down, right int) *[Entry]float32 {
			return (*[Entry]float32)(integral[rows[cell/2+down]+columns[cell%2+right]:])
		}
		a, b, c, d := corner(0, 0), corner(0, 1), corner(1, 0), corner(1, 1)
		for f := range Fields {
			out := (*[Bins]float32)(dst[f*apart+cell*Bins:])
			for k := range Bins {
				i := f*Bins + k
				out[k] += (d[i] - c[i]) - (b[i] - a[i])
			}
		}
	}
}
