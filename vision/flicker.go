package vision

import (
	"slices"

	"github.com/kinetrace/kinetrace/feature"
	"github.com/kinetrace/kinetrace/kernel"
)

// flickerColumns is the number of pixels in each row at which a change of light is measured.
const flickerColumns = 13

// flicker brings the previous frame to the current one's light. It fits a gain and an offset to
// the whole picture, and then a gain to each row, because a rolling shutter turns a lamp's flicker
// into bands. It keeps each fit only if that explains most of the change, which it does not if the
// camera has moved.
type flicker struct {
	tuning feature.LightTuning
	// The samples, row by row, in levels above black: of the two frames, and of the previous one
	// under a fit.
	previous, current, fitted []float32
	gains                     []float32 // by row
}

// match changes the level's previous frame, and reports whether it did. factor is [light.factor].
func (f *flicker) match(l *level, black, factor float32) (changed bool) {
	least := f.tuning.FlickerLevels * factor
	if least == 0 {
		return false
	}
	const quickRowsApart = 6 // most steps end here
	if f.sample(l, black, quickRowsApart); !f.widespread(least) {
		return false
	}
	f.sample(l, black, 1)
	if gain, offset := f.fitWhole(least); f.explains() {
		changed = true
		kernel.Scale(l.body(l.previous), gain, l.body(l.previous))
		kernel.Axpy(l.body(l.previous), offset+black*(1-gain), l.body(l.inside))
		if f.previous, f.fitted = f.fitted, f.previous; !f.widespread(least) {
			return true
		}
	}
	if f.fitRows(l.height); !f.explains() {
		return changed
	}
	for y, gain := range f.gains {
		kernel.Scale(l.row(l.previous, y), gain, l.row(l.previous, y))
		kernel.Axpy(l.row(l.previous, y), black*(1-gain), l.row(l.inside, y))
	}
	return true
}

// sample takes the samples of rows that are so far apart.
func (f *flicker) sample(l *level, black float32, apart int) {
	var columns [flickerColumns]int
	for k := range columns {
		columns[k] = (2*k + 1) * l.width / (2 * flickerColumns)
	}
	f.previous, f.current = f.previous[:0], f.current[:0]
	for y := apart / 2; y < l.height; y += apart {
		previous, current := l.row(l.previous, y), l.row(l.current, y)
		for _, x := range columns {
			f.previous, f.current = append(f.previous, previous[x]-black), append(f.current, current[x]-black)
		}
	}
	f.fitted = zeroed(f.fitted, len(f.previous))
}

// widespread reports whether too much of the picture has changed for people to be the cause.
func (f *flicker) widespread(least float32) bool {
	changed := 0
	for i, level := range f.previous {
		if d := f.current[i] - level; d*d > least*least {
			changed++
		}
	}
	return float32(changed) > f.tuning.FlickerShare*float32(len(f.previous))
}

// explains reports whether the fitted samples are much nearer to the current ones than the
// previous are. Summing roots makes the large differences on people count for little.
func (f *flicker) explains() bool {
	var before, after float32
	for i, level := range f.current {
		before, after = before+root(abs(level-f.previous[i])), after+root(abs(level-f.fitted[i]))
	}
	return after*after < f.tuning.UnexplainedShare*before*before
}

// fitWhole fits one gain and one offset by reweighted least squares. least is the smallest error
// that marks an outlier.
func (f *flicker) fitWhole(least float32) (gain, offset float32) {
	// The change is regressed on the mean of the two frames, so that noise does not lower the gain.
	var slope, shift float32
	for _, scale := range [...]float32{1000, 8, 3, 1.5} {
		scale *= scale * least * least
		var n, x, d, xx, xd float32
		for i, before := range f.previous {
			level, change := (f.current[i]+before)/2, f.current[i]-before
			miss := change - slope*level - shift
			w := scale / (scale + miss*miss)
			n, x, d, xx, xd = n+w, x+w*level, d+w*change, xx+w*level*level, xd+w*level*change
		}
		x, d = x/n, d/n
		// A plain picture says nothing about the gain, which then stays 1.
		slope = max(-1, min((xd/n-x*d)/(max(xx/n-x*x, 0)+1), 1))
		shift = d - slope*x
	}
	gain, offset = (2+slope)/(2-slope), 2*shift/(2-slope)
	for i, level := range f.previous {
		f.fitted[i] = gain*level + offset
	}
	return gain, offset
}

// fitRows gives each row the median of its samples' gains.
func (f *flicker) fitRows(rows int) {
	f.gains = f.gains[:0]
	for y := range rows {
		var ratios [flickerColumns]float32
		previous := f.previous[y*flickerColumns:][:flickerColumns]
		for k, level := range previous {
			ratios[k] = (max(f.current[y*flickerColumns+k], 0) + 1) / (max(level, 0) + 1)
		}
		slices.Sort(ratios[:])
		f.gains = append(f.gains, ratios[flickerColumns/2])
		kernel.Scale(f.fitted[y*flickerColumns:][:flickerColumns], f.gains[y], previous)
	}
}
