package vision

import (
	"math"

	"github.com/kinetrace/kinetrace/feature"
)

// Tracker follows points through frames. At each step it seeds new points on a grid,
// where there is texture and motion. It also ends the points that it seeded
// [feature.Settings.Steps] steps before, and returns their trajectories.
type Tracker struct {
	// SkipSeeding stops new points from being seeded. It saves time while the caller needs
	// only [Tracker.Moving].
	SkipSeeding bool

	settings feature.Settings
	last     Frame // a copy of the previous frame
	pushed   bool  // whether flow has been given that frame
	step     int

	light      light
	cleaner    cleaner
	relit, cut bool // whether the light changed in the last step, and whether beyond recognition
	// zoomed is true once [Tracker.Refocus] has been called. An actor fills such a view, and would pass
	// for noise or a change of light, so it takes those from the wider view.
	zoomed bool

	flow       flow
	histograms histograms
	motion     motion // of the last step
	tracks     tracks

	probes       probes
	shake        shake
	camera       cameraMotion // in the last step
	across, down float32      // the camera's shift per second, which is the first guess for the next step
	u, v         []float32    // storage for the flow without the camera's motion
	wide         *Tracker     // the tracker that measures the camera's motion, or nil if this one does
	region       Region       // the part of wide's frames that this tracker sees
}

// motion is the flow of one step.
type motion struct {
	*level
	ownU, ownV []float32 // without the camera's motion
	seconds    float32   // 0 if nothing changed
	light      sensitivity
}

// NewTracker returns a tracker that has seen no frame.
func NewTracker(s feature.Settings) *Tracker {
	return &Tracker{
		settings: s, tracks: newTracks(s), light: light{tuning: s.Tuning.Light}, shake: shake{tuning: s.Tuning.Shake}, cleaner: newCleaner(&s.Tuning),
		flow: flow{tuning: s.Tuning.Tracker, flicker: flicker{tuning: s.Tuning.Light}}, probes: probes{tuning: s.Tuning.Camera},
	}
}

// Within tells the tracker that its frames are a region of wide's, and that wide gets
// each frame first. The tracker then takes the camera's motion, the contrast, the weather
// and any clock from wide, because a crop shows too little to tell them.
func (t *Tracker) Within(wide *Tracker, region Region) { t.wide, t.region = wide, region }

// Push takes the next frame that a [Sampler] picked, and returns the
// trajectories that end in it. After a gap or a change of size it starts afresh.
func (t *Tracker) Push(f *Frame) []feature.Trajectory {
	t.tracks.ended, t.camera, t.motion, t.relit, t.cut = t.tracks.ended[:0], cameraMotion{}, motion{}, false, false
	seconds, step := f.Time-t.last.Time, t.settings.StepAt(f.Time)
	if t.resize(f) || seconds <= 0 || seconds > t.settings.Tuning.Tracker.MaxGapSeconds || step <= t.step {
		t.Reset()
		t.cleaner.clock.reset(f)
	} else if f = t.adapt(f, float32(seconds)); t.tracks.count() == 0 && t.isStill(f) {
		t.pushed = false
		t.light.noise.add(0, float32(seconds), t.light.tuning.AdaptSeconds)
	} else {
		t.measure(f, float32(seconds))
		t.follow(step - t.step)
	}
	t.keep(f)
	return t.tracks.ended
}

// Reset forgets all tracks, and the last frame.
func (t *Tracker) Reset() {
	t.pushed, t.last.Time, t.across, t.down = false, math.Inf(-1), 0, 0
	t.tracks.clear()
}

// Refocus moves the tracker to another crop of the picture that was pushed last, and
// keeps its points. f is that picture in the new crop, and old is the previous crop in
// fractions of the new one.
func (t *Tracker) Refocus(f *Frame, old Region) {
	across := float32(old.W * float64(f.Width) / float64(t.last.Width))
	down := float32(old.H * float64(f.Height) / float64(t.last.Height))
	t.resize(f)
	half := t.flow.levels[0].grid
	t.tracks.move(half, float32(old.X)*float32(half.width), float32(old.Y)*float32(half.height), across, down)
	t.pushed, t.motion, t.zoomed = false, motion{}, true
	t.cleaner.clock.reset(f)
	t.keep(f)
}

func (t *Tracker) keep(f *Frame) {
	t.step, t.last.Time = t.settings.StepAt(f.Time), f.Time
	copy(t.last.Pix, f.Pix)
}

// resize prepares for the size of a frame, and reports whether the size changed.
func (t *Tracker) resize(f *Frame) bool {
	if f.Width == t.last.Width && f.Height == t.last.Height {
		return false
	}
	t.last = Frame{Width: f.Width, Height: f.Height, Pix: zeroed(t.last.Pix, len(f.Pix))}
	t.flow.layOut(f.Width, f.Height)
	half := t.flow.levels[0].grid
	t.probes.layOut(half)
	t.histograms.layOut(t.flow.full)
	t.u, t.v = half.plane(t.u), half.plane(t.v)
	return true
}

// follow seeds, advances and ends the tracks. One frame from a slow source counts as
// several steps.
func (t *Tracker) follow(steps int) {
	summed := false
	for step := t.step; step < t.step+steps; step++ {
		if !t.SkipSeeding {
			t.tracks.seed(&t.motion, step)
		}
		if !summed && t.tracks.count() > 0 {
			t.histograms.compute(t.flow.full, t.flow.previous, &t.motion)
			summed = true
		}
		t.tracks.advance(&t.motion, &t.histograms, step-t.step, steps)
		t.tracks.finish(step+1, t.motion.grid)
	}
}

// Point is a position in pixels of the frame, and its velocity in pixels per second
// without the camera's motion.
type Point struct {
	X, Y   float32
	VX, VY float32
}

// Moving yields the places that clearly moved in the last step, on a grid of
// [feature.TrackerTuning.PointSpacingPixels]. They show motion at once, whereas a
// trajectory shows it only when it ends.
func (t *Tracker) Moving(yield func(Point) bool) {
	m, tuning := &t.motion, &t.settings.Tuning.Tracker
	least, spacing := m.threshold(tuning, tuning.PointMotionFactor), tuning.PointSpacingFlowPixels
	for y := spacing / 2; m.seconds > 0 && y < m.height; y += spacing {
		for x := spacing / 2; x < m.width; x += spacing {
			if i := m.at(x, y); m.moves(i, least) &&
				!yield(Point{float32(2 * x), float32(2 * y), 2 * m.ownU[i] / m.seconds, 2 * m.ownV[i] / m.seconds}) {
				return
			}
		}
	}
}

// motionThreshold is what a place must exceed in one step to count as moving: the
// squared length of its flow, and the squared change of grey levels that this causes.
type motionThreshold struct{ flow, change float32 }

// threshold returns the tuning's limits for a step of this length, times a factor.
func (m *motion) threshold(t *feature.TrackerTuning, factor float32) motionThreshold {
	scale := factor * factor * m.seconds * m.seconds
	return motionThreshold{t.MinFlowPixelsPerSecond * t.MinFlowPixelsPerSecond * scale, t.MinLevelsPerSecond * t.MinLevelsPerSecond * scale}
}

// moves reports whether the place at an index moved by more than a threshold.
func (m *motion) moves(i int, least motionThreshold) bool {
	u, v := m.ownU[i], m.ownV[i]
	if u*u+v*v <= least.flow {
		return false
	}
	factor := m.light.at(m.previous[i])
	return m.change(i, u, v) > least.change*factor*factor
}
