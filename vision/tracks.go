package vision

import (
	"slices"

	"github.com/kinetrace/kinetrace/feature"
	"github.com/kinetrace/kinetrace/kernel"
)

// tracks are the points that are being followed. Their coordinates are in pixels of the
// flow. The tracks that were seeded in the same step are a cohort.
type tracks struct {
	settings   feature.Settings
	cohorts    [][]track // by the step of their seeding, modulo Steps
	candidates []int
	ended      []feature.Trajectory // those that ended in the last frame; entries past the length are reused
}

func newTracks(s feature.Settings) tracks {
	ts := tracks{settings: s, cohorts: make([][]track, s.Steps)}
	for i := range ts.cohorts {
		cohort := make([]track, s.Seeds)
		for k := range cohort {
			cohort[k] = track{moves: make([]float32, 0, 2*s.Steps), histograms: make([]float32, kernel.Fields*histogramLength)}
		}
		ts.cohorts[i] = cohort[:0]
	}
	return ts
}

func (ts *tracks) count() int {
	n := 0
	for _, cohort := range ts.cohorts {
		n += len(cohort)
	}
	return n
}

func (ts *tracks) clear() {
	for i := range ts.cohorts {
		ts.cohorts[i] = ts.cohorts[i][:0]
	}
}

// filter visits every track, and drops those for which keep is false.
func (ts *tracks) filter(keep func(*track) bool) {
	for i, cohort := range ts.cohorts {
		for k := 0; k < len(cohort); {
			if keep(&cohort[k]) {
				k++
				continue
			}
			// Swap instead of overwriting, so that the dropped track's buffers can be reused.
			last := len(cohort) - 1
			cohort[k], cohort[last] = cohort[last], cohort[k]
			cohort = cohort[:last]
		}
		ts.cohorts[i] = cohort
	}
}

// seed starts the cohort of a step. The grid of candidates shifts at each step, so that
// every pixel gets a turn. If there are more candidates than Seeds, they are thinned
// evenly.
func (ts *tracks) seed(m *motion, step int) {
	const spacing = 3 // in pixels of the flow; nine steps visit each pixel of a 3x3 cell once
	tuning := &ts.settings.Tuning.Tracker
	least := m.threshold(tuning, 1)
	ts.candidates = slices.Grow(ts.candidates[:0], m.size()/(spacing*spacing))
	turn := step * 4 % (spacing * spacing)
	for y := turn / spacing; y < m.height; y += spacing {
		for i, end := m.at(turn%spacing, y), m.at(m.width, y); i < end; i += spacing {
			if m.moves(i, least) && m.trackable(i, tuning.SeedTextureSquaredLevels*m.light.factor*m.light.factor) {
				ts.candidates = append(ts.candidates, i-m.at(0, 0))
			}
		}
	}
	n := min(len(ts.candidates), ts.settings.Seeds)
	cohort := ts.cohorts[step%len(ts.cohorts)][:n]
	for k := range cohort {
		i, t := ts.candidates[(2*k+1)*len(ts.candidates)/(2*n)], &cohort[k]
		t.x, t.y, t.moves = float32(i%m.stride), float32(i/m.stride), t.moves[:0]
		t.fromX, t.fromY = t.x, t.y
		clear(t.histograms)
	}
	ts.cohorts[step%len(ts.cohorts)] = cohort
}

// advance moves the tracks through one of the steps that the flow spans, and adds to
// their histograms. Each recorded move is scaled to the duration of one step, whatever
// the source's frame rate.
func (ts *tracks) advance(m *motion, h *histograms, step, steps int) {
	anchored, share := ts.settings.Tuning.Tracker.SlowRounds > 0, 1/float32(steps)
	if anchored {
		share *= float32(step + 1)
	}
	scale, compensated := float32(ts.settings.StepSeconds())/m.seconds, &m.ownU[0] != &m.u[0]
	ts.filter(func(t *track) bool {
		if step == 0 || !anchored {
			t.fromX, t.fromY = t.x, t.y
		}
		u, v := m.sample(m.u, t.fromX, t.fromY), m.sample(m.v, t.fromX, t.fromY)
		x, y := t.fromX+share*u, t.fromY+share*v
		if !m.holds(x, y) {
			return false
		}
		if compensated {
			u, v = m.sample(m.ownU, t.fromX, t.fromY), m.sample(m.ownV, t.fromX, t.fromY)
		}
		cell := len(t.moves) / 2 * timeCells / ts.settings.Steps
		h.addPatch(t.histograms[cell*4*kernel.Bins:], histogramLength, t.fromX, t.fromY)
		t.x, t.y, t.moves = x, y, append(t.moves, scale*u, scale*v)
		return true
	})
}

// move converts the tracks to another grid, and drops those that fall outside it. The
// old grid begins at left and top in the new one, and is scaled by across and down.
func (ts *tracks) move(g grid, left, top, across, down float32) {
	ts.filter(func(t *track) bool {
		t.x, t.y = left+(t.x+0.5)*across-0.5, top+(t.y+0.5)*down-0.5
		for i := 0; i < len(t.moves); i += 2 {
			t.moves[i], t.moves[i+1] = t.moves[i]*across, t.moves[i+1]*down
		}
		return g.holds(t.x, t.y)
	})
}

// finish turns the oldest cohort into trajectories, which frees its slot for this step.
func (ts *tracks) finish(step int, g grid) {
	seconds := float32(float64(ts.settings.Steps) * ts.settings.StepSeconds())
	cohort := &ts.cohorts[step%len(ts.cohorts)]
	for k := range *cohort {
		n := len(ts.ended)
		ts.ended = slices.Grow(ts.ended, 1)[:n+1]
		if ts.ended[n].Descriptor == nil {
			ts.ended[n].Descriptor = make([]uint8, ts.settings.DescriptorLength())
		}
		if !(*cohort)[k].describe(&ts.ended[n], g, seconds, &ts.settings.Tuning.Tracker) {
			ts.ended = ts.ended[:n]
		}
	}
	*cohort = (*cohort)[:0]
}
