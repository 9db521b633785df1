package vision

import (
	"math"

	"github.com/kinetrace/kinetrace/feature"
	"github.com/kinetrace/kinetrace/kernel"
)

// rain notices rain and snow. See [feature.RainTuning].
type rain struct {
	tuning       feature.RainTuning
	bright, dark [16]average // the share of specks in each of 4x4 tiles
	falling      bool
}

// falls counts the specks that have appeared in a frame since the last one, and reports whether it
// is raining. factor is [light.factor].
func (r *rain) falls(f, last *Frame, seconds, factor float32) bool {
	t := &r.tuning
	if t.MinTiles == 0 {
		return false
	}
	const rowsApart = 3
	least, side := max(2, min(int(float32(t.SpeckLevels)*factor), math.MaxUint8)), t.RadiusPixels+1
	var bright, dark [16]float32
	for y := 1; y < f.Height; y += rowsApart {
		row, before := f.Pix[y*f.Width:][:f.Width], last.Pix[y*f.Width:][:f.Width]
		if kernel.CountChanged(row, before, uint8(least)) == 0 {
			continue
		}
		for x := side; x < len(row)-side; x += 2 {
			level := int(row[x])
			if change := level - int(before[x]); change > least && level-int(max(row[x-side], row[x+side])) > least {
				bright[4*y/f.Height*4+4*x/f.Width]++
			} else if -change > least && int(min(row[x-side], row[x+side]))-level > least {
				dark[4*y/f.Height*4+4*x/f.Width]++
			}
		}
	}
	each, tiles := float32(len(f.Pix))/(2*rowsApart*16), 0
	for i := range bright {
		r.bright[i].add(bright[i]/each, seconds, t.AdaptSeconds)
		r.dark[i].add(dark[i]/each, seconds, t.AdaptSeconds)
		if r.bright[i].value > t.SpeckShare+t.DarkFactor*r.dark[i].value {
			tiles++
		}
	}
	r.falling = tiles >= t.MinTiles || r.falling && 2*tiles >= t.MinTiles
	return r.falling
}

// dryer removes rain from the frames of one view.
type dryer struct {
	dried, narrow, wide, spare []uint8
}

// dry returns a frame without its bright specks, which is valid until the next call. zoom multiplies
// the tuning's lengths, and factor its levels. follows says that the last call had the frame before.
func (d *dryer) dry(f *Frame, t *feature.RainTuning, zoom, factor float32, follows bool) []uint8 {
	d.spare = zeroed(d.spare, len(f.Pix))
	pixels := func(n int) int { return int(float32(n)*zoom + 0.5) }
	// The morphological opening removes all that is bright and narrower than a square.
	open := func(dst []uint8, radius int) []uint8 {
		dst = append(dst[:0], f.Pix...)
		d.spread(dst, f.Width, radius, kernel.Darkest)
		d.spread(dst, f.Width, radius, kernel.Brightest)
		return dst
	}
	if !follows {
		d.dried = open(d.dried, pixels(t.RadiusPixels))
		return d.dried
	}
	d.narrow, d.wide = open(d.narrow, pixels(t.RadiusPixels)), open(d.wide, pixels(t.BlotRadiusPixels))
	d.spread(d.dried, f.Width, pixels(t.ReachPixels), kernel.Brightest)
	rise := int(float32(t.RiseLevels)*factor + 0.5)
	for i, ceiling := range d.dried {
		d.dried[i] = max(d.wide[i], uint8(min(int(d.narrow[i]), int(ceiling)+rise)))
	}
	return d.dried
}

// spread gives each pixel the extreme level of the square around it.
func (d *dryer) spread(pix []uint8, width, radius int, extreme func(dst, a, b, c []uint8)) {
	for range radius {
		across, last := d.spare, len(pix)-width
		extreme(across[1:len(pix)-1], pix, pix[1:], pix[2:])
		for first := 0; first < len(pix); first += width { // the ends of a row have one neighbour
			end := first + width - 1
			extreme(across[first:first+1], pix[first:], pix[first:], pix[first+1:])
			extreme(across[end:end+1], pix[end:], pix[end:], pix[end-1:])
		}
		extreme(pix[:width], across, across, across[width:])
		extreme(pix[width:last], across, across[width:], across[2*width:])
		extreme(pix[last:], across[last:], across[last:], across[last-width:])
	}
}
