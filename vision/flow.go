package vision

import (
	"slices"

	"github.com/kinetrace/kinetrace/feature"
	"github.com/kinetrace/kinetrace/kernel"
)

// smallestLevelPixels is the shortest side that a level of the pyramid may have.
const smallestLevelPixels = 6

// flow computes dense optical flow by coarse-to-fine Lucas-Kanade, at half the
// frame's size: its window is wider than two pixels anyway.
type flow struct {
	tuning            feature.TrackerTuning
	full              grid
	previous, current []float32 // the two frames, smoothed
	levels            []level   // from half the frame's size down
	scratch           []float32 // a plane of any level
}

// level is one size of the pyramid.
type level struct {
	grid
	previous, current []float32
	u, v              []float32 // pixels of this level, from previous to current
	inside            []float32 // 1 on pixels and 0 in the margin
	warped            []float32 // current, brought back along the flow
	// products has the planes of kernel.Constrain, and terms their means over a window.
	products, terms []float32
	// The flow of the background, and current brought back along that.
	groundU, groundV, ground []float32
}

// layOut prepares for frames of a size, in the storage that it has.
func (f *flow) layOut(width, height int) {
	f.full = newGrid(width, height)
	f.previous, f.current, f.scratch = f.full.plane(f.previous), f.full.plane(f.current), f.full.plane(f.scratch)
	for f.levels = f.levels[:0]; len(f.levels) == 0 || (min(width, height)+1)/2 >= smallestLevelPixels; {
		width, height = (width+1)/2, (height+1)/2
		f.levels = slices.Grow(f.levels, 1)[:len(f.levels)+1]
		l := &f.levels[len(f.levels)-1]
		l.grid = newGrid(width, height)
		for _, p := range []*[]float32{&l.previous, &l.current, &l.u, &l.v, &l.inside, &l.warped, &l.groundU, &l.groundV, &l.ground} {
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
		for y := range l.height {
			kernel.Halve(l.row(l.current, y), smoothed[finer.at(0, 2*y):], finer.stride)
		}
		finer, smoothed = l.grid, l.warped
		l.smooth(smoothed, l.current)
		l.extend(smoothed)
	}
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

// compute returns the finest level, with the flow between the two frames. The
// background is expected to move by these fractions of the frame.
func (f *flow) compute(across, down float32) *level {
	if across == 0 && down == 0 {
		f.matchExposure()
	}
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
			l.preferGround(across*float32(l.width), down*float32(l.height), f.tuning.BackgroundTieSquaredLevels, f.scratch)
		}
		l.refine(f.tuning.FlowTextureSquaredLevels)
		if i > 0 { // a second step costs little here, and catches fast motion
			l.warp(l.warped, l.u, l.v)
			l.refine(f.tuning.FlowTextureSquaredLevels)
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

// warp brings the current frame back along a flow.
func (l *level) warp(dst, u, v []float32) {
	for y := range l.height {
		row := l.at(0, y)
		kernel.Warp(l.row(dst, y), l.previous[row:], u[row:], v[row:], l.current[l.at(0, 0):], l.stride, y, l.width, l.height)
	}
}

// preferGround gives the background's flow to the places that it fits as well as
// their own. Coarse levels spread an actor's flow far around it, and refining
// alone would never take that back.
func (l *level) preferGround(u, v, tie float32, scratch []float32) {
	kernel.Scale(l.body(l.groundU), u, l.body(l.inside))
	kernel.Scale(l.body(l.groundV), v, l.body(l.inside))
	ground := l.current
	if u != 0 || v != 0 {
		ground = l.ground
		l.warp(ground, l.groundU, l.groundV)
	}
	kernel.Compare(l.body(scratch), l.body(l.previous), l.body(l.warped), l.body(ground))
	l.extend(scratch)
	l.average(l.terms, scratch) // the terms are made anew next
	gain := l.body(l.terms)
	kernel.Choose(l.body(l.u), l.body(l.groundU), gain, -tie)
	kernel.Choose(l.body(l.v), l.body(l.groundV), gain, -tie)
	kernel.Choose(l.body(l.warped), l.body(ground), gain, -tie)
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

// trackable reports whether the picture varies in both directions at an index,
// by at least this many squared grey levels a pixel.
func (l *level) trackable(i int, least float32) bool {
	// The determinant over the trace is within a factor of 2 of the smaller eigenvalue.
	xx, xy, yy := l.terms[i], l.terms[l.size()+i], l.terms[2*l.size()+i]
	return xx*yy-xy*xy > least*(xx+yy)
}

// change is the mean squared change of grey levels that a flow causes around an index.
func (l *level) change(i int, u, v float32) float32 {
	return l.terms[i]*u*u + 2*l.terms[l.size()+i]*u*v + l.terms[2*l.size()+i]*v*v
}
