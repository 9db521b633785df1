package vision

import (
	"math"

	"github.com/kinetrace/kinetrace/kernel"
)

// Scaler makes frames from one region of a source's pictures. In a single pass
// it crops, averages over areas, converts to grey and squares the pixels.
type Scaler struct {
	settings Settings
	region   Region
	geometry Geometry // what the rest is laid out for

	rows    []rowMix
	left    int     // the first byte of a picture's row that is used
	mixed   []int16 // the used bytes of one mix of rows, and room for the last taps
	starts  []int32
	weights []int16
	taps    int
	stored  Frame // before it is turned upright
	turned  Frame
}

// rowMix lists the rows of the picture that make a row of the frame.
type rowMix struct {
	first, apart int
	weights      []int16
}

// NewScaler returns a scaler for this region.
func NewScaler(s Settings, region Region) *Scaler {
	return &Scaler{settings: s, region: region}
}

// Scale returns the frame of a picture. The picture's size may change at any call.
func (s *Scaler) Scale(p *Picture, time float64) *Frame {
	if p.Geometry != s.geometry {
		s.layOut(p.Geometry)
	}
	stride, width := p.Stride, s.stored.Width
	for y, row := range s.rows {
		kernel.MixRows(s.mixed[:len(s.mixed)-s.taps], p.Pix[row.first*stride+s.left:], row.apart*stride, row.weights)
		kernel.MixColumns(s.stored.Pix[y*width:][:width], s.mixed, s.starts, s.weights, s.taps)
	}
	frame, spare := &s.stored, &s.turned
	if p.Turns > 0 {
		spare.turn(frame, p.Turns)
		frame = spare
	}
	frame.Time = time
	return frame
}

func (s *Scaler) layOut(g Geometry) {
	width, height := s.settings.FrameSize(g.Aspect() * s.region.W / s.region.H)
	s.geometry, s.turned = g, Frame{Width: width, Height: height, Pix: make([]uint8, width*height)}
	if g.Turns%2 == 1 {
		width, height = height, width
	}
	s.stored = Frame{Width: width, Height: height, Pix: make([]uint8, width*height)}
	region := s.region.stored(g.Turns)

	// Reading the picture is the cost, and this many rows average its noise away.
	const enoughRows = 4
	s.rows = s.rows[:0]
	for y := range height {
		first, shares := cover(region.Y, region.H, y, height, g.Height)
		apart := max(1, (len(shares)-1)/enoughRows)
		skip := (len(shares) - 1) % apart / 2
		var kept []float64
		for k := skip; k < len(shares); k += apart {
			kept = append(kept, shares[k])
		}
		s.rows = append(s.rows, rowMix{first + skip, apart, apportion(kept, kernel.RowUnit)})
	}

	luma := []float64{0.114, 0.587, 0.299} // of blue, green and red, ITU-R BT.601
	if g.Channels == 1 {
		luma = []float64{1}
	}
	unit := kernel.ColumnUnit
	if !g.VideoRange {
		unit = unit * 219 / 255
	}
	columns, right := make([][]int16, width), 0
	s.starts, s.taps = make([]int32, width), 0
	for x := range columns {
		first, shares := cover(region.X, region.W, x, width, g.Width)
		var weights []float64
		for _, share := range shares {
			for _, l := range luma {
				weights = append(weights, share*l)
			}
		}
		if x == 0 {
			s.left = first * g.Channels
		}
		columns[x], s.starts[x] = apportion(weights, unit), int32(first*g.Channels-s.left)
		s.taps, right = max(s.taps, roundUp(len(weights), kernel.TapStep)), int(s.starts[x])+len(weights)
	}
	s.mixed, s.weights = make([]int16, right+s.taps), make([]int16, width*s.taps)
	for x, weights := range columns {
		copy(s.weights[x*s.taps:], weights)
	}
}

// cover returns how far part i of n, of the fractions from start on, overlaps
// each of a run of pixels. A part covers at least a pixel's length, which makes
// enlarging bilinear.
func cover(start, length float64, i, n, pixels int) (first int, shares []float64) {
	const tiny = 1e-6
	size := float64(pixels)
	half := max(1, length*size/float64(n)) / 2
	centre := max(half, min((start+length*(float64(i)+0.5)/float64(n))*size, size-half))
	first = int(centre - half + tiny)
	for p := float64(first); p < centre+half-tiny; p++ {
		shares = append(shares, min(p+1, centre+half)-max(p, centre-half))
	}
	return first, shares
}

// apportion returns integers in the proportions of shares that add up to unit.
func apportion(shares []float64, unit int) []int16 {
	var total, sum float64
	for _, share := range shares {
		total += share
	}
	weights, given := make([]int16, len(shares)), int16(0)
	for i, share := range shares {
		sum += share
		weights[i] = int16(math.Round(sum/total*float64(unit))) - given
		given += weights[i]
	}
	return weights
}

func roundUp(n, step int) int { return (n + step - 1) / step * step }

// turn fills f with src after 1 to 3 clockwise quarter turns.
func (f *Frame) turn(src *Frame, turns int) {
	// Where f's first pixel is in src, and the steps there for f's next column and row.
	start, across, down := len(src.Pix)-src.Width, -src.Width, 1
	switch turns {
	case 2:
		start, across, down = len(src.Pix)-1, -1, -src.Width
	case 3:
		start, across, down = src.Width-1, src.Width, -1
	}
	for y := range f.Height {
		for x := range f.Width {
			f.Pix[y*f.Width+x] = src.Pix[start+y*down+x*across]
		}
	}
}
