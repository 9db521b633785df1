package vision

import "github.com/kinetrace/kinetrace/feature"

// cleaner removes from one view's frames what changes without being anyone's motion: rain, snow and
// the digits of a clock.
type cleaner struct {
	clock clockFinder
	rain  rain
	dryer dryer
	// digits are in fractions of this view.
	digits []Region
	// specks multiplies the size of rain's specks in this view. It is 0 while it is dry.
	specks float32
	erased Frame
}

func newCleaner(t *feature.Tuning) cleaner {
	return cleaner{clock: clockFinder{tuning: t.Clock}, rain: rain{tuning: t.Rain}}
}

// find looks for a clock and for rain in the next frame. factor is [light.factor].
func (c *cleaner) find(f, last *Frame, seconds, factor float32) {
	c.clock.find(f)
	if c.digits, c.specks = c.clock.digits, 0; c.rain.falls(f, last, seconds, factor) {
		c.specks = 1
	}
}

// follow takes over what a wider view has found. This view is a region of that one, at a zoom.
func (c *cleaner) follow(wide *cleaner, region Region, zoom float32) {
	const largest = 3 // removing larger specks would remove limbs
	c.digits, c.specks = c.digits[:0], min(wide.specks*zoom, largest)
	for _, digit := range wide.digits {
		if digit.Overlap(region) > 0 {
			c.digits = append(c.digits, digit.Within(region))
		}
	}
}

// withoutClock returns the frame, or a copy without the digits that is valid until the next call.
// It erases them from the last frame too, since they may have just been found.
func (c *cleaner) withoutClock(f, last *Frame) *Frame {
	if len(c.digits) == 0 {
		return f
	}
	pix := append(c.erased.Pix[:0], f.Pix...)
	c.erased = *f
	c.erased.Pix = pix
	for _, digit := range c.digits {
		c.erased.erase(digit)
		last.erase(digit)
	}
	return &c.erased
}

// withoutRain returns a frame's pixels, or a copy without specks that is valid until the next call.
// follows says that the last call had the frame before.
func (c *cleaner) withoutRain(f *Frame, factor float32, follows bool) []uint8 {
	if c.specks == 0 {
		return f.Pix
	}
	return c.dryer.dry(f, &c.rain.tuning, c.specks, factor, follows)
}
