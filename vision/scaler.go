package vision

import (
	"math"

	"github.com/kinetrace/kinetrace/feature"
	"github.com/kinetrace/kinetrace/kernel"
)

// Scaler makes frames from one region of a source's pictures. In a single pass it crops,
// shrinks by averaging, converts to grey and makes the pixels square.
type Scaler struct {
	settings      feature.Settings
	region        Region
	width, height int      // of the frames, if fixed
	geometry      Geometry // of the pictures for which the fields below were computed

	rows    []rowMix
	left    int     // the first byte of a picture's row that is used
	mixed   []int16 // one weighted sum of rows, with padding for the last column's taps
	starts  []int32
	weights []int16
	taps    int
	shares  []float64
	stored  Frame // before it is turned upright
	turned  Frame
}

// videoBlack is the level of black in the video range.
const videoBlack = 16

// enoughRows is how many rows of the picture are averaged for one row of the frame. That
// removes the noise; reading more would only cost time.
const enoughRows = 4

// rowMix lists the rows of the picture that make a row of the frame.
type rowMix struct {
	first, apart, count int
	weights             [2 * enoughRows]int16
}

// FrameSize returns the size of the frames made from a picture of this aspect
// ratio (width over height): about so many pixels in all, in whole blocks.
func FrameSize(pixels int, aspect float64) (width, height int) {
	blocks := func(side float64) int {
		longest := float64(pixels) / patchPixels
		return blockPixels * int(math.Round(max(patchPixels, min(side, longest))/blockPixels))
	}
	return blocks(math.Sqrt(float64(pixels) * aspect)), blocks(math.Sqrt(float64(pixels) / aspect))
}

// NewScaler returns a scaler for this region.
func NewScaler(s feature.Settings, region Region) *Scaler {
	return &Scaler{settings: s, region: region}
}

// Scale returns the frame of a picture. The picture's size may change at any call.
func (s *Scaler) Scale(p *Picture, time float64) *Frame {
	if p.Geometry != s.geometry {
		s.layOut(p.Geometry)
	}
	stride, width := p.Stride, s.stored.Width
	for y := range s.rows {
		row := &s.rows[y]
		kernel.MixRows(s.mixed[:len(s.mixed)-s.taps], p.Pix[row.first*stride+s.left:], row.apart*stride, row.weights[:row.count])
		kernel.MixColumns(s.stored.Pix[y*width:][:width], s.mixed, s.starts, s.weights, s.taps)
	}
	frame, spare := &s.stored, &s.turned
	if p.Turns > 0 {
		spare.turn(frame, p.Turns)
		frame = spare
	}
	if frame.Time, frame.Black = time, 0; p.VideoRange {
		frame.Black = videoBlack
	}
	return frame
}

// Fix gives the frames this size, whatever the picture's aspect ratio. Both sides must
// be whole blocks.
func (s *Scaler) Fix(width, height int) {
	if width != s.width || height != s.height {
		s.width, s.height, s.geometry = width, height, Geometry{}
	}
}

// layOut prepares for pictures of this geometry, reusing its storage.
func (s *Scaler) layOut(g Geometry) {
	width, height := s.width, s.height
	if width == 0 {
		width, height = FrameSize(s.settings.Pixels, g.Aspect()*s.region.W/s.region.H)
	}
	s.geometry, s.turned = g, Frame{Width: width, Height: height, Pix: zeroed(s.turned.Pix, width*height)}
	if g.Turns%2 == 1 {
		width, height = height, width
	}
	s.stored = Frame{Width: width, Height: height, Pix: zeroed(s.stored.Pix, width*height)}
	region := s.region.Stored(g.Turns)

	s.rows = s.rows[:0]
	for y := range height {
		part := cover(region.Y, region.H, y, height, g.Height)
		apart := max(1, (part.pixels-1)/enoughRows)
		row := rowMix{first: part.first + (part.pixels-1)%apart/2, apart: apart}
		s.shares = s.shares[:0]
		for p := row.first; p < part.first+part.pixels; p += apart {
			s.shares = append(s.shares, part.share(p))
		}
		row.count = len(s.shares)
		apportion(row.weights[:], s.shares, kernel.RowUnit)
		s.rows = append(s.rows, row)
	}

	luma := []float64{0.114, 0.587, 0.299} // of blue, green and red, ITU-R BT.601
	if g.Channels == 1 {
		luma = []float64{1}
	}
	unit := kernel.ColumnUnit
	if !g.VideoRange {
		unit = unit * 219 / 255
	}
	widest := int(math.Ceil(max(1, region.W*float64(g.Width)/float64(width)))) + 1
	s.taps = roundUp(widest*g.Channels, kernel.TapStep)
	s.starts, s.weights = zeroed(s.starts, width), zeroed(s.weights, width*s.taps)
	s.left = cover(region.X, region.W, 0, width, g.Width).first * g.Channels
	for x := range width {
		part := cover(region.X, region.W, x, width, g.Width)
		s.shares = s.shares[:0]
		for p := range part.pixels {
			for _, l := range luma {
				s.shares = append(s.shares, l*part.share(part.first+p))
			}
		}
		s.starts[x] = int32(part.first*g.Channels - s.left)
		apportion(s.weights[x*s.taps:], s.shares, unit)
	}
	s.mixed = zeroed(s.mixed, int(s.starts[width-1])+len(s.shares)+s.taps)
}

// interval is a part of a row or a column, in pixels, with the whole pixels that it
// overlaps.
type interval struct {
	from, to      float64
	first, pixels int
}

// cover divides a range, given in fractions of the picture, into n parts, and returns
// part i. A part is at least one pixel long, so that enlarging interpolates linearly.
func cover(start, length float64, i, n, pixels int) interval {
	const tiny = 1e-6
	size := float64(pixels)
	half := max(1, length*size/float64(n)) / 2
	centre := max(half, min((start+length*(float64(i)+0.5)/float64(n))*size, size-half))
	first := int(centre - half + tiny)
	return interval{centre - half, centre + half, first, int(math.Ceil(centre+half-tiny)) - first}
}

// share is how much of a pixel the interval covers.
func (s interval) share(pixel int) float64 {
	return min(float64(pixel+1), s.to) - max(float64(pixel), s.from)
}

// apportion writes integers to dst that are in the proportions of shares, and add up to
// unit.
func apportion(dst []int16, shares []float64, unit int) {
	var total, sum float64
	for _, share := range shares {
		total += share
	}
	given := int16(0)
	for i, share := range shares {
		sum += share
		dst[i] = int16(math.Round(sum/total*float64(unit))) - given
		given += dst[i]
	}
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
