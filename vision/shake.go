package vision

import "github.com/kinetrace/kinetrace/feature"

// shakeSide is the number of rows and of columns of the pixels that are compared.
const shakeSide = 20

// shake finds the camera's motion by comparing the two frames themselves. Unlike the flow, that
// works on texture that is too faint to follow, such as a lawn's, and needs no guess from the step
// before. See [feature.ShakeTuning].
type shake struct {
	tuning  feature.ShakeTuning
	samples [shakeSide * shakeSide]mismatch
}

// mismatch is how much brighter a pixel of the previous frame is than its match in the current
// one, and the gradient there.
type mismatch struct{ miss, dx, dy float32 }

// place returns the pixel of a sample.
func place(l *level, sample int) (x, y int) {
	return (2*(sample%shakeSide) + 1) * l.width / (2 * shakeSide), (2*(sample/shakeSide) + 1) * l.height / (2 * shakeSide)
}

// find returns the shift of the whole picture, or none if the picture has not shifted.
func (s *shake) find(levels []level, light *light) cameraMotion {
	t, finest := &s.tuning, &levels[0]
	if t.MinTiles == 0 || s.isSteady(finest, max(t.SteadyLevels*light.factor(), t.SteadyNoiseFactor*light.noise.value)) {
		return cameraMotion{}
	}
	var m cameraMotion
	for i := min(2, len(levels)-1); i >= 0; i-- {
		apart := 1
		if i > 0 { // a coarse level has few pixels anyway
			apart = 3
		}
		for range t.Rounds {
			if !s.refine(&levels[i], &m, apart, light.factor()) {
				break
			}
		}
	}
	// A person close to the camera may fill most tiles, but seldom both sides.
	if majority, bothSides := s.vote(finest, m); majority < t.MinTiles || !bothSides {
		return cameraMotion{}
	}
	return m
}

// isSteady reports whether most of the picture has changed by less than so many levels.
func (s *shake) isSteady(l *level, levels float32) bool {
	const apart, changedShare = 3, 0.4
	changed := 0
	for k := 0; k < len(s.samples); k += apart {
		if i := l.at(place(l, k)); abs(l.current[i]-l.previous[i]) > levels {
			changed++
		}
	}
	return float32(changed) < changedShare*float32(len(s.samples))/apart
}

// refine improves a shift by one Gauss-Newton step, on samples that are so far apart, and reports
// whether another is worthwhile. Each pixel that fits has about the same say, however strong its
// texture, so a person does not outweigh the ground.
func (s *shake) refine(l *level, m *cameraMotion, apart int, factor float32) bool {
	u, v, before := m.u[0]*float32(l.width), m.v[0]*float32(l.height), l.previous
	samples, roots := s.samples[:0], float32(0)
	for k := 0; k < len(s.samples); k += apart {
		if x, y := place(l, k); l.holds(float32(x)+u, float32(y)+v) {
			i := l.at(x, y)
			miss := before[i] - l.sample(l.current, float32(x)+u, float32(y)+v)
			samples = append(samples, mismatch{miss, (before[i+1] - before[i-1]) / 2, (before[i+l.stride] - before[i-l.stride]) / 2})
			roots += root(abs(miss))
		}
	}
	// A miss of more than twice the typical one marks an outlier.
	const tiny = 1e-6
	typical := roots / float32(len(samples)+1)
	typical *= typical
	scale, plain := 4*typical*typical+tiny, s.tuning.TextureSquaredLevels*factor*factor+tiny
	var xx, xy, yy, xr, yr float32 = 1, 0, 1, 0, 0 // the ones hold the shift where there is no texture
	for _, p := range samples {
		w := scale / ((scale + p.miss*p.miss) * (plain + p.dx*p.dx + p.dy*p.dy))
		xx, xy, yy, xr, yr = xx+w*p.dx*p.dx, xy+w*p.dx*p.dy, yy+w*p.dy*p.dy, xr+w*p.dx*p.miss, yr+w*p.dy*p.miss
	}
	du, dv := (yy*xr-xy*yr)/(xx*yy-xy*xy), (xx*yr-xy*xr)/(xx*yy-xy*xy)
	m.u[0], m.v[0] = (u+du)/float32(l.width), (v+dv)/float32(l.height)
	const settledPixels = 0.05
	return du*du+dv*dv > settledPixels*settledPixels
}

// misses returns, for each of 4x4 tiles, how badly the frames match under a motion. Summing roots
// makes the large differences on people count for little.
func (s *shake) misses(l *level, m cameraMotion) (tiles [16]float32) {
	w, h, moves := float32(l.width), float32(l.height), m != cameraMotion{}
	for k := range s.samples {
		x, y := place(l, k)
		across, down := float32(x-l.width/2)/w, float32(y-l.height/2)/h
		toX, toY := float32(x)+w*(m.u[0]+m.u[1]*across+m.u[2]*down), float32(y)+h*(m.v[0]+m.v[1]*across+m.v[2]*down)
		level := l.current[l.at(x, y)]
		if moves && l.holds(toX, toY) {
			level = l.sample(l.current, toX, toY)
		}
		tiles[k/shakeSide*4/shakeSide*4+k%shakeSide*4/shakeSide] += root(abs(l.previous[l.at(x, y)] - level))
	}
	return tiles
}

// vote compares how well the frames match under a motion and under none. It returns the majority of
// tiles for the motion, and whether both the left and the right side of the picture are for it.
func (s *shake) vote(l *level, m cameraMotion) (majority int, bothSides bool) {
	moved, still, share := s.misses(l, m), s.misses(l, cameraMotion{}), s.tuning.MatchShare
	var leads [4]float32 // by column
	for i := range moved {
		if leads[i%4] += share*still[i] - moved[i]; moved[i] < share*still[i] {
			majority++
		} else if still[i] < share*moved[i] {
			majority--
		}
	}
	return majority, leads[0] > 0 && leads[3] > 0
}

// choose returns the better of the shift that find returned and the motion that was fitted to the flow.
func (s *shake) choose(l *level, shift, fitted cameraMotion) cameraMotion {
	none := cameraMotion{}
	switch {
	case s.tuning.MinTiles == 0:
		return fitted
	case fitted == none:
		return shift
	case shift == none:
		if majority, _ := s.vote(l, fitted); majority < s.tuning.KeepTiles {
			return none
		}
		return fitted
	}
	var lead float32
	a, b := s.misses(l, shift), s.misses(l, fitted)
	for i := range a {
		lead += b[i] - a[i]
	}
	if lead > 0 {
		return shift
	}
	return fitted
}
