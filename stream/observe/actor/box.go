package actor

import "math"

// Box is a rectangle.
type Box struct {
	Left, Top, Right, Bottom float32
}

// Width is the box's extent across.
func (b Box) Width() float32 { return b.Right - b.Left }

// Height is the box's extent down.
func (b Box) Height() float32 { return b.Bottom - b.Top }

// Centre is the middle of the box.
func (b Box) Centre() (x, y float32) { return (b.Left + b.Right) / 2, (b.Top + b.Bottom) / 2 }

func (b Box) moved(dx, dy float32) Box {
	return Box{b.Left + dx, b.Top + dy, b.Right + dx, b.Bottom + dy}
}

// size is the longer side.
func (b Box) size() float32 { return max(b.Width(), b.Height()) }

func (b Box) padded(by float32) Box { return Box{b.Left - by, b.Top - by, b.Right + by, b.Bottom + by} }

// square returns the square with the same centre and this side.
func (b Box) square(side float32) Box {
	x, y := b.Centre()
	return Box{x, y, x, y}.padded(side / 2)
}

// shared is the share of the smaller of two boxes that lies in the other.
func (b Box) shared(o Box) float32 {
	side := func(gap, first, second float32) float32 { return max(0, min(-gap, first, second)) }
	across, down := b.gap(o)
	return side(across, b.Width(), o.Width()) * side(down, b.Height(), o.Height()) / min(b.Width()*b.Height(), o.Width()*o.Height())
}

func (b Box) union(o Box) Box {
	return Box{min(b.Left, o.Left), min(b.Top, o.Top), max(b.Right, o.Right), max(b.Bottom, o.Bottom)}
}

// gap is the space between two boxes along each axis. It is negative where they overlap.
func (b Box) gap(o Box) (across, down float32) {
	return max(b.Left, o.Left) - min(b.Right, o.Right), max(b.Top, o.Top) - min(b.Bottom, o.Bottom)
}

// distance is how far outside the box a point is. It is negative inside the box.
func (b Box) distance(x, y float32) float32 { return max(b.Left-x, x-b.Right, b.Top-y, y-b.Bottom) }

// cloud holds the count and the sums of a set of points, from which their mean and
// spread follow.
type cloud struct {
	n, x, y, xx, yy, vx, vy, speed float32
	bounds                         Box
}

func (c *cloud) add(p Point) {
	c.join(&cloud{1, p.X, p.Y, p.X * p.X, p.Y * p.Y, p.VX, p.VY, abs(p.VX) + abs(p.VY), Box{p.X, p.Y, p.X, p.Y}})
}

func (c *cloud) join(o *cloud) {
	if c.n == 0 {
		*c = *o
	} else if o.n > 0 {
		*c = cloud{c.n + o.n, c.x + o.x, c.y + o.y, c.xx + o.xx, c.yy + o.yy, c.vx + o.vx, c.vy + o.vy, c.speed + o.speed, c.bounds.union(o.bounds)}
	}
}

// box returns a box around the points that leaves out stray ones.
func (c *cloud) box(t *tuning) Box {
	span := func(sum, squares, low, high float32) (float32, float32) {
		mean := sum / c.n
		half := t.BoxDeviations * float32(math.Sqrt(float64(max(squares/c.n-mean*mean, 0))))
		return max(low, mean-half) - t.BoxPaddingPixels, min(high, mean+half) + t.BoxPaddingPixels
	}
	var b Box
	b.Left, b.Right = span(c.x, c.xx, c.bounds.Left, c.bounds.Right)
	b.Top, b.Bottom = span(c.y, c.yy, c.bounds.Top, c.bounds.Bottom)
	return b
}

func abs(x float32) float32 { return math.Float32frombits(math.Float32bits(x) &^ (1 << 31)) }
