package vision

// Picture is a decoded picture, in the layout in which its source delivers it.
type Picture struct {
	Geometry
	// Pix holds the rows, which start Stride bytes apart. A pixel is one grey byte, or
	// three bytes of blue, green and red.
	Pix    []uint8
	Stride int
	// Colour, if set, converts a grey picture that has a coloured original. Its result is nil
	// if that fails.
	Colour func() *Picture
}

// Geometry says how to interpret the bytes of a picture.
type Geometry struct {
	Width, Height int
	// Channels is 3 or 1.
	Channels int
	// VideoRange says that black is 16 and white 235.
	VideoRange bool
	// Turns counts the clockwise quarter turns, 0 to 3, that put it upright.
	Turns int
	// PixelAspect is the width of a pixel over its height.
	PixelAspect float64
}

// Upright returns the size in pixels of the upright picture.
func (g Geometry) Upright() (width, height int) {
	if g.Turns%2 == 1 {
		return g.Height, g.Width
	}
	return g.Width, g.Height
}

// Crop returns a region of the picture, rounded to whole pixels. It shares the picture's
// storage. Regions of the same size give pictures of the same size.
func (p *Picture) Crop(r Region) Picture {
	r = r.Stored(p.Turns)
	span := func(start, length float64, pixels int) (first, n int) {
		n = max(1, min(int(length*float64(pixels)+0.5), pixels))
		return max(0, min(int(start*float64(pixels)+0.5), pixels-n)), n
	}
	crop := Picture{Geometry: p.Geometry, Stride: p.Stride}
	var left, top int
	left, crop.Width = span(r.X, r.W, p.Width)
	top, crop.Height = span(r.Y, r.H, p.Height)
	crop.Pix = p.Pix[top*p.Stride+left*p.Channels:]
	return crop
}

// Aspect is the width of the upright picture over its height.
func (g Geometry) Aspect() float64 {
	aspect := float64(g.Width) * g.PixelAspect / float64(g.Height)
	if g.Turns%2 == 1 {
		return 1 / aspect
	}
	return aspect
}

// Region is a rectangle in fractions of the upright picture.
type Region struct {
	X, Y, W, H float64
}

// Whole is the region that covers a picture.
var Whole = Region{W: 1, H: 1}

// Contains reports whether a point lies in the region.
func (r Region) Contains(x, y float64) bool {
	return x >= r.X && x <= r.X+r.W && y >= r.Y && y <= r.Y+r.H
}

// Within returns the region in fractions of another.
func (r Region) Within(outer Region) Region {
	return Region{X: (r.X - outer.X) / outer.W, Y: (r.Y - outer.Y) / outer.H, W: r.W / outer.W, H: r.H / outer.H}
}

// Overlap is the area that two regions share.
func (r Region) Overlap(o Region) float64 {
	return max(0, min(r.X+r.W, o.X+o.W)-max(r.X, o.X)) * max(0, min(r.Y+r.H, o.Y+o.H)-max(r.Y, o.Y))
}

// Stored converts a region of the upright picture to the picture as it is stored, which
// needs this many turns to be upright.
func (r Region) Stored(turns int) Region {
	for range turns {
		r = Region{X: r.Y, Y: 1 - r.X - r.W, W: r.H, H: r.W}
	}
	return r
}

// Frame is a picture as it is analysed: small, grey, upright and with square pixels.
// White is 219 levels above black, as in video.
type Frame struct {
	Width, Height int
	Pix           []uint8
	// Black is the level of black.
	Black uint8
	// Time counts from the source's first picture.
	Time float64
}
