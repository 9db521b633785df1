package vision

import (
	"slices"

	"github.com/kinetrace/kinetrace/feature"
	"github.com/kinetrace/kinetrace/kernel"
)

// smallestLevelPixels is the shortest side that a level of the pyramid may have.
const smallestLevelPixels = 6

// flow computes dense optical flow by the Lucas-Kanade method, on a pyramid of ever
// smaller copies of the frame, from the smallest to the largest. The result has half the
// frame's width and height. That loses little, because the method averages over a window
// that is wider than two pixels.
type flow struct {
	tuning            feature.TrackerTuning
	flicker           flicker
	full              grid
	previous, current []float32 // the two frames, smoothed
	levels            []level   // from half the frame's size down
	scratch           []float32 // a plane of any level
}

// level is one size of the pyramid.
type level struct {
	grid
	previous, current []float32
	u, v              []float32 // the flow in x and y from previous to current, in pixels of this level
	inside            []float32 // 1 on pixels and 0 in the margin
	warped            []float32 // current, shifted back along the flow so that it should match previous
	// products holds the planes that kernel.Constrain writes, and terms holds their means
	// over the window around each pixel.
	products, terms []float32
	// backgroundU and backgroundV are the flow expected of the background, and background
	// is current shifted back along that flow.
	backgroundU, backgroundV, background []float32
}

// layOut prepares for frames of this size, reusing its storage.
func (f *flow) layOut(width, height int) {
	f.full = newGrid(width, height)
	f.previous, f.current, f.scratch = f.full.plane(f.previous), f.full.plane(f.current), f.full.plane(f.scratch)
	for f.levels = f.levels[:0]; len(f.levels) == 0 || (min(width, height)+1)/2 >= smallestLevelPixels; {
		width, height = (width+1)/2, (height+1)/2
		f.levels = slices.Grow(f.levels, 1)[:len(f.levels)+1]
		l := &f.levels[len(f.levels)-1]
		l.grid = newGrid(width, height)
		for _, p := range []*[]float32{&l.previous, &l.current, &l.u, &l.v, &l.inside, &l.warped, &l.backgroundU, &l.backgroundV, &l.background} {
			*p = l.plane(*p)
		}
		l.products, l.terms = zeroed(l.products, kernel.Terms*l.size()), zeroed(l.terms, kernel.Terms*l.size())
		for y := range height {
			for x := range width {
				l.inside[l.at(x, y)] = 1
			}
		}
	}
}

// push makes a frame the current one, and the current one the previous.
func (f *flow) push(pix []uint8) {
	f.previous, f.current = f.current, f.previous
	for y := range f.full.height {
		kernel.Widen(f.full.row(f.scratch, y), pix[y*f.full.width:])
	}
	f.full.smooth(f.current, f.scratch)
	f.full.extend(f.current)
	finer, smoothed := f.full, f.current
	for i := range f.levels {
		l := &f.levels[i]
		l.previous, l.current = l.current, l.previous
		l.halve(l.current, smoothed, finer)
		finer, smoothed = l.grid, l.smoothed(l.current)
	}
}

// halve fills one of the level's frames from the finer level's, which has been smoothed.
func (l *level) halve(frame, smoothed []float32, finer grid) {
	for y := range l.height {
		kernel.Halve(l.row(frame, y), smoothed[finer.at(0, 2*y):], finer.stride)
	}
}

// smoothed extends one of the level's frames, and returns a smoothed copy that is valid until
// the flow is computed.
func (l *level) smoothed(frame []float32) []float32 {
	l.smooth(l.warped, frame)
	l.extend(l.warped)
	return l.warped
}

// matchLight brings the previous frame to the current one's light, and reports whether the
// light had changed.
func (f *flow) matchLight(black, factor float32) bool {
	if !f.flicker.match(&f.levels[0], black, factor) {
		return false
	}
	smoothed := f.levels[0].smoothed(f.levels[0].previous)
	for i := 1; i < len(f.levels); i++ {
		l := &f.levels[i]
		l.halve(l.previous, smoothed, f.levels[i-1].grid)
		smoothed = l.smoothed(l.previous)
	}
	return true
}

// matchExposure brings the previous frame to the current one's brightness, if
// most of the picture has changed the same way: a camera's automatic exposure
// would otherwise look like motion.
func (f *flow) matchExposure() {
	const side = 7
	l, ratios := &f.levels[min(1, len(f.levels)-1)], [side * side]float32{}
	for k := range ratios {
		i := l.at((2*(k%side)+1)*l.width/(2*side), (2*(k/side)+1)*l.height/(2*side))
		ratios[k] = (l.current[i] + 1) / (l.previous[i] + 1)
	}
	slices.Sort(ratios[:])
	if low, high := ratios[len(ratios)/4], ratios[len(ratios)*3/4]; low > 1 || high < 1 {
		for i := range f.levels {
			kernel.Scale(f.levels[i].previous, ratios[len(ratios)/2], f.levels[i].previous)
		}
	}
}

// compute finds the flow between the two frames, and returns the finest level, which
// holds it. across and down are the expected shift of the background, in fractions of the
// frame. factor is [light.factor], and the frames are furtherSteps more than one step apart.
func (f *flow) compute(across, down, factor float32, furtherSteps int) *level {
	tie, texture := f.tuning.BackgroundTieSquaredLevels*factor*factor, f.tuning.FlowTextureSquaredLevels*factor*factor
	coarsest := len(f.levels) - 1
	clear(f.levels[coarsest].u)
	clear(f.levels[coarsest].v)
	for i := coarsest; i >= 0; i-- {
		l := &f.levels[i]
		if i < coarsest {
			coarser := &f.levels[i+1]
			l.enlarge(l.u, coarser.u, coarser.grid, f.scratch)
			l.enlarge(l.v, coarser.v, coarser.grid, f.scratch)
		}
		l.warp(l.warped, l.u, l.v)
		if i < coarsest {
			l.preferBackground(across*float32(l.width), down*float32(l.height), tie, f.scratch)
		}
		l.refine(texture)
		for round := 0; i > 0 && round <= furtherSteps*f.tuning.SlowRounds; round++ { // more steps cost little here, and catch fast motion
			l.warp(l.warped, l.u, l.v)
			l.refine(texture)
		}
	}
	finest := &f.levels[0]
	finest.extend(finest.u)
	finest.extend(finest.v)
	return finest
}

// enlarge interpolates one component of the coarser level's flow.
func (l *level) enlarge(dst, src []float32, coarser grid, scratch []float32) {
	for y := range l.height {
		kernel.Double(scratch[l.at(0, y):], coarser.row(src, y/2))
	}
	l.smooth(dst, scratch)
}

// warp shifts the current frame back along a flow, and writes the result to dst.
func (l *level) warp(dst, u, v []float32) {
	for y := range l.height {
		row := l.at(0, y)
		kernel.Warp(l.row(dst, y), l.previous[row:], u[row:], v[row:], l.current[l.at(0, 0):], l.stride, y, l.width, l.height)
	}
}

// preferBackground gives a pixel the background's flow if that fits as well as the
// pixel's own flow, to within tie. Coarse levels spread an actor's flow far around the
// actor, and refining alone would never undo that.
func (l *level) preferBackground(u, v, tie float32, scratch []float32) {
	kernel.Scale(l.body(l.backgroundU), u, l.body(l.inside))
	kernel.Scale(l.body(l.backgroundV), v, l.body(l.inside))
	background := l.current
	if u != 0 || v != 0 {
		background = l.background
		l.warp(background, l.backgroundU, l.backgroundV)
	}
	kernel.Compare(l.body(scratch), l.body(l.previous), l.body(l.warped), l.body(background))
	l.extend(scratch)
	l.average(l.terms, scratch) // terms is free as scratch, since refine overwrites it next
	gain := l.body(l.terms)
	kernel.Choose(l.body(l.u), l.body(l.backgroundU), gain, -tie)
	kernel.Choose(l.body(l.v), l.body(l.backgroundV), gain, -tie)
	kernel.Choose(l.body(l.warped), l.body(background), gain, -tie)
}

// refine takes one Gauss-Newton step from the flow by which the frame was warped.
func (l *level) refine(leastTexture float32) {
	l.extend(l.warped)
	first, above := l.at(0, 0), l.at(0, -1)
	kernel.Constrain(l.products[first:], l.size(), l.previous[above:], l.warped[above:],
		l.body(l.u), l.body(l.v), l.body(l.inside), l.stride)
	for k := range kernel.Terms {
		l.average(l.terms[k*l.size():], l.products[k*l.size():])
	}
	kernel.Solve(l.body(l.u), l.body(l.v), l.terms[first:], l.size(), leastTexture)
}

// trackable reports whether the picture has texture in both x and y at an index, of at
// least this many squared grey levels per pixel. Along a plain edge, motion cannot be
// measured.
func (l *level) trackable(i int, least float32) bool {
	// The determinant over the trace is within a factor of 2 of the smaller eigenvalue.
	xx, xy, yy := l.terms[i], l.terms[l.size()+i], l.terms[2*l.size()+i]
	return xx*yy-xy*xy > least*(xx+yy)
}

// change is the mean squared change of grey levels that the flow (u, v) would cause
// around an index.
func (l *level) change(i int, u, v float32) float32 {
	return l.terms[i]*u*u + 2*l.terms[l.size()+i]*u*v + l.terms[2*l.size()+i]*v*v
}
