package vision

import (
	"math"
	"slices"

	"github.com/kinetrace/kinetrace/feature"
	"github.com/kinetrace/kinetrace/kernel"
)

// clockFinder finds the changing digits of an on-screen clock. They are places that keep changing
// and lie in a line of text. Someone who moves on the spot does only the first. See
// [feature.ClockTuning].
type clockFinder struct {
	tuning feature.ClockTuning
	last   []uint8 // the previous frame, clock included
	began  float64 // the time of the first frame
	across int     // the number of blocks in a row
	blocks []clockBlock
	active []int // the blocks that have changed lately
	turn   int   // which of those to examine next
	digits []Region
}

// clockBlock is a square of blockPixels.
type clockBlock struct {
	// first and latest are the times of the ends of a run of changes, and changes counts them.
	first, latest float64
	changes       int
	// digit is what to erase for the block. It is empty if the block lies in no line of text.
	digit Region
}

// reset forgets all frames but this one.
func (c *clockFinder) reset(f *Frame) {
	c.last, c.began, c.across = append(c.last[:0], f.Pix...), f.Time, f.Width/blockPixels
	n := c.across * (f.Height / blockPixels)
	c.blocks, c.active, c.digits = slices.Grow(c.blocks[:0], n)[:n], slices.Grow(c.active[:0], n), c.digits[:0]
	clear(c.blocks)
}

// find takes the next frame, and updates digits.
func (c *clockFinder) find(f *Frame) {
	t := &c.tuning
	if t.StrokeLevels == 0 {
		return
	}
	c.countChanges(f)
	c.active = slices.DeleteFunc(c.active, func(i int) bool {
		if f.Time-c.blocks[i].latest > t.PauseSeconds {
			c.blocks[i] = clockBlock{}
		}
		return c.blocks[i].changes == 0
	})
	// What has been changing for most of the time since the first frame need not wait any longer.
	const leastChanges, mostOfTheTime = 3, 0.6
	long := min(t.TickingSeconds, mostOfTheTime*(f.Time-c.began))
	examinations := 4 // bounds the cost in a busy picture
	c.digits = c.digits[:0]
	for k, first := 0, c.turn; k < len(c.active); k++ {
		at := (first + k) % len(c.active)
		b := &c.blocks[c.active[at]]
		if b.digit.H == 0 && examinations > 0 && b.changes >= leastChanges && b.latest-b.first >= long {
			examinations, c.turn, b.digit = examinations-1, at+1, c.examine(f, c.active[at])
		}
		if b.digit.H > 0 {
			c.digits = append(c.digits, b.digit)
		}
	}
	copy(c.last, f.Pix)
}

// countChanges notes the blocks near the top and the bottom in which a stroke has come or gone.
func (c *clockFinder) countChanges(f *Frame) {
	least, edge := c.tuning.StrokeLevels, int(c.tuning.EdgeShare*float64(f.Height))
	for y := 0; y < f.Height/blockPixels*blockPixels; y += 2 {
		row, before := f.Pix[y*f.Width:][:c.across*blockPixels], c.last[y*f.Width:][:c.across*blockPixels]
		if y >= edge && y < f.Height-edge || kernel.CountChanged(row, before, uint8(least)) == 0 {
			continue
		}
		for x := y / 2 % 2; x < len(row); x += 2 {
			if d := int(row[x]) - int(before[x]); d*d <= least*least {
				continue
			}
			i := y/blockPixels*c.across + x/blockPixels
			if b := &c.blocks[i]; b.changes == 0 {
				b.first, b.latest, b.changes, c.active = f.Time, f.Time, 1, append(c.active, i)
			} else if b.latest < f.Time {
				b.latest, b.changes = f.Time, b.changes+1
			}
		}
	}
}

// examine returns the part of a line of text that surrounds a block. It returns nothing if there is
// no such line, or if the picture changes about as often above or below it.
func (c *clockFinder) examine(f *Frame, block int) Region {
	t, column := &c.tuning, block%c.across
	x, y := column*blockPixels+blockPixels/2, block/c.across*blockPixels+blockPixels/2
	reach, tallest := int(t.WordShare*float64(f.Width)), int(t.LineShare*float64(f.Height))
	// edges counts the edges of unchanged strokes in a row, on the side of the block that has more.
	edges := func(y int) int {
		if y < 0 || y >= f.Height {
			return 0
		}
		var sides [2]int
		row, before, rising := f.Pix[y*f.Width:][:f.Width], c.last[y*f.Width:][:f.Width], 0
		for i := max(x-reach, 2); i < min(x+reach, f.Width); i++ {
			d := int(row[i]) - int(row[i-2])
			if change := d - int(before[i]) + int(before[i-2]); d*d > max(t.StrokeLevels*t.StrokeLevels, 25*change*change) && d*rising <= 0 {
				sides[min(max(i-x, 0), 1)]++
				rising = d
			}
		}
		return max(sides[0], sides[1])
	}
	most := edges(y)
	if most < t.MinEdges {
		return Region{}
	}
	top, bottom := y, y+1
	for bottom-top <= tallest && 2*max(edges(top-1), edges(top-2)) > most {
		top--
	}
	for bottom-top <= tallest && 2*max(edges(bottom), edges(bottom+1)) > most {
		bottom++
	}
	busy := func(y int) bool {
		i := y/blockPixels*c.across + column
		return y >= 0 && i < len(c.blocks) && 2*c.blocks[i].changes > c.blocks[block].changes
	}
	const border = 2 // pixels of outline and blur around the strokes
	const lowest = 4 // rows in which digits can be told apart
	if bottom-top < lowest || bottom-top > tallest || 4*max(edges(top-border-2), edges(bottom+border+1)) > most ||
		busy(top-border-blockPixels) || busy(bottom+border+blockPixels-1) {
		return Region{}
	}
	w, h := float64(f.Width), float64(f.Height)
	return Region{X: (float64(x) - 1.5*blockPixels) / w, Y: float64(top-border) / h, W: 3 * blockPixels / w, H: float64(bottom-top+2*border) / h}
}

// erase fills a region, in fractions of the frame, with a blend of the rows above and below it.
func (f *Frame) erase(r Region) {
	span := func(start, length float64, pixels int) (from, to int) {
		at := func(share float64) int { return int(max(0, min(math.Round(share*float64(pixels)), float64(pixels)))) }
		return at(start), at(start + length)
	}
	left, right := span(r.X, r.W, f.Width)
	top, bottom := span(r.Y, r.H, f.Height)
	above, below := top-1, bottom
	if top == 0 {
		above = min(bottom, f.Height-1)
	}
	if bottom == f.Height {
		below = above
	}
	for x := left; x < right; x++ {
		from, to := int(f.Pix[above*f.Width+x]), int(f.Pix[below*f.Width+x])
		for y := top; y < bottom; y++ {
			f.Pix[y*f.Width+x] = uint8(from + (to-from)*(y-top+1)/(bottom-top+1))
		}
	}
}
