package vision

import (
	"math"

	"github.com/kinetrace/kinetrace/kernel"
)

const (
	// GapSeconds is the longest time between frames across which points are followed.
	GapSeconds = 0.55
	// changedLevels is the change of a pixel that is more than sensor noise, and
	// changedPixels how many must show it before flow is worth computing.
	changedLevels, changedPixels = 10, 4

	// seedTexture, in squared grey levels a pixel, is the least at which a point
	// can be followed.
	seedTexture = 2
	// seedPixelsASecond is the least speed, in pixels of the flow, at which a
	// point is worth following.
	seedPixelsASecond = 2
	// seedLevelsASecond is how fast its motion must change the grey levels around
	// it. Flow that changes them less may be noise, or the camera's.
	seedLevelsASecond = 37
)

// Tracker follows points through frames. At each step it seeds some on a grid,
// where there is texture and motion, and ends those seeded Steps steps before.
type Tracker struct {
	settings Settings
	last     Frame // the frame before, in storage of our own
	pushed   bool  // whether flow has the last frame
	step     int

	flow         *flow
	probes       probes
	camera       cameraMotion // in the last step
	across, down float32      // its shift a second, which the next step starts from
	wide         *Tracker     // that measures it, if not this one
	region       Region       // of wide's frames that this one sees
	histograms   *histograms
	u, v         []float32 // the flow without the camera's motion

	ownU, ownV []float32
	seconds    float32
	cohorts    [][]track // by the step of their seeding, modulo Steps
	candidates []int
	finished   []Trajectory
	count      int // of finished that are in use
}

// NewTracker returns a tracker that has seen no frame.
func NewTracker(s Settings) *Tracker {
	t := &Tracker{settings: s, cohorts: make([][]track, s.Steps)}
	for i := range t.cohorts {
		cohort := make([]track, s.Seeds)
		for k := range cohort {
			cohort[k] = track{moves: make([]float32, 0, 2*s.Steps), histograms: make([]float32, kernel.Fields*histogramLength)}
		}
		t.cohorts[i] = cohort[:0]
	}
	return t
}

// Within says that the frames show a region of those that wide is given just
// before. The camera's motion is then wide's: a crop cannot tell it from an actor's.
func (t *Tracker) Within(wide *Tracker, region Region) { t.wide, t.region = wide, region }

// Push takes the next frame that a [Sampler] picked, and returns the
// trajectories that end in it. After a gap or a change of size it starts afresh.
func (t *Tracker) Push(f *Frame) []Trajectory {
	t.count, t.camera, t.seconds = 0, cameraMotion{}, 0
	seconds, step := f.Time-t.last.Time, t.settings.StepAt(f.Time)
	switch {
	case f.Width != t.last.Width || f.Height != t.last.Height:
		t.resize(f.Width, f.Height)
		t.Reset()
	case seconds <= 0 || seconds > GapSeconds || step <= t.step:
		t.Reset()
	case kernel.CountChanged(f.Pix, t.last.Pix, changedLevels) < changedPixels && t.tracks() == 0:
		t.pushed = false
	default:
		t.follow(f, step-t.step, float32(seconds))
	}
	t.step, t.last.Time = step, f.Time
	copy(t.last.Pix, f.Pix)
	return t.finished[:t.count]
}

// Refocus goes on in another view of the picture that was pushed last, in which
// the old view is this region.
func (t *Tracker) Refocus(f *Frame, old Region) {
	across := float32(old.W * float64(f.Width) / float64(t.last.Width))
	down := float32(old.H * float64(f.Height) / float64(t.last.Height))
	if f.Width != t.last.Width || f.Height != t.last.Height {
		t.resize(f.Width, f.Height)
	}
	half := t.flow.levels[0].grid
	for i := range t.cohorts {
		for k := len(t.cohorts[i]) - 1; k >= 0; k-- {
			tr := &t.cohorts[i][k]
			tr.x = float32(old.X)*float32(half.width) + (tr.x+0.5)*across - 0.5
			tr.y = float32(old.Y)*float32(half.height) + (tr.y+0.5)*down - 0.5
			for m := 0; m < len(tr.moves); m += 2 {
				tr.moves[m], tr.moves[m+1] = tr.moves[m]*across, tr.moves[m+1]*down
			}
			if !half.holds(tr.x, tr.y) {
				t.cohorts[i] = without(t.cohorts[i], k)
			}
		}
	}
	t.step, t.last.Time, t.pushed = t.settings.StepAt(f.Time), f.Time, false
	copy(t.last.Pix, f.Pix)
}

// without removes a track, and keeps its storage beyond the end.
func without(tracks []track, k int) []track {
	last := len(tracks) - 1
	tracks[k], tracks[last] = tracks[last], tracks[k]
	return tracks[:last]
}

// Point is a place in the frame's pixels, and its velocity a second without the
// camera's motion.
type Point struct {
	X, Y   float32
	VX, VY float32
}

// PointPixels is the distance between the places that [Tracker.Moving] looks at.
const PointPixels = 4

var moveSpeed, moveChange = tune("MSPEED", 3), tune("MCHANGE", 60)

// Moving yields the places on a grid that clearly moved in the last step. They
// show motion a trajectory's length sooner than trajectories do.
func (t *Tracker) Moving(yield func(Point) bool) {
	if t.seconds == 0 {
		return
	}
	l, u, v := &t.flow.levels[0], t.ownU, t.ownV
	speed, change := moveSpeed*t.seconds, moveChange*t.seconds
	for y := 1; y < l.height; y += PointPixels / 2 {
		for x := 1; x < l.width; x += PointPixels / 2 {
			i := l.at(x, y)
			if u[i]*u[i]+v[i]*v[i] > speed*speed && l.change(i, u[i], v[i]) > change*change &&
				!yield(Point{float32(2 * x), float32(2 * y), 2 * u[i] / t.seconds, 2 * v[i] / t.seconds}) {
				return
			}
		}
	}
}

func (t *Tracker) resize(width, height int) {
	t.last = Frame{Width: width, Height: height, Pix: make([]uint8, width*height)}
	t.flow = newFlow(width, height)
	half := t.flow.levels[0].grid
	t.probes, t.histograms = newProbes(half), newHistograms(t.flow.full)
	t.u, t.v = half.newPlane(), half.newPlane()
	t.candidates = make([]int, 0, half.width*half.height)
}

// Reset forgets all tracks, and the last frame.
func (t *Tracker) Reset() {
	t.pushed, t.last.Time, t.across, t.down = false, math.Inf(-1), 0, 0
	for i := range t.cohorts {
		t.cohorts[i] = t.cohorts[i][:0]
	}
}

func (t *Tracker) tracks() int {
	n := 0
	for _, cohort := range t.cohorts {
		n += len(cohort)
	}
	return n
}

// follow moves the tracks on to a frame. One from a slow source is several steps.
func (t *Tracker) follow(f *Frame, steps int, seconds float32) {
	if !t.pushed {
		t.flow.push(t.last.Pix)
	}
	t.flow.push(f.Pix)
	t.pushed = true
	across, down := t.across*seconds, t.down*seconds
	if t.wide != nil {
		t.camera = t.wide.camera.within(t.region)
		across, down = t.camera.u[0], t.camera.v[0]
	}
	l := t.flow.compute(across, down)
	u, v := l.u, l.v
	if t.wide == nil && t.settings.CameraMotion {
		t.camera = t.probes.estimate(l)
		t.across, t.down = t.camera.u[0]/seconds, t.camera.v[0]/seconds
	}
	if t.camera != (cameraMotion{}) {
		u, v = t.u, t.v
		copy(u, l.u)
		copy(v, l.v)
		t.probes.subtract(t.camera, l.grid, u, v)
		l.extend(u)
		l.extend(v)
	}
	t.ownU, t.ownV, t.seconds = u, v, seconds
	summed := false
	for k := range steps {
		step := t.step + k
		t.seed(l, u, v, step, seconds)
		if !summed && t.tracks() > 0 {
			t.histograms.compute(t.flow.full, t.flow.previous, l.grid, u, v)
			summed = true
		}
		for i := range t.cohorts {
			t.advance(&t.cohorts[i], l, u, v, 1/float32(steps), float32(t.settings.StepSeconds())/seconds)
		}
		t.finish(&t.cohorts[(step+1)%len(t.cohorts)], l.grid)
	}
}

// seed starts this step's cohort. Steps take turns over the pixels of the grid's
// cells, and a cohort that would be too large is thinned evenly.
func (t *Tracker) seed(l *level, u, v []float32, step int, seconds float32) {
	const spacing = 3 // pixels of the flow
	speed, change := seedPixelsASecond*seconds, seedLevelsASecond*seconds
	t.candidates = t.candidates[:0]
	turn := step * 4 % (spacing * spacing)
	for y := turn / spacing; y < l.height; y += spacing {
		for i := l.at(turn%spacing, y); i < l.at(l.width, y); i += spacing {
			if u[i]*u[i]+v[i]*v[i] > speed*speed && l.change(i, u[i], v[i]) > change*change && l.trackable(i, seedTexture) {
				t.candidates = append(t.candidates, i)
			}
		}
	}
	n := min(len(t.candidates), t.settings.Seeds)
	cohort := t.cohorts[step%len(t.cohorts)][:n]
	for k := range cohort {
		i, seeded := t.candidates[(2*k+1)*len(t.candidates)/(2*n)]-l.at(0, 0), &cohort[k]
		seeded.x, seeded.y, seeded.moves = float32(i%l.stride), float32(i/l.stride), seeded.moves[:0]
		clear(seeded.histograms)
	}
	t.cohorts[step%len(t.cohorts)] = cohort
}

// advance moves a cohort by a share of the flow. Its moves are recorded at a
// scale that makes them those of a whole step, whatever the source's rate.
func (t *Tracker) advance(cohort *[]track, l *level, u, v []float32, share, scale float32) {
	tracks := *cohort
	for k := 0; k < len(tracks); {
		tr := &tracks[k]
		du, dv := l.sample(l.u, tr.x, tr.y), l.sample(l.v, tr.x, tr.y)
		x, y := tr.x+share*du, tr.y+share*dv
		if !l.holds(x, y) {
			tracks = without(tracks, k)
			continue
		}
		if &u[0] != &l.u[0] {
			du, dv = l.sample(u, tr.x, tr.y), l.sample(v, tr.x, tr.y)
		}
		cell := len(tr.moves) / 2 * timeCells / t.settings.Steps
		t.histograms.addPatch(tr.histograms[cell*4*kernel.Bins:], histogramLength, tr.x, tr.y)
		tr.x, tr.y, tr.moves = x, y, append(tr.moves, scale*du, scale*dv)
		k++
	}
	*cohort = tracks
}

// finish turns the tracks of a cohort into trajectories.
func (t *Tracker) finish(cohort *[]track, g grid) {
	seconds := float32(float64(t.settings.Steps) * t.settings.StepSeconds())
	for k := range *cohort {
		if t.count == len(t.finished) {
			t.finished = append(t.finished, Trajectory{Descriptor: make([]uint8, t.settings.DescriptorLength())})
		}
		if (*cohort)[k].describe(&t.finished[t.count], g, seconds) {
			t.count++
		}
	}
	*cohort = (*cohort)[:0]
}
